from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dvl
from dvl.faces.pairs import draw_pairs
from dvl.faces.splits import deal


def pairs_of(counts, **options):
    people = np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), counts))
    return people, draw_pairs(people, np.arange(len(people)), **options)


@given(st.lists(st.integers(1, 16), min_size=2, max_size=25), st.integers(0, 9))
def test_pairs_are_distinct_labelled_capped_and_balanced(counts, seed):
    people, pairs = pairs_of(counts, seed=seed)
    first, second = people[pairs.faces].T
    assert np.array_equal(first == second, pairs.genuine)
    assert len({frozenset(pair) for pair in pairs.faces.tolist() if pair[0] != pair[1]}) == len(pairs.faces)
    assert np.bincount(first[pairs.genuine], minlength=len(counts)).tolist() == [
        min(n * (n - 1) // 2, 66) for n in counts
    ]
    assert np.sum(~pairs.genuine) == min(pairs.genuine.sum(), sum(a * b for a, b in combinations(counts, 2)))


def test_validation_pairs_are_spread_equally():
    people, pairs = pairs_of([2, 10, 10, 30, 1], at_most=102)
    assert sorted(Counter(people[pairs.faces[pairs.genuine, 0]]).values()) == [1, 16, 17, 17]


def test_one_person_with_thousands_of_images_does_not_dominate():
    people, pairs = pairs_of([100_000] + [12] * 19 + [1] * 5)
    assert len(pairs.faces) == 2 * 20 * 66
    assert np.mean(people[pairs.faces] == 0) < 0.07
    assert set(range(20, 25)) <= set(people[pairs.faces[~pairs.genuine]].ravel()), (
        "single images serve as impostors"
    )


def test_impostors_can_be_kept_within_groups():
    people = np.repeat(np.arange(30), 5)
    pairs = draw_pairs(people, np.arange(150), groups=people % 3)
    assert np.sum(~pairs.genuine) == 300
    assert (np.diff(people[pairs.faces] % 3) == 0).all()


def test_too_many_pairs_are_refused_at_once():
    with pytest.raises(dvl.DvlError, match="over the limit"):
        pairs_of([10_000, 2], per_subject=None)


@given(st.integers(6, 60), st.integers(0, 30))
def test_splits_never_share_a_person_and_each_can_form_pairs(several, single):
    people = np.repeat(np.arange(several + single), [3] * several + [1] * single)
    part = deal(people, (50, 20, 30))
    assert len(set(zip(people, part))) == several + single
    assert np.bincount(part[people < several]).min() >= 6


def test_the_default_shares():
    assert np.bincount(deal(np.repeat(np.arange(100), 2), (50, 20, 30))).tolist() == [100, 40, 60]


@pytest.mark.parametrize(("matched", "share"), [(0, 0.5), (0.8, 0.1)])
def test_matched_impostors_are_mostly_people_with_genuine_pairs(matched, share):
    people, pairs = pairs_of([10] * 100 + [1] * 1000, matched=matched)
    assert np.mean(people[pairs.faces[~pairs.genuine]] >= 100) == pytest.approx(share, abs=0.02)
