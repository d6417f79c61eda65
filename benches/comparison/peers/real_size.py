"""The baseline of the Open Graph Benchmark in PyG: graph layers with batch normalisation, ReLU and dropout between."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import dropout

from . import plain
from .adjacency import Adjacency
from .form import Case, Form, Forms
from .training import Step, adam_step, matrix, training_form

# Makes a layer from PyG's `nn`, and its inputs, outputs and heads.
Layer = Callable[[Any, int, int, int], Any]
# Makes the network's forward pass from a probability of dropout, and gives its modules too.
Build = Callable[[float], tuple[Callable[[], Tensor], torch.nn.Module]]


def sage_layer(nn: Any, inputs: int, outputs: int, _heads: int) -> Any:
    return nn.SAGEConv(inputs, outputs)


def gcn_layer(nn: Any, inputs: int, outputs: int, _heads: int) -> Any:
    return nn.GCNConv(inputs, outputs, normalize=False)


def gat_layer(nn: Any, inputs: int, outputs: int, heads: int) -> Any:
    return nn.GATConv(inputs, outputs // heads, heads, add_self_loops=False)


def sage(case: Case) -> Forms:
    graph = adjacency(case, loops=False)
    yield from trained(case, networks(case, sage_layer, graph.csr(torch.int64), "CSR"))
    if case.library("torch"):
        means = graph.csr(torch.int64)
        means.values().div_(graph.offsets.diff()[graph.rows])
        yield from trained(case, iter([("CSR", partial(network, case, plain.Sage, means, False))]), "torch")


def sage_infer(case: Case) -> Forms:
    for name, build in networks(case, sage_layer, adjacency(case, loops=False).csr(torch.int64), "CSR"):
        forward, modules = build(0)
        modules.eval()
        yield Form("torch_geometric", name, torch.no_grad()(forward))


def gcn(case: Case) -> Forms:
    graph = adjacency(case, loops=True)
    csr, scales = graph.csr(torch.int64), graph.offsets.diff().rsqrt()
    csr.values().copy_(scales[graph.rows] * scales[graph.columns])
    return trained(case, networks(case, gcn_layer, csr, "CSR"))


def gat(case: Case) -> Forms:
    """PyG turns a CSR matrix into an edge index for attention, and can compile only the latter."""
    graph = adjacency(case, loops=True)
    return trained(case, networks(case, gat_layer, torch.stack([graph.columns, graph.rows]), "sorted edge index"))


def adjacency(case: Case, loops: bool) -> Adjacency:
    nodes = case.sizes["nodes"]
    own = torch.arange(nodes if loops else 0, device=case.tensors["x"].device)
    receivers, senders = (torch.cat([case.tensors[end], own]) for end in ["receivers", "senders"])
    return Adjacency(receivers, senders, (nodes, nodes))


def networks(case: Case, layer: Layer, graph: Tensor, kind: str) -> Iterator[tuple[str, Build]]:
    if pyg := case.library("torch_geometric"):
        yield kind, partial(network, case, partial(layer, pyg.nn), graph, False)
        yield f"{kind}, compiled", partial(network, case, partial(layer, pyg.nn), graph, True)


def network(
    case: Case, layer: Callable[[int, int, int], Any], graph: Tensor, is_compiled: bool, probability: float
) -> tuple[Callable[[], Tensor], torch.nn.Module]:
    x, sizes = case.tensors["x"], case.tensors["layers"].tolist()
    layers = torch.nn.ModuleList(layer(*each) for each in sizes)
    norms = torch.nn.ModuleList(torch.nn.BatchNorm1d(width) for width, *_ in sizes[1:])
    modules = torch.nn.ModuleList([layers, norms]).to(x.device)
    start_by_formula(case, layers)

    def forward() -> Tensor:
        rows: Tensor = layers[0](x, graph)
        for norm, following in zip(norms, layers[1:], strict=True):
            rows = following(dropout(norm(rows).relu_(), probability), graph)
        return rows

    # All rows share a process and PyG's functions. Past the default limit of 8 versions, these would run uncompiled.
    torch._dynamo.config.recompile_limit = 256
    return torch.compile(forward) if is_compiled else forward, modules


def start_by_formula(case: Case, layers: torch.nn.Module) -> None:
    for parameter in layers.parameters():
        if parameter.dim() == 1:
            parameter.data.zero_()
        elif parameter.dim() == 2:
            parameter.data.copy_(matrix(case, parameter.shape[1], parameter.shape[0]).data.T)
        else:
            parameter.data.copy_(matrix(case, *parameter.shape[1:]).data)


def trained(case: Case, builds: Iterator[tuple[str, Build]], library: str = "torch_geometric") -> Forms:
    train = case.tensors["train"]
    labels = case.tensors["labels"][train]

    def start(build: Build, probability: float) -> Step:
        forward, modules = build(probability)
        return adam_step([{"params": modules.parameters()}], case.numbers["rate"], lambda: (forward()[train], labels))

    for name, build in builds:
        yield training_form(case, library, name, case.numbers["dropout"], partial(start, build))
