"""The baseline that any method should beat: comparing the faces pixel by pixel."""

import numpy as np

from dvl.faces.alignment import equalise, normalise
from dvl.nn import Array

BLOCK = 32  # pairs; the copies of more would leave the cache


def pixel_scores(faces: Array, pairs: Array) -> Array:
    """The inner product of two normalised faces, per pixel: their correlation."""
    if faces.ndim == 4:  # colour crops, as K-means convolution takes them
        faces = np.array([normalise(equalise(face.mean(axis=2).astype(np.uint8))) for face in faces])
    flat = faces.reshape(len(faces), -1)
    scores = np.empty(len(pairs))
    for start in range(0, len(pairs), BLOCK):
        first, second = pairs[start : start + BLOCK].T
        scores[start : start + BLOCK] = np.vecdot(flat[first], flat[second]) / flat.shape[1]
    return scores
