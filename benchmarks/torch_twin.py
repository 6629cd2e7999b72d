"""A dvl network as a PyTorch module with the same weights. The tests use it as their oracle."""

from collections import OrderedDict

import torch

from dvl import nn
from dvl.nn import muon

KINDS = {"scale": "weight", "shift": "bias", "mean": "running_mean", "variance": "running_var"}


class AbsoluteDifference(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return (x[:, :1, :, :1] - x[:, 1:, :, :1]).abs()


class LocalConvolution(torch.nn.Conv2d):
    """Holds all bands' filters, and applies each band's to its own rows."""

    def __init__(self, maps: int, layer: nn.LocalConvolution) -> None:
        super().__init__(maps, layer.bands * layer.filters, layer.size)
        self.bands = layer.bands

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        overlap = self.kernel_size[0] - 1
        height = (x.shape[2] - overlap) // self.bands
        bands = [x[:, :, band * height : (band + 1) * height + overlap] for band in range(self.bands)]
        own = self.weight.chunk(self.bands), self.bias.chunk(self.bands)
        return torch.cat(list(map(torch.nn.functional.conv2d, bands, *own)), dim=2)


def torch_twin(network: nn.Network, parameters: nn.Array) -> torch.nn.Sequential:
    modules: OrderedDict[str, torch.nn.Module] = OrderedDict()
    for index, (layer, shape) in enumerate(zip(network.layers, network.shapes)):
        name = getattr(layer, "name", f"layer{index}")
        match layer:
            case nn.LocalConvolution():
                modules[name] = LocalConvolution(shape.maps, layer)
            case nn.BatchNorm():
                modules[name] = torch.nn.BatchNorm2d(shape.maps)
            case nn.Dropout():
                modules[name] = torch.nn.Dropout(layer.rate)
            case nn.Convolution():
                modules[name] = torch.nn.Conv2d(shape.maps, layer.filters, layer.size)
            case nn.FullyConnected():
                modules[f"flatten{index}"] = torch.nn.Flatten()
                modules[name] = torch.nn.Linear(shape.size, layer.units)
            case nn.MaxPool():
                modules[name] = torch.nn.MaxPool2d(layer.size)
            case nn.ReLU():
                modules[name] = torch.nn.ReLU()
            case nn.AbsoluteDifference():
                modules[name] = AbsoluteDifference()
    twin = torch.nn.Sequential(modules).to(torch.from_numpy(parameters).dtype)
    state = twin.state_dict()
    for name, values in network.named(parameters).items():
        layer_name, kind = name.split(".")
        state[f"{layer_name}.{KINDS.get(kind, kind)}"].copy_(torch.from_numpy(values))
    return twin


class Muon(torch.optim.Optimizer):
    """torch.optim.Muon takes only plain matrices, and works in bfloat16. This takes each layer's bands at once."""

    def __init__(self, weights: list[torch.Tensor], ours: muon.Muon) -> None:
        super().__init__(weights, {})
        self.ours = ours

    @torch.no_grad()
    def step(self) -> None:
        rate, decay = self.ours.learning_rate, self.ours.weight_decay
        for weight, layer in zip(self.param_groups[0]["params"], self.ours.matrices):
            if not self.state[weight]:
                self.state[weight]["mean"] = torch.zeros_like(weight)
            mean = self.state[weight]["mean"].lerp_(weight.grad, 0.1)
            x = weight.grad.lerp(mean, 0.9).reshape(layer[1:])
            x /= x.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
            for _ in range(muon.ROUNDS):
                square = x @ x.mT
                x = x.baddbmm(square.baddbmm(square, square, beta=muon.B, alpha=muon.C), x, beta=muon.A)
            weight.mul_(1 - rate * decay).sub_(x.view(weight.shape), alpha=rate * layer.gain)


def torch_optimisers(
    twin: torch.nn.Module, ours: nn.Optimiser, capturable: bool
) -> list[torch.optim.Optimizer]:
    settings = {"lr": ours.learning_rate, "weight_decay": ours.weight_decay, "fused": True}
    if not isinstance(ours, nn.Adam):
        return [torch.optim.SGD(twin.parameters(), **settings)]
    hidden = (
        [each for each in twin.parameters() if each.dim() > 1][:-1] if isinstance(ours, muon.Muon) else []
    )
    rest = [each for each in twin.parameters() if not any(each is weight for weight in hidden)]
    return [
        torch.optim.AdamW(rest, capturable=capturable, **settings),
        *([Muon(hidden, ours)] if hidden else []),
    ]
