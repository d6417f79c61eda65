"""The forward and backward pass of one of PyG's layers, eager and compiled, on edges that are sorted beforehand."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .form import Case, Form, Forms
from .training import matrix

HEADS = 4

# Makes a layer from PyG's `nn` and the width.
Layer = Callable[[Any, int], Any]


def gine(case: Case) -> Forms:
    index, order = sorted_edges(case)
    rows = case.tensors["edge_features"][order].requires_grad_()
    return forms(case, lambda nn, width: nn.GINEConv(nn.MLP([width] * 3, norm=None)), lambda _: (index, rows), rows)


def gatv2(case: Case) -> Forms:
    def layer(nn: Any, width: int) -> Any:
        return nn.GATv2Conv(width, width // HEADS, HEADS, add_self_loops=False)

    index, _ = sorted_edges(case)
    return forms(case, layer, lambda _: (index,))


def transformer(case: Case) -> Forms:
    def layer(nn: Any, width: int) -> Any:
        return nn.TransformerConv(width, width // HEADS, HEADS, edge_dim=features.shape[1])

    index, order = sorted_edges(case)
    features = case.tensors["edge_features"][order]
    return forms(case, layer, lambda _: (index, features))


def pna(case: Case) -> Forms:
    def layer(nn: Any, width: int) -> Any:
        histogram = index[1].bincount(minlength=case.sizes["nodes"]).bincount()
        scalers = ["identity", "amplification", "attenuation"]
        return nn.PNAConv(width, width, ["mean", "min", "max", "std"], scalers, histogram)

    index, _ = sorted_edges(case)
    return forms(case, layer, lambda _: (index,))


def rgcn(case: Case) -> Forms:
    def layer(nn: Any, width: int) -> Any:
        return nn.RGCNConv(width, width, case.sizes["relation_count"], is_sorted=True)

    index, order = sorted_edges(case)
    relations, by_relation = case.tensors["relations"][order].sort(stable=True)
    index = index[:, by_relation]
    return forms(case, layer, lambda _: (index, relations))


def edgeconv(case: Case) -> Forms:
    """For clouds of one size, a batched product searches faster than torch_cluster."""

    def search(x: Tensor) -> tuple[Tensor]:
        clouds = x.detach().view(case.sizes["clouds"], -1, x.shape[1])
        distances = torch.baddbmm(clouds.square().sum(2)[:, None], clouds, clouds.mT, alpha=-2)
        rows = torch.arange(len(x), device=x.device).view(*clouds.shape[:2], 1)
        senders = distances.topk(case.sizes["k"], largest=False, sorted=False).indices + rows[:, :1]
        return (torch.stack([senders.flatten(), rows.expand_as(senders).flatten()]),)

    return forms(case, lambda nn, width: nn.EdgeConv(torch.nn.Linear(2 * width, width)), search)


def sorted_edges(case: Case) -> tuple[Tensor, Tensor]:
    senders, receivers = case.tensors["senders"], case.tensors["receivers"]
    order = (receivers * case.sizes["nodes"] + senders).argsort()
    return torch.stack([senders[order], receivers[order]]), order


def forms(case: Case, make: Layer, arguments: Callable[[Tensor], tuple[Tensor, ...]], *leaves: Tensor) -> Forms:
    """Each gives the output and the gradient of `x`, and computes those of the weights and of `leaves` too."""
    if not (pyg := case.library("torch_geometric")):
        return
    x = case.tensors["x"].requires_grad_()
    layer = make(pyg.nn, x.shape[1]).to(x.device)
    for name, parameter in layer.named_parameters():
        parameter.data.copy_(by_formula(case, name, parameter.shape))

    def form(name: str, forward: Callable[..., Tensor]) -> Form:
        def call() -> tuple[Tensor, Tensor]:
            out = forward(x, *arguments(x))
            return out, torch.autograd.grad(out.sum(), [x, *leaves, *layer.parameters()])[0]

        return Form("torch_geometric", name, call)

    # All rows share a process and PyG's functions. Past the default limit of 8 versions, these would run uncompiled.
    torch._dynamo.config.recompile_limit = 256
    yield form(type(layer).__name__, layer)
    yield form(f"{type(layer).__name__}, compiled", torch.compile(layer, dynamic=False))


def by_formula(case: Case, name: str, shape: torch.Size) -> Tensor:
    """The trainer's `Start::Formula`, in PyG's layouts."""
    if len(shape) == 1:
        return torch.zeros(shape)
    if name.endswith(".weight"):
        return matrix(case, shape[1], shape[0]).data.T
    rows, columns = math.prod(shape[:-1]), shape[-1]
    fans = sum(shape) if name == "weight" else rows + columns
    return matrix(case, rows, columns).data.view(shape) * math.sqrt((rows + columns) / fans)
