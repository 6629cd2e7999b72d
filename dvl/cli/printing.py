"""Results on stdout."""

import json
from collections.abc import Sequence
from typing import Any

import click

from dvl.text import align_columns


def print_json(content: dict[str, Any]) -> None:
    # NaN is not JSON.
    click.echo(json.dumps(json.loads(json.dumps(content), parse_constant=lambda _: None), indent=1))


def print_table(rows: Sequence[Sequence[Any]], left: int = 1) -> None:
    click.echo(align_columns(rows, left))


def print_figures(results: dict[str, Any], baseline: dict[str, Any] | None = None) -> None:
    from dvl.evaluation.wording import describe_pairs, figure_rows

    print_table(figure_rows(results, baseline))
    click.echo(describe_pairs(results))


def print_if_rendered(rendered: bool) -> None:
    from dvl.faces.face_set import RENDERED_NOTICE

    if rendered:
        click.echo(RENDERED_NOTICE)
