"""Table 1 of Rukkanchanunt and Paine, and their figures."""

import time
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import dvl
from dvl import kmc
from experiments.command import experiment

VARIANTS = {
    "KMC": {"lcn": False, "pooling": "mean"},
    "KMC + LCN": {"lcn": True, "pooling": "mean"},
    "KMC + LCN + max pooling": {"lcn": True, "pooling": "max"},
}
PAPER = {
    "PCA": {2: "81%", 10: "43%", 83: "22%"},
    "KMC": {2: "80%", 10: "51%", 83: "17%"},
    "KMC + LCN": {10: "64%"},
    "KMC + LCN + max pooling": {10: "98%", 83: "97%"},
    "The same, LIBSVM as it comes": {83: "17%"},
}


def liblinear(training: np.ndarray, labels: np.ndarray, tested: np.ndarray) -> np.ndarray:
    return kmc.train_svm(training, labels, kmc.COSTS["recognition"])(tested).argmax(axis=1)


def libsvm(
    training: np.ndarray, labels: np.ndarray, tested: np.ndarray, scaled: bool, linear: bool
) -> np.ndarray:
    """LIBSVM's defaults are C = 1 and an RBF kernel with γ = 1 / features. BLAS computes the kernel faster."""
    if scaled:
        training, tested = map(StandardScaler().fit(training).transform, (training, tested))
    fitting, testing = (
        rows @ training.T if linear else rbf_kernel(rows, training) for rows in (training, tested)
    )
    return SVC(kernel="precomputed").fit(fitting, labels).predict(testing)


LIBSVM = {
    "as it comes": (False, False),
    "on scaled features": (True, False),
    "with a linear kernel": (False, True),
}


@experiment("kmc", "K-means convolution")
def main(page: Any, sources: list[str]) -> None:
    if len(sources) > 1:
        raise dvl.DvlError("This experiment takes one source. List the images of several in one manifest.")
    faces, _ = kmc.known_and_strangers(
        sources or "synthetic:people=83,images=10", None, frame=kmc.colour_frame(64)
    )
    names = kmc.most_photographed(faces.subjects.tolist(), None)
    rank = np.array([names.index(subject) for subject in faces.subjects])
    tested = kmc.held_for_test(faces.people)
    sizes = sorted({min(size, len(names)) for size in (2, 10, 83)})
    start = time.perf_counter()
    np.ones((2000, 2000), np.float32) @ np.ones((2000, 2000), np.float32)
    print(
        f"Estimate: about {1 + (time.perf_counter() - start) * (400 + len(faces) * 0.6) / 60:.0f} min.",
        flush=True,
    )
    page.note("The paper used PubFig83, so its figures, in brackets, are of other people and photographs.")
    page.note(
        f"One dictionary, learnt from the training images of all {len(names)} people, serves every column."
    )

    def predict(
        method: Any, features: np.ndarray, people: int, *options: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        training, test = (rank < people) & ~tested, (rank < people) & tested
        return method(features[training], rank[training], features[test], *options), rank[test]

    def row(method: Any, features: np.ndarray, *options: bool) -> dict[int, Any]:
        return {people: kmc.accuracies(*predict(method, features, people, *options)) for people in sizes}

    extractor = dvl.KMeansConvolution(device=page.device).fit(faces.faces[~tested])
    results = {"PCA": row(kmc.pca_predictions, faces.faces)}
    for name, settings in VARIANTS.items():
        print(name, flush=True)
        features = extractor.set_params(**settings).transform(faces.faces)
        results[name] = row(liblinear, features)
        for people in {min(size, len(names)) for size in (20, 40)} if name == "KMC + LCN" else ():
            counts = kmc.confusion(*predict(liblinear, features, people), people)
            page.figure(f"confusion{people}", kmc.confusion_figure(counts, names[:people]), faces.rendered)
    results |= {
        f"The same, LIBSVM {name}": row(libsvm, features, *options) for name, options in LIBSVM.items()
    }

    def cell(name: str, people: int) -> str:
        theirs = PAPER.get(name, {}).get(people)
        return f"{results[name][people]['accuracy']:.1%}" + (f" ({theirs})" if theirs else "")

    page.table(
        "Accuracy, with LIBLINEAR unless it says otherwise",
        [["People", *sizes], *([name, *(cell(name, people) for people in sizes)] for name in results)],
    )
    page.note(
        f"Always naming the most photographed of the {len(names)} would score {np.mean(rank[tested] == 0):.1%}."
    )
    page.figure("dictionary", kmc.dictionary_figure(extractor), faces.rendered)
    means = np.array(
        [faces.faces[(rank == person) & ~tested].mean(axis=0) / 255 for person in range(len(names))]
    )
    page.figure("mean-faces", kmc.mosaic_figure(means, "Each person's mean face"), faces.rendered)
    page.finish(faces, {"table": results})


if __name__ == "__main__":
    main()
