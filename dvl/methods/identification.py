"""Identification Learning, the thesis's baseline: learn to name faces, then compare their features."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dvl.errors import DvlError
from dvl.methods.model import Arrays, Description, Model
from dvl.methods.task import Task
from dvl.methods.top_layers import TopLayer, fit_top_layer
from dvl.methods.topologies import identification_network, top_network
from dvl.methods.trained_network import TrainedNetwork
from dvl.nn import Array, Network
from dvl.nn.gather import Samples
from dvl.nn.standardise import standardise
from dvl.training.loop import Stage
from dvl.training.progress import Progress

HELD_OUT_EVERY = 10
LEAST_PATIENCE = 10_000  # with a thousand classes, rank-1 hardly moves for 9,000 steps


@dataclass(eq=False)
class IdentificationModel(Model):
    topology = "identification"
    extractor: TrainedNetwork  # the classifier without its output layer
    top: TrainedNetwork | TopLayer

    def _score(self, faces: Array, pairs: Array, modes: int) -> Array:
        used, places = np.unique(pairs, return_inverse=True)
        if isinstance(self.top, TopLayer):
            return self.top.log_odds(
                self.extractor.outputs(faces, used[:, None], min(modes, 2), self.device),
                places.reshape(-1, 2),
            )
        found = features(self.extractor, faces, used, self.device, mirrored=modes > 1)
        return self.top.log_odds(found, places.reshape(-1, 2), modes, self.device)

    def _pack(self) -> tuple[Description, Arrays]:
        description, arrays = self.extractor.pack()
        if isinstance(self.top, TopLayer):
            return description | {"top": self.top.kind}, arrays | {
                f"top.{name}": array for name, array in self.top.arrays.items()
            }
        top, top_arrays = self.top.pack()
        return description | {"top": top}, arrays | top_arrays

    @classmethod
    def _unpack(cls, description: Description, arrays: Arrays) -> dict[str, Any]:
        extractor = TrainedNetwork.unpack(description, arrays)
        if not isinstance(description["top"], str):
            return {"extractor": extractor, "top": TrainedNetwork.unpack(description["top"], arrays)}
        top = TopLayer(
            description["top"], {name[4:]: array for name, array in arrays.items() if name.startswith("top.")}
        )
        # Raises unless all is there.
        top.log_odds(np.ones((1, 1, extractor.network.shapes[-1].size)), np.zeros((1, 2), int))
        return {"extractor": extractor, "top": top}


def train_identification(task: Task) -> tuple[IdentificationModel, dict[str, Progress]]:
    extractor, classifier = train_classifier(task)
    if task.recipe.top_layer != "softmax":
        found = extractor.outputs(task.faces, np.arange(len(task.faces))[:, None], 1, task.device)[:, 0]
        other = fit_top_layer(
            task.recipe.top_layer, found, task.people, task.training_faces, task.training_pairs
        )
        return IdentificationModel(extractor, other, device=task.device), {"classifier": classifier}
    model, top = train_top_layer(task, extractor)
    return model, {"classifier": classifier, "top layer": top}


def train_classifier(task: Task) -> tuple[TrainedNetwork, Progress]:
    """Stage 1: an N-way softmax learns the training subjects, and is then removed."""
    learnt, held_out = hold_out(task.people, task.training_faces)
    subjects = np.unique(task.people[learnt])

    def samples(members: Array) -> Samples:
        return Samples.of(
            members[:, None], np.searchsorted(subjects, task.people[members]), task.recipe.class_weights
        )

    stage = Stage(
        "classifier", samples(learnt), samples(held_out), by_rank_one=True, least_patience=LEAST_PATIENCE
    )
    classifier, progress = task.train(identification_network(len(subjects), task.hidden), task.faces, stage)
    network = Network(classifier.network.shapes[0], task.hidden)
    return TrainedNetwork(network, network.flatten(classifier.network.named(classifier.parameters))), progress


def train_top_layer(task: Task, extractor: TrainedNetwork) -> tuple[IdentificationModel, Progress]:
    """Stage 2: a two-way softmax on |features of A − features of B|."""
    found = features(extractor, task.faces, np.arange(len(task.faces)), task.device)
    task = replace(task, recipe=task.recipe.changed(shift=0, turn=0, scale=0))  # features are no picture
    top, progress = task.train(top_network(found.shape[1]), found, task.pair_stage("top layer"))
    return IdentificationModel(extractor, top, device=task.device), progress


def hold_out(people: Array, members: Array) -> tuple[Array, Array]:
    """Nine tenths of the images to learn from, and a tenth, evenly over the subjects, to stop on."""
    members = np.random.default_rng(0).permutation(members[np.bincount(people[members])[people[members]] > 1])
    members = members[np.argsort(people[members], kind="stable")]
    if (subjects := len(np.unique(people[members]))) < 2:
        raise DvlError(
            f"Identification needs two training people with two or more images each, and there are {subjects}."
        )
    held = np.arange(len(members)) % HELD_OUT_EVERY == min(HELD_OUT_EVERY, len(members)) - 1
    return members[~held], members[held]


def features(
    extractor: TrainedNetwork, faces: Array, which: Array, device: str, mirrored: bool = True
) -> Array:
    """[faces, features, 2]: of each face and of its mirror image, at zero mean and unit variance."""
    found, _ = standardise(extractor.outputs(faces, which[:, None], 2 if mirrored else 1, device), axis=2)
    return np.ascontiguousarray(found[:, [0, -1]].swapaxes(1, 2))
