"""The kernels' source, and launches that are checked against their declarations.

CuPy passes whatever it is given, and a kernel reads it as what it declared. So each launch
is matched, by name, with the template constants, types and layouts in the .cu file.
"""

import math
import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

Buffer = Any  # an array on the GPU

# Later files use the device functions of earlier ones.
FILES = [
    "common",
    "relu",
    "max_pool",
    "convolution",
    "fully_connected",
    "absolute_difference",
    "batch_norm",
    "dropout",
    "gather",
    "jitter",
    "softmax",
    "optimisers",
    "muon",
    "threshold_pool",
]
OPTIONS = ("--std=c++17",)
TYPES = {
    "float": np.float32,
    "double": np.float64,
    "int": np.int32,
    "unsigned char": np.uint8,
    "unsigned": np.uint32,
}
LARGEST_GRID = (2**31 - 1, 65_535, 65_535)
THREADS = 128
WARP = 32

DECLARATION = re.compile(r"template <([^>]*)>\s*__global__ void (\w+)\(([^)]*)\)")
PARAMETER = re.compile(rf"({'|'.join(TYPES)})(\*?)(?: __restrict__)? (\w+)(?: /\* \[([^]]*)\] \*/)?")


class Launch(NamedTuple):
    kernel: str  # with its template constants: "relu_forward<80>"
    grid: tuple[int, ...]
    block: tuple[int, ...]
    arguments: tuple[Any, ...]


@cache
def source() -> str:
    """All kernels as one text, since CuPy's cache would not notice a change in an included file."""
    package = Path(__file__).parents[2]
    # A wheel has them inside the package, and a checkout beside it.
    folder = package / "kernels" if (package / "kernels").is_dir() else package.parent / "kernels"
    return "\n".join((folder / f"{name}.cu").read_text(encoding="utf-8") for name in FILES)


@cache
def declarations() -> dict[str, tuple[list[str], list[tuple[str, ...]]]]:
    """Each kernel's template constants, and the type, star, name and layout of each parameter."""
    return {
        name: (re.findall(r"int (\w+)", constants), PARAMETER.findall(parameters))
        for constants, name, parameters in DECLARATION.findall(source())
    }


def blocks(count: int, per_block: int = THREADS) -> int:
    return math.ceil(count / per_block)


def launch(
    kernel: str, grid: tuple[int, ...], block: tuple[int, ...] = (THREADS,), /, **values: Any
) -> Launch:
    """`values` holds the kernel's constants and arguments by name, and may hold more."""
    if not all(0 < size <= largest for size, largest in zip(grid, LARGEST_GRID)):
        raise ValueError(f"{kernel} cannot be launched on a grid of {grid}")
    constants, parameters = declarations()[kernel]
    arguments = []
    for kind, is_pointer, name, layout in parameters:
        value, dtype = values[name], TYPES[kind]
        if is_pointer:
            needed = math.prod(int(values.get(size, size)) for size in layout.split(", "))
            if value.dtype != dtype or not value.flags.c_contiguous or value.size < needed:
                raise TypeError(
                    f"{kernel} needs {name} to be {needed} contiguous {kind}s, not {value.dtype} {value.shape}"
                )
        arguments.append(value if is_pointer else dtype(value))  # a Python number would go as 64 bits
    instance = ", ".join(str(int(values[name])) for name in constants)
    return Launch(f"{kernel}<{instance}>", grid, block, tuple(arguments))
