"""The error rates of biometrics. A pair is accepted when its score ≥ the threshold.

The false match rate (FMR) is the share of impostor pairs accepted, and the false non-match
rate (FNMR) the share of genuine pairs refused.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dvl.errors import DvlError

Values = NDArray[Any]
FEWEST_ERRORS = 3  # the rule of three: with fewer expected, even seeing none would not show the rate


def supports(impostor_pairs: int, fmr: float) -> bool:
    return impostor_pairs >= pairs_needed(fmr)


def pairs_needed(fmr: float) -> int:
    return math.ceil(FEWEST_ERRORS / fmr - 1e-9)


def allowed_errors(impostor_pairs: int, fmr: float) -> int:
    return math.floor(impostor_pairs * fmr + 1e-9)  # 0.29 · 100 is 28.999… in floating point


@dataclass(frozen=True)
class Roc:
    """The errors at every threshold that changes them, from "accept all" to "accept none"."""

    thresholds: Values
    false_matches: Values
    false_non_matches: Values

    @classmethod
    def of(cls, scores: ArrayLike, genuine: ArrayLike) -> "Roc":
        scores, genuine = np.asarray(scores, np.float64), np.asarray(genuine, bool)
        if not np.isfinite(scores).all():
            raise DvlError("Some scores are NaN or infinite, so they cannot be ranked.")
        if genuine.all() or not genuine.any():
            raise DvlError(
                f"There are {genuine.sum():,} genuine and {np.sum(~genuine):,} impostor pairs. Error rates need both kinds."
            )
        thresholds = np.append(np.unique(scores), np.inf)
        impostors = np.sort(scores[~genuine])
        false_matches = len(impostors) - np.searchsorted(impostors, thresholds)
        return cls(thresholds, false_matches, np.searchsorted(np.sort(scores[genuine]), thresholds))

    @property
    def impostor_count(self) -> Any:
        return self.false_matches[0]

    @property
    def genuine_count(self) -> Any:
        return self.false_non_matches[-1]

    @property
    def fmr(self) -> Values:
        return self.false_matches / self.impostor_count

    @property
    def fnmr(self) -> Values:
        return self.false_non_matches / self.genuine_count

    @property
    def auc(self) -> float:
        """The chance that a genuine pair outscores an impostor pair; a tie counts half."""
        area = -np.diff(self.false_matches) @ (self.false_non_matches[1:] + self.false_non_matches[:-1]) / 2
        return float(1 - area / self.impostor_count / self.genuine_count)

    @property
    def eer(self) -> float:
        """The mean of FMR and FNMR where they are closest; on a tie, the lower mean."""
        # Both rates over one denominator, so that ties are exact.
        fmr, fnmr = self.false_matches * self.genuine_count, self.false_non_matches * self.impostor_count
        gap = np.abs(fmr - fnmr)
        closest = gap == gap.min()
        return float((fmr[closest] + fnmr[closest]).min() / 2 / self.impostor_count / self.genuine_count)

    @property
    def equal_error_threshold(self) -> float:
        return float(self.thresholds[np.abs(self.fmr - self.fnmr).argmin()])

    def fnmr_at(self, fmr: float) -> float:
        """At the lowest threshold whose FMR is no higher than this."""
        index = np.argmax(self.false_matches <= allowed_errors(self.impostor_count, fmr))
        return float(self.false_non_matches[index] / self.genuine_count)

    def rates_at(self, threshold: float) -> tuple[float, float]:
        index = np.searchsorted(self.thresholds[:-1], threshold)
        return float(self.false_matches[index] / self.impostor_count), float(
            self.false_non_matches[index] / self.genuine_count
        )

    def corners(self, most: int = 1500) -> tuple[Values, Values]:
        """FMR and FNMR at enough thresholds to draw the curve, also at its two sparse ends."""
        fmr, fnmr = self.fmr, self.fnmr
        marks = np.concatenate([np.geomspace(1e-8, 1, most // 8), np.linspace(0, 1, most // 8)])
        kept = np.concatenate([np.searchsorted(-fmr, -marks), np.searchsorted(fnmr, marks)])
        kept = np.unique(np.concatenate([kept, kept - 1, [len(fmr)]]).clip(0, len(fmr) - 1))
        return fmr[kept], fnmr[kept]


def auc_and_eer(scores: ArrayLike, genuine: ArrayLike) -> dict[str, float]:
    roc = Roc.of(scores, genuine)
    return {"auc": roc.auc, "eer": roc.eer}
