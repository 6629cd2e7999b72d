"""Trains K-means convolution for recognition or verification, and identifies a photograph."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from dvl.devices.choice import choose_device
from dvl.errors import DvlError
from dvl.faces.alignment import Eyes
from dvl.faces.duplicates import require_distinct
from dvl.faces.face_set import FaceSet
from dvl.faces.frame import colour_frame
from dvl.faces.pairs import draw_pairs
from dvl.faces.sources import load_faces
from dvl.faces.splits import split_faces
from dvl.files import FORMAT_VERSION, PathLike, write_json
from dvl.jobs.doctor import versions
from dvl.jobs.run_folder import RunFolder
from dvl.jobs.train import compare, complete, describe_data, save_run
from dvl.jobs.verify import face_for
from dvl.methods.kmc import recognition
from dvl.methods.kmc.features import LARGEST_SIDE, KMeansConvolution
from dvl.methods.kmc.recognition import Recogniser
from dvl.methods.kmc.svm import Linear, train_svm
from dvl.methods.kmc.verifier import train_verifier
from dvl.notices import notices

COSTS = {"recognition": 1e-2, "verification": 1e-4}
RENDERED = {"recognition": "synthetic:people=40,images=15", "verification": "synthetic:people=150,images=5"}
STRANGERS = 600  # images at most, of as many other people as there are
TRAINING_PAIRS = 30_000  # at most


def train_kmc(
    data: PathLike | None = None,
    task: str = "recognition",
    out: PathLike | None = None,
    *,
    people: int | None = None,
    extractor: KMeansConvolution | None = None,
    cost: float | None = None,
    size: int = 64,
    align: str = "auto",
    skip_bad: bool = False,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Writes a run folder and returns its results. `cost` is the SVM's C, and `size` the faces' side."""
    extractor = extractor or KMeansConvolution()
    extractor.check_settings()
    if task not in COSTS or (people is not None and task != "recognition"):
        raise DvlError(
            "The task is recognition or verification, and only recognition takes a number of people."
        )
    cost = COSTS[task] if cost is None else cost
    if not (0 < cost < math.inf and extractor.patch_size < size <= LARGEST_SIDE):
        raise DvlError(
            f"The SVM's cost must be above 0, and the size from {extractor.patch_size + 1} to {LARGEST_SIDE}."
        )
    folder = RunFolder.choose(out, f"kmc-{task}")
    folder.require_free(resume=False, overwrite=overwrite)
    choice = choose_device("cpu" if extractor.encoder == "sparse" else extractor.device)
    notices.info(f"Encoding on {choice.description}.")

    loading: dict[str, Any] = {"align": align, "skip_bad": skip_bad, "frame": colour_frame(size)}
    settings: dict[str, Any] = {
        "topology": f"K-means convolution for {task}",
        **extractor.get_params(),
        "cost": cost,
        "size": size,
    }
    record: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "settings": settings,
        "versions": versions(),
        "results": {"device": choice.name},
    }
    if task == "verification":
        _verification(
            folder, record, require_distinct(load_faces(data or RENDERED[task], **loading)), extractor, cost
        )
    else:
        _recognition(
            folder, record, *known_and_strangers(data or RENDERED[task], people, **loading), extractor, cost
        )
    return {
        "model": str(folder.path / "model.npz"),
        "report": str(folder.path / "report.html"),
        **record["results"],
    }


