"""The NumPy device: a batch is cut into shards, and a worker on each core takes its share."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from dvl.devices.device import SETS_KEPT, State, shard_size
from dvl.nn import Array, Network, Optimiser, Pass, softmax_cost
from dvl.nn.gather import MODES, Samples, gather, resolve
from dvl.nn.jitter import Noise
from dvl.nn.optimisers import MEMORIES
from dvl.nn.relay import lean_pass
from dvl.parallel import Team, available_cores, one_blas_thread, shared_zeros

VECTOR = 16  # float32 values in the widest vector register
CHUNK_VALUES = 2_400_000  # activations that a worker scores at a time; more spill the cache
WORTH_SHARING = 100_000  # multiply-adds per sample; below this a hand-over costs more than it saves
CHUNKS_PER_WORKER = 4  # fewer do not pay for starting one


class CpuDevice:
    def __init__(self, network: Network, parameters: Array, faces: Array, workers: int | None = None) -> None:
        self.network, self.faces = network, faces
        self._workers = workers or (available_cores() if network.multiply_adds > WORTH_SHARING else 1)
        self._bench = bench = _Bench(network, faces, self._workers)
        self._bench.parameters[...] = parameters
        self._team = Team(lambda method, *arguments: getattr(bench, method)(*arguments))
        self._memory = np.zeros((MEMORIES, network.learnt.stop), np.float32)
        self._training_loss = 0.0
        self._last_losses: dict[int, Array] = {}

    def train(
        self,
        samples: Samples,
        ids: Array,
        batch_size: int,
        optimiser: Optimiser,
        done: int = 0,
        noise: Noise | None = None,
    ) -> None:
        key, size = self._introduce(samples), shard_size(batch_size)
        if len(self._bench.gradients) * size < batch_size:
            self._team.dismiss()
            shape = math.ceil(batch_size / size), self.network.parameter_count
            self._bench.gradients = shared_zeros(shape, np.float32)
        parameters, gradients = self._bench.parameters, self._bench.gradients
        learnt, statistics = self.network.learnt, self.network.statistics
        with one_blas_thread(), np.errstate(all="ignore"):  # the training loop reports a NaN
            for step, start in enumerate(range(0, len(ids), batch_size), done + 1):
                batch = ids[start : start + batch_size].tolist()
                chance = noise and noise.part(slice(start, start + batch_size))
                shards = math.ceil(len(batch) / size)
                self._training_loss += sum(self._share("differentiate", shards, key, batch, size, chance))
                for gradient in gradients[1:shards]:  # always in this order
                    gradients[0] += gradient
                optimiser.update(parameters[learnt], gradients[0, learnt], self._memory, step)
                parameters[statistics] += 0.1 * (gradients[0, statistics] / shards - parameters[statistics])

    def training_loss(self) -> float:
        loss, self._training_loss = self._training_loss, 0.0
        return loss

    def cost_exceeds(self, samples: Samples, bound: float) -> bool:
        """No loss is negative, so a partial sum above the bound settles the matter.

        The rows that were hardest last time go first, to get there soon.
        """
        key = self._introduce(samples)
        losses = self._last_losses.setdefault(key, np.zeros(len(samples), np.float32))
        ids = np.argsort(-losses).astype(np.int32) * MODES
        self._bench.sums[...] = 0
        for chunk, found in self._score("losses", key, ids, bound * len(samples)):
            losses[ids[chunk] // MODES] = found
        return bool(self._bench.sums.sum() > bound * len(samples))

    def outputs(self, samples: Samples, ids: Array) -> Array:
        # Whole vectors only: BLAS rounds a ragged edge differently.
        padded = np.pad(ids, (0, -len(ids) % VECTOR))
        outputs = np.empty((len(padded), self.network.shapes[-1].size), np.float32)
        for chunk, found in self._score("outputs", self._introduce(samples), padded):
            outputs[chunk] = found
        return outputs[: len(ids)]

    def set_faces(self, faces: Array) -> None:
        self._team.dismiss()
        self.faces = self._bench.faces = faces

    def get_state(self) -> State:
        return {"parameters": self._bench.parameters.copy(), "memory": self._memory.copy()}

    def set_state(self, state: State) -> None:
        self._bench.parameters[...] = state["parameters"]
        self._memory[...] = state.get("memory", 0)

    def _introduce(self, samples: Samples) -> int:
        """Workers know the sets that the bench held when they started, so a new one restarts them."""
        sets = self._bench.sets
        if id(samples) not in sets:
            self._team.dismiss()
        sets[id(samples)] = sets.pop(id(samples), samples)  # now the most recently used
        if len(sets) > SETS_KEPT:
            oldest = next(iter(sets))
            del sets[oldest]
            self._last_losses.pop(oldest, None)
        return id(samples)

    def _score(self, method: str, key: int, ids: Array, *arguments: Any) -> Iterator[tuple[slice, Array]]:
        worth = len(ids) // (self._bench.chunk * CHUNKS_PER_WORKER)
        with one_blas_thread():
            shares = self._share(method, worth, key, ids, *arguments)
        return (result for share in shares for result in share)

    def _share(self, method: str, most: int, *arguments: Any) -> list[Any]:
        workers = max(1, min(self._workers, most))
        return self._team.run([(method, worker, workers, *arguments) for worker in range(workers)])


class _Bench:
    """What the workers work on. Worker w of W takes every W-th shard or chunk, from the w-th."""

    def __init__(self, network: Network, faces: Array, workers: int) -> None:
        self.network, self.faces = network, faces
        self.sets: dict[int, Samples] = {}
        self.parameters = shared_zeros((network.parameter_count,), np.float32)
        self.gradients = shared_zeros((0, network.parameter_count), np.float32)  # one per shard
        self.sums = shared_zeros((workers,), np.float64)  # each worker's losses so far
        self.passes: dict[tuple[int, int, bool], Pass] = {}
        values = sum(shape.size for shape in network.shapes)
        self.chunk = VECTOR * min(max(CHUNK_VALUES // (values * VECTOR), 1), 16)

    @np.errstate(all="ignore")
    def differentiate(
        self, worker: int, workers: int, key: int, batch: list[int], size: int, noise: Noise | None
    ) -> float:
        samples, loss = self.sets[key], 0.0
        for start in range(worker * size, len(batch), workers * size):
            ids = np.array(batch[start : start + size])
            chance = noise.part(slice(start, start + size)) if noise else Noise(ids, None)
            passage, logits = self._forward(worker, samples, ids, chance)
            losses, dlogits = softmax_cost(
                logits, samples.labels[ids // MODES], samples.weights[ids // MODES]
            )
            passage.backward(dlogits / len(batch))
            self.gradients[start // size] = passage.gradient
            loss += float(losses.sum())
        return loss

    @np.errstate(all="ignore")
    def losses(
        self, worker: int, workers: int, key: int, ids: Array, limit: float
    ) -> list[tuple[slice, Array]]:
        samples, results = self.sets[key], []
        for chunk, logits in self._chunks(worker, workers, samples, ids):
            rows = ids[chunk] // MODES
            losses = softmax_cost(logits, samples.labels[rows], samples.weights[rows])[0]
            results.append((chunk, losses))
            self.sums[worker] += losses.sum()
            if self.sums.sum() > limit:
                break
        return results

    @np.errstate(all="ignore")
    def outputs(self, worker: int, workers: int, key: int, ids: Array) -> list[tuple[slice, Array]]:
        return [(chunk, y.T.copy()) for chunk, y in self._chunks(worker, workers, self.sets[key], ids)]

    def _chunks(
        self, worker: int, workers: int, samples: Samples, ids: Array
    ) -> Iterator[tuple[slice, Array]]:
        for start in range(worker * self.chunk, len(ids), workers * self.chunk):
            chunk = slice(start, start + self.chunk)
            yield chunk, self._forward(worker, samples, ids[chunk])[1]

    def _forward(
        self, worker: int, samples: Samples, ids: Array, noise: Noise | None = None
    ) -> tuple[Pass, Array]:
        """As in training if there is `noise`."""
        key = worker, len(ids), noise is not None
        if key not in self.passes:
            self.passes[key] = lean_pass(self.network, self.parameters, len(ids), training=key[2])
        passage = self.passes[key]
        if noise:
            passage.keys[...] = noise.keys
        y = passage.forward(gather(self.faces, *resolve(samples, ids), passage.input, noise and noise.warps))
        return passage, y.reshape(-1, len(ids))
