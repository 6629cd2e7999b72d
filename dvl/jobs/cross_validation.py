"""K runs, each tested on another K-th of the people."""

import json
import statistics
from dataclasses import replace
from typing import Any

import numpy as np

from dvl.errors import DvlError
from dvl.faces.face_set import FaceSet
from dvl.faces.photo import SPLITS
from dvl.faces.splits import deal
from dvl.files import FORMAT_VERSION, write_json
from dvl.jobs.job import Job
from dvl.jobs.run_folder import RunFolder
from dvl.jobs.train import train_into
from dvl.notices import notices

MOST_FOLDS = 100


def cross_validate(*arguments: Any, folds: int = 5, **options: Any) -> dict[str, Any]:
    """Takes the arguments of `train`. Each fold gets a run folder inside `out`.

    Returns the mean and the standard deviation over the folds, and each fold's results.
    """
    from dvl.report.pages import write_page

    job = Job(*arguments, **options)
    if not 2 <= folds <= MOST_FOLDS or job.shares:
        raise DvlError(f"Cross-validation takes 2 to {MOST_FOLDS} folds, and makes its own split.")
    folder = job.folder()
    faces = job.faces()
    variants = [fold(faces, folds, index) for index in range(folds)]
    splits = [job.split(variant) for variant in variants]
    job.begin(folder, faces, folds=folds)

    runs = []
    for number, (variant, split) in enumerate(zip(variants, splits), 1):
        notices.info(f"Fold {number} of {folds}")
        inner = RunFolder(folder.checkpoints / f"fold-{number}")
        if not (inner.path / "run.json").exists():
            with folder.training():
                train_into(inner, job, variant, split)
        record = json.loads((inner.path / "run.json").read_text(encoding="utf-8"))
        runs.append({"model": str(folder.path / inner.path.name / "model.npz"), **record["results"]})

    test, baseline = (_mean_and_deviation([run[name] for run in runs]) for name in ("test", "pixel_baseline"))
    results = {
        "model": runs[0]["model"],
        "device": runs[0]["device"],
        "steps": sum(run["steps"] for run in runs),
        "test": test,
        "pixel_baseline": baseline,
        "beats_baseline": test["auc"] > baseline["auc"] and test["eer"] < baseline["eer"],
        "rendered": faces.rendered,
        "folds": runs,
    }
    record = {
        "format_version": FORMAT_VERSION,
        "settings": job.settings(),
        "data": faces.summary(),
        "results": results,
    }
    with folder.finishing() as draft:
        write_page(draft / "report.html", "folds.html", **record)
        write_json(draft / "run.json", record)
    return results | {"report": str(folder.path / "report.html")}


def fold(faces: FaceSet, folds: int, index: int) -> FaceSet:
    """One fold's people are the test split. Of the rest, a fifth are for validation."""
    tested = deal(faces.people, [1] * folds) == index
    part = np.full(len(faces), 2)
    part[~tested] = deal(faces.people[~tested], (4, 1), seed=index)
    return replace(faces, splits=np.array(SPLITS)[part])


def _mean_and_deviation(results: list[dict[str, Any]]) -> dict[str, float]:
    values = {name: [result[name] for result in results] for name in ("auc", "eer")}
    means = {name: statistics.mean(column) for name, column in values.items()}
    return means | {f"{name}_std": statistics.stdev(column) for name, column in values.items()}
