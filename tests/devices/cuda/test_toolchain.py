"""What can be checked against the real NVRTC and the real CuPy without a GPU."""

import inspect
import re

import numpy as np
import pytest

import dvl
from dvl.devices.cuda.encoder import PAIR, STRIP
from dvl.devices.cuda.kernels import declarations, source
from dvl.nn.jitter import Noise
from tests.devices.cuda.resources import compile_for, launches_of
from tests.devices.cuda.test_kernels import NETWORKS


def all_kernels():
    names = {
        name
        for network in [*NETWORKS.values(), dvl.identification_network(284)]
        for name in launches_of(network)
    }
    recipe = dvl.Recipe.load("modern").changed(batch_norm=True, dropout=0.2)
    everything = dvl.verification_network(dvl.hidden_layers(recipe))
    modern = dvl.verification_network(dvl.hidden_layers(dvl.Recipe.load("modern")))
    noise = Noise(np.zeros(32, np.uint32), np.zeros((32, 2, 2, 3), np.float32))
    names |= {
        "batch_norm_fixed<36, 20, 28>",
        "adagrad_update<9>",
        *launches_of(everything, recipe.make_optimiser(everything), noise),
        *launches_of(modern),
    }
    return sorted(
        names
        | {
            "relu_backward<9>",
            *(f"threshold_pool<64, 64, 3, 6, 1600, {maximum}, {PAIR}, {STRIP}>" for maximum in (0, 1)),
            "absolute_difference_backward<80, 2, 2>",
            "add_losses<256, 0>",
        }
    )


@pytest.mark.parametrize("architecture", ["sm_75", "sm_80", "sm_90"])
def test_every_kernel_compiles_and_none_spills(architecture):
    pytest.importorskip("cuda.bindings.nvrtc")
    used = compile_for(all_kernels(), architecture)
    assert {name.split("<")[0] for name in used} == set(declarations())
    assert {
        name: spilled for name, (_, shared, spilled) in used.items() if spilled or shared > 48 * 1024
    } == {}


def test_every_parameter_of_every_kernel_is_understood():
    written = dict(re.findall(r"__global__ void (\w+)\(([^)]*)\)", re.sub(r"/\*.*?\*/", "", source())))
    assert {name: text.count(",") + 1 for name, text in written.items()} == {
        name: len(parameters) for name, (_, parameters) in declarations().items()
    }
    assert all(
        layout for _, parameters in declarations().values() for _, star, _, layout in parameters if star
    )
    assert "atomicAdd" not in source()


def test_the_calls_to_cupy_fit_its_signatures():
    """The emulator takes exactly these forms, so the product uses no others."""
    cupy = pytest.importorskip("cupy")
    inspect.signature(cupy.empty).bind(4, "float32")
    inspect.signature(cupy.cuda.Stream).bind(non_blocking=True)
    for method in (cupy.ndarray.set, cupy.ndarray.get, cupy.cuda.Graph.launch):
        assert "stream=None" in method.__doc__.splitlines()[0]
    assert "begin_capture(self, mode=None)" in cupy.cuda.Stream.begin_capture.__doc__
    assert "end_capture(self)" in cupy.cuda.Stream.end_capture.__doc__
    assert "__call__(self, grid, block, args" in cupy.RawKernel.__call__.__doc__
    assert all(
        word in cupy.RawModule.__doc__.splitlines()[0]
        for word in ("code=None", "options=()", "name_expressions=None")
    )
    assert callable(cupy.RawModule.get_function) and callable(cupy.cuda.runtime.getDeviceProperties)
    assert hasattr(cupy.cuda.Device(0), "__enter__") and hasattr(cupy.cuda.Stream, "__enter__")
    assert issubclass(cupy.cuda.memory.OutOfMemoryError, MemoryError)
