"""A random search around a recipe's settings."""

from dataclasses import replace
from typing import Any

import click
import numpy as np

import dvl
from experiments import comparing
from experiments.command import experiment

# By how many times each may go up or down.
SPREAD = {
    "learning_rate": 4,
    "weight_decay": 4,
    "dropout": 2,
    "shift": 2,
    "turn": 2,
    "scale": 2,
}
CEILING = {"dropout": 0.9, "shift": 15, "turn": 180, "scale": 1}


@experiment("search", "A random search over a recipe's settings")
@comparing.steps
@click.option(
    "--recipe",
    envvar="RECIPE",
    default="modern",
    help="The recipe to search around. What is 0 in it stays 0.",
)
@click.option("--trials", type=click.IntRange(1, 10_000), default=16)
def main(page: Any, sources: list[str], steps: int, recipe: str, trials: int) -> None:
    base, faces = dvl.Recipe.load(recipe), dvl.require_distinct(dvl.load_faces(sources or "synthetic"))
    random = np.random.default_rng(0)
    start = {name: value for name in SPREAD if (value := getattr(base, name))}
    draws = [start] + [
        {
            name: min(
                float(f"{value * SPREAD[name] ** random.uniform(-1, 1):.2g}"), CEILING.get(name, np.inf)
            )
            for name, value in start.items()
        }
        for _ in range(trials - 1)
    ]
    done = page.run([comparing.trial(faces, comparing.short(base, steps).changed(**draw)) for draw in draws])
    ranked = sorted(
        ({"eer": run["eer"], "settings": draw} for run, draw in zip(done, draws)), key=lambda row: row["eer"]
    )
    page.table(
        f"After {steps:,} mini-batches",
        [
            ["Validation EER", *start],
            *([f"{row['eer']:.2%}", *map(str, row["settings"].values())] for row in ranked),
        ],
    )
    (page.folder / "best.toml").write_text(replace(base, **ranked[0]["settings"]).to_toml())
    page.note(
        "The winner is in best.toml. It won partly by luck, so measure it on the test people before you quote it."
    )
    page.plot(
        "search",
        "ranking",
        {f"No. {place}": [row["eer"]] for place, row in enumerate(ranked[:20], 1)},
        "Validation EER",
        rendered=faces.rendered,
    )
    page.finish(faces, {"trials": ranked})


if __name__ == "__main__":
    main()
