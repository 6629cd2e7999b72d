"""Writes the page that follows one pair through a model."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dvl.errors import DvlError
from dvl.explain.trace import convnet, trace
from dvl.faces.alignment import Eyes
from dvl.faces.images import Picture, decode, longer_side
from dvl.faces.pairs import draw_pairs
from dvl.faces.photo import Photo
from dvl.faces.preparation import prepare_face
from dvl.faces.rendering import render
from dvl.faces.sources import Source, load_faces
from dvl.files import PathLike
from dvl.jobs.verify import face_for
from dvl.methods.model import Model
from dvl.methods.saved import STARTER, demo_model, load_model
from dvl.nn import Array
from dvl.report.explain_page import THUMBNAIL, write_explain_page

STRANGER = 7, 3  # the seed and number of a rendered person whom the demo model has not seen
MOST_IMAGES = 600


def write_explanation(
    out: PathLike,
    a: PathLike | None = None,
    b: PathLike | None = None,
    model: Model | PathLike | None = None,
    *,
    eyes_a: Eyes | None = None,
    eyes_b: Eyes | None = None,
    data: Source | None = None,
    units: Sequence[tuple[str, int]] = (),
) -> dict[str, Any]:
    """With no photographs it takes a rendered pair. With no model, the starter; for rendered faces, the demo model."""
    if bool(a) != bool(b):
        raise DvlError("Give two photographs, or none for a rendered pair.")
    if model is None:
        real = a or (data and not str(data).startswith("synthetic"))
        model = STARTER if real else demo_model()
    if not isinstance(model, Model):
        model = load_model(model, "cpu")
    channels = convnet(model).network.shapes[0].maps
    if a and b:
        faces = [face_for(model, a, eyes_a), face_for(model, b, eyes_b)]
        photographs = [(Path(path).name, _reduced(Path(path).read_bytes())) for path in (a, b)]
    else:
        drawings = [partial(render, *STRANGER, image) for image in (0, 1)]
        faces = [prepare_face(Photo("", "", draw), model.alignment) for draw in drawings]
        photographs = [("rendered", Picture(image, image.size)) for image, _ in (draw() for draw in drawings)]

    score = float(model.score(faces[0].pixels, faces[1].pixels)[0])
    verdict = {
        "score": score,
        "threshold": model.threshold() if model.supports() else None,
        "rendered": model.rendered or not a,
    }
    samples = _samples(model, data, channels) if data else None
    write_explain_page(
        out,
        model,
        faces,
        photographs,
        trace(model, faces[0].pixels, faces[1].pixels),
        verdict,
        list(units),
        samples,
    )
    return {"out": str(out), **verdict}


def _reduced(content: bytes) -> Picture:
    return decode(content, "RGB", longer_side(content) / THUMBNAIL)


def _samples(model: Model, data: Source, channels: int) -> Array:
    """Network inputs from a few images each of the source's first people."""

    def some(paths: list[str], subjects: list[str], splits: list[str]) -> list[bool]:
        order = np.argsort(subjects, kind="stable")
        in_order = np.array(subjects)[order]
        few = order[np.arange(len(order)) - np.searchsorted(in_order, in_order) < 6][:MOST_IMAGES]
        return np.isin(np.arange(len(order)), few).tolist()

    faces = load_faces(data, model.alignment, skip_bad=True, choose=some)
    if channels == 1:
        return faces.faces[:, None]
    pairs = draw_pairs(faces.people, np.arange(len(faces)), at_most=1000, impostors=500)
    if not len(pairs.faces):
        raise DvlError(f"{faces.name} has only one image, so it has no pairs to show.")
    return faces.faces[pairs.faces]
