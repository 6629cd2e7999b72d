import warnings
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

import dvl
from benchmarks.contenders import Problem
from benchmarks.timing import measured_peak
from dvl.devices.choice import choose_device
from dvl.jobs.train import plan_task
from dvl.nn import Convolution, FullyConnected, MaxPool, Network, ReLU
from dvl.nn.gather import Samples
from dvl.parallel import available_cores

ROWS = ("step", "scoring", "run", "cold", "modern", "batches", "topologies", "kmc")
OTHER_SHAPES = (
    *(Convolution("a", 12, 5), MaxPool(3), ReLU()),
    *(Convolution("b", 48, 3), ReLU()),
    *(Convolution("c", 32, 4), MaxPool(2), ReLU()),
    *(FullyConnected("d", 128), ReLU()),
)


@click.command()
@click.argument("chosen", nargs=-1, type=click.Choice(ROWS))
@click.option("--data", default="synthetic:people=280,images=14", help="The faces.")
@click.option("--device", default="auto")
def main(chosen: tuple[str, ...], data: str, device: str) -> None:
    """Time dvl and its peers side by side: the rows named, or all."""
    warnings.simplefilter("ignore")
    from benchmarks import cold_start, rows

    chosen, device = chosen or ROWS, choose_device(device).name
    faces, network = dvl.load_faces(data), dvl.verification_network()
    split = dvl.split_faces(faces)
    stage = plan_task(faces, split, dvl.Recipe(validation_pairs=5000), 0).pair_stage("verification")
    scoring = Samples.of(np.resize(dvl.draw_pairs(faces.people, split.test).faces, (10_000, 2)))
    problem = Problem(network, network.initialise(), faces.faces, stage.training, scoring, device)
    peak = measured_peak(device)
    print(
        f"{device}, {available_cores()} cores, measured peak {peak / 1e9:.0f} GFLOP/s, BLAS {dvl.doctor()['blas']}"
    )

    def on(other: Network, **changes: Samples) -> Problem:
        return replace(problem, network=other, parameters=other.initialise(), **changes)

    if "step" in chosen:
        rows.training_step(problem, 32, peak)
    if "scoring" in chosen:
        rows.scoring(problem, peak)
    if "run" in chosen:
        rows.middle_of_a_run(problem, stage, Path("results", "benchmark", faces.fingerprint()))
    if "cold" in chosen:
        cold_start.cold_start(replace(problem, device="cpu"))
    if "modern" in chosen:
        rows.modern_step(problem, peak)
    if "batches" in chosen:
        for batch_size in (1, 8, 128, 512):
            rows.training_step(problem, batch_size, peak)
    if "kmc" in chosen:
        rows.kmc_encoding(device, peak)
    if "topologies" in chosen:
        singles = Samples.of(np.arange(len(faces))[:, None], faces.people % 284)
        rows.training_step(
            on(dvl.identification_network(284), training=singles, scoring=singles),
            32,
            peak,
            "Identification step",
        )
        rows.training_step(on(dvl.verification_network(OTHER_SHAPES)), 32, peak, "Other shapes, step")
        rows.scoring(on(dvl.verification_network(OTHER_SHAPES)), peak, "Other shapes, scoring")


main()
