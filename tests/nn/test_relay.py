import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from dvl.nn import BatchNorm, Convolution, Dropout, FullyConnected, MaxPool, Network, Pass, ReLU
from dvl.nn.relay import RelayWorkspace, lean_pass


class Residual(Convolution):
    """Reads x again after the convolution, as a user's layer may."""

    def forward(self, x, work):
        return super().forward(x, work) + x[:, :1]


LAYERS = [
    lambda name: Convolution(name, 16, 3),
    lambda name: Residual(name, 3, 1),
    lambda name: MaxPool(2),
    lambda name: MaxPool(3),
    lambda name: ReLU(),
    lambda name: Dropout(0.2),
    BatchNorm,
]


@pytest.fixture(scope="module", autouse=True)
def poison():
    """A stretch is all NaN once it is handed out again, so whatever still reads it is found out."""
    plain = RelayWorkspace.buffer

    def buffer(self, name, *arguments):
        found = plain(self, name, *arguments)
        if name in self.relayed:
            self.stretches[0][...] = np.nan
        return found

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(RelayWorkspace, "buffer", buffer)
        yield


@settings(max_examples=150)
@given(st.lists(st.sampled_from(LAYERS), min_size=2, max_size=5), st.integers(32, 39), st.booleans())
def test_a_lean_pass_gives_what_a_full_one_does(kinds, height, training):
    layers = [kind(f"layer{index}") for index, kind in enumerate(kinds)]
    assume(np.prod([layer.size for layer in layers if isinstance(layer, MaxPool)]) < 6)
    network = Network((16, height, 35), [*layers, FullyConnected("output", 2)])
    random = np.random.default_rng(0)
    parameters = network.initialise().astype(float)
    full, lean = Pass(network, parameters, 2, False, training), lean_pass(network, parameters, 2, training)
    for _ in range(2):  # the second time, the memory holds what the first left in it
        x, dy = random.normal(size=full.input.shape), random.normal(size=(2, 2))
        np.testing.assert_allclose(lean.forward(x), full.forward(x), atol=1e-10, equal_nan=False)
        if training:
            lean.backward(dy)
            full.backward(dy)
            np.testing.assert_allclose(lean.gradient, full.gradient, atol=1e-9)
