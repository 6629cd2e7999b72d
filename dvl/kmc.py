"""The parts of K-means convolution, gathered for experiments of one's own."""

from dvl.faces.frame import colour_frame
from dvl.jobs.kmc import COSTS, known_and_strangers
from dvl.methods.kmc.recognition import (
    Recogniser,
    accuracies,
    confusion,
    held_for_test,
    most_photographed,
    pca_predictions,
)
from dvl.methods.kmc.svm import train_svm
from dvl.report.kmc_figures import confusion_figure, dictionary_figure, mosaic_figure

__all__ = [
    "COSTS",
    "Recogniser",
    "accuracies",
    "colour_frame",
    "confusion",
    "confusion_figure",
    "dictionary_figure",
    "held_for_test",
    "known_and_strangers",
    "mosaic_figure",
    "most_photographed",
    "pca_predictions",
    "train_svm",
]
