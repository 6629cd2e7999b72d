"""The CUDA device. Faces, pairs and parameters stay on the GPU, and steps replay as a graph."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from dvl.devices.cuda.kernels import WARP, Buffer, Launch, blocks, launch
from dvl.devices.cuda.network import CudaPass
from dvl.devices.cuda.optimisers import NUMBERS, step_numbers, update_launches
from dvl.devices.cuda.runtime import Runtime
from dvl.devices.device import SETS_KEPT, State, shard_size
from dvl.nn import Array, Network, Optimiser
from dvl.nn.gather import Samples
from dvl.nn.jitter import Noise
from dvl.nn.optimisers import MEMORIES

CHUNK = 2048  # samples scored at a time


@dataclass
class _Resident:
    """A set of samples on the GPU, and the graphs that read it."""

    values: dict[str, Any]
    graphs: dict[tuple[Any, ...], tuple[Buffer, Callable[[], None]]] = field(default_factory=dict)


class CudaDevice:
    def __init__(self, runtime: Runtime, network: Network, parameters: Array, faces: Array) -> None:
        self.network, self._runtime = network, runtime
        self._parameters = runtime.upload(parameters.astype(np.float32))
        self._memory = runtime.upload(np.zeros((MEMORIES, network.learnt.stop), np.float32))
        self._training_loss = runtime.upload(np.zeros(1))
        self._passes: dict[int, CudaPass] = {}
        self.set_faces(faces)

    def train(
        self,
        samples: Samples,
        ids: Array,
        batch_size: int,
        optimiser: Optimiser,
        done: int = 0,
        noise: Noise | None = None,
    ) -> None:
        numbers = step_numbers(optimiser, range(done + 1, done + 1 + blocks(len(ids), batch_size)))
        inputs = {"ids": ids.astype(np.int32, copy=False), "numbers": numbers}
        inputs |= {
            name: array
            for name, array in (noise or Noise(ids.astype(np.uint32), None))._asdict().items()
            if array is not None
        }
        resident, key = self._resident(samples), (len(ids), batch_size, type(optimiser), *inputs)
        if key not in resident.graphs:
            buffers = {
                name: self._runtime.allocate(array.size, array.dtype) for name, array in inputs.items()
            }
            resident.graphs[key] = (
                buffers,
                self._runtime.record(self._steps(resident, buffers, batch_size, optimiser)),
            )
        buffers, replay = resident.graphs[key]
        for name, array in inputs.items():
            self._runtime.upload(array, into=buffers[name])
        replay()

    def training_loss(self) -> float:
        loss = float(self._runtime.download(self._training_loss)[0])
        self._runtime.upload(np.zeros(1), into=self._training_loss)
        return loss

    def cost_exceeds(self, samples: Samples, bound: float) -> bool:
        """Scores every row: a GPU does that sooner than the host could look at a partial sum."""
        resident, key = self._resident(samples), ("cost",)
        if key not in resident.graphs:
            ids, losses = self._runtime.upload(samples.ids()), self._runtime.allocate(len(samples))
            total = self._runtime.allocate(1, np.float64)
            passage = self._pass(min(len(ids), CHUNK))
            launches = []
            for start in range(0, len(ids), CHUNK):
                chunk = slice(start, start + CHUNK)
                launches += self._forward(passage, resident, ids[chunk])
                launches += [self._softmax(passage, resident, ids[chunk], losses[chunk])]
            resident.graphs[key] = total, self._runtime.record([*launches, _add(losses, total, keep=False)])
        total, replay = resident.graphs[key]
        replay()
        return bool(self._runtime.download(total)[0] > bound * len(samples))

    def outputs(self, samples: Samples, ids: Array) -> Array:
        units, resident = self.network.shapes[-1].size, self._resident(samples)
        outputs = np.empty((len(ids), units), np.float32)
        passage = self._pass(min(len(ids), CHUNK))
        buffer = self._runtime.upload(ids.astype(np.int32, copy=False))
        for start in range(0, len(ids), CHUNK):
            chunk = buffer[start : start + CHUNK]
            self._runtime.run(self._forward(passage, resident, chunk))
            found = self._runtime.download(passage.activations[-1][: units * len(chunk)])
            outputs[start : start + CHUNK] = found.reshape(units, -1).T
        return outputs

    def set_faces(self, faces: Array) -> None:
        self.faces = faces
        self._faces = {
            "faces": self._runtime.upload(faces.astype(np.float32, copy=False)),
            "FACES": len(faces),
        }
        self._sets: dict[Samples, _Resident] = {}

    def get_state(self) -> State:
        return {
            "parameters": self._runtime.download(self._parameters),
            "memory": self._runtime.download(self._memory).reshape(MEMORIES, -1),
        }

    def set_state(self, state: State) -> None:
        self._runtime.upload(state["parameters"].astype(np.float32), into=self._parameters)
        self._runtime.upload(state.get("memory", np.zeros(len(self._memory), np.float32)), into=self._memory)

    def _steps(
        self, resident: _Resident, inputs: dict[str, Buffer], batch_size: int, optimiser: Optimiser
    ) -> list[Launch]:
        ids, passage, shard = inputs["ids"], self._pass(batch_size), shard_size(batch_size)
        losses, keys = self._runtime.allocate(len(ids)), inputs["keys"]
        learnt, statistics = self.network.learnt, self.network.statistics
        launches, scratch = [], cache(lambda _, size: self._runtime.allocate(size))
        for step, start in enumerate(range(0, len(ids), batch_size)):
            batch = slice(start, start + batch_size)
            warps = inputs["warps"][start * 6 * self.network.shapes[0].maps :] if "warps" in inputs else None
            forward, backward = passage.launches(len(ids[batch]), keys=keys[batch], shard=shard)
            launches += [*self._gather(passage, resident, ids[batch], warps), *forward]
            launches += [self._softmax(passage, resident, ids[batch], losses[batch]), *backward]
            launches += update_launches(
                optimiser,
                learnt.stop,
                scratch,
                parameters=self._parameters,
                gradient=passage.gradient,
                memory=self._memory,
                numbers=inputs["numbers"][NUMBERS * step :],
            )
            if count := statistics.stop - statistics.start:
                running = {"running": self._parameters[statistics], "sums": passage.gradient[statistics]}
                launches += [
                    launch(
                        "statistics_update",
                        (blocks(count),),
                        SIZE=count,
                        shards=blocks(len(ids[batch]), shard),
                        **running,
                    )
                ]
        return [*launches, _add(losses, self._training_loss, keep=True)]

    def _forward(self, passage: CudaPass, resident: _Resident, ids: Buffer) -> list[Launch]:
        return [*self._gather(passage, resident, ids), *passage.launches(len(ids))[0]]

    def _gather(
        self, passage: CudaPass, resident: _Resident, ids: Buffer, warps: Buffer = None
    ) -> list[Launch]:
        shape, x = self.network.shapes[0], passage.activations[0]
        grid = blocks(len(ids), WARP), blocks(shape.height * shape.width, WARP), shape.maps
        values = (
            {"H": shape.height, "C": shape.maps, "W": shape.width, "N": len(ids), "ids": ids}
            | self._faces
            | resident.values
        )
        if warps is None:
            return [launch("gather", grid, (WARP, 8), x=x, **values)]
        return [
            launch("gather", grid, (WARP, 8), x=passage.unwarped(), **values),
            launch(
                "jitter",
                (blocks(shape.size * len(ids)),),
                gathered=passage.unwarped(),
                warps=warps,
                x=x,
                **values,
            ),
        ]

    def _softmax(self, passage: CudaPass, resident: _Resident, ids: Buffer, losses: Buffer) -> Launch:
        values = {"z": passage.activations[-1], "dz": passage.derivatives[-1], "ids": ids, "losses": losses}
        classes = self.network.shapes[-1].size
        return launch(
            "softmax_cost", (len(ids),), (WARP,), K=classes, N=len(ids), **values, **resident.values
        )

    def _pass(self, samples: int) -> CudaPass:
        capacity = 1 << max(samples - 1, 0).bit_length()
        if capacity not in self._passes:
            self._passes[capacity] = CudaPass(self._runtime, self.network, self._parameters, capacity)
        return self._passes[capacity]

    def _resident(self, samples: Samples) -> _Resident:
        resident = self._sets.pop(samples, None)
        if resident is None:
            arrays = {"rows": samples.faces, "labels": samples.labels, "weights": samples.weights}
            resident = _Resident(
                {name: self._runtime.upload(array) for name, array in arrays.items()} | {"ROWS": len(samples)}
            )
        self._sets[samples] = resident  # now the most recently used
        if len(self._sets) > SETS_KEPT:
            del self._sets[next(iter(self._sets))]
        return resident


def _add(losses: Buffer, total: Buffer, keep: bool) -> Launch:
    return launch(
        "add_losses", (1,), (256,), THREADS=256, KEEP=keep, losses=losses, total=total, N=len(losses)
    )
