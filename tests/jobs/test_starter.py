import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import dvl
from tests.sets import SMALL, absolute_rows, write_rows


def test_it_is_the_default_for_photographs(cli, manifest):
    (a, _, *eyes_a), (b, _, *eyes_b) = absolute_rows(manifest)[1:3]
    pair = a, b, "--eyes-a", ",".join(eyes_a), "--eyes-b", ",".join(eyes_b), "--json"
    model = dvl.load_model("starter")
    score = model.score(*dvl.load_faces(manifest).faces[:2])[0]
    verdict = cli("verify", *pair, status=int(score < model.threshold()))
    assert verdict["score"] == cli("explain", *pair)["score"] == score
    assert Path("explain.html").stat().st_size < 3e6
    assert not verdict["rendered"] and verdict["validation"]["fmr"] == 0.01
    assert dvl.Recipe(**model.recipe) == dvl.Recipe.load("modern")


def test_a_run_of_that_name_comes_first(cli, run):
    shutil.copytree(run.folder, "starter")
    np.testing.assert_array_equal(dvl.load_model("starter").trained.parameters, run.model.trained.parameters)


def test_init_takes_its_layers_and_recipe(cli):
    options = "--max-steps", 1, "--learning-rate", 1e-9, "--json"
    ours, starter = map(
        dvl.load_model, (cli("train", "--init", "starter", "--data", SMALL, *options)["model"], "starter")
    )
    np.testing.assert_allclose(ours.trained.parameters, starter.trained.parameters, atol=1e-6)
    assert ours.recipe["optimiser"] == starter.recipe["optimiser"] != "sgd"


@pytest.mark.parametrize("name", ["George_W_Bush_0001.png", "i000qa-fn.JPG"])
def test_its_training_people_are_known_in_any_encoding(cli, manifest, name):
    header, *rows = absolute_rows(manifest)
    Image.open(rows[0][0]).save(name)
    write_rows("faces.csv", [header, [name, *rows[0][1:]], *rows[1:8]])
    write_rows("pairs.csv", [["path_a", "path_b"], *([rows[1][0], row[0]] for row in rows[2:8])])
    error = cli("evaluate", "starter", "--data", "faces.csv", "--pairs", "pairs.csv", status=2).stderr
    assert "people that the model was trained on (p00)" in error


@pytest.mark.slow
def test_on_people_it_has_never_seen(real_faces):
    pytest.importorskip("dlib")
    found = dvl.evaluate("starter", real_faces / "orl", skip_bad=True).results
    assert found["eer"] < found["pixel_baseline"]["eer"] / 2


def test_it_is_small():
    assert (Path(dvl.__file__).parent / "data/starter-model.npz").stat().st_size < 2e6
