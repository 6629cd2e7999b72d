"""What all trained verifiers have in common."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from dvl.errors import DvlError
from dvl.evaluation.metrics import Roc, allowed_errors, pairs_needed, supports
from dvl.faces.frame import THESIS_FRAME, Frame
from dvl.files import PathLike, write_archive
from dvl.nn import Array

Description = dict[str, Any]
Arrays = dict[str, Array]
DEFAULT_FMR = 0.01


def _no_fingerprints() -> Array:
    return np.empty(0, np.uint64)


@dataclass(kw_only=True, eq=False)
class Model:
    """Gives a pair of faces a score: the log-odds that they show one person."""

    topology: ClassVar[str]
    alignment: str = "eyes"  # it scores only faces that were aligned this way
    frame: Frame = THESIS_FRAME
    rendered: bool = False  # whether it learnt from rendered faces
    recipe: dict[str, Any] = field(default_factory=dict)
    training_images: Array = field(default_factory=_no_fingerprints)
    validation_images: Array = field(default_factory=_no_fingerprints)
    calibration: Arrays = field(default_factory=dict)  # scores of people it was not trained on
    device: str = "auto"

    def score(self, faces_a: ArrayLike, faces_b: ArrayLike, modes: int = 8) -> Array:
        """The scores of prepared faces, row by row."""
        a, b = self._checked(faces_a), self._checked(faces_b)
        if len(a) != len(b):
            raise DvlError(
                f"There are {len(a)} first faces but {len(b)} second ones. Give one of each per pair."
            )
        return self._score(
            np.concatenate([a, b]), np.arange(2 * len(a)).reshape(2, -1).T, _checked_modes(modes)
        )

    def score_pairs(self, faces: ArrayLike, pairs: ArrayLike, modes: int = 8) -> Array:
        """The scores of pairs given as [pairs, 2] indices into `faces`."""
        faces, pairs = self._checked(faces), np.asarray(pairs)
        if (
            pairs.shape[1:] != (2,)
            or pairs.dtype.kind not in "iu"
            or np.any((pairs < 0) | (pairs >= len(faces)))
        ):
            raise DvlError(f"Pairs must be a [pairs, 2] array of indices from 0 to {len(faces) - 1}.")
        return self._score(faces, pairs, _checked_modes(modes))

    def calibrate(self, part: str, scores: Array, genuine: Array) -> None:
        """Keep the scores of the "validation" or the "test" people."""
        self.calibration |= {
            f"{part}_genuine": np.sort(scores[genuine]),
            f"{part}_impostor": np.sort(scores[~genuine]),
        }

    def supports(self, fmr: float = DEFAULT_FMR) -> bool:
        return supports(len(self.calibration.get("validation_impostor", ())), fmr)

    def threshold(self, fmr: float = DEFAULT_FMR) -> float:
        """The lowest at which no more than this share of the validation people's impostor pairs match."""
        if not 1e-12 < fmr < 1:
            raise DvlError(f"The false match rate is a fraction between 0 and 1, such as 0.01, not {fmr:g}.")
        impostors = self.calibration.get("validation_impostor", np.empty(0))
        if not self.supports(fmr):
            raise DvlError(
                f"A false match rate of {fmr:g} needs {pairs_needed(fmr):,} impostor pairs, and the model was "
                f"calibrated on {len(impostors):,}. Choose a higher --fmr, or train with more validation people."
            )
        return float(
            np.nextafter(
                impostors[::-1][min(allowed_errors(len(impostors), fmr), len(impostors) - 1)], np.inf
            )
        )

    def balanced_threshold(self) -> float:
        """Where FMR + FNMR is lowest on the validation people."""
        genuine, impostor = (self.calibration[f"validation_{kind}"] for kind in ("genuine", "impostor"))
        roc = Roc.of(np.append(genuine, impostor), np.arange(len(genuine) + len(impostor)) < len(genuine))
        return float(roc.thresholds[(roc.fmr + roc.fnmr).argmin()])

    def rates(self, threshold: float, part: str) -> dict[str, Any]:
        """Both error rates on the "validation" or the "test" people."""
        if f"{part}_genuine" not in self.calibration:
            return {}
        genuine, impostor = self.calibration[f"{part}_genuine"], self.calibration[f"{part}_impostor"]
        rates = {"fmr": float(np.mean(impostor >= threshold)), "fnmr": float(np.mean(genuine < threshold))}
        return rates | {"impostor_pairs": len(impostor), "genuine_pairs": len(genuine)}

    def save(self, path: PathLike) -> None:
        description, arrays = self._pack()
        preprocessing = {"alignment": self.alignment, "frame": self.frame._asdict()}
        about = {
            "topology": self.topology,
            "preprocessing": preprocessing,
            "rendered": self.rendered,
            "recipe": self.recipe,
        }
        arrays |= {
            "fingerprints.training": self.training_images,
            "fingerprints.validation": self.validation_images,
        }
        arrays |= {f"calibration.{name}": scores for name, scores in self.calibration.items()}
        write_archive(path, "model", about | description, arrays)

    @classmethod
    def restore(cls, description: Description, arrays: Arrays) -> Self:
        return cls(
            **cls._unpack(description, arrays),
            alignment=description["preprocessing"]["alignment"],
            frame=Frame(**description["preprocessing"]["frame"]),
            rendered=description["rendered"],
            recipe=description["recipe"],
            training_images=arrays["fingerprints.training"],
            validation_images=arrays["fingerprints.validation"],
            calibration={
                name.partition(".")[2]: arrays[name] for name in arrays if name.startswith("calibration.")
            },
        )

    def _checked(self, faces: ArrayLike) -> Array:
        faces = np.asarray(faces)
        gray = self.frame.mode == "L"
        shape = (self.frame.height, self.frame.width, *(() if gray else (3,)))
        if faces.shape == shape:
            faces = faces[None]
        if faces.shape[1:] != shape or faces.dtype.kind != ("f" if gray else "u"):
            raise DvlError(
                f"Faces must be prepared, as by dvl.load_faces: {'float' if gray else 'uint8'} "
                f"[N, {', '.join(map(str, shape))}], not {faces.dtype} {list(faces.shape)}."
            )
        return np.ascontiguousarray(faces, np.float32 if gray else np.uint8)

    def _score(self, faces: Array, pairs: Array, modes: int) -> Array:
        raise NotImplementedError

    def _pack(self) -> tuple[Description, Arrays]:
        raise NotImplementedError

    @classmethod
    def _unpack(cls, description: Description, arrays: Arrays) -> dict[str, Any]:
        raise NotImplementedError


def _checked_modes(modes: int) -> int:
    if modes not in (1, 8):
        raise DvlError(f"A pair is scored in 8 modes or in 1, not in {modes}.")
    return modes
