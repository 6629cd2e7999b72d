"""What every contender can do, and dvl as one of them."""

from dataclasses import dataclass
from typing import Protocol

from dvl.devices.choice import choose_device
from dvl.nn import SGD, Array, Network, Optimiser
from dvl.nn.gather import Samples
from dvl.nn.jitter import Noise


@dataclass(frozen=True)
class Problem:
    network: Network
    parameters: Array
    faces: Array
    training: Samples
    scoring: Samples
    device: str
    optimiser: Optimiser = SGD()
    noise: Noise | None = None  # for as many samples as one call trains on, at least


class Contender(Protocol):
    name: str

    def reset(self) -> None:
        """Back to the problem's parameters."""

    def train(self, ids: Array, batch_size: int) -> None:
        """Gather, forward, backward and update for each batch; returns when all is done."""

    def score(self) -> Array:
        """The logits of the scoring rows, in one mode."""


class Dvl:
    name = "dvl"

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.device = choose_device(problem.device).open(problem.network, problem.parameters, problem.faces)

    def reset(self) -> None:
        self.device.set_state({"parameters": self.problem.parameters})

    def train(self, ids: Array, batch_size: int) -> None:
        samples, optimiser, noise = self.problem.training, self.problem.optimiser, self.problem.noise
        for start in range(0, len(ids), 10 * batch_size):  # as between two validations
            part = slice(start, start + 10 * batch_size)
            self.device.train(
                samples, ids[part], batch_size, optimiser, start // batch_size, noise and noise.part(part)
            )
        self.device.training_loss()  # waits for a GPU

    def score(self) -> Array:
        return self.device.outputs(self.problem.scoring, self.problem.scoring.ids())
