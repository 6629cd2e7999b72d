"""What goes beyond the thesis: against PyTorch and mathematics, and on both devices."""

import numpy as np
import pytest

import dvl
from dvl.devices.cpu import CpuDevice
from dvl.devices.cuda.comparison import compare_passes
from dvl.devices.cuda.device import CudaDevice
from dvl.nn import (
    SGD,
    Adagrad,
    Adam,
    BatchNorm,
    Convolution,
    Dropout,
    FullyConnected,
    LocalConvolution,
    MaxPool,
    Network,
    Pass,
    ReLU,
    fold,
    gradcheck,
)
from dvl.nn.gradcheck import relative_error
from dvl.nn.jitter import Noise, random_warps, warp
from dvl.nn.muon import Muon, hidden_matrices, orthogonalise
from tests.sets import random_problem

LAYERS = [
    Convolution("a", 3, 3),
    BatchNorm("n"),
    MaxPool(2),
    ReLU(),
    LocalConvolution("b", 5, 2, 3),
    BatchNorm("m"),
    ReLU(),
]
NETWORK = Network((2, 16, 11), [*LAYERS, FullyConnected("c", 2)])
WITH_DROPOUT = Network((2, 16, 11), [*LAYERS, Dropout(0.3), FullyConnected("c", 2)])
OPTIMISERS = {
    "SGD": SGD(0.02, 0.1, momentum=0.9),
    "Adagrad": Adagrad(0.02, 0.1),
    "AdamW": Adam(0.02, 0.1, cycle=8),
}


def test_the_gradients_of_all_together():
    recipe = dvl.Recipe(batch_norm=True, dropout=0.2, local_weights=True, width=0.25)
    assert all(
        check.passed
        for network in (WITH_DROPOUT, dvl.verification_network(dvl.hidden_layers(recipe)))
        for check in gradcheck(network)
    )


@pytest.mark.parametrize("name", OPTIMISERS)
def test_optimisers_agree_with_torch(name):
    torch, ours, random = pytest.importorskip("torch"), OPTIMISERS[name], np.random.default_rng(0)
    parameters, memory = random.normal(size=9), np.zeros((2, 9))
    twin = torch.tensor(parameters, requires_grad=True)
    theirs = getattr(torch.optim, name)(
        [twin], weight_decay=0.1, **{"momentum": 0.9} if name == "SGD" else {}
    )
    for step in range(1, 9):
        twin.grad, theirs.param_groups[0]["lr"] = torch.tensor(random.normal(size=9)), ours.rate(step)
        ours.update(parameters, twin.grad.numpy().copy(), memory, step)
        theirs.step()
    np.testing.assert_allclose(parameters, twin.detach(), rtol=1e-10)


def test_muon_agrees_with_torch_band_by_band():
    torch, random = pytest.importorskip("torch"), np.random.default_rng(0)
    network = Network((5, 6, 3), [LocalConvolution("a", 8, 3, 2), FullyConnected("b", 2)])
    ours, parameters = Muon(0.02, 0.1, None, hidden_matrices(network)), network.initialise()
    start, memory = parameters.copy(), np.zeros((2, len(parameters)), np.float32)
    first, second, rest = (
        torch.tensor(part, requires_grad=True) for part in (*start[:720].reshape(2, 8, 45), start[720:])
    )
    settings = {"lr": 0.02, "weight_decay": 0.1}
    theirs = [
        torch.optim.Muon(
            [first, second], momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw", **settings
        ),
        torch.optim.AdamW([rest], **settings),
    ]
    for step in range(1, 5):
        gradient = random.standard_normal(len(parameters), np.float32)
        (first.grad, second.grad) = torch.tensor(gradient[:720]).reshape(2, 8, 45)
        rest.grad = torch.tensor(gradient[720:])
        ours.update(parameters, gradient, memory, step)
        for optimiser in theirs:
            optimiser.step()
    expected = torch.cat([first.ravel(), second.ravel(), rest]).detach().numpy()
    # PyTorch orthogonalises in bfloat16.
    assert relative_error((parameters - start)[:720], (expected - start)[:720]) < 0.03
    np.testing.assert_allclose(parameters[720:], expected[720:], atol=1e-6)


@pytest.mark.parametrize("shape", [(6, 15), (15, 6)])
def test_orthogonalising_keeps_the_singular_vectors_and_levels_the_values(shape):
    u, _, vt = np.linalg.svd(np.random.default_rng(0).normal(size=shape), full_matrices=False)
    values = u.T @ orthogonalise(u * np.geomspace(50, 1, 6) @ vt) @ vt.T
    np.testing.assert_allclose(values, np.diag(np.diag(values)), atol=1e-12)
    np.testing.assert_allclose(np.diag(values), 1, atol=0.35)


