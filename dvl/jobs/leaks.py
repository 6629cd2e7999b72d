"""Finds the people whom a model has already met."""

import posixpath

import numpy as np

from dvl.errors import DvlError, some_of
from dvl.faces.face_set import FaceSet
from dvl.faces.pairs import Pairs
from dvl.faces.preparation import fingerprint
from dvl.methods.model import Model
from dvl.nn import Array
from dvl.notices import notices


def name_fingerprints(faces: FaceSet) -> Array:
    """Of the files' names. Only the starter model keeps these: its public sets go round in many encodings."""
    names = (path.replace("\\", "/").rpartition("/")[2].rpartition(":")[2] for path in faces.paths.tolist())
    return np.array(
        [fingerprint(ascii(posixpath.splitext(name)[0].lower()).encode()) for name in names], np.uint64
    )


def people_with(faces: FaceSet, fingerprints: Array) -> Array:
    """For each face, whether its subject has one of these images."""
    known = np.isin(np.column_stack([faces.fingerprints, name_fingerprints(faces)]), fingerprints)
    return np.isin(faces.people, faces.people[known.any(axis=1)])


def check_overlap(model: Model, faces: FaceSet, pairs: Pairs, allowed: bool) -> int:
    """The number of pairs with someone whom the model was trained on."""
    trained_on = people_with(faces, model.training_images)[pairs.faces]
    count = int(trained_on.any(axis=1).sum())
    if count:
        people = some_of(np.unique(faces.subjects[pairs.faces[trained_on]]).tolist())
        problem = f"{count:,} of the {len(pairs.faces):,} pairs involve people that the model was trained on ({people}), which flatters it."
        if not allowed:
            raise DvlError(f"{problem}\nUse other people, or pass --allow-overlap to go on.")
        notices.warning(problem)
    if calibrated := int(people_with(faces, model.validation_images)[pairs.faces].any(axis=1).sum()):
        notices.warning(
            f"{calibrated:,} pairs involve people who decided when its training stopped, and set its threshold."
        )
    return count
