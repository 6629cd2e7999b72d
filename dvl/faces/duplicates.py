"""One image under two subjects makes a wrong label, or leaks a test face into training."""

from pathlib import PurePosixPath

import numpy as np

from dvl.errors import DvlError, some_of
from dvl.faces.face_set import FaceSet
from dvl.notices import notices

# LFW holds two photographs twice, under two names. None of its pair lists uses these copies.
KNOWN_COPIES = {"Raul_Ibanez_0001": "Carlos_Beltran_0001", "Ricky_Ray_0001": "Bart_Hendricks_0001"}


def find_duplicates(faces: FaceSet) -> list[tuple[int, int]]:
    """Pairs of faces with the same file or the same crop, but another subject or split."""
    found = set()
    for hashes in faces.fingerprints.T:
        _, firsts, group = np.unique(hashes, return_index=True, return_inverse=True)
        first = firsts[group]
        differ = (faces.people != faces.people[first]) | (faces.splits != faces.splits[first])
        found |= set(zip(first[differ].tolist(), np.flatnonzero(differ).tolist()))
    return sorted(found)


def describe_duplicate(faces: FaceSet, pair: tuple[int, int]) -> str:
    return " = ".join(
        f"{faces.paths[face]} ({', '.join(filter(None, (faces.subjects[face], faces.splits[face])))})"
        for face in pair
    )


def require_distinct(faces: FaceSet) -> FaceSet:
    """The faces, fit to train on."""
    copies, problems = [], []
    for pair in find_duplicates(faces):
        names = [PurePosixPath(faces.paths[face]).stem for face in pair]
        known = [
            face for face, name, other in zip(pair, names, names[::-1]) if KNOWN_COPIES.get(name) == other
        ]
        copies += known
        problems += [] if known else [describe_duplicate(faces, pair)]
    if problems:
        raise DvlError(
            f"{faces.name} has the same image under two subjects or in two splits: {some_of(problems, 20, '; ')}.\n"
            "Remove one of each, or crop a group photograph to one person."
        )
    if copies:
        notices.info(
            f"Leaving out {some_of(faces.paths[copies].tolist())}: LFW also has them under other names."
        )
        return faces.take(np.delete(np.arange(len(faces)), copies))
    return faces
