import cmath

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import dvl
from dvl.faces.alignment import equalise, fit, normalise, register
from dvl.faces.images import Picture
from dvl.faces.rendering import render


def picture(pixels):
    image = Image.fromarray(np.rint(pixels).astype(np.uint8))
    return Picture(image, image.size)


@given(st.floats(-1.2, 1.2), st.floats(14, 90))
def test_the_eyes_land_on_row_16_at_columns_9_and_21(angle, distance):
    half = cmath.rect(distance / 2, angle)
    eyes = 150.3 + 140j - half, 150.3 + 140j + half
    grid = np.arange(300) + 1j * np.arange(300)[:, None]
    spots = sum(250 * np.exp(-(np.abs(grid - eye) ** 2) / (distance / 9) ** 2) for eye in eyes)
    crop = register(picture(spots), (eyes[0].real, eyes[0].imag, eyes[1].real, eyes[1].imag)).astype(float)
    assert crop.shape == (39, 31)
    rows, columns = np.indices(crop.shape)
    for side, column in ((columns < 15, 9), (columns > 15, 21)):
        centre = [np.average(axis[side], weights=crop[side]) for axis in (rows, columns)]
        assert centre == pytest.approx([16, column], abs=0.05)


def test_fine_stripes_do_not_alias():
    stripes = np.tile([0.0, 200.0], (700, 300))
    stripes[:200] += 50
    assert np.ptp(register(picture(stripes), (250, 300, 351, 300))[20:]) <= 3


def test_a_tight_crop_is_fitted_about_its_centre_not_squeezed():
    pixels = np.zeros((78, 140))
    pixels[29:49, 60:80] = 200
    bright = fit(picture(pixels)) >= 100
    assert bright.any(axis=0).sum() == bright.any(axis=1).sum() in (9, 10, 11)
    assert bright[19, 15]


def test_equalisation_and_normalisation_by_hand():
    assert equalise(np.array([[7, 7], [9, 200]], np.uint8)).tolist() == [[0.5, 0.5], [0.75, 1]]
    assert normalise(np.array([1.0, 5.0])).tolist() == [-1, 1]


def test_rendered_faces_depend_on_seed_person_and_image_alone():
    small = dvl.load_faces("synthetic:people=2,images=2")
    large = dvl.load_faces("synthetic:people=3,images=3")
    assert np.array_equal(small.faces, large.faces[[0, 1, 3, 4]])
    assert len({render(*key)[0].tobytes() for key in [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]}) == 4
    assert small.rendered and render(0, 0, 0)[0].mode == "RGB"
