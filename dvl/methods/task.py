"""All that a method is given to learn from."""

from dataclasses import dataclass, replace

import numpy as np

from dvl.devices.choice import choose_device
from dvl.faces.pairs import Pairs, draw_pairs
from dvl.methods.topologies import hidden_layers
from dvl.methods.trained_network import TrainedNetwork
from dvl.nn import Array, Layer, Network
from dvl.nn.gather import Samples
from dvl.nn.softmax import class_weights
from dvl.training.loop import Stage, Watch, fit
from dvl.training.progress import Progress
from dvl.training.recipe import Recipe


@dataclass(frozen=True)
class Task:
    faces: Array
    people: Array  # each face's subject, as a number
    training_faces: Array  # indices
    training_pairs: Pairs
    validation_pairs: Pairs
    recipe: Recipe = Recipe()
    seed: int = 0
    device: str = "auto"
    layers: tuple[Layer, ...] | None = None  # all but the output layer; the recipe's if None
    start: dict[str, Array] | None = None  # parameters to begin with, by name
    watch: Watch = Watch()

    @property
    def hidden(self) -> tuple[Layer, ...]:
        return hidden_layers(self.recipe) if self.layers is None else self.layers

    def pair_stage(self, name: str) -> Stage:
        def fresh(round_: int) -> Samples:
            return self._weighed(
                training_pairs(self.people, self.training_faces, self.recipe, [self.seed, round_])
            )

        validation = Samples.of(*self.validation_pairs, self.recipe.class_weights)
        return Stage(
            name,
            self._weighed(self.training_pairs),
            validation,
            redraw=fresh if self.recipe.fresh_pairs else None,
        )

    def train(self, network: Network, faces: Array, stage: Stage) -> tuple[TrainedNetwork, Progress]:
        parameters, start = network.initialise(self.seed), self.start or {}
        views = network.named(parameters)
        inherited = [name for name in views if name in start and start[name].shape == views[name].shape]
        for name in inherited:
            views[name][...] = start[name]
        recipe = self.recipe.for_pairs(len(self.training_pairs.faces))
        if recipe.init_learning_rate and len(inherited) == len(views):
            # The rate that suits a fresh network would make this one forget what it knows.
            recipe = recipe.changed(learning_rate=recipe.init_learning_rate)
        device = choose_device(self.device, network).open(network, parameters, faces)
        progress = fit(device, stage, recipe, self.seed, self.watch)
        return TrainedNetwork(network, progress.best_state["parameters"]), progress

    def _weighed(self, pairs: Pairs) -> Samples:
        samples = Samples.of(*pairs, self.recipe.class_weights)
        if not self.recipe.subject_weights:
            return samples
        by_subject = np.ones(len(samples), np.float32)
        by_subject[pairs.genuine] = class_weights(self.people[pairs.faces[pairs.genuine, 0]])
        return replace(samples, weights=samples.weights * by_subject)


def training_pairs(people: Array, members: Array, recipe: Recipe, seed: int | list[int]) -> Pairs:
    return draw_pairs(
        people,
        members,
        seed,
        recipe.pairs_per_subject,
        impostor_ratio=recipe.impostor_ratio,
        matched=recipe.matched_impostors,
    )
