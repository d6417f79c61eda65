"""The softmax of `src` among the rows that share an entry of `index`, which may be prepared."""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from .adjacency import Adjacency
from .form import Case, Form, Forms


def edge_softmax(case: Case) -> Forms:
    src, index, slots = case.tensors["src"], case.tensors["index"], case.sizes["slots"]
    adjacency = Adjacency(index, torch.arange(len(index), device=index.device), (slots, len(index)))
    order, offsets, expanded = adjacency.columns, adjacency.offsets, index[:, None].expand(src.shape)

    def by_scatter(rows: Tensor, reduce: str) -> Tensor:
        base = rows.new_full((slots, rows.shape[1]), 0 if reduce == "sum" else -math.inf)
        return base.scatter_reduce_(0, expanded, rows, "sum" if reduce == "sum" else "amax")

    def by_bags(rows: Tensor, reduce: str) -> Tensor:
        return embedding_bag(order, rows, offsets, mode=reduce, include_last_offset=True)

    def in_place(maximum: Callable[[Tensor, str], Tensor], total: Callable[[Tensor, str], Tensor]) -> Tensor:
        powers = maximum(src, "max").index_select(0, index)
        torch.sub(src, powers, out=powers).exp_()
        return powers.div_(total(powers, "sum").index_select(0, index))

    yield Form("torch", "scatter_reduce_", partial(in_place, by_scatter, by_scatter))
    yield Form("torch", "scatter_reduce_ and embedding_bag", partial(in_place, by_scatter, by_bags))
    if pyg := case.library("torch_geometric"):
        softmax, inverse = pyg.utils.softmax, order.argsort()
        yield Form("torch_geometric", "softmax", lambda: softmax(src, index, num_nodes=slots))
        yield Form(
            "torch_geometric",
            "softmax by offsets",
            lambda: softmax(src.index_select(0, order), ptr=offsets).index_select(0, inverse),
        )
    if extension := case.library("torch_scatter"):
        yield Form("torch_scatter", "scatter_softmax", lambda: extension.scatter_softmax(src, index, 0, slots))
