"""The commands. Each parses its options, calls the library and prints.

They import the library inside their bodies, so that `dvl --help` does not wait for NumPy.
"""

import logging
from typing import Any

import click

from dvl import __version__
from dvl.cli.evaluate import evaluate
from dvl.cli.explain import explain
from dvl.cli.inspection import doctor, gradcheck, summary
from dvl.cli.kmc import kmc
from dvl.cli.metrics import metrics
from dvl.cli.prepare import prepare
from dvl.cli.train import train
from dvl.cli.verify import verify
from dvl.errors import DvlError
from dvl.notices import notices


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        notices.setLevel(logging.INFO)
        notices.handlers = [_ToStderr()]
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except (DvlError, OSError, MemoryError) as error:
            click.echo(f"Error: {str(error) or 'Out of memory.'}", err=True)
            ctx.exit(2)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)


@click.group(
    cls=_Commands,
    commands=[train, evaluate, verify, prepare, metrics, explain, kmc, summary, gradcheck, doctor],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110},
)
@click.version_option(__version__)
def main() -> None:
    """Deep Verification Learning: a small ConvNet that says whether two faces show one person.

    \b
    Example:
      dvl train --topology verification --data my-faces/
    """
