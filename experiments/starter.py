"""Builds the starter model, and measures it on each of its sets."""

from typing import Any

import click
import numpy as np

import dvl
from experiments.command import experiment

IMPOSTORS = 10_000


@experiment("starter", "The starter model")
@click.option("--recipe", envvar="RECIPE", default="modern", help="thesis, modern or a file.")
def main(page: Any, sources: list[str], recipe: str) -> None:
    if len(sources) < 2:
        raise dvl.DvlError("Name the sets, with the uncontrolled one last: DATA=muct.csv+lfw.")
    faces, folder = dvl.require_distinct(dvl.load_faces(sources, "eyes")), page.folder / "run"
    if not (folder / "run.json").exists():
        dvl.train(faces, out=folder, recipe=recipe, device=page.device, resume=folder.exists())
    model, split = dvl.load_model(folder, page.device), dvl.split_faces(faces)

    # So that its people are known in any copy of these sets. A name such as 1.jpg would tell nothing.
    names = dvl.name_fingerprints(faces)
    distinct, counts = np.unique(names, return_counts=True)
    training, validation = (np.intersect1d(names[members], distinct[counts == 1]) for members in split[:2])
    model.training_images = np.union1d(model.training_images, training)
    model.validation_images = np.union1d(model.validation_images, validation)

    # A threshold from studio photographs would accept far too many everyday impostors.
    for part, members in (("validation", split.validation), ("test", split.test)):
        uncontrolled = members[faces.sources[members] == faces.sources[-1]]
        pairs = dvl.draw_pairs(faces.people, uncontrolled, impostors=IMPOSTORS)
        model.calibrate(part, model.score_pairs(faces.faces, pairs.faces), pairs.genuine)
    model.save(page.folder / "starter-model.npz")

    results = {
        source: dvl.evaluate(model, faces.take(faces.sources == source)).results
        for source in dict.fromkeys(faces.sources.tolist())
    }
    rates = "eer", "fmr_at_threshold", "fnmr_at_threshold"
    rows = [
        [name, f"{found['auc']:.3f}", *(f"{found[rate]:.2%}" for rate in rates)]
        for name, found in results.items()
    ]
    page.table("On the test people", [["", "AUC", "EER", "FMR", "FNMR"], *rows])
    page.note(f"To ship it, copy {page.folder / 'starter-model.npz'} into dvl/data/.")
    page.finish(faces, {"test": results})


if __name__ == "__main__":
    main()
