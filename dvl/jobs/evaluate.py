"""Scores pairs with a model, beside the pixel baseline. Every method is measured here."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dvl.devices.choice import choose_device
from dvl.errors import DvlError
from dvl.evaluation.measure import fold_accuracy, measure
from dvl.evaluation.metrics import Roc, auc_and_eer
from dvl.evaluation.protocols import Protocol, read_protocol
from dvl.evaluation.score_files import write_scores
from dvl.evaluation.scores import Scores
from dvl.faces.face_set import FaceSet
from dvl.faces.lfw import PAIR_FILES, lfw_home
from dvl.faces.pairs import Pairs, draw_pairs
from dvl.faces.sources import Source, load_faces
from dvl.faces.splits import require_one_split_each, require_pairs
from dvl.files import PathLike
from dvl.jobs.leaks import check_overlap, people_with
from dvl.methods.model import Model
from dvl.methods.pixels import pixel_scores
from dvl.methods.saved import load_model
from dvl.nn import Array
from dvl.notices import notices

PAIRS_OF_EACH_KIND = 10_000


@dataclass(frozen=True)
class Evaluation:
    faces: FaceSet
    pairs: Pairs
    scores: Array
    pixel_scores: Array
    results: dict[str, Any]

    def save_scores(self, path: PathLike) -> None:
        write_scores(path, self.faces, self.pairs.faces, self.scores)

    def save_plot(self, path: PathLike) -> None:
        """ROC, DET and the histograms of the scores."""
        from dvl.report.figures import overview, save

        save(overview(self.systems(), self.results.get("threshold"), self.results["rendered"]), path)

    def save_errors(self, path: PathLike) -> None:
        """A page with the faces of the worst false matches and false non-matches."""
        from dvl.report.face_pictures import write_errors_page

        write_errors_page(path, self.faces, self.pairs, self.scores, self.results.get("threshold", 0.0))

    def systems(self) -> dict[str, Scores]:
        return {
            "Model": Scores(self.scores, self.pairs.genuine),
            "Pixel baseline": Scores(self.pixel_scores, self.pairs.genuine),
        }


def evaluate(
    model: Model | PathLike,
    data: Source,
    pairs: PathLike | None = None,
    modes: int = 8,
    *,
    device: str | None = None,
    skip_bad: bool = False,
    allow_overlap: bool = False,
) -> Evaluation:
    """Measure a model on the pairs of a file, or on pairs drawn from the source's test people.

    Pairs with anyone whom it was trained on are refused, unless `allow_overlap` is set.
    """
    model = model if isinstance(model, Model) else load_model(model)
    model = replace(model, device=device) if device else model
    notices.info(f"Scoring on {choose_device(model.device).description}.")
    protocol = read_pairs(pairs, data, skip_bad) if pairs else None

    def needed(paths: list[str], subjects: list[str], splits: list[str]) -> Sequence[bool]:
        people = _people_in(protocol, paths, subjects) if protocol else _test_people(subjects, splits)
        return [subject in people for subject in subjects]

    faces = load_faces(data, model.alignment, skip_bad, model.frame, choose=needed)
    chosen = (
        protocol.pairs(faces)
        if protocol
        else evaluation_pairs(faces, _test_faces(model, faces, allow_overlap))
    )
    overlap = check_overlap(model, faces, chosen, allow_overlap)
    evaluation = score_and_measure(model, faces, chosen, modes)
    evaluation.results.update(pairs_with_training_people=overlap, skipped=faces.skipped)
    evaluation.results["pairs_skipped"] = len(protocol) - len(chosen.faces) if protocol else 0
    if protocol and protocol.folds > 1:
        evaluation.results.update(fold_accuracy(Scores(evaluation.scores, chosen.genuine), protocol.folds))
    return evaluation


def read_pairs(path: PathLike, source: Source, skip_missing: bool = False) -> Protocol:
    """A pairs file. With the source "lfw", its own lists are found by their names."""
    if source == "lfw" and path in PAIR_FILES and not os.path.exists(path):
        path = lfw_home() / path
    return read_protocol(path, skip_missing)


def evaluation_pairs(faces: FaceSet, members: Array) -> Pairs:
    """Always the same pairs of the same faces. Low false match rates need many impostors."""
    return draw_pairs(faces.people, members, at_most=2 * PAIRS_OF_EACH_KIND, impostors=PAIRS_OF_EACH_KIND)


def score_and_measure(model: Model, faces: FaceSet, pairs: Pairs, modes: int = 8) -> Evaluation:
    scores = model.score_pairs(faces.faces, pairs.faces, modes)
    baseline = pixel_scores(faces.faces, pairs.faces)
    threshold = model.threshold() if modes == 8 and model.supports() else None  # it was set for eight
    results = {
        **measure(Scores(scores, pairs.genuine, faces.people[pairs.faces]), threshold),
        "modes": modes,
        "pixel_baseline": auc_and_eer(baseline, pairs.genuine),
        "rendered": faces.rendered or model.rendered,
    }
    if modes == 8 and model.calibration:
        results["accuracy"] = 1 - sum(Roc.of(scores, pairs.genuine).rates_at(model.balanced_threshold())) / 2
    return Evaluation(faces, pairs, scores, baseline, results)


def _people_in(protocol: Protocol, paths: list[str], subjects: list[str]) -> set[str]:
    people = {subjects[place] for place in protocol.locate(paths) if place >= 0}
    if not people:
        raise DvlError(f"The source has none of the images that {protocol.path} names. Check --data.")
    return people


def _test_people(subjects: list[str], splits: list[str]) -> set[str]:
    people = {subject for subject, split in zip(subjects, splits) if split in ("test", "")}
    if not people:
        raise DvlError(
            "The source's split column has no test rows. Mark some, or name the pairs with --pairs."
        )
    return people


def _test_faces(model: Model, faces: FaceSet, everyone: bool) -> Array:
    """The test split; where the source has none, everyone whom the model has not met."""
    require_one_split_each(faces)
    met = people_with(faces, np.append(model.training_images, model.validation_images)) & (faces.splits == "")
    if everyone or met.all():  # then it is for `check_overlap` to object
        met[:] = False
    if met.any():
        notices.info(
            f"Leaving out the {len(np.unique(faces.people[met])):,} people that the model was trained or calibrated on."
        )
    require_pairs(faces, ~met, "what there is to test on")
    return np.flatnonzero(~met)
