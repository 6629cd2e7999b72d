import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import dvl
from dvl.nn import convolve_by_loops
from tests.sets import SMALL, read_rows


def test_the_pages_score_is_verifys(cli, run, manifest):
    (a, _, *eyes_a), (b, _, *eyes_b) = read_rows(manifest)[1:3]
    pair = (
        manifest.parent / a,
        manifest.parent / b,
        "--eyes-a",
        ",".join(eyes_a),
        "--eyes-b",
        ",".join(eyes_b),
    )
    assert "no layer 'x'" in cli("explain", "--unit", "x:1", status=2).stderr
    cli("explain", *pair, "--model", run.folder, "--out", "page.html", "--unit", "conv3:12")
    page = Path("page.html").read_text()
    expected = dvl.verify(
        *pair[:2], run.folder, tuple(map(float, eyes_a)), tuple(map(float, eyes_b)), fmr=0.5
    )
    assert float(re.search(r'data-score="([^"]*)', page)[1]) == expected["score"]
    assert "conv3:12" in page and len(page.encode()) < 3e6


@pytest.fixture
def browse(tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    trouble = []
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))

        def open_page(width=1100, **options):
            dvl.write_explanation(tmp_path / "page.html", **options)
            assert (tmp_path / "page.html").stat().st_size < 3e6
            page = browser.new_page(viewport={"width": width, "height": 800})
            page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
            page.on("pageerror", lambda error: trouble.append(error))
            page.on(
                "request", lambda request: request.url.endswith("/page.html") or trouble.append(request.url)
            )
            page.goto((tmp_path / "page.html").as_uri())
            return page

        yield open_page
        browser.close()
    assert trouble == []


def marked(section, panel):
    """The first mark's left, top, width and height, in the canvas's cells; and how many there are."""
    canvas, marks = section.locator(f".{panel} canvas"), section.locator(f".{panel} .mark")
    box, mark = canvas.bounding_box(), marks.first.bounding_box()
    cell = box["width"] / int(canvas.get_attribute("width"))
    lengths = mark["x"] - box["x"], mark["y"] - box["y"], mark["width"], mark["height"]
    return [round(length / cell) for length in lengths], marks.count()


def numbers(locator):
    return [float(text.replace("−", "-")) for text in re.findall(r"−?\d+\.\d+", locator.text_content())]


@pytest.mark.slow
def test_pointing_and_the_keyboard(browse):
    page, model = browse(), dvl.demo_model()
    section = page.locator("#forward-0-3")  # conv2; map 1 starts 12 + 1 cells to the right
    canvas = section.locator(".output canvas")
    cell = canvas.bounding_box()["width"] / int(canvas.get_attribute("width"))
    canvas.hover(position={"x": (13 + 7.5) * cell, "y": 5.5 * cell})
    assert marked(section, "below") == ([7, 5, 3, 3], 20)
    assert marked(section, "faces") == ([14, 10, 9, 9], 2)

    faces = dvl.load_faces("synthetic:people=4,images=2,seed=7").faces[-2:]
    x = dvl.explain.trace(model, *faces).chains[0].activations[3][:, 5:8, 7:10]
    weights = model.trained.network.named(model.trained.parameters)
    expected = convolve_by_loops(x, weights["conv2.weight"], weights["conv2.bias"])[1, 0, 0]
    assert section.locator(".cell").text_content().startswith("y[1, 5, 7] = ")
    total, bias, *terms = numbers(section.locator(".sum"))
    assert [total, *numbers(section.locator(".cell"))] == pytest.approx([expected] * 2, abs=1e-4)
    factors = np.reshape(terms, (20, 19))[:, 1:].reshape(20, 3, 3, 2)
    np.testing.assert_allclose(factors, np.stack([weights["conv2.weight"][1], x], axis=-1), atol=1e-4)
    assert bias == pytest.approx(weights["conv2.bias"][1], abs=1e-4)

    canvas.focus()
    for key in ("ArrowRight", "ArrowUp", "PageDown"):
        page.keyboard.press(key)
    assert section.locator(".cell").text_content().startswith("y[2, 4, 8] = ")
    assert marked(section, "faces") == ([16, 8, 9, 9], 2)


@pytest.mark.slow
def test_identification_at_a_phones_width(browse, tmp_path):
    model = dvl.train(SMALL, "identification", tmp_path / "run", recipe=dvl.Recipe(max_steps=3)).model
    page = browse(width=375, model=model, data=SMALL)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    for layer in ("0-0", "1-11", "2-1"):
        section = page.locator(f"#forward-{layer}")
        assert numbers(section.locator(".sum"))[0] == pytest.approx(
            numbers(section.locator(".cell"))[0], abs=2e-4
        )
    assert page.locator("#dead tr").count() == 5
