"""LFW's View 2: ten folds, each decided by a network that knows only the people of the other nine."""

from typing import Any

import click
import numpy as np

import dvl
from experiments.command import experiment

SHARES = 11, 1  # of those people: to train on, and to stop the training and set the threshold


def fold_trial(faces: Any, pairs: Any, tested: Any, recipe: Any, seed: int) -> Any:
    """`tested` marks one fold's pairs."""
    others = np.setdiff1d(faces.people[pairs.faces[~tested]], faces.people[pairs.faces[tested]])
    members = np.flatnonzero(np.isin(faces.people, others))
    part = dvl.deal(faces.people[members], SHARES, seed)
    training, validation = members[part == 0], members[part == 1]
    return dvl.Trial(
        "verification",
        faces,
        training,
        dvl.training_pairs(faces.people, training, recipe, seed),
        dvl.draw_pairs(faces.people, validation, per_subject=10, at_most=recipe.validation_pairs),
        recipe,
        seed,
        test_pairs=dvl.Pairs(pairs.faces[tested], pairs.genuine[tested]),
    )


@experiment("view2", "LFW View 2")
@click.option("--recipe", envvar="RECIPE", default="modern", help="thesis, modern or a file.")
@click.option("--pairs", "pairs_file", default="pairs.txt", help="LFW's list of the folds.")
@click.option("--steps", type=click.IntRange(min=1), help="Mini-batches at most, in place of the recipe's.")
def main(page: Any, sources: list[str], recipe: str, pairs_file: str, steps: int | None) -> None:
    sources, settings = sources or ["lfw"], dvl.Recipe.load(recipe)
    protocol = dvl.read_pairs(pairs_file, sources[0])
    if protocol.folds < 2:
        raise dvl.DvlError(f"{pairs_file} has no folds. View 2's list is pairs.txt.")
    if steps:
        settings = settings.changed(max_steps=steps)
        page.note(f"Shortened: each run stops after {steps:,} mini-batches at the latest.")
    faces = dvl.require_distinct(dvl.load_faces(sources))
    pairs, fold = protocol.pairs(faces), np.arange(protocol.folds).repeat(len(protocol) // protocol.folds)
    done = page.run(
        [fold_trial(faces, pairs, fold == index, settings, index) for index in range(protocol.folds)]
    )

    accuracies = [run["test_accuracy"] for run in done]
    mean, error = np.mean(accuracies), np.std(accuracies, ddof=1) / np.sqrt(len(accuracies))
    rows = [[str(number), f"{accuracy:.2%}"] for number, accuracy in enumerate(accuracies, 1)]
    page.table("The folds", [["Fold", "Accuracy"], *rows])
    page.note(f"Accuracy {mean:.2%}, with a standard error of {error:.2%}.")
    page.note("The protocol is unrestricted, with eye positions from an outside detector.")
    page.finish(faces, {"accuracy": mean, "accuracy_standard_error": error, "fold_accuracies": accuracies})


if __name__ == "__main__":
    main()