def known_and_strangers(
    data: PathLike | list[str], people: int | None, **loading: Any
) -> tuple[FaceSet, FaceSet]:
    """The faces of the most photographed people, and some of the others. Only those are read."""
    names: set[str] = set()

    def choose(paths: list[str], subjects: list[str], splits: list[str]) -> list[bool]:
        names.update(recognition.most_photographed(subjects, people))
        others = set(subjects) - names
        strangers = np.random.default_rng(0).permutation(sorted(others))[:STRANGERS].tolist()
        quota = Counter({name: STRANGERS // len(strangers) for name in strangers})
        wanted = []
        for subject in subjects:
            wanted.append(subject in names or quota[subject] > 0)
            quota[subject] -= 1
        return wanted

    faces = require_distinct(load_faces(data, choose=choose, **loading))
    # A copy must not be tested on.
    faces = faces.take(np.sort(np.unique(faces.fingerprints[:, 1], return_index=True)[1]))
    known = np.isin(faces.subjects, list(names))
    # Raises unless enough is left without the copies and the bad files.
    recognition.most_photographed(faces.subjects[known].tolist(), len(names))
    return faces.take(known), faces.take(~known)


def _recognition(
    folder: RunFolder,
    record: dict[str, Any],
    faces: FaceSet,
    strangers: FaceSet,
    extractor: KMeansConvolution,
    cost: float,
) -> None:
    from dvl.report.kmc_figures import write_recognition_page

    tested, names = recognition.held_for_test(faces.people), np.unique(faces.subjects).tolist()
    labels, truth = faces.people[~tested], faces.people[tested]
    features = extractor.fit_transform(faces.faces[~tested])
    notices.info("Training the SVM.")
    # Half of the other people teach the SVM what nobody looks like, and the other half set the threshold.
    others, held_out = extractor.transform(strangers.faces), strangers.people % 2 == 0
    if held_out.sum() >= recognition.FEWEST_STRANGERS:
        nobody = np.full(np.sum(~held_out), len(names))
        svm = train_svm(np.concatenate([features, others[~held_out]]), np.append(labels, nobody), cost)
        svm = Linear(svm.weight[: len(names)], svm.bias[: len(names)])
        unknown = svm(others[held_out]).max(axis=1)
    else:
        svm, unknown = train_svm(features, labels, cost), recognition.as_if_strangers(features, labels, cost)
    frame, threshold = colour_frame(faces.faces.shape[1]), recognition.stranger_threshold(unknown)
    model = Recogniser(extractor, svm, names, threshold, faces.alignment, frame, faces.rendered)

    scores = model.scores(faces.faces[tested])
    predicted = scores.argmax(axis=1)
    named = (predicted == truth) & (
        scores.max(axis=1) >= (-np.inf if model.threshold is None else model.threshold)
    )
    record["data"] = faces.summary() | {
        "training_images": len(labels),
        "test_images": len(truth),
        "stranger_images": len(unknown),
    }
    record["results"] |= recognition.accuracies(predicted, truth) | {
        "pca": recognition.accuracies(
            recognition.pca_predictions(faces.faces[~tested], labels, faces.faces[tested]), truth
        ),
        "people": len(names),
        "threshold": model.threshold,
        "accuracy_at_threshold": float(named.mean()),
        "rendered": faces.rendered,
    }
    with folder.finishing() as draft:
        model.save(draft / "model.npz")
        write_recognition_page(
            draft / "report.html",
            record,
            extractor,
            recognition.confusion(predicted, truth, len(names)),
            names,
        )
        write_json(draft / "run.json", record)


def _verification(
    folder: RunFolder, record: dict[str, Any], faces: FaceSet, extractor: KMeansConvolution, cost: float
) -> None:
    split = split_faces(faces)
    training = draw_pairs(faces.people, split.train, extractor.seed, at_most=TRAINING_PAIRS)
    validation = draw_pairs(faces.people, split.validation, at_most=2000)
    model = train_verifier(extractor.fit(faces.faces[split.train]), faces.faces, training, validation, cost)
    model.frame = colour_frame(faces.faces.shape[1])
    test = complete(model, faces, split)
    record["data"] = describe_data(faces, split) | {
        "training_pairs": len(training.faces),
        "validation_pairs": len(validation.faces),
    }
    record["stages"] = {}
    record["results"] |= {"accuracy": test.results["accuracy"], **compare(test)}
    save_run(folder, model, record, test)


def identify(
    photo: PathLike, model: PathLike | Recogniser, eyes: Eyes | None = None, top: int = 5
) -> dict[str, Any]:
    """The likeliest people. `person` is None if even the first is below the model's threshold."""
    if not isinstance(model, Recogniser):
        model = Recogniser.load(Path(model, "model.npz") if Path(model).is_dir() else model)
        model.extractor.device = "cpu"
    scores = model.scores(face_for(model, photo, eyes).pixels[None])[0].astype(float)
    order = np.argsort(-scores, kind="stable")
    if model.threshold is None:
        notices.warning(
            'The model had no held-out people to set a threshold on, so it cannot answer "none of them".'
        )
    return {
        "person": model.people[order[0]]
        if model.threshold is None or scores[order[0]] >= model.threshold
        else None,
        "candidates": [{"person": model.people[index], "score": scores[index]} for index in order[:top]],
        "threshold": model.threshold,
        "rendered": model.rendered,
    }
