from typing import Any

import click

from dvl.cli import options
from dvl.cli.printing import print_if_rendered, print_json


@click.command(short_help="Write a page that follows two faces through the network.")
@click.argument("a", required=False)
@click.argument("b", required=False)
@click.option(
    "--out", default="explain.html", metavar="PAGE.html", help="The page to write. It shows the faces."
)
@click.option("--model", metavar="MODEL", help="A model.npz, or its run folder.  [default: starter]")
@options.eyes_of_both
@click.option(
    "--data", metavar="SOURCE", help="Faces in which to find each unit's favourites, and dead filters."
)
@click.option(
    "--unit",
    "units",
    multiple=True,
    metavar="LAYER:N",
    help="A unit to look into, such as conv3:12; may be repeated.",
)
@options.as_json
def explain(as_json: bool, units: tuple[str, ...], **settings: Any) -> None:
    """Follow photographs A and B through each layer to the score, and the gradient back.

    With no photographs it shows a rendered pair in a small model that was trained on rendered faces.

    \b
    Example:
      dvl explain first.jpg second.jpg --out page.html
    """
    import dvl
    from dvl.files import require_other

    parts = [unit.rpartition(":") for unit in units]
    if not all(number.isdecimal() for _, _, number in parts):
        raise dvl.DvlError("A unit is a layer and a number, such as conv3:12.")
    require_other([settings["out"]], inputs=[settings[name] for name in ("a", "b", "model", "data")])
    found = dvl.write_explanation(**settings, units=[(layer, int(number)) for layer, _, number in parts])
    if as_json:
        return print_json(found)
    click.echo(f"Score {found['score']:.3f}. Wrote {found['out']}")
    print_if_rendered(found["rendered"])
