"""One run of an experiment. It carries all that it needs, so any machine can do it."""

import hashlib
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import dvl
from dvl.devices.choice import choose_device
from dvl.evaluation.metrics import Roc
from dvl.faces.face_set import FaceSet
from dvl.faces.pairs import Pairs
from dvl.jobs.job import METHODS
from dvl.methods.identification import IdentificationModel, train_top_layer
from dvl.methods.pixels import pixel_scores
from dvl.methods.task import Task
from dvl.methods.topologies import verification_network
from dvl.nn import SGD, Array
from dvl.nn.gather import Samples
from dvl.training.loop import Watch
from dvl.training.recipe import Recipe

Result = dict[str, Any]


@dataclass(frozen=True)
class Trial:
    """Trains on some pairs, and stops and is measured on others, in one mode, as the thesis does."""

    topology: str
    faces: FaceSet
    training_faces: Array
    training_pairs: Pairs
    validation_pairs: Pairs
    recipe: Recipe = Recipe()
    seed: int = 0
    retrained_tops: int = 0  # for identification: more top layers on the same classifier
    keep_scores: bool = False  # whether the result lists each validation pair's
    test_pairs: Pairs | None = None  # to decide in eight modes, at the validation pairs' equal error rate

    def parcel(self) -> "Parcel":
        training, validation, test = self.training_pairs, self.validation_pairs, self.test_pairs
        used = np.zeros(len(self.faces), bool)
        used[self.training_faces] = True
        for pairs in filter(None, (training, validation, test)):
            used[pairs.faces] = True
        place = (used.cumsum() - 1).astype(np.int32)

        def renumbered(pairs: Pairs) -> Pairs:
            return Pairs(place[pairs.faces], pairs.genuine)

        data = self.faces.faces[used], self.faces.people[used], place[self.training_faces]
        task = Task(
            *data,
            renumbered(training),
            renumbered(validation),
            self.recipe,
            self.seed,
            watch=Watch(curve=False),
        )
        return Parcel(self.topology, task, self.retrained_tops, self.keep_scores, test and renumbered(test))

    def expected_seconds(self, step: float, sample: float) -> float:
        """From the time of one step and of scoring one sample. Where it will stop is a guess."""
        recipe = self.recipe.for_pairs(len(self.training_pairs.faces))
        guess = 12_000 + 3 * recipe.patience_steps(len(self.training_pairs.faces) // 4, 3000)
        steps = min(recipe.max_steps or guess, guess)
        step *= recipe.batch_size / 32 * recipe.width**2
        validation = 0.6 * len(self.validation_pairs.faces) * sample / recipe.validate_every
        return steps * (step + validation) if self.topology == "verification" else steps * step


@dataclass(frozen=True)
class Parcel:
    """A trial with only the faces that it uses, since it may cross a network."""

    topology: str
    task: Task
    retrained_tops: int
    keep_scores: bool
    test_pairs: Pairs | None

    def key(self) -> str:
        """Changes with anything that could change the result."""
        task = self.task
        settings = (
            dvl.__version__,
            self.topology,
            task.recipe,
            task.seed,
            self.retrained_tops,
            self.keep_scores,
        )
        digest = hashlib.sha256(repr(settings).encode())
        pairs = *task.training_pairs, *task.validation_pairs, *(self.test_pairs or ())
        for array in (task.faces, task.people, task.training_faces, *pairs):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:24]

    def run(self, device: str) -> Result:
        task, (pairs, genuine) = replace(self.task, device=device), self.task.validation_pairs
        model, stages = METHODS[self.topology](task)
        scores = model.score_pairs(task.faces, pairs, modes=1)
        result = _rates(scores, genuine) | {
            "steps": {name: progress.step for name, progress in stages.items()},
            "pixel_baseline": _rates(pixel_scores(task.faces, pairs), genuine),
        }
        if self.keep_scores:
            result["scores"] = scores.tolist()
        if self.test_pairs:
            threshold = Roc.of(model.score_pairs(task.faces, pairs), genuine).equal_error_threshold
            accepted = model.score_pairs(task.faces, self.test_pairs.faces) >= threshold
            result["test_accuracy"] = float(np.mean(accepted == self.test_pairs.genuine))
        if isinstance(model, IdentificationModel):
            retrained = (
                train_top_layer(replace(task, seed=task.seed + 1 + top), model.extractor)[0]
                for top in range(self.retrained_tops)
            )
            result["retrained_tops"] = [
                _rates(each.score_pairs(task.faces, pairs, modes=1), genuine) for each in retrained
            ]
        return result


def _rates(scores: Array, genuine: Array) -> Result:
    roc = Roc.of(scores, genuine)
    return {"auc": roc.auc, "eer": roc.eer, "roc": [rates.round(7).tolist() for rates in roc.corners(600)]}


def measure_speed(device: str) -> tuple[float, float]:
    """Seconds for a training step and for scoring a sample, with all cores or one GPU."""
    network = verification_network()
    faces = np.random.default_rng(0).standard_normal((2, *network.shapes[0][1:]), np.float32)
    running = choose_device(device).open(network, network.initialise(), faces)
    samples = Samples.of(np.array([[0, 1]] * 320))
    for _ in range(2):  # the first time warms up
        start = time.perf_counter()
        running.train(samples, samples.ids(), 32, SGD())
        running.training_loss()
        middle = time.perf_counter()
        running.outputs(samples, samples.ids())
    return (middle - start) / 10, (time.perf_counter() - middle) / 320
