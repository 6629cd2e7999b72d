"""The main job: from photographs to a trained, evaluated and saved verifier."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dvl.evaluation.score_files import write_scores
from dvl.faces.face_set import FaceSet
from dvl.faces.pairs import draw_pairs
from dvl.faces.splits import Split
from dvl.files import FORMAT_VERSION, write_json, write_text
from dvl.jobs.doctor import versions
from dvl.jobs.evaluate import Evaluation, evaluation_pairs, score_and_measure
from dvl.jobs.job import METHODS, Job
from dvl.jobs.run_folder import RunFolder
from dvl.methods.model import Model
from dvl.methods.task import Task, training_pairs
from dvl.notices import notices
from dvl.training.loop import Watch
from dvl.training.recipe import Recipe


@dataclass(frozen=True)
class Run:
    folder: Path
    model: Model
    record: dict[str, Any]  # what run.json holds

    @property
    def results(self) -> dict[str, Any]:
        files = {"model": str(self.folder / "model.npz"), "report": str(self.folder / "report.html")}
        return files | self.record["results"]


def train(*arguments: Any, **options: Any) -> Run:
    """Train on some people, stop on others, test on the rest, and write a run folder.

        train(data="synthetic", topology="verification", out=None, recipe="thesis", seed=0, …)

    `dvl.Job` lists all the arguments.
    """
    job = Job(*arguments, **options)
    folder = job.folder()
    faces = job.faces()
    split = job.split(faces)
    job.begin(folder, faces)
    with folder.training():
        return train_into(folder, job, faces, split)


def train_into(folder: RunFolder, job: Job, faces: FaceSet, split: Split) -> Run:
    watch = Watch(job.on_progress, folder.checkpoints, observe=True)
    (layers, start), recipe = job.beginning(), job.final_recipe
    task = plan_task(
        faces, split, recipe, job.seed, device=job.device, layers=layers, start=start, watch=watch
    )
    model, stages = METHODS[job.topology](task)
    model.recipe = asdict(recipe)
    if job.parent:
        model.training_images = job.parent.training_images
        model.validation_images = job.parent.validation_images
    test = complete(model, faces, split)
    pairs = {
        "training_pairs": len(task.training_pairs.faces),
        "validation_pairs": len(task.validation_pairs.faces),
    }
    steps = sum(progress.step for progress in stages.values())
    record = {
        "format_version": FORMAT_VERSION,
        "settings": job.settings(),
        "versions": versions(),
        "data": describe_data(faces, split) | pairs,
        "stages": {name: progress.summary() for name, progress in stages.items()},
        "results": {"device": job.choice().name, "steps": steps, **compare(test)},
    }
    return save_run(folder, model, record, test)


def plan_task(faces: FaceSet, split: Split, recipe: Recipe, seed: int, **more: Any) -> Task:
    training = training_pairs(faces.people, split.train, recipe, seed)
    validation = draw_pairs(faces.people, split.validation, at_most=recipe.validation_pairs)
    return Task(faces.faces, faces.people, split.train, training, validation, recipe, seed, **more)


def complete(model: Model, faces: FaceSet, split: Split) -> Evaluation:
    """Record what the model has seen, calibrate it on the validation people, and test it."""
    model.alignment, model.rendered = faces.alignment, faces.rendered
    model.training_images = np.union1d(model.training_images, faces.fingerprints[split.train])
    model.validation_images = np.union1d(model.validation_images, faces.fingerprints[split.validation])
    pairs = evaluation_pairs(faces, split.validation)
    model.calibrate("validation", model.score_pairs(faces.faces, pairs.faces), pairs.genuine)
    if not model.supports():
        notices.warning(
            "The validation people give too few impostor pairs for a threshold at a false match rate of 1%."
        )
    test = score_and_measure(model, faces, evaluation_pairs(faces, split.test))
    model.calibrate("test", test.scores, test.pairs.genuine)
    return test


def compare(test: Evaluation) -> dict[str, Any]:
    ours = dict(test.results)
    baseline, rendered = ours.pop("pixel_baseline"), ours.pop("rendered")
    beats = ours["auc"] > baseline["auc"] and ours["eer"] < baseline["eer"]
    return {"test": ours, "pixel_baseline": baseline, "beats_baseline": beats, "rendered": rendered}


def describe_data(faces: FaceSet, split: Split) -> dict[str, Any]:
    parts = {
        name: {"subjects": len(np.unique(faces.people[members])), "images": len(members)}
        for name, members in split._asdict().items()
    }
    return faces.summary() | {"fingerprint": faces.fingerprint(), "splits": parts}


def save_run(folder: RunFolder, model: Model, record: dict[str, Any], test: Evaluation) -> Run:
    from dvl.report.run_page import write_run_page

    with folder.finishing() as draft:
        model.save(draft / "model.npz")
        write_scores(draft / "scores.csv", test.faces, test.pairs.faces, test.scores)
        write_run_page(draft / "report.html", record, test.systems())
        if model.recipe:
            write_text(draft / "recipe.toml", Recipe(**model.recipe).to_toml())
        write_json(draft / "run.json", record)
    return Run(folder.path, model, record)
