"""Mini-batch gradient descent with early stopping."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dvl.devices.device import Device
from dvl.errors import DvlError
from dvl.nn import Array, softmax_cost
from dvl.nn.gather import MODES, Samples
from dvl.training.draws import draw_hard, draw_noise, shuffled
from dvl.training.observation import GROWTH, observe, probe
from dvl.training.progress import Progress
from dvl.training.recipe import Recipe

CHECKPOINT_SECONDS = 10
CURVE_STEPS = 250  # between the points of the learning curve
STEPS_PER_CALL = 50  # at most, so that a device's call is short whatever the validation interval
ROUNDING_MARGIN = 1e-4  # relative; far above what the order of a sum can change


class TrainingFailed(DvlError):
    """The network diverged or died. Going on from a checkpoint would end the same way."""


@dataclass(frozen=True)
class Stage:
    """What one network learns from, and what decides when it has learnt enough."""

    name: str
    training: Samples
    validation: Samples
    by_rank_one: bool = False  # the error rate after each epoch, in place of the cost every few steps
    least_patience: int = 3000  # steps
    redraw: Callable[[int], Samples] | None = None  # each later round's samples, as many again


@dataclass(frozen=True)
class Watch:
    """Who is told of a training's progress, and where it is saved."""

    on_progress: Callable[[Stage, Progress], None] | None = None
    checkpoints: Path | None = None
    curve: bool = True  # whether to score some validations in full for a learning curve
    observe: bool = False  # whether to look into the layers now and then


def fit(
    device: Device, stage: Stage, recipe: Recipe, seed: int, watch: Watch = Watch(), shortcut: bool = True
) -> Progress:
    """Train until validation stops improving, and leave the best parameters on the device.

    The `shortcut` gives a validation up once it cannot be the best. It changes no result.
    """
    checkpoint = watch.checkpoints / f"{stage.name}.npz" if watch.checkpoints else None
    progress = Progress.load(checkpoint) if checkpoint and checkpoint.exists() else Progress()
    if progress.state:
        device.set_state(progress.state)
    else:
        progress.history.append({"step": 0, **validate(device, stage.validation, 0)})
        _look_inside(device, stage, recipe, watch, progress)

    size, optimiser = recipe.batch_size, recipe.make_optimiser(device.network)
    steps_per_epoch = math.ceil(len(stage.training) * stage.training.modes / size)
    patience = progress.patience = recipe.patience_steps(steps_per_epoch, stage.least_patience)
    interval = steps_per_epoch if stage.by_rank_one else recipe.validate_every
    # A round is the steps on one draw of samples. Which of them are hard changes several times in an epoch.
    steps_per_round = math.ceil(len(stage.training) / size) if recipe.hard_pairs else steps_per_epoch
    last_step = progress.last_step = recipe.max_steps or 2**62
    curve_interval = interval * max(1, min(CURVE_STEPS, last_step // 10) // interval)

    order = None
    saved = time.monotonic()
    started = saved - progress.seconds
    while not progress.stopped_by:
        round_, position = divmod(progress.step, steps_per_round)
        if order is None or position == 0:
            samples = stage.redraw(round_) if stage.redraw and round_ else stage.training
            if not recipe.hard_pairs:
                order = shuffled(samples, [seed, round_])
            elif position == 0:
                order = progress.round_state["order"] = draw_hard(
                    device, samples, recipe.hard_pairs, [seed, round_]
                )
            else:  # after a resume
                order = progress.round_state["order"]

        until_validation = min(interval - progress.step % interval, last_step - progress.step)
        steps = min(until_validation, steps_per_round - position, STEPS_PER_CALL)
        ids = order[position * size : (position + steps) * size]
        noise = draw_noise(device.network, recipe, len(ids), [seed, round_, position])
        device.train(samples, ids, size, optimiser, progress.step, noise)
        progress.step += steps
        progress.trained += len(ids)

        if steps == until_validation:
            may_stop = progress.step == last_step or progress.step - progress.best_step >= patience
            on_curve = may_stop or (watch.curve and progress.step % curve_interval == 0)
            if progress.step == last_step and recipe.schedule == "cycle":
                # A cycle's end ranks pairs best, even where its cost is not the lowest.
                progress.best_value = math.inf
            bound = progress.best_value * (1 + ROUNDING_MARGIN)
            in_full = on_curve or stage.by_rank_one or not shortcut
            if in_full or not device.cost_exceeds(stage.validation, bound):
                _take_stock(device, stage, progress, on_curve)
            if progress.step - progress.best_step >= patience:
                progress.stopped_by = "early stopping"
            elif progress.step == last_step:
                progress.stopped_by = "the step limit"
            if on_curve:
                _look_inside(device, stage, recipe, watch, progress)

        progress.seconds = time.monotonic() - started
        if checkpoint and (progress.stopped_by or time.monotonic() - saved >= CHECKPOINT_SECONDS):
            progress.loss += device.training_loss()
            progress.state = device.get_state()
            progress.save(checkpoint)
            saved = time.monotonic()
        if watch.on_progress:
            watch.on_progress(stage, progress)

    device.set_state(progress.best_state)
    return progress


def _take_stock(device: Device, stage: Stage, progress: Progress, on_curve: bool) -> None:
    found = validate(device, stage.validation, progress.step)
    value = 1 - found["validation_accuracy"] if stage.by_rank_one else found["validation_cost"]
    if value < progress.best_value:
        progress.best_step, progress.best_value = progress.step, value
        progress.best_state = {"parameters": device.get_state()["parameters"]}
    if on_curve:
        cost = (progress.loss + device.training_loss()) / progress.trained
        _require_finite(cost, progress.step)
        progress.history.append({"step": progress.step, "training_cost": cost, **found})
        progress.loss, progress.trained = 0.0, 0


def _look_inside(device: Device, stage: Stage, recipe: Recipe, watch: Watch, progress: Progress) -> None:
    looks = progress.observations
    if watch.observe and (not looks or progress.stopped_by or progress.step >= GROWTH * looks[-1]["step"]):
        ids = probe(stage.training, 256)
        right = device.outputs(stage.training, ids).argmax(axis=1) == stage.training.labels[ids // MODES]
        progress.history[-1]["training_accuracy"] = float(right.mean())
        optimiser = recipe.make_optimiser(device.network)
        looks.append({"step": progress.step, **observe(device, stage.training, optimiser, progress.step)})


def validate(device: Device, samples: Samples, step: int) -> dict[str, float]:
    logits = device.outputs(samples, samples.ids()).T
    _require_finite(logits, step)
    if len(samples) > 1 and np.ptp(logits - logits[0], axis=1).max() < 1e-6:
        raise TrainingFailed(
            f"At step {step:,} the network gives every pair the same score: its units have died, "
            "or the faces are all alike. Lower --learning-rate, and check the faces."
        )
    losses, _ = softmax_cost(logits.astype(np.float64), samples.labels, samples.weights)
    return {
        "validation_cost": float(losses.mean()),
        "validation_accuracy": float(np.mean(logits.argmax(axis=0) == samples.labels)),
    }


def _require_finite(values: Array | float, step: int) -> None:
    if not np.isfinite(values).all():
        raise TrainingFailed(
            f"The cost turned NaN by step {step:,}: training diverged. Lower --learning-rate."
        )
