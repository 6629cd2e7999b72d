from typing import Any

import click

from dvl.cli import options
from dvl.cli.printing import print_if_rendered, print_json


@click.command(short_help="Say whether two photographs show one person.")
@click.argument("a")
@click.argument("b")
@click.option("--model", metavar="MODEL", help="A model.npz, or its run folder.  [default: starter]")
@options.eyes_of_both
@click.option(
    "--fmr", type=float, default=0.01, metavar="X", help="The false match rate that sets the threshold."
)
@options.as_json
def verify(as_json: bool, **settings: Any) -> None:
    """Say whether photographs A and B show one person. The exit status is 0 for a match, and 1 for none.

    \b
    Example:
      dvl verify first.jpg second.jpg
    """
    import dvl

    found = dvl.verify(**settings)
    if as_json:
        print_json(found)
    else:
        click.echo("Match" if found["match"] else "No match")
        click.echo(
            f"Score {found['score']:.3f} (probability {found['probability']:.3f}), threshold {found['threshold']:.3f}"
        )
        for part in ("validation", "test"):
            if rates := found[part]:
                click.echo(
                    f"At that threshold, on the {part} people: {rates['fmr']:.2%} false matches in {rates['impostor_pairs']:,} pairs, "
                    f"{rates['fnmr']:.2%} false non-matches in {rates['genuine_pairs']:,}"
                )
        print_if_rendered(found["rendered"])
    raise SystemExit(0 if found["match"] else 1)
