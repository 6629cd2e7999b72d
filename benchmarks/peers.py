"""The peers, each at its best. They keep a mirrored copy of the faces, which makes their gather one look-up."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import onnxruntime
import torch
from torch.nn import functional

from benchmarks.contenders import Problem
from benchmarks.torch_twin import torch_optimisers, torch_twin
from dvl import nn
from dvl.nn import Array
from dvl.nn.gather import MODES, Samples, resolve
from dvl.parallel import available_cores

torch.backends.cudnn.benchmark = True
torch.backends.cudnn.allow_tf32 = False  # everyone works in float32
torch._dynamo.config.recompile_limit = 256
jax.config.update("jax_default_matmul_precision", "highest")


def both_ways(faces: Array) -> Array:
    return np.concatenate([faces, faces[..., ::-1]])


def look_up(problem: Problem, samples: Samples, ids: Array) -> tuple[Array, Array, Array]:
    """Indices into `both_ways`, labels and weights."""
    chosen, mirrored = resolve(samples, ids)
    indices = chosen + mirrored * len(problem.faces)
    return indices, samples.labels[ids // MODES].astype(np.int64), samples.weights[ids // MODES]


def chunks(problem: Problem, size: int) -> Array:
    """The scoring rows, padded to whole chunks, so that a compiler sees one shape."""
    rows = problem.scoring.faces.astype(np.int64)
    return np.pad(rows, ((0, -len(rows) % size), (0, 0))).reshape(-1, size, rows.shape[1])


def normalised(warps: Array, size: tuple[int, int]) -> Array:
    """For PyTorch, whose coordinates run from −1 to 1."""
    down, across = (np.array(size) - 1) / 2
    to_pixels = np.array([[across, 0, across], [0, down, down], [0, 0, 1]])
    return (warps @ to_pixels / [[across], [down]] - [0, 0, 1]).astype(np.float32)


class Torch:
    """`style` is eager, channels-last, compiled, frozen (compiled, with constant weights) or graphs."""

    def __init__(self, problem: Problem, style: str, chunk: int = 128) -> None:
        self.name, self.problem, self.style = f"PyTorch {style}", problem, style
        self.layout = torch.contiguous_format if style == "eager" else torch.channels_last
        self.module = torch_twin(problem.network, problem.parameters).to(
            problem.device, memory_format=self.layout
        )
        self.faces, self.chunks = self._tensor(both_ways(problem.faces)), self._tensor(chunks(problem, chunk))
        self.optimisers = torch_optimisers(self.module, problem.optimiser, capturable=style == "graphs")
        self.warps = (
            [self._tensor(normalised(problem.noise.warps, problem.faces.shape[1:]))] if problem.noise else []
        )
        self.logits, self.cost, self.step = self._logits, self._cost, self._step
        if style in ("compiled", "frozen"):
            compile_ = partial(torch.compile, dynamic=False, options={"freezing": style == "frozen"})
            self.logits, self.cost = compile_(self._logits), compile_(self._cost)
        if style == "graphs":
            self.logits, self.step = _graphed(self._logits), _graphed(self._step)

    def reset(self) -> None:
        if self.style != "frozen":
            self.module.load_state_dict(
                torch_twin(self.problem.network, self.problem.parameters).state_dict()
            )
        for optimiser in self.optimisers:
            for memory in optimiser.state.values():
                torch._foreach_zero_([value for value in memory.values() if value is not None])

    def train(self, ids: Array, batch_size: int) -> None:
        columns = [*map(self._tensor, look_up(self.problem, self.problem.training, ids)), *self.warps]
        self.module.train()
        for batch in zip(*(column.split(batch_size) for column in columns)):
            self.step(*batch)
        if self.problem.device == "cuda":
            torch.cuda.synchronize()

    @torch.no_grad()
    def score(self) -> Array:
        self.module.eval()
        return (
            torch.cat([self.logits(chunk).clone() for chunk in self.chunks])
            .cpu()
            .numpy()[: len(self.problem.scoring)]
        )

    def _logits(self, indices: torch.Tensor, warps: torch.Tensor | None = None) -> torch.Tensor:
        faces = self.faces.index_select(0, indices.flatten())[:, None]
        if warps is not None:
            grid = functional.affine_grid(warps.flatten(0, 1), list(faces.shape), align_corners=True)
            faces = functional.grid_sample(faces, grid, padding_mode="border", align_corners=True)
        return self.module(faces[:, 0].unflatten(0, indices.shape).contiguous(memory_format=self.layout))

    def _cost(
        self, indices: torch.Tensor, labels: torch.Tensor, weights: torch.Tensor, *warps: torch.Tensor
    ) -> torch.Tensor:
        return (
            functional.cross_entropy(self._logits(indices, *warps), labels, reduction="none") * weights
        ).mean()

    def _step(self, *batch: torch.Tensor) -> None:
        self.module.zero_grad()
        self.cost(*batch).backward()
        for optimiser in self.optimisers:
            optimiser.step()

    def _tensor(self, array: Array) -> torch.Tensor:
        return torch.from_numpy(array).to(self.problem.device)


def _graphed(function: Callable[..., Any]) -> Callable[..., Any]:
    """Replays `function` as a CUDA graph, recorded at the first call with each batch size."""
    recordings: dict[int, tuple[Any, ...]] = {}

    def replay(*arguments: torch.Tensor) -> Any:
        if (size := len(arguments[0])) not in recordings:
            inputs = [tensor.clone() for tensor in arguments]
            graph = torch.cuda.CUDAGraph()
            stream = torch.cuda.Stream()
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                for _ in range(3):
                    function(*inputs)
            torch.cuda.current_stream().wait_stream(stream)
            with torch.cuda.graph(graph):
                recordings[size] = inputs, graph, function(*inputs)
        inputs, graph, output = recordings[size]
        torch._foreach_copy_(inputs, arguments)
        graph.replay()
        return output

    return replay


def jax_logits(layers: tuple[nn.Layer, ...], parameters: dict[str, Any], x: Any) -> Any:
    """Channels last, which is XLA's faster layout. x is [samples, maps, height, width]."""
    x = x.transpose(0, 2, 3, 1)
    for layer in layers:
        match layer:
            case nn.Convolution(name=name):
                weight = parameters[f"{name}.weight"]
                x = jax.lax.conv_general_dilated(
                    x, weight, (1, 1), "VALID", dimension_numbers=("NHWC", "OIHW", "NHWC")
                )
                x += parameters[f"{name}.bias"]
            case nn.FullyConnected(name=name):
                flat = x.transpose(0, 3, 1, 2).reshape(len(x), -1)
                x = (flat @ parameters[f"{name}.weight"].T + parameters[f"{name}.bias"])[:, None, None]
            case nn.MaxPool(size=p):
                rows, columns = x.shape[1] // p, x.shape[2] // p
                x = x[:, : rows * p, : columns * p].reshape(len(x), rows, p, columns, p, -1).max(axis=(2, 4))
            case nn.ReLU():
                x = jax.nn.relu(x)
    return x[:, 0, 0]


