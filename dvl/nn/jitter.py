"""Small random shifts, turns and scalings of the faces in a batch."""

from __future__ import annotations  # so that naming numpy.random does not import it

from typing import NamedTuple

import numpy as np

from dvl.nn.layer import Array

AT_A_TIME = 16  # faces; the temporary arrays of more would leave the cache


class Noise(NamedTuple):
    """What chance adds to some samples. The host draws it, so both devices get the same."""

    keys: Array  # uint32 [samples], from which dropout draws
    warps: Array | None  # float32 [samples, channels, 2, 3], or None for no jitter

    def part(self, which: slice) -> Noise:
        return Noise(self.keys[which], None if self.warps is None else self.warps[which])


def random_warps(
    shape: tuple[int, ...],
    size: tuple[int, int],
    shift: float,
    turn: float,
    scale: float,
    random: np.random.Generator,
) -> Array:
    """Matrices from a pixel's (column, row, 1) to the place that it is read from.

    Each face moves by up to `shift` pixels, `turn` degrees and `scale` of its size, about its centre.
    """
    across, down, angle, growth = random.uniform(-1, 1, (4, *shape))
    step = np.exp(scale * growth + 1j * np.radians(turn) * angle)
    centre = complex(size[1] - 1, size[0] - 1) / 2
    columns = np.stack([step, 1j * step, centre * (1 - step) + shift * (across + 1j * down)], axis=-1)
    return np.stack([columns.real, columns.imag], axis=-2).astype(np.float32)


def warp(faces: Array, warps: Array) -> Array:
    """Bilinear, for faces [..., height, width]. Beyond the edge, the edge goes on."""
    height, width = faces.shape[-2:]
    warped, warps = faces.reshape(-1, height, width).copy(), warps.reshape(-1, 2, 3)
    grid = np.ones((3, height, width), np.float32)
    grid[1], grid[0] = np.indices((height, width))
    zeros = np.zeros(height * width, np.float32)  # np.maximum is ten times slower with a scalar
    last = zeros + np.array([width - 1.001, height - 1.001], np.float32)[:, None, None]
    for start in range(0, len(warped), AT_A_TIME):
        some = warped[start : start + AT_A_TIME]
        places = warps[start : start + AT_A_TIME].swapaxes(0, 1) @ grid.reshape(3, -1)
        places = np.minimum(np.maximum(places, zeros), last)
        left, top = whole = np.floor(places)
        x, y = places - whole
        corner = (top * width + left).astype(np.intp)
        corner += np.arange(0, some.size, height * width)[:, None]
        a, b, c, d = (some.ravel()[offset:].take(corner, mode="wrap") for offset in (0, 1, width, width + 1))
        upper, lower = a + (b - a) * x, c + (d - c) * x
        some[...] = (upper + (lower - upper) * y).reshape(some.shape)
    return warped.reshape(faces.shape)
