import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dvl
from dvl.nn import Convolution, FullyConnected, MaxPool, Network, Pass, ReLU, from_nchw, softmax_cost, to_nchw
from dvl.nn.by_loops import convolve_by_loops
from dvl.nn.gather import Samples, gather, resolve
from dvl.nn.softmax import class_weights


@given(*[st.integers(1, 4)] * 5, st.sampled_from([1, 3, 16, 32]))
def test_convolution_is_the_nested_sum(maps, filters, k, rows, columns, samples):
    network = Network((maps, rows + k - 1, columns + k - 1), [Convolution("c", filters, k)])
    random = np.random.default_rng(0)
    parameters = random.normal(size=network.parameter_count)
    x = random.normal(size=(samples, *network.shapes[0]))
    y = to_nchw(Pass(network, parameters, samples).forward(from_nchw(x)))
    np.testing.assert_allclose(y[-1], convolve_by_loops(x[-1], **network.views(parameters)[0]), atol=1e-12)


@given(st.integers(1, 3), st.integers(3, 8), st.integers(3, 8), st.integers(0, 100))
def test_pooling_sends_the_gradient_to_exactly_one_of_tied_inputs(p, height, width, seed):
    x = np.random.default_rng(seed).integers(2, size=(1, 1, height, width)).astype(float)
    passage = Pass(Network((1, height, width), [MaxPool(p)]), np.zeros(0), 1)
    y = to_nchw(passage.forward(from_nchw(x)))[0, 0]
    expected = np.zeros((height, width))
    for r, s in np.ndindex(y.shape):
        window = x[0, 0, r * p : r * p + p, s * p : s * p + p]
        assert y[r, s] == window.max()
        j, i = divmod(window.T.argmax(), p)
        expected[r * p + i, s * p + j] = 1
    assert (to_nchw(passage.backward(np.ones(y.shape)))[0, 0] == expected).all()


def test_softmax_cost_by_hand_and_for_huge_logits():
    logits = np.array([[0, 5000], [np.log(3), -5000]])
    losses, dlogits = softmax_cost(logits, np.array([1, 1]), np.array([2.0, 1.0]))
    np.testing.assert_allclose(losses, [-2 * np.log(0.75), 10_000])
    np.testing.assert_allclose(dlogits, [[0.5, 1], [-0.5, -1]])


def test_each_class_weighs_the_same():
    np.testing.assert_allclose(class_weights(np.array([0, 0, 0, 2])), [2 / 3, 2 / 3, 2 / 3, 2])


def test_the_eight_modes_are_all_mirrorings_in_both_orders():
    faces = np.array([[[1, 2]], [[3, 4]]], np.float32)
    samples = Samples.of(np.array([[0, 1]]))
    batch = to_nchw(gather(faces, *resolve(samples, samples.ids(8)), out=np.empty((1, 2, 2, 8))))
    found = ["".join(str(int(value)) for value in sample.ravel()) for sample in batch]
    assert found == ["1234", "2134", "1243", "2143", "3412", "3421", "4312", "4321"]


def test_parameter_counts():
    assert dvl.verification_network().parameter_count == 61_882
    assert dvl.identification_network(284).parameter_count == 84_404


def test_xavier_bounds():
    network = dvl.verification_network()
    parameters = network.named(network.initialise())
    fans = {
        "conv1": 32 + 320 / 4,
        "conv2": 180 + 360 / 4,
        "conv4": 240 + 320,
        "fc": 160 + 80,
        "output": 80 + 2,
    }
    for name, fan in fans.items():
        assert 0.95 < np.abs(parameters[f"{name}.weight"]).max() / np.sqrt(6 / fan) <= 1
        assert not parameters[f"{name}.bias"].any()


def test_impossible_topologies_are_refused():
    with pytest.raises(dvl.DvlError, match="leaves nothing"):
        Network((1, 3, 3), [Convolution("c", 2, 4)])
    with pytest.raises(dvl.DvlError, match="distinct names"):
        Network((1, 3, 3), [FullyConnected("a", 2), ReLU(), FullyConnected("a", 2)])
