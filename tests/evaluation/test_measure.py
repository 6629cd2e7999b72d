from statistics import NormalDist

import numpy as np
import pytest

import dvl
from dvl.evaluation import measure


def test_rates_by_hand():
    scores = dvl.Scores(np.append(np.arange(300.0), [296, 297, 298, 400]), np.arange(304) >= 300)
    found = dvl.measure(scores, threshold=298)
    assert found["fnmr_at_fmr_1_percent"] == 0.25  # three impostors may pass, so the threshold is 297
    assert found["fnmr_at_fmr_0.1_percent"] is None
    assert (found["fmr_at_threshold"], found["fnmr_at_threshold"]) == (2 / 300, 0.5)


def simulate(random, people=18, images=5):
    """Each person shifts all of their scores, so pairs are far from independent. The true AUC is Φ(2 / √2)."""
    person = np.repeat(np.arange(people), images)
    subjects = person[np.transpose(np.triu_indices(len(person), 1))]
    genuine = subjects[:, 0] == subjects[:, 1]
    sheep, wolf = random.normal(size=(2, people))
    own = np.where(genuine, 2 + 0.8 * sheep[subjects[:, 0]], 0.8 * wolf[subjects].sum(axis=1) / np.sqrt(2))
    return dvl.Scores(own + 0.6 * random.normal(size=len(own)), genuine, subjects)


def test_intervals_over_subjects_cover_the_truth_and_those_over_pairs_do_not(monkeypatch):
    monkeypatch.setattr(measure, "REPLICATES", 150)
    random, truth, covered = np.random.default_rng(0), NormalDist().cdf(2 / np.sqrt(2)), []
    for _ in range(50):
        scores = simulate(random, images=4)
        intervals = [
            dvl.measure(each)["intervals"]["auc"] for each in (scores, scores._replace(subjects=None))
        ]
        covered.append([low <= truth <= high for low, high in intervals])
    by_subjects, by_pairs = np.mean(covered, axis=0)
    assert by_subjects >= 0.88 and by_pairs < 0.8


def test_no_errors_seen_is_not_certainty():
    scores = simulate(np.random.default_rng(0), people=6)
    found = dvl.measure(scores._replace(values=scores.genuine * 1.0))
    # Wilson, 0 of 6.
    assert found["eer"] == 0 and found["intervals"]["eer"] == pytest.approx([0, 0.39], abs=0.005)


def test_thinning_keeps_the_intervals(monkeypatch):
    scores = simulate(np.random.default_rng(0), people=30, images=8)
    whole = dvl.measure(scores)
    monkeypatch.setattr(measure, "MOST_PAIRS", 3000)
    thinned = dvl.measure(scores)
    assert thinned["auc"] == whole["auc"]
    assert thinned["intervals"]["auc"] == pytest.approx(whole["intervals"]["auc"], abs=0.01)


def test_each_fold_takes_its_threshold_from_the_others():
    # The first fold alone is separable at 10.5; the other two put the threshold at 0.5, and it fails there.
    scores = dvl.Scores(np.array([11, 10, 1, 0, 1, 0.0]), np.array([True, False] * 3))
    found = dvl.fold_accuracy(scores, 3)
    assert found["fold_accuracies"] == [0.5, 1, 1]
    assert (found["accuracy"], found["accuracy_standard_error"]) == pytest.approx((5 / 6, 1 / 6))
