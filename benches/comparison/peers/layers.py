"""The forward and backward pass of one layer, on edges that are sorted beforehand.

PyG's runs eager and compiled. DGL has no transformer with edge features, and its PNA computes another function.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from . import plain
from .form import Case, Form, Forms
from .training import matrix

HEADS = 4

# Makes a layer from PyG's `nn` and the width.
Layer = Callable[[Any, int], Any]


def gine(case: Case) -> Forms:
    index, order = sorted_edges(case)
    rows = case.tensors["edge_features"][order].requires_grad_()
    yield from forms(case, lambda nn, width: nn.GINEConv(nn.MLP([width] * 3, norm=None)), lambda _: (index, rows), rows)
    if dgl := case.library("dgl"):
        first, second = (torch.nn.Linear(rows.shape[1], rows.shape[1]) for _ in range(2))
        layer = filled(case, dgl.nn.GINEConv(torch.nn.Sequential(first, torch.nn.ReLU(), second)))
        graph = dgl_graph(case, index)
        yield trained(case, "dgl", layer, lambda x: layer(graph, x, rows), rows)


def gatv2(case: Case) -> Forms:
    def layer(nn: Any, width: int) -> Any:
        return nn.GATv2Conv(width, width // HEADS, HEADS, add_self_loops=False)

    index, _ = sorted_edges(case)
    yield from forms(case, layer, lambda _: (index,))
    if case.library("torch"):
        plain_layer = filled(case, plain.Gatv2(case.tensors["x"].shape[1], HEADS))
        yield replace(trained(case, "torch", plain_layer, lambda x: plain_layer(x, index)), name="gathers and scatters")
    if dgl := case.library("dgl"):
        width, graph = case.tensors["x"].shape[1], dgl_graph(case, index)
        theirs = filled(case, dgl.nn.GATv2Conv(width, width // HEADS, HEADS, allow_zero_in_degree=True))
        yield trained(case, "dgl", theirs, lambda x: theirs(graph, x))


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
    yield from forms(case, layer, lambda _: (index, relations))
    if dgl := case.library("dgl"):
        width, count, graph = case.tensors["x"].shape[1], case.sizes["relation_count"], dgl_graph(case, index)
        theirs, pairs = filled(case, dgl.nn.RelGraphConv(width, width, count)), index[1] * count + relations
        shares = 1 / pairs.bincount()[pairs, None]
        yield trained(case, "dgl", theirs, lambda x: theirs(graph, x, relations, shares, presorted=True))


def edgeconv(case: Case) -> Forms:
    """For clouds of one size, a batched product searches faster than torch_cluster."""

    def search(x: Tensor) -> tuple[Tensor]:
        clouds = x.detach().view(case.sizes["clouds"], -1, x.shape[1])
        distances = torch.baddbmm(clouds.square().sum(2)[:, None], clouds, clouds.mT, alpha=-2)
        rows = torch.arange(len(x), device=x.device).view(*clouds.shape[:2], 1)
        senders = distances.topk(case.sizes["k"], largest=False, sorted=False).indices + rows[:, :1]
        return (torch.stack([senders.flatten(), rows.expand_as(senders).flatten()]),)

    yield from forms(case, lambda nn, width: nn.EdgeConv(torch.nn.Linear(2 * width, width)), search)
    if dgl := case.library("dgl"):
        width = case.tensors["x"].shape[1]
        theirs, weight = filled(case, dgl.nn.EdgeConv(width, width)), matrix(case, 2 * width, width).data
        # Its differences point the other way.
        theirs.phi.weight.data.copy_(weight[:width].T)
        theirs.theta.weight.data.copy_(-weight[width:].T)
        yield trained(case, "dgl", theirs, lambda x: theirs(dgl_graph(case, *search(x)), x))


def sorted_edges(case: Case) -> tuple[Tensor, Tensor]:
    senders, receivers = case.tensors["senders"], case.tensors["receivers"]
    order = (receivers * case.sizes["nodes"] + senders).argsort()
    return torch.stack([senders[order], receivers[order]]), order


def dgl_graph(case: Case, index: Tensor) -> Any:
    return case.library("dgl").graph((index[0], index[1]), num_nodes=len(case.tensors["x"]))


def forms(case: Case, make: Layer, arguments: Callable[[Tensor], tuple[Tensor, ...]], *leaves: Tensor) -> Forms:
    if pyg := case.library("torch_geometric"):
        layer = filled(case, make(pyg.nn, case.tensors["x"].shape[1]))
        # All rows share a process and PyG's functions. Past the default limit of 8 versions, they would run uncompiled.
        torch._dynamo.config.recompile_limit = 256
        compiled = torch.compile(layer, dynamic=False)
        yield trained(case, "torch_geometric", layer, lambda x: layer(x, *arguments(x)), *leaves)
        form = trained(case, "torch_geometric", layer, lambda x: compiled(x, *arguments(x)), *leaves)
        yield replace(form, name=f"{form.name}, compiled")


def trained(case: Case, library: str, layer: Any, forward: Callable[[Tensor], Tensor], *leaves: Tensor) -> Form:
    """Gives the output and the gradient of `x`, and computes those of the weights and of `leaves` too."""
    x = case.tensors["x"].requires_grad_()

    def call() -> tuple[Tensor, Tensor]:
        out = forward(x)
        return out, torch.autograd.grad(out.sum(), [x, *leaves, *layer.parameters()])[0]

    return Form(library, type(layer).__name__, call)


def filled(case: Case, layer: Any) -> Any:
    for name, parameter in layer.to(case.tensors["x"].device).named_parameters():
        parameter.data.copy_(by_formula(case, name, parameter.shape))
    return layer


def by_formula(case: Case, name: str, shape: torch.Size) -> Tensor:
    """The trainer's `Start::Formula`, in the peers' layouts."""
    if len(shape) == 1:
        return torch.zeros(shape)
    if name.endswith(".weight"):
        return matrix(case, shape[1], shape[0]).data.T
    rows, columns = math.prod(shape[:-1]), shape[-1]
    fans = sum(shape) if name in ("weight", "linear_r.W") else rows + columns
    return matrix(case, rows, columns).data.view(shape) * math.sqrt((rows + columns) / fans)
