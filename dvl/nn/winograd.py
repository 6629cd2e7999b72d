"""The same convolution in half the multiplications, by Winograd's minimal filtering.

To filter a column is to multiply two polynomials, and a product of polynomials is a product
of their values. So m output rows under a filter of k rows need m + k − 1 row products, one at
each of as many points, in place of m · k:

    y = Aᵀ · [(G · filter) ⊙ (V⁻ᵀ · x)]

A, G and V evaluate polynomials of m, k and m + k − 1 coefficients at those points.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import DTypeLike

from dvl.nn.convolution import (
    Convolution,
    filter_rows,
    multiply_rows,
    stack,
    store_gradients,
    unstack,
    windows,
)
from dvl.nn.layer import Array, Workspace
from dvl.nn.network import Network

# As fractions, so that 1 / 0 can be one. More points would be further apart, and round too much.
POINTS = np.array([(1, 1), (-1, 1), (0, 1), (1, 0), (1, 2), (-2, 1), (2, 1), (-1, 2)])
LEAST_MAPS = 16  # with fewer, mixing the rows costs more than the products save


@dataclass(frozen=True)
class WinogradConvolution(Convolution):
    """Mixes the rows, does what `Convolution` does with filters one row high, and mixes the rows back."""

    tile: int  # m, which divides the number of output rows

    def forward(self, x: Array, work: Workspace) -> Array:
        height, maps, width, samples = x.shape
        k, m, filters = self.size, self.tile, self.filters
        tiles, points, columns = (height - k + 1) // m, m + k - 1, width - k + 1
        to_points, of_filter, to_rows = transforms(m, k, x.dtype)

        rows = np.ascontiguousarray(x).reshape(height, 1, -1, samples)
        mixed = work.buffer("mixed", (tiles, points, maps * width * samples))
        np.matmul(to_points, windows(rows, points)[::m], out=mixed)
        stacked = stack(mixed.reshape(-1, maps, width, samples), k, work)

        # The bias goes with the point 1, which every row takes once.
        matrices = work.buffers["matrices"] = np.matmul(of_filter, filter_rows(work)).swapaxes(0, 1)
        matrices[1:, :, -1] = 0
        products = work.buffer("products", (tiles, points, filters, columns * samples))
        multiply_rows(matrices[:, None], stacked.reshape(tiles, points, -1, columns * samples), out=products)

        y = work.buffer("y", (tiles, m, filters * columns * samples))
        np.matmul(to_rows, products.reshape(tiles, points, -1), out=y)
        return y.reshape(-1, filters, columns, samples)

    def backward(self, x: Array, dy: Array, work: Workspace) -> Array:
        """Every step above is a matrix product, so this takes their transposes in reverse order."""
        k, m, (_, filters, columns, samples) = self.size, self.tile, dy.shape
        tiles, points = len(dy) // m, m + k - 1
        to_points, of_filter, to_rows = transforms(m, k, x.dtype)

        dproducts = work.buffer("dproducts", (tiles, points, filters, columns * samples))
        np.matmul(to_rows.T, dy.reshape(tiles, m, -1), out=dproducts.reshape(tiles, points, -1))

        stacked = work.buffers["stacked"].reshape(tiles, points, -1, columns * samples)
        per_tile = work.buffer("per_tile", (tiles, points, stacked.shape[2], filters))
        dmatrices = np.matmul(stacked, dproducts.mT, out=per_tile).sum(axis=0)
        dmatrices[1:, -1] = 0
        store_gradients((of_filter.T @ dmatrices.reshape(points, -1)).reshape(k, -1, filters), work)

        dstacked = work.buffer("dstacked", (tiles * points, stacked.shape[2] - 1, columns, samples))
        multiply_rows(work.buffers["matrices"][:, None, :, :-1].mT, dproducts, out=dstacked)
        dmixed = unstack(dstacked, out=work.buffer("dmixed", (tiles * points, *x.shape[1:])))

        dtiles = work.buffer("dtiles", (tiles, points, *x.shape[1:]))
        np.matmul(to_points.T, dmixed.reshape(tiles, points, -1), out=dtiles.reshape(tiles, points, -1))
        dx = work.buffer("dx", x.shape)
        dx[...] = 0
        for index, dtile in enumerate(dtiles):  # neighbours share k − 1 rows
            dx[index * m : index * m + points] += dtile
        return dx


def with_winograd(network: Network) -> Network:
    """The same network, with Winograd's algorithm in the convolutions where it pays."""
    layers = list(network.layers)
    for index, layer in enumerate(network.layers):
        if type(layer) is Convolution and layer.size >= 3 and network.shapes[index].maps >= LEAST_MAPS:
            rows = network.shapes[index + 1].height
            if tiles := [m for m in range(3, len(POINTS) - layer.size + 2) if rows % m == 0]:
                layers[index] = WinogradConvolution(layer.name, layer.filters, layer.size, max(tiles))
    return Network(network.shapes[0], layers)


@cache
def transforms(m: int, k: int, dtype: DTypeLike) -> tuple[Array, Array, Array]:
    """V⁻ᵀ, G and Aᵀ."""
    above, below = POINTS[: m + k - 1].T[..., None]
    v, g, a = (above ** np.arange(terms) * below ** np.arange(terms)[::-1] for terms in (m + k - 1, k, m))
    return np.linalg.inv(v).T.astype(dtype, order="C"), g.astype(dtype), a.T.astype(dtype, order="C")
