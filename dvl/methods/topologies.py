"""The thesis's networks."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from dvl.nn import (
    AbsoluteDifference,
    BatchNorm,
    Convolution,
    Dropout,
    FullyConnected,
    Layer,
    LocalConvolution,
    MaxPool,
    Network,
    ReLU,
)

if TYPE_CHECKING:
    from dvl.training.recipe import Recipe

HEIGHT, WIDTH = 39, 31
BANDS = {"conv3": 3, "conv4": 2}  # with locally shared weights

# Pooling before the ReLU gives the same result as after it, from a quarter of the elements.
# fmt: off
FEATURE_LAYERS: tuple[Layer, ...] = (
    Convolution("conv1", filters=20, size=4), MaxPool(2), ReLU(),
    Convolution("conv2", filters=40, size=3), MaxPool(2), ReLU(),
    Convolution("conv3", filters=60, size=3), MaxPool(2), ReLU(),
    Convolution("conv4", filters=80, size=2), ReLU(),
    FullyConnected("fc", units=80), ReLU(),
)
# fmt: on


def hidden_layers(recipe: Recipe) -> tuple[Layer, ...]:
    """The thesis's layers, with what the recipe changes in them."""
    layers: list[Layer] = []
    dropout = [Dropout(recipe.dropout)] if recipe.dropout else []
    for layer in FEATURE_LAYERS:
        if isinstance(layer, Convolution):
            settings = layer.name, math.ceil(layer.filters * recipe.width), layer.size
            local = recipe.local_weights and layer.name in BANDS
            layers += [LocalConvolution(*settings, BANDS[layer.name]) if local else Convolution(*settings)]
            layers += [BatchNorm(layer.name.replace("conv", "norm"))] if recipe.batch_norm else []
        elif isinstance(layer, FullyConnected):
            layers += [*dropout, FullyConnected(layer.name, math.ceil(layer.units * recipe.width))]
        else:
            layers += [layer]
    return (*layers, *dropout)


def verification_network(hidden: tuple[Layer, ...] = FEATURE_LAYERS) -> Network:
    """Two faces in, as two channels; "impostor" and "genuine" out."""
    return Network((2, HEIGHT, WIDTH), [*hidden, FullyConnected("output", units=2)])


def identification_network(subjects: int, hidden: tuple[Layer, ...] = FEATURE_LAYERS) -> Network:
    """One face in; one output for each training subject."""
    return Network((1, HEIGHT, WIDTH), [*hidden, FullyConnected("output", units=subjects)])


def top_network(features: int = 80) -> Network:
    """Two faces' features in; "impostor" and "genuine" out."""
    return Network((2, features, 2), [AbsoluteDifference(), FullyConnected("output", units=2)])
