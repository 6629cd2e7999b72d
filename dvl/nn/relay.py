"""Passes that stay in the cache, by keeping only what will be read again.

Most results are read by the next operation and by nothing else. Two stretches of memory, used
in turn, can hold all of those: each operation reads from one and writes to the other.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from dvl.nn.batch_norm import BatchNorm
from dvl.nn.convolution import Convolution
from dvl.nn.layer import Array, Workspace, aligned_zeros
from dvl.nn.max_pool import MaxPool
from dvl.nn.network import Network, Pass
from dvl.nn.relu import ReLU
from dvl.nn.winograd import WinogradConvolution, with_winograd

# These layers ask for each of these buffers just before they fill it.
LAYERS = Convolution, WinogradConvolution, BatchNorm, MaxPool, ReLU
FORWARD = frozenset(["mixed", "stacked", "products", "tallest", "y"])
BACKWARD = frozenset(["dproducts", "dstacked", "dmixed", "dtiles", "dtallest", "dx"])


@dataclass(kw_only=True)
class RelayWorkspace(Workspace):
    relayed: frozenset[str]
    stretches: list[Array]  # the same two for all layers of a pass

    def buffer(self, name: str, shape: tuple[int, ...], dtype: DTypeLike | None = None) -> Array:
        if name not in self.relayed:
            return super().buffer(name, shape, dtype)
        self.stretches.reverse()
        if len(self.stretches[0]) < (size := math.prod(shape)):
            self.stretches[0] = aligned_zeros((size,), self.dtype)
        return self.stretches[0][:size].reshape(shape)


def lean_pass(network: Network, parameters: Array, samples: int, training: bool) -> Pass:
    """In training it keeps no derivatives but the gradient. Otherwise it keeps only its output, and cannot go back."""
    passage = Pass(with_winograd(network), parameters, samples, False, training)
    relayed, stretches = BACKWARD if training else FORWARD, [np.empty(0), np.empty(0)]
    for index, (layer, work) in enumerate(zip(passage.layers, passage.workspaces)):
        if type(layer) in LAYERS:
            passage.workspaces[index] = RelayWorkspace(**vars(work), relayed=relayed, stretches=stretches)
    return passage
