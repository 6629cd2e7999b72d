"""The comparisons."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import dvl
from benchmarks import peers
from benchmarks.contenders import Dvl, Problem
from benchmarks.timing import interleave, report, require_agreement, seconds
from dvl.faces.frame import colour_frame
from dvl.methods.kmc.dictionary import normalise_contrast
from dvl.nn import Network, softmax_cost
from dvl.nn.gather import Samples
from dvl.nn.jitter import Noise, random_warps
from dvl.nn.threshold_pool import quadrants
from dvl.training.loop import Stage, Watch, fit
from dvl.training.recipe import Recipe

ROUNDS = 9
MIDDLE = 15_000  # steps; a run on MUCT takes about twice as many


def training_flops(network: Network) -> int:
    """Forward, weight gradient and input gradient, which the first layer does not need."""
    return 6 * network.multiply_adds - 2 * network.layers[0].multiply_adds(network.shapes[0])


def shuffled_ids(samples: Samples, count: int) -> np.ndarray:
    return np.resize(np.random.default_rng(0).permutation(samples.ids(samples.modes)), count)


def training_step(problem: Problem, batch_size: int, peak: float, title: str = "Training step") -> None:
    problem = replace(problem, scoring=Samples.of(problem.scoring.faces[:128]))
    steps = 10 * max(1, min(10, 128 // batch_size)) * (10 if problem.device == "cuda" else 1)
    ids = shuffled_ids(problem.training, steps * batch_size)
    contenders, changes = [Dvl(problem), *peers.trainers(problem)], []
    before = contenders[0].score()
    for contender in contenders:
        contender.train(ids, batch_size)  # compiles
        contender.reset()
        contender.train(ids[: 3 * batch_size], batch_size)
        with peers.torch.compiler.set_stance("force_eager"):
            changes.append(contender.score() - before)
        require_agreement(f"What {contender.name} learns in three steps", changes[-1], changes[0], 2e-2)
    times = interleave({each.name: partial(each.train, ids, batch_size) for each in contenders}, ROUNDS)
    report(f"{title}, batch {batch_size}", times, steps, batch_size * training_flops(problem.network), peak)


def modern_step(problem: Problem, peak: float) -> None:
    """With its layers, jitter and optimiser, at a fixed rate."""
    recipe, random = Recipe.load("modern").changed(schedule="fixed"), np.random.default_rng(0)
    network, count = dvl.verification_network(dvl.hidden_layers(recipe)), 200 * recipe.batch_size
    warps = random_warps((count, 2), problem.faces.shape[1:], recipe.shift, recipe.turn, recipe.scale, random)
    modern = replace(
        problem,
        network=network,
        parameters=network.initialise(),
        optimiser=recipe.make_optimiser(network),
        noise=Noise(np.arange(count, dtype=np.uint32), warps),
    )
    training_step(modern, recipe.batch_size, peak, "The modern recipe's step")


def fastest_chunking(variants: list[Any]) -> Any:
    for variant in variants:
        variant.score()  # compiles
    return min(variants, key=lambda variant: min(seconds(variant.score) for _ in range(2)))


def scoring(problem: Problem, peak: float, title: str = "Scoring") -> None:
    contenders = [Dvl(problem), *map(fastest_chunking, peers.scorers(problem))]
    expected = contenders[0].score()
    for contender in contenders:
        require_agreement(contender.name, contender.score(), expected)
    times = interleave({each.name: each.score for each in contenders}, ROUNDS)
    count = len(problem.scoring)
    report(
        f"{title}, {count:,} samples in one mode", times, 1, 2 * problem.network.multiply_adds * count, peak
    )


def middle_of_a_run(problem: Problem, stage: Stage, kept: Path) -> None:
    """The product's own loop goes on from a checkpoint; the peers do the same steps and validations."""
    ours, recipe = Dvl(problem), Recipe(max_steps=MIDDLE, patience=1e6)
    start = fit(ours.device, stage, recipe, 0, Watch(checkpoints=kept))
    problem = replace(
        problem, parameters=start.state["parameters"], training=stage.training, scoring=stage.validation
    )
    ids = shuffled_ids(stage.training, 1000 * 32).reshape(100, -1)

    def resume(shortcut: bool) -> None:
        with TemporaryDirectory() as folder:
            replace(start, stopped_by="").save(Path(folder, f"{stage.name}.npz"))
            longer = replace(recipe, max_steps=MIDDLE + 1000)
            fit(ours.device, stage, longer, 0, Watch(checkpoints=Path(folder)), shortcut)

    def imitate(peer: Any, validations: int = 100) -> None:
        peer.reset()
        for between in ids[:validations]:
            peer.train(between, 32)
            softmax_cost(peer.score().T, stage.validation.labels, stage.validation.weights)[0].mean()

    candidates = [fastest_chunking(variants) for variants in peers.scorers(problem, training_too=True)]
    expected = Dvl(problem).score()
    for peer in candidates:
        require_agreement(peer.name, peer.score(), expected)
        imitate(peer, 1)  # compiles
    fastest = sorted(candidates, key=lambda peer: seconds(partial(imitate, peer, 4)))[:1]
    contenders = {"dvl": partial(resume, True), "dvl without the shortcut": partial(resume, False)}
    times = interleave(contenders | {peer.name: partial(imitate, peer) for peer in fastest}, 3)
    report(f"1,000 steps from step {MIDDLE:,}, validating {len(stage.validation):,} pairs every ten", times)


def kmc_encoding(device: str, peak: float) -> None:
    """Both sides normalise the contrast with the same NumPy code, and that is timed too."""
    torch, images = peers.torch, dvl.load_faces("synthetic:people=128,images=8", frame=colour_frame()).faces
    extractor = dvl.KMeansConvolution(patches=20_000, iterations=2, pooling="mean", device=device).fit(images)
    filters, cutoffs = (
        torch.from_numpy(array).to(device) for array in extractor.dictionary_.folded(extractor.threshold)
    )
    weight = filters.reshape(-1, 6, 6, 3).permute(0, 3, 1, 2)

    @torch.no_grad()
    def in_torch(chunk: int, group: int) -> np.ndarray:
        x, pooled = torch.from_numpy(normalise_contrast(images)).to(device).permute(0, 3, 1, 2), []
        for part in x.split(chunk):
            for some, cutoff in zip(weight.split(group), cutoffs.split(group)):
                y = torch.nn.functional.conv2d(part, some, -cutoff).relu_()
                pooled.append(
                    torch.stack([y[:, :, *quadrant].mean((2, 3)) for quadrant in quadrants(59, 59)], 1)
                )
        groups = len(weight) // group
        return (
            torch.cat(
                [torch.cat(pooled[start : start + groups], 2) for start in range(0, len(pooled), groups)]
            )
            .cpu()
            .numpy()
        )

    tilings = [(64, 1600), (16, 1600)] if device == "cuda" else [(1, 1600), (2, 320), (4, 64)]
    peer = min((partial(in_torch, *tiling) for tiling in tilings), key=seconds)
    require_agreement("PyTorch", peer(), extractor.transform(images).reshape(len(images), 5, -1)[:, 1:])
    times = interleave({"dvl": partial(extractor.transform, images), "PyTorch channels-last": peer}, 3)
    report("K-means convolution, per face", times, len(images), 2 * 59 * 59 * weight.numel(), peak)
