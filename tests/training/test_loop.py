from dataclasses import replace

import numpy as np
import pytest

import dvl
from dvl.devices.cpu import CpuDevice
from dvl.jobs.train import plan_task
from dvl.training import loop
from dvl.training.loop import TrainingFailed, Watch, fit
from tests.sets import TINY_LAYERS

NETWORK = dvl.verification_network(TINY_LAYERS)
RECIPE = dvl.Recipe(learning_rate=0.05, patience=8)


@pytest.fixture(scope="module")
def train(small_faces):
    stage = plan_task(small_faces, dvl.split_faces(small_faces), RECIPE, 0).pair_stage("pairs")

    def run(recipe=RECIPE, seed=0, kind=CpuDevice, start=None, **options):
        device = kind(NETWORK, NETWORK.initialise(seed) if start is None else start, small_faces.faces)
        return fit(device, stage, recipe, seed, **options), device, stage

    return run


def test_it_stops_when_patience_runs_out_and_keeps_the_best(train):
    progress, device, stage = train()
    assert progress.stopped_by == "early stopping"
    assert progress.step - progress.best_step == 290  # 8 epochs of 144 · 8 / 32 steps, to the next validation
    assert loop.validate(device, stage.validation, 0)["validation_cost"] == progress.best_value
    assert progress.history[-1]["validation_cost"] > progress.best_value, "the curve shows the overfitting"


def test_the_shortcut_changes_nothing(train):
    quick, full = train()[0], train(shortcut=False)[0]
    assert (quick.best_step, quick.best_value, quick.history) == (
        full.best_step,
        full.best_value,
        full.history,
    )
    assert np.array_equal(quick.best_state["parameters"], full.best_state["parameters"])


def test_each_epoch_shuffles_every_pair_in_every_mode(train):
    seen = []

    class Spy(CpuDevice):
        def train(self, samples, ids, *rest):
            seen.extend(ids)
            super().train(samples, ids, *rest)

    progress = train(replace(RECIPE, batch_size=50, max_steps=48), kind=Spy)[0]
    assert (progress.step, progress.stopped_by) == (48, "the step limit")
    first, second = np.reshape(seen, (2, 144 * 8))
    assert sorted(first) == sorted(second) == list(range(144 * 8))
    assert np.mean(first == second) < 0.01


def test_one_seed_gives_one_result(train):
    a, b, c = (train(replace(RECIPE, max_steps=20), seed)[0].best_state["parameters"] for seed in (1, 1, 2))
    assert np.array_equal(a, b) and not np.array_equal(a, c)


@pytest.mark.parametrize("stop_at", [10, 36, 130])
def test_resuming_ends_as_an_unbroken_run(train, stop_at, tmp_path, monkeypatch):
    def interrupt(stage, progress):
        monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0 if progress.step < stop_at else 1e9)
        if progress.step > stop_at + 20:
            raise KeyboardInterrupt

    recipe = replace(RECIPE, max_steps=200)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train(recipe, watch=Watch(interrupt, tmp_path))
    steps = []
    resumed = train(recipe, watch=Watch(lambda _, progress: steps.append(progress.step), tmp_path))[0]
    assert stop_at < steps[0] <= stop_at + 10
    assert np.array_equal(resumed.best_state["parameters"], train(recipe)[0].best_state["parameters"])


def test_divergence_and_a_dead_network_stop_with_a_message(train):
    with pytest.raises(TrainingFailed, match="NaN"):
        train(replace(RECIPE, learning_rate=1e30))
    with pytest.raises(TrainingFailed, match="same score"):
        train(start=np.zeros(NETWORK.parameter_count))


def test_default_patience_is_three_epochs_within_limits():
    assert [dvl.Recipe().patience_steps(epoch, 3000) for epoch in (100, 2000, 10**6)] == [3000, 6000, 20_000]


@pytest.mark.parametrize(
    "setting",
    [{"learning_rate": float("nan")}, {"batch_size": 0}, {"batch_size": 10**6}, {"validation_pairs": 1}],
)
def test_senseless_settings_are_refused(setting):
    with pytest.raises(dvl.DvlError):
        dvl.Recipe(**setting)


def test_looking_inside_changes_nothing_and_finds_planted_dead_units(train):
    start = NETWORK.initialise()
    NETWORK.named(start)["fc.bias"][:3] = -1000
    recipe = replace(RECIPE, max_steps=100)
    watched, plain = (
        train(recipe, start=start, watch=Watch(observe=observe))[0] for observe in (True, False)
    )
    assert np.array_equal(watched.best_state["parameters"], plain.best_state["parameters"])
    first, *_, last = watched.observations
    assert (
        (first["step"], last["step"]) == (0, 100)
        and first["dead"]["conv1"] == 0
        and first["dead"]["fc"] >= 3 / 12
    )
    weight = NETWORK.named(start)["conv1.weight"]
    np.testing.assert_allclose(first["filters"], weight, atol=6e-4)
    assert first["update"]["conv1"] == pytest.approx(
        0.05 * first["gradient"]["conv1"] / np.linalg.norm(weight), rel=1e-3
    )


def test_training_accuracy_is_that_of_the_training_pairs(train):
    progress, device, stage = train(
        replace(RECIPE, max_steps=300, validate_every=300), watch=Watch(observe=True)
    )
    expected = loop.validate(device, stage.training, 0)["validation_accuracy"]
    assert progress.history[-1]["training_accuracy"] == expected


def test_a_cycle_keeps_its_last_step_even_past_the_lowest_cost(train):
    progress = train(dvl.Recipe(learning_rate=0.1, schedule="cycle", max_steps=1000))[0]
    assert progress.best_step == 1000
    assert progress.best_value > min(point["validation_cost"] for point in progress.history)
