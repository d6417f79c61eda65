"""What the peers may prepare from edges before the clock starts."""

from typing import Any

import torch
from torch import Tensor


class Adjacency:
    """Edges sorted by row and then column. Repeated edges are kept, so that every side does the same work."""

    def __init__(self, rows: Tensor, columns: Tensor, shape: tuple[int, int], is_sorted: bool = False) -> None:
        order = slice(None) if is_sorted else torch.argsort(rows * shape[1] + columns)
        self.rows, self.columns, self.shape = rows[order], columns[order], shape
        self.offsets = torch.searchsorted(self.rows, torch.arange(shape[0] + 1, device=rows.device))

    def csr(self, index_dtype: torch.dtype, dtype: torch.dtype = torch.float32) -> Tensor:
        ones = torch.ones(len(self.columns), dtype=dtype, device=self.columns.device)
        return torch.sparse_csr_tensor(self.offsets.to(index_dtype), self.columns.to(index_dtype), ones, self.shape)

    def transposed(self) -> "Adjacency":
        return Adjacency(self.columns, self.rows, (self.shape[1], self.shape[0]))


class PreparedTranspose(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """A linear map with its transpose given, which spares PyTorch a sort in every backward pass, as `Edges` does."""

    @staticmethod
    def forward(context: Any, x: Tensor, product: Any, transposed_product: Any) -> Any:
        context.transposed_product = transposed_product
        return product(x.detach())

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Any:
        return context.transposed_product(gradients[0].contiguous()), None, None
