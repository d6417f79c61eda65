"""Reductions of `src` by `index` into `slots` rows, along the dim `dim` if the inputs name one."""

import math
from functools import partial

import torch
from torch import Tensor

from .adjacency import Adjacency
from .form import Case, Form, Forms, trained
from .products import scipy_sum, torch_forms


def scatter_sum(case: Case) -> Forms:
    src, dim, index, expanded, shape = operands(case)
    narrow = index.int()
    yield Form("torch", "index_add_", lambda: src.new_zeros(shape).index_add_(dim, index, src))
    yield Form("torch", "index_add_, int32", lambda: src.new_zeros(shape).index_add_(dim, narrow, src))
    yield Form("torch", "scatter_add_", lambda: src.new_zeros(shape).scatter_add_(dim, expanded, src))
    yield from extensions(case, "sum")


def scatter_scalar(case: Case) -> Forms:
    src, _, index, _, (slots,) = operands(case)
    yield from scatter_sum(case)
    yield Form("torch", "bincount", lambda: torch.bincount(index, src, slots))


def scatter_max(case: Case) -> Forms:
    src, dim, index, expanded, shape = operands(case)

    def from_lowest() -> Tensor:
        # Leaving the base out costs PyTorch a pass over the index, which one over the output may beat.
        return src.new_full(shape, -math.inf).scatter_reduce_(dim, expanded, src, "amax").nan_to_num(neginf=0)

    yield Form(
        "torch",
        "scatter_reduce_",
        lambda: src.new_zeros(shape).scatter_reduce_(dim, expanded, src, "amax", include_self=False),
    )
    yield Form("torch", "scatter_reduce_ from -inf", from_lowest)
    yield Form(
        "torch",
        "index_reduce_",
        lambda: src.new_zeros(shape).index_reduce_(dim, index, src, "amax", include_self=False),
    )
    yield from extensions(case, "max")


def scatter_max_train(case: Case) -> Forms:
    return trained(scatter_max(case), case.tensors["src"])


def segments_sum(case: Case) -> Forms:
    src, _, index, _, shape = operands(case)
    adjacency = Adjacency(index, torch.arange(len(index), device=index.device), (shape[0], len(index)))
    yield from scatter_sum(case)
    yield from torch_forms(adjacency, src, "sum")
    yield from scipy_sum(case, adjacency, src)


def add_in_place(case: Case) -> Forms:
    src, dim, index, expanded, _ = operands(case)
    base = case.tensors["base"]
    yield Form("torch", "index_add_", partial(base.clone().index_add_, dim, index, src))
    yield Form("torch", "index_add_, int32", partial(base.clone().index_add_, dim, index.int(), src))
    yield Form("torch", "scatter_add_", partial(base.clone().scatter_add_, dim, expanded, src))


def extensions(case: Case, reduce: str) -> Forms:
    src, dim, index, _, shape = operands(case)
    slots = shape[dim]
    if pyg := case.library("torch_geometric"):
        yield Form("torch_geometric", "scatter", lambda: pyg.utils.scatter(src, index, dim, slots, reduce))
    if extension := case.library("torch_scatter"):
        yield Form("torch_scatter", "scatter", lambda: extension.scatter(src, index, dim, None, slots, reduce))


def operands(case: Case) -> tuple[Tensor, int, Tensor, Tensor, tuple[int, ...]]:
    """The source, the dim, the index, the index as a view of the source's shape, and the output's shape."""
    src, dim, index = case.tensors["src"], case.sizes.get("dim", 0), case.tensors["index"]
    # PyTorch's fast CPU path for `scatter_*` needs the stride of 0 that `expand` gives.
    expanded = index.view(-1, *[1] * (src.dim() - dim - 1)).expand(src.shape)
    return src, dim, index, expanded, (*src.shape[:dim], case.sizes["slots"], *src.shape[dim + 1 :])
