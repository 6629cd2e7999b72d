"""The ways of looking into a network that the thesis's appendix describes."""

from typing import NamedTuple

import numpy as np

from dvl.errors import DvlError
from dvl.explain.trace import convnet, forward
from dvl.methods.model import Model
from dvl.nn import Array, Convolution, Network, Pass, ReLU, from_nchw, to_nchw

CHUNK = 32


def first_filters(model: Model) -> Array:
    """[filters, faces, k, k]. In a verification network each filter has a half for each face."""
    trained = convnet(model)
    for layer, views in zip(trained.network.layers, trained.network.views(trained.parameters)):
        if isinstance(layer, Convolution):
            return views["weight"].copy()
    raise DvlError("This network has no convolution, so it has no filters to show.")


def filter_agreement(filters: Array) -> Array:
    """The cosine between each filter's two halves: 1 if it adds the faces, −1 if it subtracts them."""
    first, second = filters.reshape(len(filters), 2, -1).swapaxes(0, 1)
    return np.vecdot(first, second) / np.maximum(
        np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1), 1e-30
    )


def occlusion(model: Model, face_a: Array, face_b: Array, size: int = 7, modes: int = 8) -> Array:
    """[2, height, width]: by how much the score falls when a gray square covers each pixel of each face."""
    height, width = face_a.shape
    rows, columns = (
        np.abs(np.arange(length) - np.arange(0, length, 2)[:, None]) <= size // 2
        for length in (height, width)
    )
    # One at every other pixel.
    covers = (rows[:, None, :, None] & columns[None, :, None, :]).reshape(-1, height, width)
    count = len(covers)
    faces = np.concatenate([[face_a, face_b], np.where(covers, 0, face_a), np.where(covers, 0, face_b)])
    pairs = [[0, 1], *([2 + i, 1] for i in range(count)), *([0, 2 + count + i] for i in range(count))]
    scores = model.score_pairs(faces, pairs, modes)
    return np.tensordot((scores[0] - scores[1:]).reshape(2, count), covers, 1) / np.maximum(
        covers.sum(axis=0), 1
    )


def output_of(network: Network, name: str) -> int:
    """The index of the last of the layers, such as pooling and ReLU, that belong to a named one."""
    named = {
        layer.name: index for index, layer in enumerate(network.layers) if "weight" in network.places[index]
    }
    if name not in named:
        raise DvlError(f"There is no layer {name!r}. The layers are {', '.join(named)}.")
    return min((index for index in named.values() if index > named[name]), default=len(network.layers)) - 1


def deconvnet(model: Model, sample: Array, layer: str, unit: int) -> Array:
    """What in the input, [faces, height, width], made one map's strongest activation (Zeiler and Fergus).

    All other activations are set to 0, and each layer is undone in turn: unpool with the
    switches, rectify, and apply the transposed filters.
    """
    trained = convnet(model)
    passage, top = forward(trained.network, trained.parameters, sample), output_of(trained.network, layer)
    y = passage.activations[top + 1]
    if not 0 <= unit < y.shape[1]:
        raise DvlError(f"{layer} has units 0 to {y.shape[1] - 1}, not {unit}.")
    signal = np.zeros_like(y)
    signal[:, unit].flat[y[:, unit].argmax()] = y[:, unit].max()
    for step, x, work in reversed(
        list(zip(passage.layers[: top + 1], passage.activations, passage.workspaces))
    ):
        # Unpooling and the transposed filters are the backward passes. Only the ReLU differs.
        signal = step.forward(signal, work) if isinstance(step, ReLU) else step.backward(x, signal, work)
    return to_nchw(signal)[0]


class Responses(NamedTuple):
    """For each sample and each map of a layer: the largest activation, and its row and column."""

    strength: Array
    row: Array
    column: Array

    def strongest(self, unit: int, count: int) -> Array:
        return np.argsort(-self.strength[:, unit], kind="stable")[:count]


def responses(model: Model, samples: Array) -> dict[str, Responses]:
    """By layer, for samples [N, faces, height, width]."""
    trained, parts = convnet(model), []
    network, passage = trained.network, Pass(trained.network, trained.parameters, CHUNK)
    tops = {
        layer.name: output_of(network, layer.name)
        for layer, places in zip(network.layers, network.places)
        if "weight" in places
    }
    for start in range(0, len(samples), CHUNK):
        passage.forward(from_nchw(np.resize(samples[start : start + CHUNK], (CHUNK, *samples.shape[1:]))))
        part = {}
        for name, top in tops.items():
            y = to_nchw(passage.activations[top + 1])
            flat = y.reshape(*y.shape[:2], -1)
            part[name] = flat.max(axis=2), *np.divmod(flat.argmax(axis=2), y.shape[3])
        parts.append(part)
    return {
        name: Responses(*np.concatenate([part[name] for part in parts], axis=1)[:, : len(samples)])
        for name in tops
    }


def strongest_inputs(model: Model, samples: Array, layer: str, unit: int, count: int = 6) -> Array:
    """The indices of the samples that excite a map most."""
    output_of(convnet(model).network, layer)
    return responses(model, samples)[layer].strongest(unit, count)


def dead_filters(model: Model, samples: Array) -> dict[str, list[int]]:
    """By layer, the maps whose ReLU gives 0 everywhere in all the samples. No gradient reaches them."""
    network, rectified, name = convnet(model).network, set(), ""
    for layer, places in zip(network.layers, network.places):
        name = layer.name if "weight" in places else name
        rectified |= {name} if isinstance(layer, ReLU) else set()
    found = responses(model, samples)
    return {
        name: np.flatnonzero(found[name].strength.max(axis=0) <= 0).tolist()
        for name in found
        if name in rectified
    }
