"""Which of these people is this?"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dvl.errors import DvlError
from dvl.faces.frame import Frame
from dvl.files import PathLike, read_archive, write_archive
from dvl.methods.kmc.features import KMeansConvolution
from dvl.methods.kmc.svm import Linear, train_svm
from dvl.nn import Array

KIND = "recognition model"
STRANGERS_NAMED = 0.05  # the share of held-out people's images that may pass the threshold
FEWEST_STRANGERS = 10  # images
PCA_COMPONENTS = 150


@dataclass(eq=False)
class Recogniser:
    extractor: KMeansConvolution
    svm: Linear
    people: list[str]
    threshold: float | None  # of the best score; None if there was nobody to set it on
    alignment: str
    frame: Frame
    rendered: bool

    def scores(self, faces: Array) -> Array:
        """[faces, people]: each person's SVM against the rest."""
        return self.svm(self.extractor.transform(faces))

    def save(self, path: PathLike) -> None:
        description, arrays = self.extractor.pack()
        description |= {
            name: getattr(self, name) for name in ("people", "threshold", "alignment", "frame", "rendered")
        }
        write_archive(
            path, KIND, description, arrays | {"svm.weight": self.svm.weight, "svm.bias": self.svm.bias}
        )

    @classmethod
    def load(cls, path: PathLike) -> "Recogniser":
        with read_archive(path, KIND) as (about, arrays):
            extractor = KMeansConvolution.unpack(about, arrays)
            svm = Linear(arrays["svm.weight"], arrays["svm.bias"])
            if svm(np.zeros(5 * extractor.filters)).shape != (len(about["people"]),):
                raise ValueError("people")
            return cls(
                extractor,
                svm,
                about["people"],
                about["threshold"],
                about["alignment"],
                Frame(*about["frame"]),
                about["rendered"],
            )


def most_photographed(subjects: list[str], count: int | None, usual: int = 83) -> list[str]:
    """By default, up to the paper's 83. A person needs an image to learn from and one to be tested on."""
    names, images = np.unique(subjects, return_counts=True)
    order = np.argsort(-images, kind="stable")
    available = int(np.sum(images > 1))
    count = max(min(usual, available), 2) if count is None else count
    if not 2 <= count <= available:
        raise DvlError(
            f"Recognition of {count} people was asked for, and the source has {available} with two or more images. It takes from 2 to all of those."
        )
    return names[order[:count]].tolist()


def held_for_test(people: Array) -> Array:
    """A fifth of each person's images, and at least one. It does not depend on who else is there."""
    tested = np.zeros(len(people), bool)
    for person in np.unique(people):
        own = np.random.default_rng(0).permutation(np.flatnonzero(people == person))
        tested[own[: min(max(1, round(len(own) / 5)), len(own) - 1)]] = True
    return tested


def stranger_threshold(best_scores: Array) -> float | None:
    if len(best_scores) < FEWEST_STRANGERS:
        return None
    return float(
        np.nextafter(
            np.sort(best_scores.astype(float))[::-1][int(STRANGERS_NAMED * len(best_scores))], np.inf
        )
    )


def as_if_strangers(features: Array, labels: Array, cost: float) -> Array:
    """With nobody to spare: the best scores that a fifth of the people get from an SVM trained without them."""
    known = labels < (labels.max() + 1) * 4 // 5
    if labels[known].max(initial=0) < 1:
        return np.empty(0)
    return train_svm(features[known], labels[known], cost)(features[~known]).max(axis=1)


def pca_predictions(training: Array, labels: Array, tested: Array) -> Array:
    """The paper's baseline: eigenfaces, and the same kind of SVM."""
    from sklearn.decomposition import PCA

    rows, others = (images.reshape(len(images), -1).astype(np.float32) for images in (training, tested))
    pca = PCA(max(1, min(PCA_COMPONENTS, len(rows) - 1)), svd_solver="randomized", random_state=0).fit(rows)
    return train_svm(pca.transform(rows), labels, 0.01)(pca.transform(others)).argmax(axis=1)


def accuracies(predicted: Array, labels: Array) -> dict[str, Any]:
    """Balanced accuracy is the mean of each person's own, so the much-photographed do not dominate it."""
    right = predicted == labels
    return {
        "accuracy": float(right.mean()),
        "balanced_accuracy": float(np.mean([right[labels == label].mean() for label in np.unique(labels)])),
    }


def confusion(predicted: Array, labels: Array, people: int) -> Array:
    return np.bincount(labels * people + predicted, minlength=people**2).reshape(people, people)
