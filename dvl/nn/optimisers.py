"""How a gradient g changes the parameters θ. Each rule agrees with PyTorch's of the same name."""

import math
from dataclasses import dataclass

import numpy as np

from dvl.nn.layer import Array

WARM_UP = 0.15  # of a cycle
MEMORIES = 2  # values that an optimiser may keep for each parameter


@dataclass(frozen=True)
class Optimiser:
    learning_rate: float = 0.005
    weight_decay: float = 0.0
    cycle: int | None = None  # steps over which the rate rises and falls; None keeps it fixed

    def rate(self, step: int) -> float:
        """A straight rise, and then half a cosine down to nothing. Steps count from 1."""
        if not self.cycle:
            return self.learning_rate
        done = min(step / (self.cycle + 1), 1)
        falling = (1 + math.cos(math.pi * (done - WARM_UP) / (1 - WARM_UP))) / 2
        return self.learning_rate * (done / WARM_UP if done < WARM_UP else falling)

    def update(self, parameters: Array, gradient: Array, memory: Array, step: int) -> None:
        """`memory` is [MEMORIES, parameters], and 0 before the first step."""
        raise NotImplementedError

    def _decayed(self, parameters: Array, gradient: Array) -> Array:
        """The gradient of the cost plus weight decay · θ² / 2."""
        return gradient + self.weight_decay * parameters if self.weight_decay else gradient


@dataclass(frozen=True)
class SGD(Optimiser):
    """Stochastic gradient descent: θ ← θ − rate · g. With momentum, v ← momentum · v + g stands for g."""

    momentum: float = 0.0

    def update(self, parameters: Array, gradient: Array, memory: Array, step: int) -> None:
        gradient = self._decayed(parameters, gradient)
        if self.momentum:
            gradient = memory[0] = self.momentum * memory[0] + gradient
        parameters -= self.rate(step) * gradient


@dataclass(frozen=True)
class Adagrad(Optimiser):
    """θ ← θ − rate · g / √(Σ g²): a parameter slows down the more it has been pushed."""

    def update(self, parameters: Array, gradient: Array, memory: Array, step: int) -> None:
        gradient = self._decayed(parameters, gradient)
        memory[0] += gradient * gradient
        parameters -= self.rate(step) * gradient / (np.sqrt(memory[0]) + 1e-10)


@dataclass(frozen=True)
class Adam(Optimiser):
    """θ ← θ − rate · m / √v, for running means m of g and v of g². The decay acts on θ directly, as in AdamW."""

    def update(self, parameters: Array, gradient: Array, memory: Array, step: int) -> None:
        parameters *= 1 - self.rate(step) * self.weight_decay
        parameters -= self.rate(step) * self.direction(gradient, memory, step)

    def direction(self, gradient: Array, memory: Array, step: int) -> Array:
        mean, square = memory
        gradient = gradient + 1e-17  # keeps m and v from fading into denormal numbers, which are very slow
        mean += 0.1 * (gradient - mean)
        square += 0.001 * (gradient * gradient - square)
        first, second = self.corrections(step)
        return first * mean / (np.sqrt(square * second) + 1e-8)

    @staticmethod
    def corrections(step: int) -> tuple[float, float]:
        """Both means start at 0, so at first they are too small by these factors."""
        return 1 / (1 - 0.9**step), 1 / (1 - 0.999**step)
