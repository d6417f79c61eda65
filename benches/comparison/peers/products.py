"""The peers' ways to reduce the rows of `x` along a prepared adjacency."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from .adjacency import Adjacency
from .form import Case, Form, Forms

Product = Callable[[Tensor], Tensor]


def torch_products(adjacency: Adjacency, reduce: str, dtype: torch.dtype) -> Iterator[tuple[str, Product]]:
    """PyTorch's kernels for "sum" or "max". MKL and cuSPARSE work in int32, so the sums get both index types."""
    wide = adjacency.csr(torch.int64, dtype)
    if reduce == "sum":
        yield "CSR @", wide.matmul
        yield "CSR @, int32", adjacency.csr(torch.int32, dtype).matmul
    if wide.is_cpu:
        yield f"sparse.mm {reduce}", lambda x: torch.sparse.mm(wide, x, reduce)
    columns, offsets = adjacency.columns, adjacency.offsets
    yield "embedding_bag", lambda x: embedding_bag(columns, x, offsets, mode=reduce, include_last_offset=True)


def torch_forms(adjacency: Adjacency, x: Tensor, reduce: str) -> Forms:
    for name, product in torch_products(adjacency, reduce, x.dtype):
        yield Form("torch", name, partial(product, x))


def scipy_sum(case: Case, adjacency: Adjacency, x: Tensor) -> Forms:
    if x.is_cpu and (scipy := case.library("scipy")):
        csr = adjacency.csr(torch.int32)
        parts = csr.values().numpy(), csr.col_indices().numpy(), csr.crow_indices().numpy()
        matrix, array = scipy.sparse.csr_array(parts, adjacency.shape), x.numpy()
        yield Form("scipy", "CSR @", lambda: matrix @ array)