def test_the_cycle():
    assert [SGD(2, cycle=1999).rate(step) for step in (150, 300, 1150, 2000)] == pytest.approx([1, 2, 1, 0])


def test_steps_with_statistics_per_shard_agree_with_torch():
    torch = pytest.importorskip("torch")
    from benchmarks.torch_twin import torch_twin
    from tests.nn.test_against_torch import torch_batch

    parameters, faces, samples = random_problem(NETWORK, rows=32)
    device, twin = CpuDevice(NETWORK, parameters, faces), torch_twin(NETWORK, parameters)
    x, labels = torch_batch(faces, samples, samples.ids())
    optimiser = torch.optim.SGD(twin.parameters(), 0.05)
    for _ in range(3):
        device.train(samples, samples.ids(), 32, SGD(0.05))
        optimiser.zero_grad()
        before, after = [buffer.clone() for buffer in twin.buffers()], []
        for shard in (
            slice(0, 16),
            slice(16, 32),
        ):  # each moves the running statistics; keep the mean of the moves
            losses = torch.nn.functional.cross_entropy(twin(x[shard]), labels[shard], reduction="none")
            (losses @ torch.tensor(samples.weights[shard]) / 32).backward()
            after.append([buffer.clone() for buffer in twin.buffers()])
            torch._foreach_copy_(list(twin.buffers()), before)
        torch._foreach_copy_(list(twin.buffers()), [(first + second) / 2 for first, second in zip(*after)])
        optimiser.step()
    expected = twin.eval()(x).detach()
    np.testing.assert_allclose(device.outputs(samples, samples.ids()), expected, atol=1e-4)
    folded, weights = fold(NETWORK, device.get_state()["parameters"])
    assert not any(isinstance(layer, BatchNorm) for layer in folded.layers)
    np.testing.assert_allclose(
        CpuDevice(folded, weights, faces).outputs(samples, samples.ids()), expected, atol=1e-4
    )


def test_dropout_drops_its_share_independently_and_only_in_training():
    network, x = Network((50, 4, 5), [Dropout(0.3), Dropout(0.3)]), np.ones((4, 50, 5, 100))
    passage = Pass(network, np.zeros(0), 100, training=True)
    assert np.mean(passage.forward(x) > 0) == pytest.approx(0.49, abs=0.01)
    once = passage.activations[1]
    assert np.unique(once) == pytest.approx([0, 1 / 0.7]) and once.mean() == pytest.approx(1, abs=0.01)
    assert np.abs(np.corrcoef(once.reshape(-1, 100).T) - np.eye(100)).max() < 0.16
    assert np.array_equal(Pass(network, np.zeros(0), 100).forward(x), x)


def test_jitter_agrees_with_scipy():
    from scipy.ndimage import affine_transform

    random = np.random.default_rng(0)
    faces = random.standard_normal((3, 2, 9, 7), np.float32)
    warps = random_warps((3, 2), (9, 7), 2, 20, 0.1, random)
    expected = affine_transform(faces[2, 1].T, warps[2, 1], order=1, mode="nearest").T
    np.testing.assert_allclose(warp(faces, warps)[2, 1], expected, atol=5e-3)
    assert np.abs(warps @ [3, 4, 1] - [3, 4]).max() <= 2, "only the shift moves the centre"


def test_the_kernels_passes(runtime):
    assert all(check.passed for check in compare_passes(runtime, WITH_DROPOUT, 7))


@pytest.mark.parametrize("name", [*OPTIMISERS, "Muon"])
def test_both_devices_train_alike(runtime, name):
    # Adam blows up the rounding noise that is the whole gradient of a bias under batch normalisation.
    hidden = [LocalConvolution("a", 3, 3, 2), Dropout(0.1), FullyConnected("b", 5)] * (name == "Muon")
    plain = Network((2, 16, 11), [*hidden, Dropout(0.1), FullyConnected("c", 2)])
    network, optimiser = WITH_DROPOUT if name == "SGD" else plain, OPTIMISERS.get(name)
    optimiser = optimiser or Muon(0.02, 0.1, 8, hidden_matrices(network))
    (parameters, faces, samples), random, results = random_problem(network), np.random.default_rng(0), []
    noise = Noise(
        random.integers(2**32, size=85, dtype=np.uint32), random_warps((85, 2), (16, 11), 1, 9, 0.1, random)
    )
    for device in (
        CudaDevice(runtime, network, parameters, faces),
        CpuDevice(network, parameters, faces, workers=2),
    ):
        for done in (0, 3):
            device.train(samples, samples.ids(8)[:85], 32, optimiser, done, noise)
            device.set_state(device.get_state())
        results.append([*device.get_state().values(), device.outputs(samples, samples.ids())])
    assert max(map(relative_error, *results)) < 1e-3
