import tomllib
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import dvl
from dvl.jobs.train import plan_task
from dvl.methods.top_layers import TopLayer, joint_bayesian
from dvl.methods.verification import train_verification
from dvl.nn.gather import Samples
from dvl.training import loop
from dvl.training.draws import draw_hard
from dvl.training.recipe import SHIPPED
from tests.sets import SMALL, TINY_LAYERS

EVERYTHING = dvl.Recipe.load("modern").changed(
    max_steps=45,
    validate_every=5,
    width=0.2,
    dropout=0.1,
    batch_norm=True,
    subject_weights=True,
    pairs_per_subject="all",
    impostor_ratio=1.5,
)


def test_the_shipped_thesis_recipe_is_the_default_and_lists_every_setting():
    assert dvl.Recipe.load("thesis") == dvl.Recipe()
    assert {
        *tomllib.loads((SHIPPED / "thesis.toml").read_text()),
        "init_learning_rate",
        "patience",
        "max_steps",
        "max_epochs",
    } == set(vars(dvl.Recipe()))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lerning_rate = 0.1", "Did you mean learning_rate?"),
        ("Batch-Norm = true", "Did you mean batch_norm?"),
        ("batch_size = 2.5", "whole number"),
        ('batch_norm = "no"', "true or false"),
        ('optimiser = "lion"', "sgd, adagrad, adam"),
        ("dropout = 1", "up to 0.99"),
        ('schedule = "cycle"', "Set max_steps"),
        ("momentum 0.9", "line 1"),
    ],
)
def test_a_bad_recipe(cli, text, message):
    Path("mine.toml").write_text(text)
    assert message in cli("train", "--recipe", "mine.toml", status=2).stderr


def test_the_data_settings(small_faces):
    faces = small_faces.take(np.arange(96) % 8 != 0)  # three images and four, in turn
    stage = plan_task(faces, dvl.split_faces(faces), EVERYTHING, 0).pair_stage("pairs")
    samples, genuine = stage.training, stage.training.labels == 1
    assert np.sum(~genuine) == np.ceil(1.5 * genuine.sum())
    per_subject = np.bincount(faces.people[samples.faces[genuine, 0]], samples.weights[genuine])
    assert per_subject[per_subject > 0] == pytest.approx([len(samples) / 2 / 12] * 12)
    assert len(stage.redraw(1)) == len(samples) and not np.array_equal(
        stage.redraw(1).faces, stage.redraw(2).faces
    )


@pytest.mark.slow
def test_a_run_with_everything_resumes_exactly_and_saves_its_recipe(cli, monkeypatch):
    def interrupt(stage, progress):
        if progress.step == 25:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        dvl.train(SMALL, out="broken", recipe=EVERYTHING, on_progress=interrupt)
    cli("train", "--resume", "--out", "broken")
    assert dvl.Recipe.load("broken/recipe.toml") == EVERYTHING
    cli("train", "--data", SMALL, "--recipe", "broken/recipe.toml", "--out", "whole")
    assert np.array_equal(*(dvl.load_model(name).trained.parameters for name in ("broken", "whole")))
    assert np.isfinite(cli("explain", "--model", "whole", "--json")["score"])


def test_init_starts_from_a_model_and_inherits_what_it_has_seen(cli, run, manifest):
    options = "train", "--init", run.folder, "--max-steps", 1, "--learning-rate", 1e-9
    model = dvl.load_model(cli(*options, "--data", SMALL + ",seed=5", "--json")["model"])
    np.testing.assert_allclose(model.trained.parameters, run.model.trained.parameters, atol=1e-6)
    assert model.recipe["validate_every"] == 50 and set(run.model.training_images) < set(
        model.training_images
    )
    assert (
        "trained on validation or test people"
        in cli(*options, "--data", manifest, "--split", "20/40/40", status=2).stderr
    )
    assert "cannot start from" in cli(*options, "--topology", "identification", status=2).stderr


@pytest.mark.parametrize(
    ("options", "rate"), [((), 0.01), (("--init",), 0.001), (("--learning-rate", 0.1, "--init"), 0.1)]
)
def test_a_trained_network_has_a_rate_of_its_own(cli, run, options, rate):
    """Adam's first step moves each parameter by the rate, at most."""
    Path("r.toml").write_text('optimiser = "adam"\nlearning_rate = 0.01\ninit_learning_rate = 0.001')
    before = run.model.trained.parameters if options else dvl.verification_network().initialise()
    arguments = "--data", SMALL + ",seed=5", "--recipe", "r.toml", "--max-steps", 1, "--json", *options
    after = dvl.load_model(cli("train", *arguments, *[run.folder] * bool(options))["model"])
    assert np.abs(after.trained.parameters - before).max() == pytest.approx(rate, rel=1e-3)


def test_joint_bayesian_is_the_likelihood_ratio():
    random = np.random.default_rng(0)
    between = np.array([[2, 1], [1, 3]])
    within = np.array([[1, -0.3], [-0.3, 0.5]])
    people = np.repeat(np.arange(3000), 100)
    features = random.multivariate_normal([5, 5], between, 3000)[people] + random.multivariate_normal(
        [0, 0], within, len(people)
    )
    a, b, total = features[:600:100], features[1:1200:200], between + within
    one, two = (
        multivariate_normal([5] * 4, np.block([[total, shared], [shared, total]]))
        for shared in (between, 0 * between)
    )
    expected = one.logpdf(np.hstack([a, b])) - two.logpdf(np.hstack([a, b]))
    found = TopLayer("joint-bayesian", joint_bayesian(features, people)).terms(a, b)[:, 0]
    np.testing.assert_allclose(found - found[0], expected - expected[0], rtol=0.03, atol=0.05)


@pytest.mark.parametrize("kind", ["inner-product", "chi-squared", "joint-bayesian"])
def test_other_top_layers_train_save_and_are_symmetric(kind, tmp_path, small_faces):
    recipe = dvl.Recipe(max_steps=150, learning_rate=0.02, top_layer=kind)
    run = dvl.train(SMALL, "identification", tmp_path, recipe=recipe, layers=TINY_LAYERS)
    a, b = small_faces.faces[:5], small_faces.faces[5:10]
    np.testing.assert_allclose(dvl.load_model(tmp_path).score(b, a), run.model.score(a, b), atol=1e-4)
    assert run.results["test"]["auc"] > 0.55


def test_hard_pairs_are_drawn_by_their_doubt():
    class Doubtful:
        def outputs(self, samples, ids):
            return np.log([[0.99, 0.01], [0.96, 0.04], [0.49, 0.51]])[ids // 8 % 3]

    samples = Samples.of(np.zeros((3000, 2)), np.arange(3000) % 3 == 2)
    rows, modes = np.divmod(draw_hard(Doubtful(), samples, 0.5, [0]), 8)
    assert np.bincount(rows % 3) / 3000 == pytest.approx([0.1, 0.2, 0.7], abs=0.04)
    assert len(set(modes)) == 8


def test_max_epochs_follows_the_number_of_pairs(small_faces):
    recipe = dvl.Recipe(schedule="cycle", max_epochs=1.5, max_steps=600)
    assert [recipe.for_pairs(pairs).max_steps for pairs in (400, 40_000)] == [150, 600]
    task = plan_task(small_faces, dvl.split_faces(small_faces), recipe, 0, layers=TINY_LAYERS)
    assert train_verification(task)[1]["verification"].step == 1.5 * 144 * 8 / 32
