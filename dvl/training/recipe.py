"""The settings of a training run. The defaults are the thesis's."""

import difflib
import json
import math
import tomllib
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, get_args

from dvl.errors import DvlError
from dvl.files import PathLike
from dvl.nn import SGD, Adagrad, Adam, Network, Optimiser
from dvl.nn.gather import MODES
from dvl.nn.muon import Muon, hidden_matrices
from dvl.tables import open_text

SHIPPED = Path(__file__).parents[1] / "data" / "recipes"
CHOICES = {
    "optimiser": ("sgd", "adagrad", "adam", "muon"),
    "schedule": ("fixed", "cycle"),
    "top_layer": ("softmax", "inner-product", "chi-squared", "joint-bayesian"),
}
MAY_BE_ZERO = (
    "momentum",
    "weight_decay",
    "dropout",
    "matched_impostors",
    "hard_pairs",
    "shift",
    "turn",
    "scale",
)
LARGEST = {
    "batch_size": 4096,
    "momentum": 0.999,
    "dropout": 0.99,
    "width": 8,
    "impostor_ratio": 100,
    "matched_impostors": 0.9,
    "hard_pairs": 2,
    "shift": 15,
    "turn": 180,
    "scale": 1,
}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """`data/recipes/thesis.toml` says what each setting means."""

    learning_rate: float = 0.005
    init_learning_rate: float | None = None
    batch_size: int = 32
    optimiser: str = "sgd"
    momentum: float = 0.0
    weight_decay: float = 0.0
    schedule: str = "fixed"

    validate_every: int = 10
    validation_pairs: int = 2000
    patience: float | None = None
    max_steps: int | None = None
    max_epochs: float | None = None

    width: float = 1.0
    dropout: float = 0.0
    batch_norm: bool = False
    local_weights: bool = False
    top_layer: str = "softmax"

    pairs_per_subject: int | None = 66
    impostor_ratio: float = 1.0
    matched_impostors: float = 0.0
    fresh_pairs: bool = False
    hard_pairs: float = 0.0
    class_weights: bool = True
    subject_weights: bool = False
    shift: float = 0.0
    turn: float = 0.0
    scale: float = 0.0

    def __post_init__(self) -> None:
        for setting in fields(self):
            _check(setting.name, getattr(self, setting.name), get_args(setting.type) or (setting.type,))
        if self.validation_pairs < 2:
            raise DvlError("Validation needs at least 2 pairs: a genuine one and an impostor.")
        if self.schedule == "cycle" and not (self.max_steps or self.max_epochs):
            raise DvlError("A cycle of the learning rate needs a length. Set max_steps or max_epochs.")
        if self.momentum and self.optimiser != "sgd":
            raise DvlError(f"Momentum goes with sgd, not with {self.optimiser}. Remove one of them.")

    @classmethod
    def load(cls, name: PathLike) -> "Recipe":
        """ "thesis", "modern", or a TOML file. What it leaves out is as in the thesis."""
        path = SHIPPED / f"{name}.toml" if name in ("thesis", "modern") else Path(name)
        if not path.is_file():
            raise DvlError(f"There is no recipe {name}. Give thesis, modern, or the path of a TOML file.")
        with open_text(path) as file:
            text = file.read()
        try:
            return cls().changed(**tomllib.loads(text))
        except (tomllib.TOMLDecodeError, DvlError) as error:
            raise DvlError(f"{name}: {error}") from None

    def changed(self, /, **settings: Any) -> "Recipe":
        known = list(vars(self))
        for name in settings.keys() - known:
            close = difflib.get_close_matches(name.lower(), known, 1)
            raise DvlError(
                f"{name} is not a setting. "
                + (f"Did you mean {close[0]}?" if close else f"They are {', '.join(known)}.")
            )
        if settings.get("pairs_per_subject") == "all":
            settings["pairs_per_subject"] = None
        if "learning_rate" in settings:
            settings.setdefault("init_learning_rate", None)  # or the rate asked for might go unused
        return replace(self, **settings)

    def to_toml(self) -> str:
        settings = vars(self) | {"pairs_per_subject": self.pairs_per_subject or "all"}
        return "".join(
            f"{name} = {json.dumps(value)}\n" for name, value in settings.items() if value is not None
        )

    def for_pairs(self, pairs: int) -> "Recipe":
        """With `max_epochs` turned into steps, for this many training pairs."""
        if not self.max_epochs:
            return self
        steps = math.ceil(self.max_epochs * math.ceil(pairs * MODES / self.batch_size))
        return replace(self, max_steps=min(steps, self.max_steps or steps), max_epochs=None)

    def make_optimiser(self, network: Network) -> Optimiser:
        shared = self.learning_rate, self.weight_decay, self.max_steps if self.schedule == "cycle" else None
        match self.optimiser:
            case "sgd":
                return SGD(*shared, self.momentum)
            case "muon":
                return Muon(*shared, hidden_matrices(network))
        return {"adagrad": Adagrad, "adam": Adam}[self.optimiser](*shared)

    def patience_steps(self, steps_per_epoch: int, at_least: int) -> int:
        """A small set starts on a plateau that lasts many epochs; a large one's epochs take hours."""
        if self.patience is not None:
            return math.ceil(self.patience * steps_per_epoch)
        if self.schedule == "cycle" and self.max_steps:
            return self.max_steps  # its gain comes at its end
        return min(max(3 * steps_per_epoch, at_least), 20_000)


def _check(name: str, value: Any, kinds: tuple[Any, ...]) -> None:
    words = name.replace("_", " ")
    if name in CHOICES:
        if value not in CHOICES[name]:
            raise DvlError(f"The {words} is one of {', '.join(CHOICES[name])}, not {value!r}.")
    elif bool in kinds:
        if not isinstance(value, bool):
            raise DvlError(f"{name} is true or false, not {value!r}.")
    elif not (value is None and type(None) in kinds):
        is_number = isinstance(value, (int, *kinds[:1])) and not isinstance(value, bool)
        if not (
            is_number and (0 < value <= LARGEST.get(name, 1e100) or (value == 0 and name in MAY_BE_ZERO))
        ):
            limits = ("from 0" if name in MAY_BE_ZERO else "above 0") + (
                f" up to {LARGEST[name]:,}" if name in LARGEST else ""
            )
            raise DvlError(
                f"The {words} must be a {'whole ' * (int in kinds)}number {limits}, not {value!r}."
            )
