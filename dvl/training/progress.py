"""How far a training has come: all that is needed to go on exactly where it stopped."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dvl.devices.device import State
from dvl.files import read_archive, write_archive


@dataclass
class Progress:
    step: int = 0
    patience: int = 0  # steps
    last_step: int = 0
    best_step: int = 0
    best_value: float = math.inf  # the lowest validation cost, or error, so far
    loss: float = 0.0  # summed over the `trained` samples since the last point of the history
    trained: int = 0
    seconds: float = 0.0
    stopped_by: str = ""  # "early stopping" or "the step limit", once it is over
    history: list[dict[str, Any]] = field(default_factory=list)
    observations: list[dict[str, Any]] = field(default_factory=list)  # of the layers
    state: State = field(default_factory=dict)
    best_state: State = field(default_factory=dict)
    round_state: State = field(default_factory=dict)  # the hard samples that an earlier network drew

    def summary(self) -> dict[str, Any]:
        names = "step", "best_step", "best_value", "seconds", "stopped_by", "history", "observations"
        return {name: getattr(self, name) for name in names}

    def save(self, path: Path) -> None:
        numbers = {name: value for name, value in vars(self).items() if not name.endswith("state")}
        arrays = {
            f"{which}/{name}": array
            for which in ("state", "best_state", "round_state")
            for name, array in getattr(self, which).items()
        }
        write_archive(path, "checkpoint", {"progress": numbers}, arrays)

    @classmethod
    def load(cls, path: Path) -> "Progress":
        with read_archive(path, "checkpoint") as (description, arrays):
            progress = cls(**description["progress"])
            for key, array in arrays.items():
                which, name = key.split("/")
                getattr(progress, which)[name] = array
            return progress
