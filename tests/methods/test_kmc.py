import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import dvl
from dvl.devices.cuda.encoder import CudaEncoder
from dvl.faces.rendering import render
from dvl.methods.kmc.dictionary import Dictionary, learn_dictionary, normalise_contrast
from dvl.methods.kmc.features import sparse_pool
from dvl.nn import convolve_by_loops
from dvl.nn.threshold_pool import threshold_pool
from tests.experiments.test_scripts import run_script
from tests.sets import absolute_rows, read_rows, write_rows

SMALL = {"filters": 40, "patches": 3000, "iterations": 3}
OPTIONS = [word for name, value in SMALL.items() for word in (f"--{name}", value)] + ["--size", 32]


def plainly(image, filters, cutoffs, maximum):
    """Convolve, threshold and pool: over the whole image, then over each quadrant."""
    y = np.maximum(convolve_by_loops(image.transpose(2, 0, 1), filters.transpose(0, 3, 1, 2), -cutoffs), 0)
    r, s = y.shape[1] // 2, y.shape[2] // 2
    return np.array(
        [
            (np.max if maximum else np.mean)(part, axis=(1, 2))
            for part in (y, y[:, :r, :s], y[:, :r, s:], y[:, r:, :s], y[:, r:, s:])
        ]
    )


def problem(height, width, colours, size, count):
    shapes = (2, height, width, colours), (count, size, size, colours), count
    return [np.random.default_rng(0).standard_normal(shape, np.float32) for shape in shapes]


@given(
    st.integers(4, 8),
    st.integers(4, 8),
    st.sampled_from([1, 3]),
    st.integers(1, 3),
    st.sampled_from([1, 5, 323]),
    st.booleans(),
)
def test_the_fused_encoder(height, width, colours, size, count, maximum):
    images, filters, cutoffs = problem(height, width, colours, size, count)
    expected = plainly(images[1], filters[-3:], cutoffs[-3:], maximum)[1:]
    np.testing.assert_allclose(
        threshold_pool(images, filters, cutoffs, maximum)[1, :, -3:], expected, atol=1e-5
    )


@pytest.mark.parametrize(("shape", "maximum"), [((9, 38, 3, 3, 5), False), ((8, 7, 1, 2, 300), True)])
def test_the_kernel(runtime, shape, maximum):
    images, filters, cutoffs = problem(*shape)
    expected = [plainly(image, filters, cutoffs, maximum)[1:] for image in images]
    np.testing.assert_allclose(CudaEncoder(runtime, filters, cutoffs, maximum)(images), expected, atol=1e-5)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("pooling", ["mean", "max"])
def test_folding_the_whitening_changes_nothing(pooling, device, emulator):
    images = np.random.default_rng(0).integers(256, size=(20, 11, 9, 3)).astype(np.uint8)
    extractor = dvl.KMeansConvolution(6, 500, 3, threshold=0.4, pooling=pooling, device=device).fit(images)
    (atoms, whitening, mean), x = extractor.dictionary_, normalise_contrast(images)[19]
    y = np.array(
        [[atoms @ whitening @ (x[r : r + 3, s : s + 3].ravel() - mean) for s in range(7)] for r in range(9)]
    )
    y, pool = np.maximum(y - 0.4, 0), getattr(np, pooling)
    expected = [pool(part, axis=(0, 1)) for part in (y, y[:4, :3], y[:4, 3:], y[4:, :3], y[4:, 3:])]
    np.testing.assert_allclose(extractor.transform(images)[19], np.ravel(expected), atol=1e-5)


def test_contrast_normalisation_by_its_definition():
    images = np.random.default_rng(0).integers(256, size=(1, 12, 12, 3))
    window = images[0, 1:10, 2:11]
    expected = (images[0, 5, 6] - window.mean(axis=(0, 1))) / np.sqrt(window.var(axis=(0, 1)) + 10)
    np.testing.assert_allclose(normalise_contrast(images)[0, 5, 6], expected, atol=1e-5)


def test_whitening_decorrelates():
    random = np.random.default_rng(0)
    patches = (random.normal(size=(5000, 4)) @ (30 * np.eye(4) + 20) + 7).astype(np.float32)
    atoms, whitening, mean = learn_dictionary(patches, 3, 2, 0)
    np.testing.assert_allclose(np.cov(((patches - mean) @ whitening).T), np.eye(4), atol=0.002)
    np.testing.assert_allclose(whitening, whitening.T, atol=1e-7)
    np.testing.assert_allclose(np.linalg.norm(atoms, axis=1), 1, rtol=1e-6)


def test_sparse_coding_in_an_orthonormal_dictionary_keeps_the_five_largest():
    image = np.zeros((1, 4, 4, 1), np.float32)
    image[0, :3, :3, 0] = [[1, -9, 2], [8, 3, -7], [4, 6, 5]]
    identity = np.eye(9, dtype=np.float32)
    assert sparse_pool(image, Dictionary(identity, identity, identity[0] * 0), 3, True)[0, 0].tolist() == [
        0,
        9,
        0,
        8,
        0,
        7,
        0,
        6,
        5,
    ]


