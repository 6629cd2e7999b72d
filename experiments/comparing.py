"""What the experiments that compare recipes share. They never touch the test people."""

from typing import Any

import click

import dvl

steps = click.option("--steps", type=click.IntRange(min=1), default=8000, help="Mini-batches in each run.")


def trial(faces: Any, recipe: Any, seed: int = 0, **more: Any) -> Any:
    """Trains on the source's training split, and is measured on its validation split."""
    split = dvl.split_faces(faces)
    training = dvl.training_pairs(faces.people, split.train, recipe, 0)
    return dvl.Trial(
        "verification",
        faces,
        split.train,
        training,
        dvl.draw_pairs(faces.people, split.validation, at_most=4000),
        recipe,
        seed,
        **more,
    )


def short(recipe: Any, steps: int) -> Any:
    return recipe.changed(max_steps=steps, max_epochs=None, validate_every=min(500, steps))
