"""Convolution (strictly, cross-correlation) without padding, as matrix products.

    y[f, r, s] = bias[f] + Σ_c Σ_i Σ_j weight[f, c, i, j] · x[c, r + i, s + j]

Each input row is copied k times, shifted left by j = 0 … k−1, and a line of ones is added
for the bias. Everything that output row r reads is then the copies of rows r … r+k−1. They
lie next to each other in memory, so they are a matrix as they stand, and

    y[r] = filters @ patches[r]
"""

from dataclasses import dataclass

import numpy as np

from dvl.nn.layer import Array, Layer, Shape, Workspace

PANEL = 64  # columns per product: so few that BLAS multiplies in cache, without repacking


@dataclass(frozen=True)
class Convolution(Layer):
    name: str
    filters: int
    size: int

    def output_shape(self, shape: Shape) -> Shape:
        return Shape(self.filters, shape.height - self.size + 1, shape.width - self.size + 1)

    def parameter_shapes(self, shape: Shape) -> dict[str, tuple[int, ...]]:
        return {"weight": (self.filters, shape.maps, self.size, self.size), "bias": (self.filters,)}

    def multiply_adds(self, shape: Shape) -> int:
        return self.output_shape(shape).size * shape.maps * self.size**2

    def forward(self, x: Array, work: Workspace) -> Array:
        height, _, width, samples = x.shape
        k, filters = self.size, self.filters
        patches = windows(stack(x, k, work), k)
        y = work.buffer("y", (height - k + 1, filters, width - k + 1, samples))
        multiply_rows(filter_rows(work).reshape(filters, -1), patches, out=y)
        return y

    def backward(self, x: Array, dy: Array, work: Workspace) -> Array:
        """dweight[f, c, i, j] = Σ_r Σ_s dy[f, r, s] · x[c, r + i, s + j], summed over the samples
        dbias[f]              = Σ_r Σ_s dy[f, r, s]
        dx[c, r, s]           = Σ_f Σ_i Σ_j weight[f, c, i, j] · dy[f, r − i, s − j]
        """
        height, maps, _, samples = x.shape
        rows, filters, columns, _ = dy.shape
        k = self.size

        patches = windows(work.buffers["stacked"], k)
        per_row = work.buffer("per_row", (rows, patches.shape[1], filters))
        np.matmul(patches, dy.reshape(rows, filters, -1).transpose(0, 2, 1), out=per_row)
        store_gradients(per_row.sum(axis=0).reshape(k, -1, filters), work)

        if not work.needs_dx:
            return work.buffer("dx", x.shape)

        # Input row r fed output rows r−k+1 … r, through the filters' rows in reverse.
        padded = work.buffer("padded", (height + k - 1, filters, columns, samples))
        padded[k - 1 : height] = dy
        flipped = work.parameters["weight"][:, :, ::-1].transpose(3, 1, 2, 0).reshape(k * maps, k * filters)
        dstacked = work.buffer("dstacked", (height, k * maps, columns, samples))
        multiply_rows(flipped, windows(padded, k), out=dstacked)
        return unstack(dstacked, out=work.buffer("dx", x.shape))


def stack(x: Array, k: int, work: Workspace) -> Array:
    """Each row's k shifted copies, and below them the line of ones."""
    height, maps, width, samples = x.shape
    stacked = work.buffer("stacked", (height, k * maps + 1, width - k + 1, samples))
    stacked[:, :-1].reshape(height, k, maps, -1, samples)[...] = shifts(x, k)
    stacked[:, -1] = 1
    return stacked


def unstack(dstacked: Array, out: Array) -> Array:
    """Backward through `stack`: an input that was copied k times gets the sum of its copies' gradients."""
    maps, (_, lines, columns, _) = out.shape[1], dstacked.shape
    out[:, :, :columns] = dstacked[:, :maps]
    out[:, :, columns:] = 0
    for j in range(1, lines // maps):
        out[:, :, j : j + columns] += dstacked[:, j * maps : (j + 1) * maps]
    return out


def filter_rows(work: Workspace) -> Array:
    """The weights in the patches' order, [f, i, (j, c)]. The bias meets the first line of ones."""
    filters, maps, k, _ = work.parameters["weight"].shape
    matrix = work.buffer("matrix", (filters, k, k * maps + 1))
    matrix[..., :-1].reshape(filters, k, k, maps)[...] = work.parameters["weight"].transpose(0, 2, 3, 1)
    matrix[:, 0, -1] = work.parameters["bias"]
    return matrix


def store_gradients(dmatrix: Array, work: Workspace) -> None:
    """Backward through `filter_rows`, from [i, (j, c), f]."""
    k, _, filters = dmatrix.shape
    work.gradients["weight"][...] = dmatrix[:, :-1].reshape(k, k, -1, filters).transpose(3, 2, 0, 1)
    work.gradients["bias"][...] = dmatrix[0, -1]


def shifts(x: Array, k: int) -> Array:
    """A view with [r, j, c, s] = x[r, c, s + j]."""
    x = np.ascontiguousarray(x)
    height, maps, width, samples = x.shape
    row, map_, column, sample = x.strides
    shape = (height, k, maps, width - k + 1, samples)
    return np.ndarray(shape, x.dtype, x, strides=(row, column, map_, column, sample))


def windows(rows: Array, k: int) -> Array:
    """A view whose r-th matrix is rows r … r+k−1, one below the other. Neighbours overlap."""
    height, lines, columns, samples = rows.shape
    line = columns * samples * rows.itemsize
    shape = (height - k + 1, k * lines, columns * samples)
    return np.ndarray(shape, rows.dtype, rows, strides=(lines * line, line, rows.itemsize))


def multiply_rows(matrix: Array, patches: Array, out: Array) -> None:
    """out[r] = matrix @ patches[r] for every r, in one call, a panel of columns at a time."""
    *rows, length = patches.shape
    panel = PANEL if length % PANEL == 0 else length
    np.matmul(
        matrix,
        patches.reshape(*rows, -1, panel).swapaxes(-2, -3),
        out=out.reshape(*rows[:-1], matrix.shape[-2], -1, panel).swapaxes(-2, -3),
    )
