"""Max-pooling over windows that do not overlap. Rows and columns left over are dropped.

    y[c, r, s] = max over i, j < p of x[c, p·r + i, p·s + j]

The maximum is taken down each window's columns first, then across them. The gradient goes
back the same way, to the winner alone; on a tie, to the leftmost column and its top row.
"""

from dataclasses import dataclass

import numpy as np

from dvl.nn.layer import Array, Layer, Shape, Workspace


@dataclass(frozen=True)
class MaxPool(Layer):
    size: int = 2

    def output_shape(self, shape: Shape) -> Shape:
        return Shape(shape.maps, shape.height // self.size, shape.width // self.size)

    def forward(self, x: Array, work: Workspace) -> Array:
        height, maps, width, samples = x.shape
        tallest = work.buffer("tallest", (height // self.size, maps, width, samples))
        maximum(self.rows(x), out=tallest)
        y = work.buffer("y", (height // self.size, maps, width // self.size, samples))
        maximum(self.columns(tallest), out=y)
        return y

    def backward(self, x: Array, dy: Array, work: Workspace) -> Array:
        tallest, y = work.buffers["tallest"], work.buffers["y"]
        dtallest = work.buffer("dtallest", tallest.shape)
        give_to_winner(dy, y, self.columns(tallest), shares=self.columns(dtallest))
        dtallest[:, :, y.shape[2] * self.size :] = 0
        dx = work.buffer("dx", x.shape)
        give_to_winner(dtallest, tallest, self.rows(x), shares=self.rows(dx))
        dx[len(y) * self.size :] = 0
        return dx

    def rows(self, maps: Array) -> list[Array]:
        """The i-th row of every window, for each i."""
        end = maps.shape[0] // self.size * self.size
        return [maps[i : end : self.size] for i in range(self.size)]

    def columns(self, maps: Array) -> list[Array]:
        """The j-th column of every window, for each j."""
        end = maps.shape[2] // self.size * self.size
        return [maps[:, :, j : end : self.size] for j in range(self.size)]


def maximum(candidates: list[Array], out: Array) -> None:
    np.maximum(candidates[0], candidates[-1], out=out)
    for candidate in candidates[1:-1]:
        np.maximum(out, candidate, out=out)


def give_to_winner(gradient: Array, best: Array, candidates: list[Array], shares: list[Array]) -> None:
    """The first candidate that equals the maximum takes the gradient, and leaves the others 0."""
    for candidate, share in zip(candidates[:-1], shares):
        np.multiply(gradient, candidate == best, out=share)
        gradient = np.subtract(gradient, share, out=shares[-1])
    if len(candidates) == 1:
        shares[0][...] = gradient
