"""From a picture to the face that the network sees. Training and scoring share this path.

Positions are pixel centres counted from 0, as the picture is displayed. They are held as
complex numbers x + iy, so that a similarity transform is one multiplication and one addition.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageStat

from dvl.errors import DvlError
from dvl.faces.frame import THESIS_FRAME, Frame
from dvl.faces.images import Picture

Eyes = tuple[float, float, float, float]  # x and y of one eye, then of the other
Pixels = NDArray[Any]

LARGEST_TIGHT_CROP = 160  # pixels a side
OVERSAMPLING = 2  # the face is turned at twice its final size, and then averaged down
LEAST_EYE_DISTANCE = 2  # pixels
LEAST_CONTRAST = 1.0  # standard deviation in gray levels; below it there is only noise


def spare_resolution(eyes: Eyes, frame: Frame) -> float:
    """How many times smaller the picture could be and still give the same crop."""
    return max(1, math.dist(eyes[:2], eyes[2:]) / frame.eye_distance / OVERSAMPLING / 1.5)


def register(picture: Picture, eyes: Eyes, frame: Frame = THESIS_FRAME) -> Pixels:
    """Turn, scale and crop so that the eyes land on their places in the frame."""
    _check(eyes, picture.size)
    # From here on, pixel (0, 0) covers the square from 0 to 1 + i, as in Pillow.
    shift = complex(*picture.margin) + 0.5 + 0.5j
    left, right = ((complex(x, y) + shift) / picture.reduction for x, y in sorted([eyes[:2], eyes[2:]]))
    step = (right - left) / frame.eye_distance  # of one crop pixel, in the picture
    origin = (left + right) / 2 - step * complex(frame.width / 2, frame.eye_row + 0.5)

    # Shrink the part that the crop covers first: that filter is what prevents aliasing.
    corners = [origin + step * complex(x, y) for x in (-1, frame.width + 1) for y in (-1, frame.height + 1)]
    xs, ys = [corner.real for corner in corners], [corner.imag for corner in corners]
    x0, y0 = max(min(xs), 0), max(min(ys), 0)
    x1, y1 = min(max(xs), picture.image.width), min(max(ys), picture.image.height)
    width, height = (math.ceil(length * OVERSAMPLING / abs(step)) for length in (x1 - x0, y1 - y0))
    part = picture.image.resize((width, height), Image.Resampling.BILINEAR, box=(x0, y0, x1, y1))

    across, down, fine = width / (x1 - x0), height / (y1 - y0), step / OVERSAMPLING
    affine = (
        *(across * value for value in (fine.real, -fine.imag, origin.real - x0)),
        *(down * value for value in (fine.imag, fine.real, origin.imag - y0)),
    )
    overhangs = (x0, y0, x1, y1) != (min(xs), min(ys), max(xs), max(ys))
    turned = part.transform(
        (frame.width * OVERSAMPLING, frame.height * OVERSAMPLING),
        Image.Transform.AFFINE,
        affine,
        Image.Resampling.BILINEAR,
        fillcolor=tuple(ImageStat.Stat(part).median) if overhangs else None,
    )
    return _not_blank(turned.reduce(OVERSAMPLING))


def fit(picture: Picture, frame: Frame = THESIS_FRAME) -> Pixels:
    """A tight crop of a face, scaled to fill the frame about its centre."""
    if max(picture.size) > LARGEST_TIGHT_CROP:
        raise DvlError(
            f"it is {picture.size[0]}×{picture.size[1]}, and only a tight crop of at most "
            f"{LARGEST_TIGHT_CROP} pixels a side can be used without aligning the eyes"
        )
    return _not_blank(ImageOps.fit(picture.image, (frame.width, frame.height), Image.Resampling.BILINEAR))


def equalise(crop: Pixels) -> Pixels:
    """Each gray level becomes the share of pixels that are no brighter."""
    return (np.bincount(crop.ravel(), minlength=256).cumsum() / crop.size)[crop]


def normalise(values: Pixels) -> Pixels:
    """Zero mean and unit variance."""
    centred = values - values.mean()
    return (centred / math.sqrt(np.mean(centred * centred))).astype(np.float32)


def _check(eyes: Eyes, size: tuple[int, int]) -> None:
    for x, y in (eyes[:2], eyes[2:]):
        if not (-0.5 <= x <= size[0] - 0.5 and -0.5 <= y <= size[1] - 0.5):
            raise DvlError(f"the eye at ({x:g}, {y:g}) is outside the {size[0]}×{size[1]} picture")
    if math.dist(eyes[:2], eyes[2:]) < LEAST_EYE_DISTANCE:
        raise DvlError("the two eye positions coincide; they are counted in pixels")


def _not_blank(crop: Image.Image) -> Pixels:
    pixels = np.asarray(crop)
    if pixels.std(axis=(0, 1)).max() < LEAST_CONTRAST:
        raise DvlError("the picture is blank where the face should be")
    return pixels
