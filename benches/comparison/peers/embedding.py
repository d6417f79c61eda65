"""Lookup, backward pass and sparse Adam, on the next row of `batches`.

The table is `copies` times `block`, and the loss is the sum of the vectors times `weights`.
"""

import itertools
import math
from collections.abc import Callable

import torch
from torch import Tensor

from .form import Case, Form, Forms

BETAS, EPSILON = (0.9, 0.999), 1e-8

# Trains on some ids, and returns the vectors that it looked up.
Step = Callable[[Tensor], Tensor]


def sparse_adam(case: Case) -> Forms:
    yield from sparse_adam_alone(case)
    if case.library("torch"):
        yield form(case, "unique and index_copy_", by_hand)


def sparse_adam_alone(case: Case) -> Forms:
    """One form, for a table of which memory holds no second copy."""
    if case.library("torch"):
        yield form(case, "SparseAdam", by_optimizer)


def form(case: Case, name: str, prepare: Callable[[Tensor, Tensor, float], Step]) -> Form:
    table, batches = case.tensors["block"].repeat(case.sizes["copies"], 1), itertools.cycle(case.tensors["batches"])
    step = prepare(table, case.tensors["weights"], case.numbers["rate"])
    return Form("torch", name, lambda: step(next(batches)), lambda vectors: (vectors, table[case.tensors["watched"]]))


def by_optimizer(table: Tensor, weights: Tensor, rate: float) -> Step:
    optimizer = torch.optim.SparseAdam([table.requires_grad_()], rate, BETAS, EPSILON)

    def step(ids: Tensor) -> Tensor:
        table.grad = None
        vectors = torch.nn.functional.embedding(ids, table, sparse=True)
        torch.autograd.backward((vectors * weights).sum())
        optimizer.step()
        return vectors

    return step


def by_hand(table: Tensor, weights: Tensor, rate: float) -> Step:
    """The formulas of `SparseAdam` without its sparse tensors."""
    means, squares, numbers = torch.zeros_like(table), torch.zeros_like(table), itertools.count(1)

    def step(ids: Tensor) -> Tensor:
        vectors = table.index_select(0, ids).requires_grad_()
        (by_position,) = torch.autograd.grad((vectors * weights).sum(), vectors)
        rows, slots = ids.unique(return_inverse=True)
        gradient = table.new_zeros(len(rows), table.shape[1])
        gradient.scatter_add_(0, slots[:, None].expand(by_position.shape), by_position)

        mean = means.index_select(0, rows).lerp_(gradient, 1 - BETAS[0])
        square = squares.index_select(0, rows).lerp_(gradient.square_(), 1 - BETAS[1])
        means.index_copy_(0, rows, mean)
        squares.index_copy_(0, rows, square)
        number = next(numbers)
        size = rate * math.sqrt(1 - BETAS[1] ** number) / (1 - BETAS[0] ** number)
        moved = table.index_select(0, rows).addcdiv_(mean, square.sqrt_().add_(EPSILON), value=-size)
        table.index_copy_(0, rows, moved)
        return vectors

    return step
