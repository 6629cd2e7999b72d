"""Measures and compares score files."""

from typing import Any

from dvl.errors import DvlError
from dvl.evaluation.measure import fold_accuracy, measure
from dvl.evaluation.score_files import read_score_lists, read_scores
from dvl.files import PathLike
from dvl.notices import notices

ScoreFile = PathLike | tuple[PathLike, PathLike]  # one file, or a genuine and an impostor list


def metrics(
    *files: ScoreFile,
    distances: bool = False,
    threshold: float | None = None,
    folds: int | None = None,
    plot: PathLike | None = None,
) -> list[dict[str, Any]]:
    """Each file's figures. With `distances`, lower scores are more alike, and a pair matches at ≤ `threshold`."""
    if not files:
        raise DvlError("Name a score file, or give --genuine and --impostor.")
    sign, results, systems = -1 if distances else 1, [], {}
    for file in files:
        name = " and ".join(map(str, file)) if isinstance(file, tuple) else str(file)
        scores = read_score_lists(*file) if isinstance(file, tuple) else read_scores(file)
        scores = scores._replace(values=-scores.values) if distances else scores
        try:
            found = measure(scores, None if threshold is None else sign * threshold)
            found |= fold_accuracy(scores, folds) if folds else {}
        except DvlError as error:
            raise DvlError(f"{name}: {error}") from None
        if found["auc"] < 0.5:
            remedy = (
                "If they are similarities, leave --distances out"
                if distances
                else "If they are distances, pass --distances"
            )
            notices.warning(f"{name}: the AUC is below 0.5, so the scores point the wrong way. {remedy}.")
        results.append({"file": name, **found} | ({} if threshold is None else {"threshold": threshold}))
        if plot:
            systems[name] = scores._replace(subjects=None)
    if plot:
        from dvl.report.figures import overview, save

        save(overview(systems), plot)
    return results
