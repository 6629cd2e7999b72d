import numpy as np
import pytest

import dvl
from dvl.nn import Convolution, Network, Pass, convolve_by_loops, from_nchw, to_nchw
from dvl.nn.gradcheck import relative_error
from dvl.nn.winograd import POINTS, WinogradConvolution, with_winograd


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-13), (np.float32, 1e-5)])
@pytest.mark.parametrize(
    ("size", "tile"), [(k, m) for k in range(3, 7) for m in range(3, len(POINTS) - k + 2)]
)
def test_every_tile_agrees_with_the_definition(size, tile, dtype, tolerance):
    network = Network((3, 2 * tile + size - 1, 8), [WinogradConvolution("c", 4, size, tile)])
    random = np.random.default_rng(0)
    parameters, x = random.normal(size=network.parameter_count), random.normal(size=(2, *network.shapes[0]))
    found = Pass(network, parameters.astype(dtype), 2).forward(from_nchw(x.astype(dtype)))
    expected = convolve_by_loops(x[1], *network.views(parameters)[0].values())
    assert relative_error(to_nchw(found)[1], expected) < tolerance
    assert all(check.passed for check in dvl.gradcheck(network))


def test_which_convolutions_use_it():
    layers = with_winograd(dvl.verification_network()).layers
    assert {layer.name: layer.tile for layer in layers if hasattr(layer, "tile")} == {"conv2": 4, "conv3": 6}
    seven_rows = Network((20, 9, 9), [Convolution("c", 4, 3)])
    assert with_winograd(seven_rows).layers == seven_rows.layers
