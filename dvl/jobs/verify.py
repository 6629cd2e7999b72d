"""Do two photographs show one person?"""

from pathlib import Path
from typing import Any, Protocol

import numpy as np

from dvl.errors import DvlError
from dvl.faces.alignment import Eyes
from dvl.faces.detection import require_detector
from dvl.faces.frame import Frame
from dvl.faces.photo import Photo
from dvl.faces.preparation import Face, prepare_face
from dvl.files import PathLike
from dvl.methods.model import DEFAULT_FMR, Model
from dvl.methods.saved import STARTER, load_model
from dvl.notices import notices


def verify(
    a: PathLike,
    b: PathLike,
    model: Model | PathLike | None = None,
    eyes_a: Eyes | None = None,
    eyes_b: Eyes | None = None,
    fmr: float = DEFAULT_FMR,
) -> dict[str, Any]:
    """The verdict at the threshold that gave this false match rate on the validation people.

    With no model, it is the starter model's.
    """
    if not isinstance(model, Model):
        model = load_model(STARTER if model is None else model, "cpu")
    threshold = model.threshold(fmr)
    score = float(model.score(face_for(model, a, eyes_a).pixels, face_for(model, b, eyes_b).pixels)[0])
    return {
        "match": score >= threshold,
        "score": score,
        "probability": float(np.exp(-np.logaddexp(0, -score))),
        "threshold": threshold,
        "validation": model.rates(threshold, "validation"),
        "test": model.rates(threshold, "test"),
        "rendered": model.rendered,
    }


class Aligned(Protocol):
    alignment: str
    frame: Frame


def face_for(model: Aligned, photograph: PathLike, eyes: Eyes | None = None) -> Face:
    """A photograph's face, aligned as the model's own faces were."""
    if not Path(photograph).is_file():
        raise DvlError(f"There is no photograph at {photograph}. Check the path.")
    if model.alignment == "eyes" and not eyes:
        require_detector(f"The model needs the eyes of {photograph}")
    if model.alignment == "crop" and eyes:
        notices.warning(
            f"The model was trained on tight crops as they are, so the eyes of {photograph} are not used."
        )
    try:
        face = prepare_face(Photo(str(photograph), "", Path(photograph), eyes), model.alignment, model.frame)
    except DvlError as error:
        raise DvlError(f"{photograph} cannot be used: {error}.") from None
    if face.rivals:
        notices.warning(f"{photograph} shows {face.rivals + 1} faces. The largest is used.")
    return face
