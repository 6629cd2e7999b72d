from contextlib import closing
from typing import Any

import click
from click.core import ParameterSource

from dvl.cli import options
from dvl.cli.printing import print_figures, print_if_rendered, print_json


@click.command(short_help="Train, test and save a verifier.")
@options.topology
@click.option("--data", multiple=True, default=["synthetic"], metavar="SOURCE", help="May be repeated.")
@click.option("--out", metavar="DIR", help="The run folder.  [default: new, under runs/]")
@options.device
@options.seed
@click.option("--recipe", metavar="NAME|FILE", help="Such as modern.  [default: thesis]")
@click.option("--init", metavar="MODEL", help="Start from a model, such as starter.")
@click.option("--learning-rate", type=float, metavar="X", help="[default: 0.005]")
@click.option("--batch-size", type=int, metavar="N", help="[default: 32]")
@click.option("--validate-every", type=int, metavar="N", help="Mini-batches.  [default: 10]")
@click.option("--validation-pairs", type=int, metavar="MAX", help="[default: 2000]")
@click.option("--patience", type=float, metavar="EPOCHS", help="[default: 3, but 3,000 to 20,000 steps]")
@click.option("--max-steps", type=int, metavar="N", help="Stop here at the latest.")
@click.option(
    "--no-class-weights", "class_weights", flag_value=False, default=None, help="Weigh all samples alike."
)
@click.option("--folds", type=int, metavar="K", help="Cross-validate over the people.")
@click.option(
    "--split",
    "shares",
    type=options.Numbers("/", "70/15/15"),
    metavar="T/V/T",
    help="Shares of the people.  [default: 50/20/30]",
)
@options.align
@options.skip_bad
@click.option("--resume", is_flag=True, help="Go on with an interrupted run.")
@options.overwrite
@options.as_json
@click.pass_context
def train(context: click.Context, as_json: bool, **settings: Any) -> None:
    """Train a verifier. SOURCE is synthetic, lfw, a folder, a CSV manifest or a prepared .npz.

    \b
    Example:
      dvl train --topology verification --data faces.csv --out runs/mine
    """
    import dvl
    from dvl.cli.progress_bar import TrainingBar

    changes = {name: value for name in vars(dvl.Recipe()) if (value := settings.pop(name, None)) is not None}
    if settings["resume"]:
        _recall(context, settings)
    recipe = dvl.Job(recipe=settings["recipe"], init=settings["init"]).final_recipe.changed(**changes)
    folds = settings.pop("folds")
    with closing(TrainingBar()) as bar:
        settings |= {"recipe": recipe, "on_progress": bar}
        results = (
            dvl.train(**settings).results if folds is None else dvl.cross_validate(folds=folds, **settings)
        )

    if as_json:
        return print_json(results)
    click.echo()
    print_figures(results["test"], results["pixel_baseline"])
    if not results["beats_baseline"]:
        click.echo("The model does not beat the pixel baseline. It may need more people, or more steps.")
    print_if_rendered(results["rendered"])
    click.echo(f"Model:  {results['model']}\nReport: {results['report']}")


def _recall(context: click.Context, settings: dict[str, Any]) -> None:
    """Options that are not given again are those that the run was started with."""
    from dvl.errors import DvlError
    from dvl.jobs.run_folder import RunFolder
    from dvl.training.recipe import Recipe

    given = {name for name in settings if context.get_parameter_source(name) is ParameterSource.COMMANDLINE}
    folder = RunFolder.choose(settings["out"], settings["topology"], resume=True)
    earlier = folder.unfinished() or {}
    if not earlier and given <= {"out", "resume"}:
        raise DvlError(f"{folder.path} holds no unfinished run to resume. Check --out.")
    settings |= {name: earlier[name] for name in settings if name in earlier and name not in given}
    if earlier and "recipe" not in given:
        settings["recipe"] = Recipe(**{name: earlier[name] for name in earlier.keys() & vars(Recipe())})
    settings["out"] = folder.path
