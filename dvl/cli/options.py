"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click


class Numbers(click.ParamType):  # type: ignore[type-arg]
    """A fixed count of numbers in one word, as in the example."""

    name = "numbers"

    def __init__(self, separator: str, example: str) -> None:
        self.separator, self.example = separator, example

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[float, ...]:
        try:
            numbers = tuple(float(word) for word in value.split(self.separator))
        except ValueError:
            numbers = ()
        if len(numbers) != self.example.count(self.separator) + 1:
            self.fail(f"{value!r} is not like {self.example}.", param, ctx)
        return numbers


def eyes(name: str, whose: str) -> Callable[..., Any]:
    return click.option(
        name,
        type=Numbers(",", "241,344,330,336"),
        metavar="X,Y,X,Y",
        help=f"The eyes in {whose}, in pixels. Else they are detected.",
    )


def eyes_of_both(command: Callable[..., Any]) -> Callable[..., Any]:
    return eyes("--eyes-a", "A")(eyes("--eyes-b", "B")(command))


plot = click.option("--plot", metavar="FILE", help="Write ROC, DET and histograms, as PNG, PDF or SVG.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
device = click.option("--device", default="auto", metavar="NAME", help="Or cpu, cuda, cuda:1 and so on.")
topology = click.option(
    "--topology",
    type=click.Choice(["verification", "identification"]),
    default="verification",
    metavar="NAME",
    help="Or identification.",
)
seed = click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Fixes all chance.")
skip_bad = click.option("--skip-bad", is_flag=True, help="Go on without unusable images.")
subjects = click.option(
    "--subjects",
    type=click.IntRange(2, 100_000),
    default=284,
    metavar="N",
    help="Classes, for identification.",
)
overwrite = click.option("--overwrite", is_flag=True, help="Replace what is at --out.")
align = click.option(
    "--align",
    type=click.Choice(["auto", "eyes", "crop"]),
    default="auto",
    help="On the eyes, or as crops.",
)
