"""One training step of the trainer's GIN on the next row of `batches`, with the joining of its graphs."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import dropout

from .adjacency import Adjacency, PreparedTranspose
from .form import Case, Forms
from .products import Product, torch_products
from .training import Step, adam_step, bias, classes, matrix, training_form

DEPTH, HIDDEN, DROPOUT, RATE = 4, 32, 0.5, 0.01


@dataclass(frozen=True)
class Batch:
    x: Tensor
    # Adds the sum of each node's neighbours to its own row.
    aggregate: Product
    # Sums the rows of each graph.
    pool: Product


# Features, and senders above receivers.
Graph = tuple[Tensor, Tensor]
Join = Callable[[list[int]], Batch]


def gin(case: Case) -> Forms:
    graphs = separate_graphs(case)
    for way in ["scatter_add_", "CSR @, int32", "embedding_bag"]:
        model = partial(start, case, partial(by_hand, graphs, way))
        yield training_form(case, "torch", f"cat and {way}", DROPOUT, model)
    if pyg := case.library("torch_geometric"):
        model = partial(start, case, by_layer(pyg, graphs))
        yield training_form(case, "torch_geometric", "Batch and GINConv", DROPOUT, model)


def start(case: Case, join: Join, probability: float) -> Step:
    batches, features = itertools.cycle(case.tensors["batches"]), case.tensors["x"].shape[1]
    parameters: list[Tensor] = []

    def linear(inputs: int, outputs: int) -> Product:
        weight, offset = matrix(case, inputs, outputs), bias(case, outputs)
        parameters.extend([weight, offset])
        return lambda rows: torch.addmm(offset, rows, weight)

    def network(inputs: int) -> Product:
        inner, outer = linear(inputs, HIDDEN), linear(HIDDEN, HIDDEN)
        norm = torch.nn.BatchNorm1d(HIDDEN, device=case.tensors["x"].device)
        parameters.extend(norm.parameters())
        return lambda rows: outer(norm(inner(rows)).relu_())

    layers = [network(HIDDEN if at else features) for at in range(DEPTH)]
    readout = linear(features + DEPTH * HIDDEN, classes(case))

    def forward() -> tuple[Tensor, Tensor]:
        chosen = next(batches)
        batch = join(chosen.tolist())
        rows, sums = batch.x, [batch.pool(batch.x)]
        for layer in layers:
            rows = layer(batch.aggregate(rows)).relu_()
            sums.append(batch.pool(rows))
        return readout(dropout(torch.cat(sums, 1), probability)), case.tensors["labels"][chosen]

    return adam_step([{"params": parameters}], RATE, forward)


def separate_graphs(case: Case) -> list[Graph]:
    """Each graph's nodes count from 0, and its edges are sorted by receiver."""
    x, owners = case.tensors["x"], case.tensors["owners"]
    edges = Adjacency(case.tensors["receivers"], case.tensors["senders"], (len(x), len(x)))
    sizes, edge_owners = owners.bincount(), owners[edges.rows]
    ends = torch.stack([edges.columns, edges.rows]) - (sizes.cumsum(0) - sizes)[edge_owners]
    edge_counts = edge_owners.bincount(minlength=len(sizes))
    return list(zip(torch.split(x, sizes.tolist()), torch.split(ends, edge_counts.tolist(), 1), strict=True))


def by_hand(graphs: list[Graph], way: str, chosen: list[int]) -> Batch:
    features, edges = zip(*(graphs[graph] for graph in chosen), strict=True)
    x, ends = torch.cat(features), torch.cat(edges, 1)
    sizes = torch.tensor([len(part) for part in features], device=x.device)
    edge_counts = torch.tensor([part.shape[1] for part in edges], device=x.device)
    senders, receivers = ends + (sizes.cumsum(0) - sizes).repeat_interleave(edge_counts)
    owners = torch.repeat_interleave(sizes)

    def add_into(base: Tensor, index: Tensor, rows: Tensor) -> Tensor:
        return base.scatter_add(0, index[:, None].expand(rows.shape), rows)

    def pool(rows: Tensor) -> Tensor:
        return add_into(rows.new_zeros(len(chosen), rows.shape[1]), owners, rows)

    if way == "scatter_add_":
        return Batch(x, lambda rows: add_into(rows, receivers, rows.index_select(0, senders)), pool)
    adjacency = Adjacency(receivers, senders, (len(x), len(x)), is_sorted=True)
    product = next(product for name, product in torch_products(adjacency, "sum", x.dtype) if name == way)
    # Every edge runs both ways, so the matrix is its own transpose.
    return Batch(x, lambda rows: PreparedTranspose.apply(rows, product, product) + rows, pool)


def by_layer(pyg: Any, graphs: list[Graph]) -> Join:
    """PyG's layer, with its network left to the caller."""
    data = [pyg.data.Data(x=x, edge_index=edges) for x, edges in graphs]
    layer = pyg.nn.GINConv(torch.nn.Identity()).to(graphs[0][0].device)

    def join(chosen: list[int]) -> Batch:
        batch = pyg.data.Batch.from_data_list([data[graph] for graph in chosen])
        pool = partial(pyg.nn.global_add_pool, batch=batch.batch, size=len(chosen))
        return Batch(batch.x, partial(layer, edge_index=batch.edge_index), pool)

    return join
