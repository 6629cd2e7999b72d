from itertools import count
from pathlib import Path
from typing import Any

import click

from dvl.cli import options
from dvl.cli.printing import print_figures, print_json


@click.command(short_help="Measure and compare score files.")
@click.argument("scores", nargs=-1)
@click.option(
    "--genuine", multiple=True, metavar="FILE", help="Genuine scores, one a line. Goes with --impostor."
)
@click.option("--impostor", multiple=True, metavar="FILE", help="Impostor scores, one a line.")
@click.option("--distances", is_flag=True, help="Lower scores are more alike.")
@click.option("--threshold", type=float, metavar="X", help="Also give both error rates here.")
@click.option(
    "--folds", type=int, metavar="K", help="Accuracy over K equal folds in a row, as in LFW's View 2."
)
@options.plot
@options.as_json
def metrics(
    scores: tuple[str, ...],
    genuine: tuple[str, ...],
    impostor: tuple[str, ...],
    as_json: bool,
    **settings: Any,
) -> None:
    """AUC, EER and FNMR of SCORES, with intervals. Several files are also drawn in one plot.

    \b
    A file is one of:
      a CSV with probe_subject_id, bio_ref_subject_id and score, as dvl and bob write
      four columns: claimed subject, real subject, probe, score
      two columns:  1 for genuine or -1 for impostor, score

    \b
    Example:
      dvl metrics runs/mine/scores.csv other-system.txt --plot comparison.png
    """
    import dvl
    from dvl.files import require_other
    from dvl.notices import notices

    if len(genuine) != len(impostor):
        raise dvl.DvlError("Give one --impostor list for each --genuine list.")
    files = [*scores, *zip(genuine, impostor)]
    if len(files) > 1 and not settings["plot"]:
        names = (f"comparison{f'-{number}' * (number > 1)}.png" for number in count(1))
        settings["plot"] = next(name for name in names if not Path(name).exists())
    require_other([settings["plot"]], inputs=[*scores, *genuine, *impostor])
    results = dvl.metrics(*files, **settings)
    if settings["plot"]:
        notices.info(f"Wrote {settings['plot']}")
    if as_json:
        return print_json(results[0] | {"files": results, "plot": settings["plot"]})
    for found in results:
        click.echo(found["file"] if found is results[0] else f"\n{found['file']}")
        print_figures(found)
