"""Hard pairs: a sample that the network already gets right teaches it little, so draw the others more often.

    chance of a row ∝ (1 − p[its label]) ^ power

Scoring a row costs a seventh of training on it, so all rows are scored anew for each draw.
"""

import numpy as np

from dvl.devices.device import Device
from dvl.nn import Array, softmax
from dvl.nn.gather import MODES, Samples

LEAST_DOUBT = 1e-6  # so that no row is given up for good


@np.errstate(all="ignore")  # the training loop reports a NaN
def draw_hard(device: Device, samples: Samples, power: float, random: np.random.Generator) -> Array:
    """As many ids as there are rows, each in a random mode."""
    count = len(samples)
    scored_modes, modes = random.integers(samples.modes, size=(2, count), dtype=np.int32)
    p = softmax(device.outputs(samples, samples.ids() + scored_modes).T)
    doubt = np.fmax(1 - p[samples.labels, np.arange(count)], LEAST_DOUBT)
    chance = doubt.astype(np.float64) ** power
    return random.choice(count, count, p=chance / chance.sum()).astype(np.int32) * MODES + modes
