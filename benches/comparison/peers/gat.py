"""One training step of the trainer's GAT on a whole graph."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import Parameter
from torch.nn.functional import dropout, elu, leaky_relu

from .adjacency import Adjacency
from .form import Case, Forms
from .products import Product
from .training import L2_PENALTY, Step, adam_step, bias, classes, matrix, training_form
from .weighted import SPARSE_WAYS, multiplier

HEADS, HIDDEN, SLOPE, DROPOUT, RATE = 8, 8, 0.2, 0.6, 0.005

# From the vectors that score senders and receivers, and the probability of dropout, to a layer on projected rows.
Attention = Callable[[Parameter, Parameter, float], Product]


def gat(case: Case) -> Forms:
    x, senders, receivers = case.tensors["x"], case.tensors["senders"], case.tensors["receivers"]
    loops = torch.arange(len(x), device=x.device)
    graph = Adjacency(torch.cat([receivers, loops]), torch.cat([senders, loops]), (len(x), len(x)))
    for way in SPARSE_WAYS:
        model = partial(start, case, multiplier(x, way), partial(by_hand, graph))
        yield training_form(case, "torch", f"scatter_add_, features {way}", DROPOUT, model)
    if pyg := case.library("torch_geometric"):
        for way in ["dense", *SPARSE_WAYS[1:]]:
            model = partial(start, case, multiplier(x, way), partial(by_layer, pyg, graph))
            yield training_form(case, "torch_geometric", f"GATConv, features {way}", DROPOUT, model)


def start(case: Case, features: Callable[[float], Product], attention: Attention, probability: float) -> Step:
    train = case.tensors["train"]
    labels = case.tensors["labels"][train]
    parameters: list[Parameter] = []

    def layer(inputs: int, heads: int, width: int) -> tuple[Tensor, Product]:
        weight, offset = matrix(case, inputs, heads * width), bias(case, heads * width)
        of_senders, of_receivers = matrix(case, heads, width), matrix(case, heads, width)
        parameters.extend([weight, offset, of_senders, of_receivers])
        attend = attention(of_senders, of_receivers, probability)
        return weight, lambda rows: attend(rows) + offset

    first_weight, first = layer(case.tensors["x"].shape[1], HEADS, HIDDEN)
    second_weight, second = layer(HEADS * HIDDEN, 1, classes(case))

    def forward() -> tuple[Tensor, Tensor]:
        hidden = dropout(elu(first(features(probability)(first_weight))), probability)
        return second(hidden @ second_weight).index_select(0, train), labels

    return adam_step([{"params": parameters, "weight_decay": L2_PENALTY}], RATE, forward)


def by_hand(graph: Adjacency, of_senders: Parameter, of_receivers: Parameter, probability: float) -> Product:
    senders, receivers, nodes, (heads, width) = graph.columns, graph.rows, graph.shape[0], of_senders.shape

    def by_receiver(rows: Tensor) -> Tensor:
        return receivers[:, None].expand(rows.shape)

    def total(rows: Tensor) -> Tensor:
        return rows.new_zeros(nodes, rows.shape[1]).scatter_add_(0, by_receiver(rows), rows)

    def attend(rows: Tensor) -> Tensor:
        by_head = rows.view(nodes, heads, width)
        sent, received = (by_head * of_senders).sum(2), (by_head * of_receivers).sum(2)
        scores = leaky_relu(sent.index_select(0, senders) + received.index_select(0, receivers), SLOPE)
        peaks = scores.new_full((nodes, heads), -math.inf)
        peaks.scatter_reduce_(0, by_receiver(scores), scores.detach(), "amax")
        powers = (scores - peaks.index_select(0, receivers)).exp_()
        shares = dropout(powers / total(powers).index_select(0, receivers), probability)
        # The gradient of `gather` is a `scatter_add_`, which beats the `index_add_` of `index_select`.
        messages = rows.gather(0, senders[:, None].expand(-1, heads * width)).view(-1, heads, width)
        return total((messages * shares[:, :, None]).flatten(1))

    return attend


def by_layer(pyg: Any, graph: Adjacency, of_senders: Parameter, of_receivers: Parameter, probability: float) -> Product:
    """PyG's layer, with its product and bias left to the caller, and with the loops added once."""
    heads, width = of_senders.shape
    layer = pyg.nn.GATConv(1, width, heads, negative_slope=SLOPE, dropout=probability, add_self_loops=False, bias=False)
    layer.lin, layer.att_src, layer.att_dst = torch.nn.Identity(), of_senders, of_receivers
    return partial(layer, edge_index=torch.stack([graph.columns, graph.rows]))
