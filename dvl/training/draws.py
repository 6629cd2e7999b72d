"""What chance decides in training: the order of the samples, and the noise on them."""

import numpy as np

from dvl.devices.device import Device
from dvl.nn import Array, Dropout, Network, softmax
from dvl.nn.gather import MODES, Samples
from dvl.nn.jitter import Noise, random_warps
from dvl.training.recipe import Recipe

LEAST_DOUBT = 1e-6  # so that no row is given up for good


def shuffled(samples: Samples, seed: list[int]) -> Array:
    """Every row in every mode."""
    order = samples.ids(samples.modes)
    np.random.default_rng(seed).shuffle(order)
    return order


@np.errstate(all="ignore")  # the training loop reports a NaN
def draw_hard(device: Device, samples: Samples, power: float, seed: list[int]) -> Array:
    """As many ids as there are rows, each in a random mode, with a chance ∝ (1 − p[its label]) ^ power.

    A sample that the network already gets right teaches it little, and to find that out costs
    a seventh of training on it.
    """
    random, count = np.random.default_rng(seed), len(samples)
    scored_modes, modes = random.integers(samples.modes, size=(2, count), dtype=np.int32)
    p = softmax(device.outputs(samples, samples.ids() + scored_modes).T)
    doubt = np.fmax(1 - p[samples.labels, np.arange(count)], LEAST_DOUBT)
    chance = doubt.astype(np.float64) ** power
    return random.choice(count, count, p=chance / chance.sum()).astype(np.int32) * MODES + modes


def draw_noise(network: Network, recipe: Recipe, count: int, seed: list[int]) -> Noise | None:
    jitter = recipe.shift, recipe.turn, recipe.scale
    if not (any(jitter) or any(isinstance(layer, Dropout) for layer in network.layers)):
        return None
    random, (channels, height, width) = np.random.default_rng([*seed, 1]), network.shapes[0]
    warps = random_warps((count, channels), (height, width), *jitter, random) if any(jitter) else None
    return Noise(random.integers(2**32, size=count, dtype=np.uint32), warps)
