"""Passing `x` along prepared edges, from `senders` to `receivers`."""

from functools import partial

import torch
from torch import Tensor

from .adjacency import Adjacency, PreparedTranspose
from .form import Case, Form, Forms, trained
from .products import scipy_sum, torch_forms, torch_products


def propagate_sum(case: Case) -> Forms:
    x, adjacency = operands(case)
    yield from differentiable(case, adjacency, "sum")
    yield from scipy_sum(case, adjacency, x)


def propagate_sum_train(case: Case) -> Forms:
    x, adjacency = operands(case)
    yield from trained(differentiable(case, adjacency, "sum"), x)
    yield from trained(with_prepared_transpose(adjacency, x), x)


def propagate_max_train(case: Case) -> Forms:
    x, adjacency = operands(case)
    return trained(differentiable(case, adjacency, "max"), x)


def differentiable(case: Case, adjacency: Adjacency, reduce: str) -> Forms:
    x, senders, offsets = case.tensors["x"], adjacency.columns, adjacency.offsets
    yield from torch_forms(adjacency, x, reduce)
    if pyg := case.library("torch_geometric"):
        edges = pyg.EdgeIndex(torch.stack([adjacency.rows, senders]), sparse_size=adjacency.shape, sort_order="row")
        edges.fill_cache_()
        yield Form("torch_geometric", "EdgeIndex.matmul", lambda: edges.matmul(x, reduce=reduce))
    if extension := case.library("torch_scatter"):
        segment_csr = partial(extension.segment_csr, indptr=offsets, reduce=reduce)
        yield Form("torch_scatter", "segment_csr", lambda: segment_csr(x.index_select(0, senders)))


def with_prepared_transpose(adjacency: Adjacency, x: Tensor) -> Forms:
    transposed = dict(torch_products(adjacency.transposed(), "sum", x.dtype))
    for name, product in torch_products(adjacency, "sum", x.dtype):
        call = partial(PreparedTranspose.apply, x, product, transposed[name])
        yield Form("torch", f"{name}, transpose prepared", call)


def operands(case: Case) -> tuple[Tensor, Adjacency]:
    x = case.tensors["x"]
    return x, Adjacency(case.tensors["receivers"], case.tensors["senders"], (len(x), len(x)))