def test_it_works_in_a_grid_search_also_on_gray_images():
    faces = dvl.load_faces("synthetic:people=3,images=8", frame=dvl.kmc.colour_frame(24))
    pipeline = make_pipeline(dvl.KMeansConvolution(**SMALL, device="cpu"), LinearSVC())
    search = GridSearchCV(
        pipeline, {"kmeansconvolution__pooling": ["mean", "max"]}, cv=2, error_score="raise"
    )
    assert search.fit(faces.faces[..., 1], faces.people).best_score_ > 0.6


def test_recognition_and_identification(cli, tmp_path, monkeypatch):
    fitted, fit = [], dvl.KMeansConvolution.fit
    monkeypatch.setattr(
        dvl.KMeansConvolution, "fit", lambda self, X, y=None: fitted.append(len(X)) or fit(self, X)
    )
    results = cli(
        "kmc",
        "train",
        "--data",
        "synthetic:people=30,images=15",
        "--people",
        6,
        *OPTIONS,
        "--out",
        "run",
        "--json",
    )
    assert fitted == [6 * 12], "the dictionary sees training images only"
    assert results["accuracy"] == pytest.approx(results["balanced_accuracy"]) and results["accuracy"] > 0.8
    assert np.load(results["model"], allow_pickle=False)["svm.weight"].shape == (6, 200)

    def identify(person, image):
        picture, eyes = render(0, person, image)
        picture.save("photo.png")
        return cli(
            "kmc", "identify", "photo.png", "--model", "run", "--eyes", ",".join(map(str, eyes)), "--json"
        )["person"]

    tested = np.flatnonzero(dvl.kmc.held_for_test(np.arange(6 * 15) // 15))
    named = [identify(*divmod(int(face), 15)) == f"rendered-0-{face // 15:04}" for face in tested]
    assert np.mean(named) == results["accuracy_at_threshold"] > 0.2
    assert [identify(person, 0) for person in range(100, 110)].count(None) >= 8
    assert "recognition model" in cli("evaluate", "run", "--data", "synthetic", status=2).stderr


def test_a_verifier_works_in_evaluate_and_verify(cli, manifest):
    results = cli(
        "kmc", "train", "--task", "verification", "--data", manifest, *OPTIONS, "--out", "run", "--json"
    )
    assert results["test"]["auc"] > 0.7
    assert cli("evaluate", "run", "--data", manifest, "--json")["accuracy"] == results["accuracy"]
    eyes = {row[0]: tuple(map(float, row[2:])) for row in read_rows(manifest)[1:]}
    row = read_rows("run/scores.csv")[1]
    found = dvl.verify(
        manifest.parent / row[3], manifest.parent / row[0], "run", eyes[row[3]], eyes[row[0]], fmr=0.1
    )
    assert found["score"] == pytest.approx(float(row[5]), abs=1e-4)


def test_gray_images_single_images_and_sparse_coding(cli, manifest):
    header, *rows = absolute_rows(manifest)[:10]  # two people with four images, and one with one
    for number, row in enumerate(rows):
        Image.open(row[0]).convert("L").save(f"{number}.png")
        row[0] = f"{number}.png"
    write_rows("gray.csv", [header, *rows])
    result = cli(
        "kmc", "train", "--data", "gray.csv", *OPTIONS, "--size", 12, "--filters", 20, "--encoder", "sparse"
    )
    assert "2 people" in result.stdout and "will take about" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--patches", 10], "10 patches cannot make 1,600 filters"),
        (["--data", "synthetic:people=2,images=2", "--size", 8], "18 patches cannot make"),
        (["--people", 41], "has 40 with two or more"),
        (["--data", "synthetic:images=1"], "has 0 with two or more"),
        (["--data", "faces.npz"], "Give the photographs"),
    ],
)
def test_bad_input(cli, options, message):
    assert message in cli("kmc", "train", *options, status=2).stderr


@pytest.mark.slow
def test_the_experiment(tmp_path, monkeypatch):
    from experiments import kmc

    small = dvl.KMeansConvolution(**SMALL, device="cpu")
    monkeypatch.setattr(dvl, "KMeansConvolution", lambda device: small, raising=False)
    run_script(kmc, "--data", "synthetic:people=12,images=5", "--out", tmp_path)
    table = json.loads((tmp_path / "results.json").read_text())["table"]
    assert len(table) == 7 and list(table["PCA"]) == ["2", "10", "12"]
    assert {path.name for path in tmp_path.glob("*.png")} == {
        "confusion12.png",
        "dictionary.png",
        "mean-faces.png",
    }


@pytest.mark.parametrize("samples", [40, 150])
def test_the_svm_is_liblinears_on_standardised_features(samples):
    random = np.random.default_rng(0)
    labels = np.arange(samples) % 3
    features = (random.normal(size=(samples, 100)) + np.eye(3, 100)[labels] * 3 + 5).astype(np.float32)
    scale = features.mean(axis=0), features.std(axis=0)
    expected = (
        LinearSVC(C=0.01, intercept_scaling=10 / 3)
        .fit((features - scale[0]) / scale[1], labels)
        .decision_function((features[:5] + 0.5 - scale[0]) / scale[1])
    )
    np.testing.assert_allclose(
        dvl.kmc.train_svm(features, labels, 0.01, whiten=False)(features[:5] + 0.5), expected, atol=0.03
    )
