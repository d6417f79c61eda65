"""Reductions of `src` by `index` into `slots` rows."""

import math

import torch
from torch import Tensor

from .adjacency import Adjacency
from .form import Case, Form, Forms, trained
from .products import scipy_sum, torch_forms


def scatter_sum(case: Case) -> Forms:
    src, index, expanded, shape = operands(case)
    narrow = index.int()
    yield Form("torch", "index_add_", lambda: src.new_zeros(shape).index_add_(0, index, src))
    yield Form("torch", "index_add_, int32", lambda: src.new_zeros(shape).index_add_(0, narrow, src))
    yield Form("torch", "scatter_add_", lambda: src.new_zeros(shape).scatter_add_(0, expanded, src))
    yield from extensions(case, "sum")


def scatter_scalar(case: Case) -> Forms:
    src, index, _, (slots,) = operands(case)
    yield from scatter_sum(case)
    yield Form("torch", "bincount", lambda: torch.bincount(index, src, slots))


def scatter_max(case: Case) -> Forms:
    src, index, expanded, shape = operands(case)

    def from_lowest() -> Tensor:
        # Leaving the base out costs PyTorch a pass over the index, which one over the output may beat.
        return src.new_full(shape, -math.inf).scatter_reduce_(0, expanded, src, "amax").nan_to_num(neginf=0)

    yield Form(
        "torch",
        "scatter_reduce_",
        lambda: src.new_zeros(shape).scatter_reduce_(0, expanded, src, "amax", include_self=False),
    )
    yield Form("torch", "scatter_reduce_ from -inf", from_lowest)
    yield Form(
        "torch", "index_reduce_", lambda: src.new_zeros(shape).index_reduce_(0, index, src, "amax", include_self=False)
    )
    yield from extensions(case, "max")


def scatter_max_train(case: Case) -> Forms:
    return trained(scatter_max(case), case.tensors["src"])


def segments_sum(case: Case) -> Forms:
    src, index, _, shape = operands(case)
    adjacency = Adjacency(index, torch.arange(len(index), device=index.device), (shape[0], len(index)))
    yield from scatter_sum(case)
    yield from torch_forms(adjacency, src, "sum")
    yield from scipy_sum(case, adjacency, src)


def extensions(case: Case, reduce: str) -> Forms:
    src, index, _, (slots, *_) = operands(case)
    if pyg := case.library("torch_geometric"):
        yield Form("torch_geometric", "scatter", lambda: pyg.utils.scatter(src, index, 0, slots, reduce))
    if extension := case.library("torch_scatter"):
        yield Form("torch_scatter", "scatter", lambda: extension.scatter(src, index, 0, None, slots, reduce))


def operands(case: Case) -> tuple[Tensor, Tensor, Tensor, tuple[int, ...]]:
    """The source, the index, the index as a view of the source's shape, and the output's shape."""
    src, index = case.tensors["src"], case.tensors["index"]
    # PyTorch's fast CPU path for `scatter_*` needs the stride of 0 that `expand` gives.
    expanded = index.view(-1, *[1] * (src.dim() - 1)).expand(src.shape)
    return src, index, expanded, (case.sizes["slots"], *src.shape[1:])
