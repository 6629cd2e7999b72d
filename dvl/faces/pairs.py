"""Pairs of faces as indices, drawn without listing all that are possible."""

from __future__ import annotations  # so that naming numpy.random does not import it

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dvl.errors import DvlError

Indices = NDArray[Any]
PAIRS_PER_SUBJECT = 66  # what twelve images give
MAX_PAIRS = 30_000_000


class Pairs(NamedTuple):
    faces: Indices  # int32 [pairs, 2]
    genuine: NDArray[np.bool_]

    @classmethod
    def of(cls, genuine: Indices, impostors: Indices) -> Pairs:
        return cls(
            np.concatenate([genuine, impostors]), np.arange(len(genuine) + len(impostors)) < len(genuine)
        )


def draw_pairs(
    people: Indices,
    members: Indices,
    seed: Any = 0,
    per_subject: int | None = PAIRS_PER_SUBJECT,
    at_most: int | None = None,
    impostors: int | None = None,
    groups: Indices | None = None,
    impostor_ratio: float = 1,
    matched: float = 0,
) -> Pairs:
    """Distinct pairs of the faces `members`, whose subjects `people` gives.

    No subject has more than `per_subject` genuine pairs, and `at_most` pairs in all are spread
    equally over the subjects. There are `impostor_ratio` impostor pairs for each genuine one,
    or `impostors` in all, if the faces allow. With `groups`, both faces of an impostor pair are from
    one group. A share `matched` of the impostors' faces, below 1, is drawn as the genuine pairs' are.
    """
    random = np.random.default_rng(seed)
    members = members[np.argsort(people[members], kind="stable")].astype(np.int32)
    _, starts, counts = np.unique(people[members], return_index=True, return_counts=True)
    quotas = possible = counts * (counts - 1) // 2
    if per_subject is not None:
        quotas = np.minimum(quotas, per_subject)
    if at_most is not None:
        quotas = _spread(quotas, at_most // 2, random)
    wanted = math.ceil(impostor_ratio * quotas.sum()) if impostors is None else impostors
    if quotas.sum() + wanted > MAX_PAIRS:
        raise DvlError(
            f"These faces give {quotas.sum() + wanted:,} pairs, over the limit of {MAX_PAIRS:,}. Cap the pairs per subject."
        )

    genuine = [np.empty((0, 2), np.int32)]
    for subject in np.flatnonzero(quotas):
        ranks = random.choice(possible[subject], quotas[subject], replace=False)
        genuine.append(members[starts[subject] + _unrank(ranks)])

    # Someone with a thousand images is no more often an impostor than the cap lets them be genuine.
    ceiling = np.inf if per_subject is None else (1 + np.sqrt(1 + 8 * per_subject)) / 2
    chance = np.repeat(np.minimum(counts, ceiling) / counts, counts)
    if matched and quotas.any():
        # Otherwise a network learns that some faces are only ever impostors, and distrusts new ones.
        as_genuine = np.repeat(quotas / counts, counts) / quotas.sum()
        chance = (1 - matched) * chance / chance.sum() + matched * as_genuine
    group = np.zeros(len(members), int) if groups is None else groups[members]
    totals = np.rint(np.bincount(group, chance).cumsum() / chance.sum() * wanted).astype(int)
    drawn = [
        members[group == index][
            _impostors(people[members][group == index], chance[group == index], share, random)
        ]
        for index, share in enumerate(np.diff(totals, prepend=0))
    ]
    return Pairs.of(np.concatenate(genuine), np.concatenate(drawn))


def _unrank(ranks: Indices) -> Indices:
    """The pairs (i, j) with i < j are numbered j · (j − 1) / 2 + i. This goes back."""
    second = ((1 + np.sqrt(1 + 8 * ranks)) // 2).astype(np.int64)
    return np.stack([ranks - second * (second - 1) // 2, second], axis=1)


def _spread(available: Indices, total: int, random: np.random.Generator) -> Indices:
    """`total` in equal shares; what one subject cannot take goes to the others."""
    quotas = np.zeros_like(available)
    while (left := total - quotas.sum()) and len(open_ := np.flatnonzero(quotas < available)):
        if left < len(open_):
            open_ = random.choice(open_, left, replace=False)
        quotas[open_] = np.minimum(quotas[open_] + left // len(open_), available[open_])
    return quotas


def _impostors(people: Indices, chance: Indices, wanted: int, random: np.random.Generator) -> Indices:
    """Pairs of positions in `people`, which is sorted."""
    count = len(people)
    later = count - np.searchsorted(people, people, side="right")  # faces of later people
    if later.sum() <= 4 * wanted:  # so many of them are wanted that listing all costs no more
        first = np.repeat(np.arange(count), later)
        keys = first * count + count - (np.repeat(later.cumsum(), later) - np.arange(len(first)))
    else:
        keys = np.empty(0, np.int64)
        while len(keys) < wanted:
            a, b = random.choice(count, (2, min(wanted, 2**20) + 1000), p=chance / chance.sum())
            fresh = (np.minimum(a, b) * count + np.maximum(a, b))[people[a] != people[b]]
            keys = np.sort(np.concatenate([keys, fresh]))
            keys = keys[np.diff(keys, prepend=-1) > 0]
    return np.stack(np.divmod(random.permutation(keys)[:wanted], count), axis=1)
