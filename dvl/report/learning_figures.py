"""The plots of how a network learnt."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from dvl.evaluation.metrics import Values
from dvl.report.face_pictures import signed_colours
from dvl.report.figures import BLUE, COLOURS, GRAY, ORANGE, PERCENT, legend, new_axes

BY_LAYER = {
    "gradient": ("Gradient", "Length of the weights' gradient"),
    "update": ("Update size", "One update, relative to the weights"),
    "dead": ("Dead units", "Maps that are 0 on 64 samples"),
}


def learning_figures(stage: Mapping[str, Any]) -> dict[str, Figure]:
    found = {
        f"{measure.capitalize()} while learning": learning_curve(stage, measure)
        for measure in ("cost", "accuracy")
    }
    looks = stage["observations"]
    return found | {
        title: by_layer(looks, key) for key, (title, _) in BY_LAYER.items() if looks and looks[0][key]
    }


def learning_curve(stage: Mapping[str, Any], measure: str = "cost") -> Figure:
    figure, axes = new_axes(
        "Mini-batches", measure.capitalize(), "Learning curve" if measure == "cost" else "Accuracy"
    )
    for part, colour in (("training", BLUE), ("validation", ORANGE)):
        points = [
            (point["step"], point[f"{part}_{measure}"])
            for point in stage["history"]
            if f"{part}_{measure}" in point
        ]
        axes.plot(
            *np.reshape(points, (-1, 2)).T,
            color=colour,
            label=part.capitalize(),
            marker="." if len(points) < 20 else "",
        )
    axes.axvline(stage["best_step"], color=GRAY, linestyle=":", label="Parameters kept")
    if measure == "cost":
        axes.set_ylim(bottom=0)
    else:
        axes.yaxis.set_major_formatter(PERCENT)
    legend(axes)
    return figure


def by_layer(looks: Sequence[Mapping[str, Any]], key: str) -> Figure:
    title, meaning = BY_LAYER[key]
    figure, axes = new_axes("Mini-batches", meaning, title)
    for index, name in enumerate(looks[0][key]):
        axes.plot(
            [look["step"] for look in looks],
            [look[key][name] for look in looks],
            color=COLOURS[index % len(COLOURS)],
            label=name,
        )
    if key == "dead":
        axes.yaxis.set_major_formatter(PERCENT)
    else:
        axes.set_yscale("log", nonpositive="mask")  # a cycle ends with no update
    legend(axes, ncols=3)
    return figure


def filter_history(looks: Sequence[Mapping[str, Any]], rows: int = 6) -> Figure:
    """The first layer's filters, from initialisation to the end, each with its halves side by side."""
    shown = [looks[index] for index in np.unique(np.linspace(0, len(looks) - 1, rows).round().astype(int))]
    filters = np.array([look["filters"] for look in shown])  # [time, filter, face, row, column]
    halves = np.pad(filters, [(0, 0)] * 3 + [(1, 1), (0, 1)], constant_values=np.nan).transpose(0, 3, 1, 2, 4)
    spaced = np.pad(halves.reshape(*halves.shape[:3], -1), [(0, 0)] * 3 + [(0, 2)], constant_values=np.nan)
    picture = spaced.reshape(len(shown) * spaced.shape[1], -1)
    figure = Figure((11, 0.6 + min(10 * picture.shape[0] / picture.shape[1], 8)), layout="constrained")
    axes = figure.add_subplot(frameon=False, xticks=[])
    axes.imshow(np.where(np.isnan(picture)[..., None], 235, signed_colours(np.nan_to_num(picture))))
    axes.set_yticks(
        (np.arange(len(shown)) + 0.5) * spaced.shape[1] - 0.5,
        [f"step {look['step']:,}" for look in shown],
        fontsize=8,
    )
    axes.set_title("First-layer filters: orange is positive, blue negative", loc="left", fontsize=10)
    return figure


def maps_figure(maps: Values, titles: Sequence[str] = (), columns: int = 10, gray: bool = False) -> Figure:
    """Any [maps, height, width] array, such as a view of `dvl.explain` gives, on one colour scale."""
    columns = min(columns, len(maps))
    rows = -(-len(maps) // columns)
    figure = Figure((1.1 * columns, rows * (1.1 * maps.shape[1] / maps.shape[2] + 0.2)), layout="constrained")
    for index, values in enumerate(maps):
        axes = figure.add_subplot(rows, columns, index + 1, xticks=[], yticks=[])
        axes.imshow(
            values if gray else signed_colours(values, np.abs(maps).max()), cmap="gray" if gray else None
        )
        axes.set_title(titles[index] if titles else str(index), fontsize=8, parse_math=False)
    return figure
