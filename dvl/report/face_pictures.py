"""The outputs that show faces. They are written only when asked for, and never into a run's report."""

import io
import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from dvl.evaluation.metrics import Values
from dvl.faces.face_set import FaceSet
from dvl.faces.pairs import Pairs
from dvl.files import PathLike, atomic
from dvl.notices import notices
from dvl.report.pages import data_uri, write_page

WORST = 24
SHEET_FACES = 20_000
ZOOM, CAPTION, GAP = 3, 26, 4  # pixels


def to_image(pixels: Values) -> Image.Image:
    """8-bit pixels as they are; any others stretched from black to white."""
    if pixels.dtype != np.uint8:
        pixels = np.rint((pixels - pixels.min()) / max(np.ptp(pixels), 1e-30) * 255).astype(np.uint8)
    return Image.fromarray(pixels)


def signed_colours(values: Values, scale: float | None = None, over: Values | None = None) -> Values:
    """Orange for positive and blue for negative, on white or over a paled face."""
    strength = (np.abs(values) / max(np.abs(values).max() if scale is None else scale, 1e-30))[
        ..., None
    ] ** 0.7
    ground = 255 if over is None else 110 + 145 * ((over - over.min()) / np.ptp(over))[..., None]
    ink = np.where(values[..., None] > 0, (213, 94, 0), (0, 114, 178))
    return (ground + (ink - ground) * strength * (1 if over is None else 0.8)).astype(np.uint8)


def embed_pixels(pixels: Values) -> str:
    file = io.BytesIO()
    to_image(pixels).save(file, "png")
    return data_uri(file.getvalue())


def write_contact_sheet(path: PathLike, faces: FaceSet) -> None:
    """The crops in the source's order, each above the end of its path."""
    count = min(len(faces), SHEET_FACES)
    if count < len(faces):
        notices.warning(f"The contact sheet shows the first {count:,} faces only.")
    height, width = (ZOOM * length for length in faces.faces.shape[1:3])
    columns = min(count, max(12, math.isqrt(count)))
    sheet = Image.new(
        "L", (columns * (width + GAP), math.ceil(count / columns) * (height + CAPTION)), "white"
    )
    pen = ImageDraw.Draw(sheet)
    for index in range(count):
        x, y = index % columns * (width + GAP), index // columns * (height + CAPTION)
        sheet.paste(to_image(faces.faces[index]).resize((width, height), Image.Resampling.NEAREST), (x, y))
        pen.text(
            (x, y + height), f"{faces.subjects[index][:16]}\n{Path(faces.paths[index]).stem[-16:]}", spacing=1
        )
    with atomic(path) as file:
        sheet.save(
            file, "jpeg" if Path(path).suffix.lower() in (".jpg", ".jpeg") else "png", compress_level=1
        )


def write_errors_page(path: PathLike, faces: FaceSet, pairs: Pairs, scores: Values, threshold: float) -> None:
    def worst(errors: Values, order: Values) -> dict[str, object]:
        shown = [
            {
                "score": scores[pair],
                "faces": [
                    (faces.paths[face], faces.subjects[face], embed_pixels(faces.faces[face]))
                    for face in pairs.faces[pair]
                ],
            }
            for pair in order[errors[order]][:WORST]
        ]
        return {"count": int(errors.sum()), "pairs": shown}

    accepted, rising = scores >= threshold, np.argsort(scores, kind="stable")
    kinds = {
        "False matches": worst(accepted & ~pairs.genuine, rising[::-1]),
        "False non-matches": worst(~accepted & pairs.genuine, rising),
    }
    write_page(path, "errors.html", kinds=kinds, threshold=threshold, data=faces.summary())
