"""The product's GPU code, on the emulator and on a GPU, against NumPy."""

import gc

import numpy as np
import pytest

import dvl
from dvl.devices.choice import choose_device
from dvl.devices.cpu import CpuDevice
from dvl.devices.cuda import device as cuda_device
from dvl.devices.cuda.comparison import compare_passes
from dvl.devices.cuda.device import CudaDevice
from dvl.devices.cuda.kernels import launch
from dvl.devices.cuda.network import CudaPass
from dvl.devices.cuda.runtime import Runtime
from dvl.methods.topologies import top_network
from dvl.nn import SGD, Convolution, FullyConnected, MaxPool, Network, Pass, ReLU, softmax_cost
from dvl.nn.gradcheck import relative_error
from tests.sets import SMALL, TINY_LAYERS, random_problem

THESIS = dvl.verification_network()
UNFUSED = Network(
    (3, 23, 18),
    [ReLU(), Convolution("a", 5, 2), MaxPool(4), MaxPool(2), FullyConnected("b", 7), FullyConnected("c", 40)],
)
ODD = Network((2, 17, 12), [Convolution("a", 70, 2), ReLU(), MaxPool(3), Convolution("b", 3, 1), ReLU()])
MANY_MAPS = Network((45, 6, 7), [Convolution("a", 2, 5)])  # more weights than shared memory holds at once
NETWORKS = {"thesis": THESIS, "unfused": UNFUSED, "odd": ODD, "many maps": MANY_MAPS, "top": top_network()}


@pytest.mark.parametrize("samples", [1, 35])
@pytest.mark.parametrize("name", NETWORKS)
def test_outputs_and_gradients(runtime, name, samples):
    samples = min(samples, 5) if name == "thesis" else samples
    assert all(check.error < 1e-5 for check in compare_passes(runtime, NETWORKS[name], samples))


@pytest.mark.parametrize("layers", [[MaxPool(2)], [MaxPool(3)], [Convolution("c", 1, 1), MaxPool(2)]])
def test_pooling_ties_go_to_the_same_input(runtime, layers):
    network = Network((1, 7, 9), layers)
    parameters = np.ones(network.parameter_count, np.float32)
    x = np.random.default_rng(0).integers(2, size=(7, 1, 9, 8)).astype(np.float32)
    dy = np.ones(network.shapes[-1].batch(8), np.float32)
    reference = Pass(network, parameters, 8)
    passage = CudaPass(runtime, network, runtime.upload(parameters), 8)
    reference.forward(x)
    runtime.upload(x, into=passage.activations[0])
    runtime.upload(dy, into=passage.derivatives[-1])
    forward, backward = passage.launches(8, needs_dx=True)
    runtime.run(forward + backward)
    assert np.array_equal(runtime.download(passage.derivatives[0]), reference.backward(dy).ravel())


@pytest.mark.parametrize(
    ("network", "batch_size", "count"),
    [
        (THESIS, 32, 37),
        (THESIS, 1, 2),
        (dvl.identification_network(50, TINY_LAYERS), 32, 70),
        (top_network(), 40, 100),
    ],
)
def test_training_and_validation(runtime, network, batch_size, count, monkeypatch):
    monkeypatch.setattr(cuda_device, "CHUNK", 32)
    parameters, faces, samples = random_problem(network)
    ids = np.random.default_rng(0).permutation(samples.ids(samples.modes))[:count]
    gpu, cpu = CudaDevice(runtime, network, parameters, faces), CpuDevice(network, parameters, faces)
    for device in (gpu, cpu):
        device.train(samples, ids, batch_size, SGD(0.005))
    assert (
        relative_error(gpu.get_state()["parameters"] - parameters, cpu.get_state()["parameters"] - parameters)
        < 1e-3
    )
    assert gpu.training_loss() == pytest.approx(cpu.training_loss(), rel=1e-5)
    assert gpu.training_loss() == 0
    logits = cpu.outputs(samples, samples.ids())
    assert relative_error(gpu.outputs(samples, samples.ids()), logits) < 1e-4
    cost = softmax_cost(logits.T, samples.labels, samples.weights)[0].mean()
    assert gpu.cost_exceeds(samples, cost * 0.9999) and not gpu.cost_exceeds(samples, cost * 1.0001)


def test_a_replay_takes_new_ids_and_a_new_rate_and_is_repeatable(runtime):
    network = dvl.verification_network(TINY_LAYERS)
    parameters, faces, samples = random_problem(network)
    results = []
    for device in [CudaDevice(runtime, network, parameters, faces) for _ in range(2)] + [
        CpuDevice(network, parameters, faces)
    ]:
        for start, rate in ((0, 0.01), (20, 0.002)):
            device.train(samples, samples.ids(8)[start : start + 20], 8, SGD(rate))
            gc.collect()
        results.append(device.get_state()["parameters"] - parameters)
    assert np.array_equal(results[0], results[1])
    assert relative_error(results[0], results[2]) < 1e-3


def test_between_validations_there_is_one_graph_and_one_number(emulator):
    parameters, faces, samples = random_problem(top_network())
    device = CudaDevice(Runtime(emulator), top_network(), parameters, faces)
    device.train(samples, samples.ids(8), 32, SGD())
    assert (emulator.replays, emulator.downloads) == (1, [])
    device.cost_exceeds(samples, 0.5)
    assert (emulator.replays, emulator.downloads) == (2, [1])


def test_a_whole_run_on_the_gpu_path_matches_the_cpu(emulator, tmp_path):
    recipe = dvl.Recipe(max_steps=12, validate_every=4, learning_rate=0.02)
    source = SMALL.replace("24", "12").replace("images=4", "images=3")
    gpu, cpu = (
        dvl.train(source, out=tmp_path / name, device=name, recipe=recipe, layers=TINY_LAYERS)
        for name in ("auto", "cpu")
    )
    assert gpu.results["device"] == "cuda"
    assert relative_error(gpu.model.trained.parameters, cpu.model.trained.parameters) < 1e-5
    np.testing.assert_allclose(
        gpu.model.calibration["test_genuine"], cpu.model.calibration["test_genuine"], atol=1e-4
    )


@pytest.mark.parametrize("barrier", ["__syncthreads();\n  for (int k", "__syncthreads();\n\n    for (int c"])
def test_a_gpu_that_gives_wrong_results_is_not_used(emulator, barrier):
    """Which also shows that the emulator notices a missing barrier."""
    emulator.edit = lambda code: code.replace(barrier, barrier.removeprefix("__syncthreads();"))
    assert "differ from NumPy" in choose_device("auto").description
    with pytest.raises(dvl.DvlError, match="differ from NumPy"):
        choose_device("cuda")


def test_a_layer_without_a_twin_runs_on_the_cpu(emulator):
    class Homemade(ReLU):
        pass

    choice = choose_device("auto", Network((1, 2, 2), [Homemade()]))
    assert (choice.name, choice.description) == (
        "cpu",
        "the CPU, because the layer Homemade has no CUDA kernel",
    )


@pytest.mark.parametrize("x", [np.zeros(8), np.zeros(7, np.float32), np.zeros(16, np.float32)[::2]])
def test_a_wrong_buffer_is_refused(x):
    with pytest.raises(TypeError, match="needs x"):
        launch("relu_forward", (1,), SIZE=4, N=2, x=x, y=np.zeros(8, np.float32))


@pytest.mark.parametrize("grid", [(0,), (1, 65_536)])
def test_an_impossible_grid_is_refused(grid):
    with pytest.raises(ValueError, match="grid"):
        launch("relu_forward", grid)
