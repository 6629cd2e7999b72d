import math

import numpy as np
import pytest
from PIL import Image

import dvl
from tests.sets import TINY_LAYERS, absolute_rows, read_rows, write_rows

FMR = 0.5  # the small run has 160 impostor pairs to calibrate on
QUICK = {"layers": TINY_LAYERS, "recipe": dvl.Recipe(max_steps=1)}


def test_verify_agrees_with_evaluate_in_both_orders(cli, run, manifest):
    eyes = {row[0]: ",".join(row[2:]) for row in read_rows(manifest)}
    rows = sorted(read_rows(run.folder / "scores.csv")[1:], key=lambda row: float(row[5]))
    threshold = run.model.threshold(FMR)
    for row, status in ((rows[0], 1), (rows[-1], 0)):
        ab, ba = (
            cli(
                "verify",
                manifest.parent / a,
                manifest.parent / b,
                "--eyes-a",
                eyes[a],
                "--eyes-b",
                eyes[b],
                "--model",
                run.folder,
                "--fmr",
                FMR,
                "--json",
                status=status,
            )
            for a, b in ((row[0], row[3]), (row[3], row[0]))
        )
        assert ab == ba
        assert (ab["match"], ab["threshold"]) == (not status, threshold)
        assert ab["score"] == pytest.approx(float(row[5]), abs=1e-5)
        assert ab["probability"] == pytest.approx(1 / (1 + math.exp(-ab["score"])))


def test_the_threshold_is_the_lowest_that_keeps_the_rate(run):
    impostors = run.model.calibration["validation_impostor"]
    assert len(impostors) == 10 * 16
    assert (
        np.sum(impostors >= run.model.threshold(FMR))
        == 80
        == np.sum(impostors >= run.model.threshold(FMR) - 1e-9) - 1
    )
    with pytest.raises(dvl.DvlError, match="needs 300 impostor pairs.*calibrated on 160"):
        run.model.threshold(0.01)


def test_a_blank_image_is_an_error_not_a_match(cli, run):
    Image.new("L", (128, 160), 90).save("blank.png")
    eyes = ["--eyes-a", "40,70,80,70", "--eyes-b", "40,70,80,70"]
    assert (
        "blank.png cannot be used"
        in cli(
            "verify", "blank.png", "blank.png", *eyes, "--model", run.folder, "--fmr", FMR, status=2
        ).stderr
    )


def test_a_model_scores_only_faces_aligned_its_way(run, manifest, tmp_path):
    crops = dvl.load_faces(manifest.parent)
    with pytest.raises(dvl.DvlError, match="must be aligned on the eyes"):
        dvl.evaluate(run.model, crops)
    model = dvl.train(crops, out=tmp_path, **QUICK).model
    found = dvl.verify(manifest.parent / "p00/0.png", manifest.parent / "p00/1.png", model, fmr=FMR)
    assert found["score"] == model.score(crops.faces[0], crops.faces[1])[0]


def test_evaluate_refuses_people_that_it_trained_on(cli, run, manifest, tmp_path):
    faces = dvl.load_faces(manifest)
    trained, _, tested = (faces.paths[part].tolist() for part in dvl.split_faces(faces))
    # Under other names; and the image in the pair is new, but its person has a training image.
    Image.open(manifest.parent / trained[0]).point(lambda value: 255 - value).save("new.png")
    eyes = {row[0]: row[2:] for row in read_rows(manifest)}
    rows = [["new.png", "x", *eyes[trained[0]]], [manifest.parent / trained[1], "x", *eyes[trained[1]]]]
    rows += [[manifest.parent / path, "y", *eyes[path]] for path in tested[:2]]
    write_rows("other.csv", [read_rows(manifest)[0], *rows])
    write_rows("pairs.csv", [["path_a", "path_b"], ["new.png", tested[0]], tested[:2]])
    command = "evaluate", run.folder, "--data", "other.csv", "--pairs", "pairs.csv"
    assert (
        "1 of the 2 pairs involve people that the model was trained on (x)" in cli(*command, status=2).stderr
    )
    assert cli(*command, "--allow-overlap", "--json")["pairs_with_training_people"] == 1


@pytest.mark.parametrize("suffix", [".png", ".bmp"])
def test_one_image_under_two_subjects_stops_train_but_not_prepare(cli, manifest, suffix):
    rows = absolute_rows(manifest)
    Image.open(rows[1][0]).save("copy" + suffix, compress_level=0)
    write_rows("twice.csv", [*rows, ["copy" + suffix, "p09", *rows[1][2:]]])
    assert f"(p00) = copy{suffix} (p09)" in cli("train", "--data", "twice.csv", status=2).stderr
    assert len(cli("prepare", "twice.csv", "--out", "faces.npz", "--json")["duplicates"]) == 1


def test_sixty_people_with_five_images(cli, tmp_path):
    source = "synthetic:people=60,images=5"
    test = cli("train", "--data", source, "--split", "70/15/15", "--max-steps", 20, "--out", "run", "--json")[
        "test"
    ]
    assert (test["genuine_pairs"], test["impostor_pairs"]) == (9 * 10, 36 * 25)
    assert test["fnmr_at_fmr_0.1_percent"] is None and 0 <= test["fmr_at_threshold"] <= 1
    assert test["intervals"]["auc"][0] < test["auc"] < test["intervals"]["auc"][1]
    assert (
        cli("evaluate", "run", "--data", source, "--plot", "plot.pdf", "--show-errors", "--json")["auc"]
        == test["auc"]
    )
    assert cli("metrics", "run/scores.csv", "--json")["intervals"]["auc"] == test["intervals"]["auc"]
    assert "False non-matches: the worst 24 of" in (tmp_path / "errors.html").read_text()
    assert (tmp_path / "plot.pdf").read_bytes().startswith(b"%PDF")


def test_no_pair_is_dropped_silently(cli, run, manifest):
    header, *rows = absolute_rows(manifest)
    rows[1][0] = "gone.png"
    write_rows("faces.csv", [header, *rows])
    write_rows("pairs.csv", [["path_a", "path_b"], *([rows[0][0], row[0]] for row in rows[1:6])])
    command = "evaluate", run.folder, "--data", "faces.csv", "--pairs", "pairs.csv", "--allow-overlap"
    assert "gone.png" in cli(*command, status=2).stderr
    found = cli(*command, "--skip-bad", "--json")
    assert (found["pairs"], found["pairs_skipped"], len(found["skipped"])) == (4, 1, 1)
