"""Other ways to compare two faces' features than the thesis's softmax. They run in NumPy only.

Each turns a pair into a few terms, and a logistic regression weighs those into log-odds.
"""

from dataclasses import dataclass, field

import numpy as np

from dvl.faces.pairs import Pairs
from dvl.nn import Array

BLOCK = 8192  # pairs
MOST_FITTED = 200_000  # pairs


@dataclass
class TopLayer:
    kind: str  # "inner-product", "chi-squared" or "joint-bayesian"
    arrays: dict[str, Array] = field(default_factory=dict)

    def terms(self, a: Array, b: Array) -> Array:
        """[pairs, terms], for features of unit length."""
        if self.kind == "inner-product":
            return np.vecdot(a, b)[:, None]
        if self.kind == "chi-squared":
            return (a - b) ** 2 / (np.abs(a) + np.abs(b) + 1e-6)
        total, difference = a + b - 2 * self.arrays["mean"], a - b
        return (
            np.vecdot(total @ self.arrays["sum"], total)
            + np.vecdot(difference @ self.arrays["difference"], difference)
        )[:, None]

    def log_odds(self, features: Array, pairs: Array) -> Array:
        """For features [faces, ways, units]: the mean over each way of one face with each of the other."""
        ways, scores = range(features.shape[1]), np.empty(len(pairs))
        for start in range(0, len(pairs), BLOCK):
            a, b = unit_length(features[pairs[start : start + BLOCK].T])
            each = [self.terms(a[:, i], b[:, j]) @ self.arrays["weight"] for i in ways for j in ways]
            scores[start : start + BLOCK] = np.sort(each, axis=0).mean(axis=0) + self.arrays["bias"]
        return scores


def unit_length(features: Array) -> Array:
    return features / np.maximum(np.linalg.norm(features.astype(float), axis=-1, keepdims=True), 1e-12)


def joint_bayesian(features: Array, people: Array) -> dict[str, Array]:
    """A face is a person, drawn from N(mean, B), plus a variation from N(0, W) (Chen et al., 2012).

    For two people, a + b and a − b are independent with covariance 2(B + W) each. For one person
    they have 2(2B + W) and 2W. The terms are the log of the ratio of those likelihoods.
    """
    _, person, counts = np.unique(people, return_inverse=True, return_counts=True)
    centres = np.zeros((len(counts), features.shape[1]))
    np.add.at(centres, person, features / counts[person, None])
    variations = features - centres[person]
    within, between = variations.T @ variations / (len(features) - len(counts)), np.cov(centres.T)
    # Dead units have no variance.
    within += np.eye(len(within)) * (1e-3 * np.trace(within) / len(within) + 1e-12)
    apart = np.linalg.inv(between + within)
    return {
        "mean": centres.mean(axis=0),
        "sum": (apart - np.linalg.inv(2 * between + within)) / 4,
        "difference": (apart - np.linalg.inv(within)) / 4,
    }


def fit_top_layer(kind: str, features: Array, people: Array, training_faces: Array, pairs: Pairs) -> TopLayer:
    from sklearn.linear_model import LogisticRegression

    features = unit_length(features)
    top = TopLayer(
        kind,
        joint_bayesian(features[training_faces], people[training_faces]) if kind == "joint-bayesian" else {},
    )
    some = slice(None, None, len(pairs.faces) // MOST_FITTED + 1)
    terms = top.terms(*features[pairs.faces[some].T])
    mean, spread = terms.mean(axis=0), terms.std(axis=0) + 1e-9
    logistic = LogisticRegression(class_weight="balanced", max_iter=1000).fit(
        (terms - mean) / spread, pairs.genuine[some]
    )
    weight = logistic.coef_[0] / spread
    top.arrays |= {"weight": weight, "bias": logistic.intercept_[0] - weight @ mean}
    return top
