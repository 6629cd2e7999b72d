"""Each optimiser's CUDA twin: the numbers that change from step to step, and the launches of a step."""

from collections.abc import Callable

import numpy as np

from dvl.devices.cuda.kernels import WARP, Buffer, Launch, blocks, launch
from dvl.nn import SGD, Adagrad, Adam, Array, Optimiser
from dvl.nn.muon import ROUNDS, A, B, C, Matrices, Muon

NUMBERS = 4  # for each step

Scratch = Callable[[str, int], Buffer]  # the same buffer for the same name and size


def step_numbers(optimiser: Optimiser, steps: range) -> Array:
    numbers = np.zeros((len(steps), NUMBERS), np.float32)
    for row, step in zip(numbers, steps):
        own = (
            Adam.corrections(step) if isinstance(optimiser, Adam) else (getattr(optimiser, "momentum", 0), 0)
        )
        row[...] = optimiser.rate(step), optimiser.weight_decay, *own
    return numbers


def update_launches(optimiser: Optimiser, size: int, scratch: Scratch, **buffers: Buffer) -> list[Launch]:
    """`buffers` are the parameters, their gradient, the optimiser's memory and the step's numbers."""

    def each_parameter(kernel: str) -> Launch:
        return launch(kernel, (blocks(size),), SIZE=size, **buffers)

    if type(optimiser) not in (Adam, Muon):
        return [each_parameter({SGD: "sgd_update", Adagrad: "adagrad_update"}[type(optimiser)])]
    buffers["direction"] = scratch("direction", size)
    launches = [each_parameter("adam_direction")]
    for layer in optimiser.matrices if isinstance(optimiser, Muon) else ():
        own = (buffers[name][layer.where] for name in ("memory", "gradient", "direction"))
        launches += _orthogonalise(layer, scratch, *own)
    return [*launches, each_parameter("adam_update")]


def _orthogonalise(
    layer: Matrices, scratch: Scratch, mean: Buffer, gradient: Buffer, out: Buffer
) -> list[Launch]:
    _, bands, rows, columns = layer
    sizes = {"BANDS": bands, "M": rows, "N": columns, "SIZE": rows * columns, "THREADS": 256}
    x, spare = (scratch(name, bands * rows * columns) for name in ("x", "spare"))
    square, polynomial = (scratch(name, bands * rows * rows) for name in ("square", "polynomial"))

    def mix(y: Buffer, own: float, x: Buffer, mixed: float, left: Buffer) -> Launch:
        shape = sizes | {"N": len(y) // (bands * rows)}
        return launch("muon_mix", (blocks(len(y)),), left=left, x=x, y=y, own=own, mixed=mixed, **shape)

    launches = [launch("muon_start", (bands,), (256,), mean=mean, gradient=gradient, x=x, **sizes)]
    for left_to_do in reversed(range(ROUNDS)):
        y, gain = (spare, 1.0) if left_to_do else (out, layer.gain)
        launches += [
            launch("muon_square", (rows * rows, bands), (WARP,), x=x, square=square, **sizes),
            mix(polynomial, B, square, C, square),
            mix(y, gain * A, x, gain, polynomial),
        ]
        x, spare = y, x
    return launches
