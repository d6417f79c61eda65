"""The peers' ways to multiply by a matrix that is mostly zeros, with a gradient for the other factor."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import dropout, embedding_bag

from .adjacency import Adjacency, PreparedTranspose
from .products import Product

SPARSE_WAYS = ["CSR @", "CSR @, transpose prepared", "embedding_bag, transpose prepared"]


def multiplier(dense: Tensor, way: str) -> Callable[[float], Product]:
    """Prepares a matrix. The result takes a probability of dropout, and gives the product with what is left."""
    if way == "dense":
        return lambda probability: dropout(dense, probability).matmul
    rows, columns = dense.nonzero().T
    adjacency, values = Adjacency(rows, columns, (len(dense), dense.shape[1])), dense[rows, columns]
    if way == "CSR @":
        product = csr_product(adjacency)
        return lambda probability: product(dropout(values, probability))

    prepare = csr_product if way.startswith("CSR") else bag_product
    product, transposed = prepare(adjacency), prepare(adjacency.transposed())
    by_column = torch.argsort(columns * len(dense) + rows)

    def with_values(kept: Tensor) -> Product:
        forward, backward = product(kept), transposed(kept.index_select(0, by_column))
        return lambda x: PreparedTranspose.apply(x, forward, backward)

    return lambda probability: with_values(dropout(values, probability))


def csr_product(adjacency: Adjacency) -> Callable[[Tensor], Product]:
    offsets, columns = adjacency.offsets.int(), adjacency.columns.int()
    return lambda values: torch.sparse_csr_tensor(offsets, columns, values, adjacency.shape).matmul


def bag_product(adjacency: Adjacency) -> Callable[[Tensor], Product]:
    bags = partial(embedding_bag, adjacency.columns, offsets=adjacency.offsets, mode="sum", include_last_offset=True)
    return lambda values: partial(bags, per_sample_weights=values)
