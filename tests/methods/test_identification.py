import numpy as np
import pytest

import dvl
from dvl.devices.cpu import CpuDevice
from dvl.nn import Pass, from_nchw
from dvl.training import loop
from tests.sets import SMALL, TINY_LAYERS

OPTIONS = {
    "topology": "identification",
    "layers": TINY_LAYERS,
    "recipe": dvl.Recipe(max_steps=12, validate_every=3, learning_rate=0.02),
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return dvl.train(SMALL, out=tmp_path_factory.mktemp("run"), device="cpu", **OPTIONS)


def test_the_score_is_a_softmax_on_the_difference_of_normalised_features(trained, small_faces):
    model, saved = dvl.load_model(trained.folder), np.load(trained.folder / "model.npz")

    def features(faces):
        found = Pass(model.extractor.network, model.extractor.parameters, 4).forward(
            from_nchw(faces[:, None])
        )[0, :, 0]
        return (found - found.mean(axis=0)) / found.std(axis=0)

    def log_odds(a, b):
        return np.diff(
            saved["output.weight"] @ np.abs(features(a) - features(b)) + saved["output.bias"][:, None], axis=0
        )[0]

    a, b = small_faces.faces[:4], small_faces.faces[6:10]
    np.testing.assert_allclose(model.score(a, b, modes=1), log_odds(a, b), atol=1e-4)
    mirrorings = [log_odds(x, y) for x in (a, a[..., ::-1]) for y in (b, b[..., ::-1])]
    np.testing.assert_allclose(model.score(a, b), np.mean(mirrorings, axis=0), atol=1e-4)


def test_each_face_goes_through_the_network_once_each_way(trained, small_faces, monkeypatch):
    counts, outputs = [], CpuDevice.outputs
    monkeypatch.setattr(
        CpuDevice,
        "outputs",
        lambda self, samples, ids: counts.append(len(ids)) or outputs(self, samples, ids),
    )
    trained.model.score_pairs(small_faces.faces, [[a, b] for a in range(5) for b in range(5)])
    assert counts == [5 * 2, 25 * 8]


def test_the_classifier_is_chosen_by_rank_one_after_each_epoch(trained):
    classifier = trained.record["stages"]["classifier"]
    # 44 images, both ways, by 32.
    assert [point["step"] for point in classifier["history"]] == [
        0,
        3,
        6,
        9,
        12,
    ]
    assert classifier["best_value"] == 1 - max(
        point["validation_accuracy"] for point in classifier["history"][1:]
    )


def test_people_with_one_image_are_left_out_of_the_classifier():
    people = np.array([0, 1, 1, 2, 3, 3, 3])
    assert sorted(np.concatenate(dvl.hold_out(people, np.arange(7)))) == [1, 2, 4, 5, 6]


@pytest.mark.slow
def test_the_gpu_path_trains_the_same_model(trained, emulator, tmp_path):
    model = dvl.train(SMALL, out=tmp_path, device="cuda", **OPTIONS).model
    np.testing.assert_allclose(model.top.parameters, trained.model.top.parameters, atol=1e-4)
    np.testing.assert_allclose(
        model.calibration["test_genuine"], trained.model.calibration["test_genuine"], atol=1e-3
    )


def test_a_run_interrupted_in_its_second_stage_resumes(trained, tmp_path, monkeypatch):
    def interrupt(stage, progress):
        if stage.name == "top layer" and progress.step == 6:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        dvl.train(SMALL, out=tmp_path, device="cpu", on_progress=interrupt, **OPTIONS)
    model = dvl.train(SMALL, out=tmp_path, device="cpu", resume=True, **OPTIONS).model
    assert np.array_equal(model.top.parameters, trained.model.top.parameters)
