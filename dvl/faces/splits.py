"""Divides people, never images, between training, validation and test."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dvl.errors import DvlError, some_of
from dvl.faces.face_set import FaceSet
from dvl.faces.photo import SPLITS
from dvl.notices import notices

Indices = NDArray[Any]
DEFAULT_SHARES = (50, 20, 30)


class Split(NamedTuple):
    """The indices of each part's faces."""

    train: Indices
    validation: Indices
    test: Indices


def split_faces(faces: FaceSet, shares: Sequence[float] | None = None) -> Split:
    """The source's own split if it has one and no shares are given; else one drawn by shares.

    The draw is the same for every training seed, so that runs can be compared.
    """
    part = np.full(len(faces), -1)
    if shares is None:
        require_one_split_each(faces)
        for index, name in enumerate(SPLITS):
            part[faces.splits == name] = index
    undecided = part < 0
    part[undecided] = deal(faces.people[undecided], shares or DEFAULT_SHARES)
    if not undecided.any() and not (part == 1).any():
        notices.info(
            f"{faces.name} has no validation split, so a fifth of its training people are set aside."
        )
        part[part == 0] = deal(faces.people[part == 0], (4, 1))
    split = Split(*(np.flatnonzero(part == index) for index in range(3)))
    for name, members in zip(SPLITS, split):
        require_pairs(faces, members, f"its {name} split")
    return split


def deal(people: Indices, shares: Sequence[float], seed: int = 0) -> Indices:
    """Each face's part. People with several images and people with one are shared out alike."""
    _, person, counts = np.unique(people, return_inverse=True, return_counts=True)
    order = np.random.default_rng(seed).permutation(len(counts))
    part = np.empty(len(counts), int)
    for group, least in ((order[counts[order] > 1], 2), (order[counts[order] == 1], 0)):
        sizes = np.diff(np.rint(np.cumsum([0, *shares]) / sum(shares) * len(group)).astype(int))
        while sizes.min() < least < sizes.max():  # a part needs two people to have an impostor pair
            sizes[sizes.argmax()] -= 1
            sizes[sizes.argmin()] += 1
        part[group] = np.repeat(np.arange(len(shares)), sizes)
    return part[person]


def require_one_split_each(faces: FaceSet) -> None:
    seen: dict[str, str] = {}
    torn = {
        subject: f"{subject!r} ({seen[subject]} and {split})"
        for subject, split in zip(faces.subjects.tolist(), faces.splits.tolist())
        if seen.setdefault(subject, split) != split
    }
    if torn:
        raise DvlError(
            f"{faces.name} has a subject in two splits: {some_of(list(torn.values()))}. Keep each person in one."
        )


def require_pairs(faces: FaceSet, members: Indices, where: str) -> None:
    counts = np.unique(faces.people[members], return_counts=True)[1]
    if len(counts) < 2 or counts.max() < 2:
        raise DvlError(
            f"{faces.name} has too few people or images to form pairs: {where} has {len(counts)} people, "
            f"{np.sum(counts > 1)} of them with two or more images.\n"
            "Each split needs two people, one of them with two images; six such people are always enough."
        )
