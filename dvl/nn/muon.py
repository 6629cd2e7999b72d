"""Muon (K. Jordan and others, 2024): Adam, except that a hidden layer's weights move as a matrix.

The running mean of such a gradient, U · S · Vᵀ, has a few large singular values, which drown
all the other directions. Muon steps along U · Vᵀ instead, in which all have the same length.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dvl.nn.layer import Array
from dvl.nn.network import Network
from dvl.nn.optimisers import Adam

# s ← a · s + b · s³ + c · s⁵ takes a singular value between 0 and 1 to near 1 in a few rounds.
A, B, C = 3.4445, -4.775, 2.0315
ROUNDS = 4


class Matrices(NamedTuple):
    """One layer's weights: a matrix for each band, with a row for each filter or unit."""

    where: slice
    bands: int
    rows: int
    columns: int

    @property
    def gain(self) -> float:
        """Makes the entries of U · Vᵀ as large as Adam's usually are, so one rate suits both."""
        return 0.2 * math.sqrt(max(self.rows, self.columns))


def hidden_matrices(network: Network) -> tuple[Matrices, ...]:
    found = []
    for places, output in zip(network.places[:-1], network.shapes[1:]):
        if "weight" in places:
            where, (count, *inputs) = places["weight"]
            rows = output.maps if count % output.maps == 0 else count
            found.append(Matrices(where, count // rows, rows, math.prod(inputs)))
    return tuple(found)


@dataclass(frozen=True)
class Muon(Adam):
    matrices: tuple[Matrices, ...] = ()

    def direction(self, gradient: Array, memory: Array, step: int) -> Array:
        direction = super().direction(gradient, memory, step)
        for layer in self.matrices:
            ahead = 0.9 * memory[0, layer.where] + 0.1 * gradient[layer.where]  # Nesterov's look ahead
            direction[layer.where] = layer.gain * orthogonalise(ahead.reshape(layer[1:])).ravel()
        return direction


def orthogonalise(x: Array) -> Array:
    """Roughly U · Vᵀ, without finding them: X · Xᵀ · X = U · S³ · Vᵀ, and so on (Newton and Schulz)."""
    x = x / np.maximum(np.linalg.norm(x, axis=(-2, -1), keepdims=True), 1e-7)
    for _ in range(ROUNDS):
        square = x @ x.mT
        x = A * x + (B * square + C * (square @ square)) @ x
    return x
