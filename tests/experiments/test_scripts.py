import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.stats import sem

import dvl
from experiments import (
    ablation,
    frgc_manifest,
    muct_manifest,
    regions,
    search,
    starter,
    table2,
    table3,
    table4,
    view2,
)
from tests.sets import read_rows, write_photos, write_rows


def run_script(script, *arguments, status=0, **environment):
    result = CliRunner().invoke(
        script.main, list(map(str, arguments)), env=environment, catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    return result.output


def run_experiment(script, out, data):
    output = run_script(script, "--out", out, "--max-steps", 2, DATA=data, DEVICE="cpu")
    assert "Estimate" in output and "Shortened" in output and "not the paper's claim" in output
    assert "data:image/png" in (out / "index.html").read_text()
    return json.loads((out / "results.json").read_text())


@pytest.mark.slow
def test_table2(tmp_path):
    results = run_experiment(table2, tmp_path, "synthetic:people=8,images=5")
    built = [
        results["built"][name]
        for name in ("training_images", "training_pairs", "held_out_images", "validation_images")
    ]
    assert built == [20, 80, 2, 20]
    for name in ("verification", "identification", "retrained_tops"):
        aucs = [run["auc"] for run in results[name]["runs"]]
        assert (
            len(aucs) == 5
            and results[name]["auc_variance"] == pytest.approx(np.var(aucs, ddof=1))
            and np.ptp(aucs) > 0
        )
    assert (tmp_path / "figure8.png").exists() and (tmp_path / "figure9.png").exists()


@pytest.mark.slow
def test_table3(tmp_path):
    sets = run_experiment(table3, tmp_path, "synthetic:people=16,images=4")["sets"]
    assert [(each["subjects"], each["images"], each["pairs"]) for each in sets] == [
        (8, 2, 16),
        (8, 4, 96),
        (4, 4, 48),
        (8, 4, 96),
    ]
    assert all(len(each["identification"]) == len(each["verification"]) == 3 for each in sets)


@pytest.mark.slow
def test_table4(tmp_path):
    sets = run_experiment(table4, tmp_path, "synthetic:people=8,images=4+synthetic:people=8,images=4,seed=1")[
        "sets"
    ]
    assert len(sets[-1]["sources"]) == 2 and sets[-1]["across"] != sets[-1]["within"]
    assert "is one source" in run_script(table4, "--data", "synthetic:people=16", status=2)


def test_muct_manifest(tmp_path):
    (tmp_path / "release/jpg").mkdir(parents=True)
    (tmp_path / "release/jpg/i007qa-fn.jpg").touch()
    header = ["name", "tag", *(f"{axis}{point:02}" for point in range(76) for axis in "xy")]
    write_rows(
        tmp_path / "release/muct76-opencv.csv",
        [header, ["i007qa-fn", 0, *range(152)], ["ir007qa-fn", 0, *range(152)]],
    )
    run_script(muct_manifest, tmp_path / "release", "--out", tmp_path / "muct.csv")
    assert read_rows(tmp_path / "muct.csv")[1:] == [
        ["release/jpg/i007qa-fn.jpg", "007", "62.0", "63.0", "72.0", "73.0"]
    ]
    assert "exists" in run_script(
        muct_manifest, tmp_path / "release", "--out", tmp_path / "muct.csv", status=2
    )


def test_frgc_manifest(tmp_path):
    lists, images = tmp_path / "BEE_DIST/FRGC2.0/signature_sets/experiments", tmp_path / "nd1/Fall2003"
    lists.mkdir(parents=True)
    images.mkdir(parents=True)
    assert "FRGC_Exp_2.0.1_Target.xml" in run_script(
        frgc_manifest, tmp_path, "--out", tmp_path / "frgc.csv", status=2
    )
    for name, numbers in {"1_Target": [1, 2], "4_Query": [3], "1_Training": [2, 3, 4, 5]}.items():
        signatures = "".join(
            f'<biometric-signature name="nd1S{n // 4}"><presentation name="nd1R{n}" file-name="nd1/Fall2003/{n}.jpg"/></biometric-signature>'
            for n in numbers
        )
        (lists / f"FRGC_Exp_2.0.{name}.xml").write_text(
            f'<biometric-signature-set xmlns="urn:x">{signatures}</biometric-signature-set>'
        )
    recordings = ""
    for n, distance in {1: 260, 2: 250, 3: 140, 4: 240, 5: 150}.items():
        (images / f"{n}.JPG").touch()
        recordings += f'<Recording recording_id="nd1R{n}"><LeftEyeCenter x="{500 + distance}" y="9"/><RightEyeCenter x="500" y="8"/></Recording>'
    (tmp_path / "BEE_DIST/FRGC_2.0_Metadata.xml").write_text(f"<CoordinateData>{recordings}</CoordinateData>")
    output = run_script(frgc_manifest, tmp_path, "--out", tmp_path / "frgc.csv")
    assert "2 (the thesis has 568)" in output and "3 (the thesis has 24,614)" in output
    rows = read_rows(tmp_path / "frgc.csv")[1:]
    assert [row[0] for row in rows] == [f"nd1/Fall2003/{n}.JPG" for n in (1, 2, 4)]
    assert rows[2][1:] == ["nd1S1", "500.0", "8.0", "740.0", "9.0"]


@pytest.mark.slow
def test_ablation_search_and_regions(tmp_path):
    def results(script, *options):
        run_script(
            script,
            "--data",
            "synthetic:people=8,images=4",
            "--steps",
            2,
            "--device",
            "cpu",
            "--out",
            tmp_path,
            *options,
        )
        return json.loads((tmp_path / "results.json").read_text())

    assert [len(eers) for eers in results(ablation)["eer"].values()] == [3] * len(ablation.CHANGES)
    best = results(search, "--trials", 3)["trials"][0]["settings"]
    assert dvl.Recipe.load(tmp_path / "best.toml") == replace(dvl.Recipe.load("modern"), **best)
    assert len(results(regions)["regions"]) == 5


@pytest.mark.slow
def test_view2_trains_each_fold_on_the_other_folds_people_only(tmp_path, monkeypatch):
    faces = dvl.load_faces("synthetic:people=26,images=2")
    names = [f"p{person}_{image:04}.jpg" for person in range(26) for image in (1, 2)]
    replace(faces, paths=np.array(names)).save(tmp_path / "faces.npz")
    lines = ["3 4"]  # people 24 and 25 are in no fold
    for first in (0, 8, 16):
        lines += [f"p{first + n} 1 2" for n in range(4)] + [
            f"p{first + n} 1 p{first + 4 + n} 2" for n in range(4)
        ]
    (tmp_path / "pairs.txt").write_text("\n".join(lines))
    trials, run = [], dvl.Experiment.run
    monkeypatch.setattr(dvl.Experiment, "run", lambda page, some: trials.extend(some) or run(page, some))
    options = "--data", tmp_path / "faces.npz", "--pairs", tmp_path / "pairs.txt", "--out", tmp_path
    assert "unrestricted" in run_script(view2, *options, "--steps", 2, DEVICE="cpu")
    for fold, trial in enumerate(trials):
        met = np.concatenate([trial.training_pairs.faces, trial.validation_pairs.faces])
        assert set(faces.people[trial.test_pairs.faces].ravel() // 8) == {fold}
        assert set(faces.people[met].ravel() // 8) == {0, 1, 2} - {fold}
    results = json.loads((tmp_path / "results.json").read_text())
    assert len(trials) == 3 and results["accuracy_standard_error"] == pytest.approx(
        sem(results["fold_accuracies"])
    )


@pytest.mark.slow
def test_the_starter_is_calibrated_on_its_last_set(tmp_path):
    (tmp_path / "quick.toml").write_text("max_steps = 2")
    data = f"synthetic:people=20,images=3,seed=1+{write_photos(tmp_path, people=45, images=4)}"
    assert "uncontrolled one last" in run_script(starter, "--data", "synthetic", status=2)
    run_script(
        starter, "--out", tmp_path / "out", DATA=data, RECIPE=str(tmp_path / "quick.toml"), DEVICE="cpu"
    )
    faces = dvl.load_faces(data.split("+"))
    last = np.sum(faces.sources[dvl.split_faces(faces).validation] == faces.sources[-1]) // 4
    calibration = dvl.load_model(tmp_path / "out/starter-model.npz").calibration
    assert len(calibration["validation_genuine"]) == 6 * last