class Jax:
    name = "JAX"

    def __init__(self, problem: Problem, chunk: int = 128) -> None:
        self.problem = problem
        self.put = partial(jax.device_put, device=jax.devices(problem.device)[0])
        self.faces = self.put(both_ways(problem.faces))
        self.chunks = [self.put(rows) for rows in chunks(problem, chunk)]

        def logits(parameters: Any, faces: Any, indices: Any) -> Any:
            return jax_logits(problem.network.layers, parameters, faces[indices])

        def cost(parameters: Any, faces: Any, indices: Any, labels: Any, weights: Any) -> Any:
            log_p = jax.nn.log_softmax(logits(parameters, faces, indices))
            return -(weights * log_p[jnp.arange(len(labels)), labels]).mean()

        def step(parameters: Any, *batch: Any) -> Any:
            return jax.tree.map(
                lambda value, slope: value - problem.optimiser.learning_rate * slope,
                parameters,
                jax.grad(cost)(parameters, *batch),
            )

        self.logits, self.step = jax.jit(logits), jax.jit(step, donate_argnums=0)
        self.reset()

    def reset(self) -> None:
        self.parameters = self.put(self.problem.network.named(self.problem.parameters.copy()))

    def train(self, ids: Array, batch_size: int) -> None:
        columns = look_up(self.problem, self.problem.training, ids)
        for start in range(0, len(ids), batch_size):
            self.parameters = self.step(
                self.parameters, self.faces, *(column[start : start + batch_size] for column in columns)
            )
        jax.block_until_ready(self.parameters)

    def score(self) -> Array:
        logits = [self.logits(self.parameters, self.faces, chunk) for chunk in self.chunks]
        return np.concatenate(jax.device_get(logits))[: len(self.problem.scoring)]


def onnx_model(problem: Problem) -> bytes:
    file, example = io.BytesIO(), torch.zeros(1, *problem.network.shapes[0])
    module = torch_twin(problem.network, problem.parameters)
    torch.onnx.export(
        module, (example,), file, dynamo=False, input_names=["x"], dynamic_axes={"x": {0: "samples"}}
    )
    return file.getvalue()


class Onnx:
    """Scores only."""

    name = "ONNX Runtime"

    def __init__(self, problem: Problem, chunk: int = 16) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = available_cores()
        provider = (
            ("CUDAExecutionProvider", {"use_tf32": 0}) if problem.device == "cuda" else "CPUExecutionProvider"
        )
        self.session = onnxruntime.InferenceSession(onnx_model(problem), options, providers=[provider])
        self.problem, self.chunks = problem, chunks(problem, chunk)

    def reset(self) -> None:
        """Its weights never change."""

    def score(self) -> Array:
        logits = [self.session.run(None, {"x": self.problem.faces[chunk]})[0] for chunk in self.chunks]
        return np.concatenate(logits)[: len(self.problem.scoring)]


def _has_jax(device: str) -> bool:
    return device == "cpu" or jax.default_backend() == "gpu"


def trainers(problem: Problem) -> list[Any]:
    styles = ["eager", "channels-last", "compiled"] + ["graphs"] * (problem.device == "cuda")
    with_jax = _has_jax(problem.device) and not problem.noise  # it has the thesis's recipe only
    return [Torch(problem, style) for style in styles] + ([Jax(problem)] if with_jax else [])


def scorers(problem: Problem, training_too: bool = False) -> list[list[Any]]:
    """Each peer at several chunk sizes, of which the fastest will compete."""
    cuda = problem.device == "cuda"
    sizes = (1024, 5000) if cuda else (128,) if training_too else (16, 64, 256)
    styles = ["eager", "channels-last", "compiled" if training_too else "frozen"] + ["graphs"] * cuda
    kinds: list[Callable[..., Any]] = [partial(Torch, style=style) for style in styles]
    if _has_jax(problem.device):
        kinds.append(Jax)
    if not training_too and (not cuda or "CUDAExecutionProvider" in onnxruntime.get_available_providers()):
        kinds.append(Onnx)
    return [[kind(problem, chunk=size) for size in sizes] for kind in kinds]
