"""One training step of the trainer's GCN on a whole graph."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import dropout

from .form import Case, Forms
from .products import Product
from .training import L2_PENALTY, Step, adam_step, bias, classes, matrix, training_form
from .weighted import SPARSE_WAYS, multiplier

HIDDEN, DROPOUT, RATE = 16, 0.5, 0.01


def gcn(case: Case) -> Forms:
    x, graph = case.tensors["x"], normalised_graph(case)
    for way in SPARSE_WAYS:
        model = partial(start, case, multiplier(x, way), multiplier(graph, way)(0))
        yield training_form(case, "torch", f"features and graph by {way}", DROPOUT, model)
    if pyg := case.library("torch_geometric"):
        for way in ["dense", SPARSE_WAYS[-1]]:
            model = partial(start, case, multiplier(x, way), by_layer(case, pyg))
            yield training_form(case, "torch_geometric", f"GCNConv, features {way}", DROPOUT, model)


def start(case: Case, features: Callable[[float], Product], propagate: Product, probability: float) -> Step:
    train = case.tensors["train"]
    labels = case.tensors["labels"][train]
    first = [matrix(case, case.tensors["x"].shape[1], HIDDEN), bias(case, HIDDEN)]
    second = [matrix(case, HIDDEN, classes(case)), bias(case, classes(case))]

    def forward() -> tuple[Tensor, Tensor]:
        hidden = dropout((propagate(features(probability)(first[0])) + first[1]).relu_(), probability)
        return propagate(hidden @ second[0]).index_select(0, train) + second[1], labels

    return adam_step([{"params": first, "weight_decay": L2_PENALTY}, {"params": second}], RATE, forward)


def normalised_graph(case: Case) -> Tensor:
    """With a loop at each node."""
    x = case.tensors["x"]
    graph = torch.eye(len(x), device=x.device)
    graph[case.tensors["receivers"], case.tensors["senders"]] = 1
    scales = graph.sum(1).rsqrt()
    return scales[:, None] * graph * scales


def by_layer(case: Case, pyg: Any) -> Product:
    """PyG's layer, with its product and bias left to the caller."""
    layer = pyg.nn.GCNConv(1, 1, cached=True, bias=False)
    layer.lin = torch.nn.Identity()
    return partial(layer, edge_index=torch.stack([case.tensors["senders"], case.tensors["receivers"]]))
