"""The forward and backward pass of attention within graphs of one size, which PyTorch takes as a batch."""

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from .form import Case, Form, Forms


def graph_attention(case: Case) -> Forms:
    rows = [case.tensors[name] for name in ["query", "key", "value", "upstream"]]
    views = [tensor.unflatten(0, (case.sizes["graphs"], -1)).transpose(1, 2) for tensor in rows]

    def form(name: str, tensors: list[Tensor]) -> Form:
        leaves = [tensor.detach().requires_grad_() for tensor in tensors[:3]]

        def call() -> tuple[Tensor, ...]:
            out = scaled_dot_product_attention(*leaves)
            return out, *torch.autograd.grad(out, leaves, tensors[3])

        return Form("torch", name, call, lambda outputs: tuple(output.transpose(1, 2) for output in outputs))

    yield form("scaled_dot_product_attention", views)
    yield form("scaled_dot_product_attention, heads first", [view.contiguous() for view in views])
