"""What a training run is asked to do, and the checks that come before it."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dvl.devices.choice import Choice, choose_device
from dvl.errors import DvlError, some_of
from dvl.faces.duplicates import require_distinct
from dvl.faces.face_set import FaceSet
from dvl.faces.sources import Source, as_list, load_faces
from dvl.faces.splits import Split, split_faces
from dvl.files import PathLike
from dvl.jobs.leaks import people_with
from dvl.jobs.run_folder import RunFolder
from dvl.methods.identification import IdentificationModel, train_identification
from dvl.methods.model import Model
from dvl.methods.saved import load_model
from dvl.methods.task import Task
from dvl.methods.topologies import hidden_layers, verification_network
from dvl.methods.trained_network import require_storable
from dvl.methods.verification import VerificationModel, train_verification
from dvl.nn import Array, Layer
from dvl.notices import notices
from dvl.training.loop import Stage
from dvl.training.progress import Progress
from dvl.training.recipe import Recipe

METHODS: dict[str, Callable[[Task], tuple[Model, dict[str, Progress]]]] = {
    "verification": train_verification,
    "identification": train_identification,
}


@dataclass(frozen=True)
class Job:
    """The arguments of `train`."""

    data: Source | Sequence[Source] = "synthetic"
    topology: str = "verification"
    out: PathLike | None = None  # a new folder under runs/ if None
    _: KW_ONLY
    recipe: Recipe | PathLike | None = None  # or a recipe's name or file; the thesis's, or `init`'s, if None
    init: Model | PathLike | None = None  # a model to start from, with its layers
    seed: int = 0
    device: str = "auto"
    layers: Sequence[Layer] | None = None  # all but the output layer, in place of the recipe's
    align: str = "auto"
    shares: Sequence[float] | None = None  # of the people in each split, in place of the source's own
    skip_bad: bool = False
    resume: bool = False
    overwrite: bool = False
    on_progress: Callable[[Stage, Progress], None] | None = None

    @cached_property
    def parent(self) -> Model | None:
        return self.init if self.init is None or isinstance(self.init, Model) else load_model(self.init)

    @cached_property
    def final_recipe(self) -> Recipe:
        if self.recipe is None:
            return Recipe(**self.parent.recipe) if self.parent else Recipe()
        return self.recipe if isinstance(self.recipe, Recipe) else Recipe.load(self.recipe)

    def beginning(self) -> tuple[tuple[Layer, ...], dict[str, Array] | None]:
        """The hidden layers, and the parameters to start from."""
        match self.parent:
            case None:
                return hidden_layers(self.final_recipe) if self.layers is None else tuple(self.layers), None
            case VerificationModel(trained=trained) if self.topology == "verification":
                return trained.network.layers[:-1], trained.network.named(trained.parameters)
            case IdentificationModel(extractor=trained) if self.topology == "identification":
                return trained.network.layers, trained.network.named(trained.parameters)
        raise DvlError(
            f"A {self.topology} run cannot start from a {self.parent.topology} model. Change --topology or --init."
        )

    def split(self, faces: FaceSet) -> Split:
        split = split_faces(faces, self.shares)
        known = people_with(faces, self.parent.training_images) if self.parent else np.zeros(len(faces), bool)
        known[split.train] = False
        if known.any():
            people = some_of(np.unique(faces.subjects[known]).tolist())
            raise DvlError(
                f"The model to start from was trained on validation or test people of this run: {people}. Move them to the train split."
            )
        return split

    def folder(self) -> RunFolder:
        """Where the run goes. Also refuses all that can be refused before the faces are read."""
        if self.topology not in METHODS:
            raise DvlError(f"The topology is {' or '.join(METHODS)}, not {self.topology!r}.")
        if self.seed < 0:
            raise DvlError(f"The seed must be 0 or more, not {self.seed}.")
        if self.shares and not (len(self.shares) == 3 and all(0 < share < math.inf for share in self.shares)):
            raise DvlError("The split is three shares above 0, such as 70/15/15.")
        folder = RunFolder.choose(self.out, self.topology, self.resume)
        folder.require_free(self.resume, self.overwrite)
        require_storable(verification_network(self.beginning()[0]))
        notices.info(f"Training on {self.choice().description}.")
        return folder

    def faces(self) -> FaceSet:
        align = self.parent.alignment if self.parent and self.align == "auto" else self.align
        return require_distinct(load_faces(self.data, align, self.skip_bad))

    def choice(self) -> Choice:
        return choose_device(self.device, verification_network(self.beginning()[0]))

    def settings(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in ("topology", "seed", "align", "shares", "skip_bad")}
        return plain | asdict(self.final_recipe) | {"layers": [repr(layer) for layer in self.beginning()[0]]}

    def begin(self, folder: RunFolder, faces: FaceSet, folds: int | None = None) -> None:
        init = self.init and ("a model" if isinstance(self.init, Model) else _absolute(self.init))
        data = [
            source if source in ("synthetic", "lfw") else _absolute(source) for source in as_list(self.data)
        ]
        where = {"data": data, "device": self.device, "init": init}
        folder.begin(
            self.settings() | where | {"folds": folds, "fingerprint": faces.fingerprint()}, self.resume
        )


def _absolute(source: Source) -> str:
    """So that a run can be resumed from another working folder."""
    name = source.name if isinstance(source, FaceSet) else os.fspath(source)
    return os.path.abspath(name) if os.path.exists(name) else name
