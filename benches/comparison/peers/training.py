"""What the peers' versions of the trainer's models share."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor

from .form import Case, Form

L2_PENALTY = 5e-4

# Trains once, and returns the loss.
Step = Callable[[], float]


def training_form(case: Case, library: str, name: str, dropout: float, start: Callable[[float], Step]) -> Form:
    """`start` makes a fresh model with a probability of dropout.

    No two libraries draw the same masks, so what is compared is the probability, and the losses of a model without any.
    """

    def comparable(_loss: float) -> tuple[Tensor, Tensor]:
        step = start(0)
        return torch.tensor([step() for _ in range(case.sizes["steps"])]), torch.tensor([dropout])

    # Made at the first call, since another interpreter may run this library, and this one not be able to.
    timed = cache(lambda: start(dropout))
    return Form(library, name, lambda: timed()(), comparable)


def adam_step(groups: list[dict[str, Any]], rate: float, forward: Callable[[], tuple[Tensor, Tensor]]) -> Step:
    """`forward` returns the logits and the labels."""
    optimizer = torch.optim.Adam(groups, rate, fused=True)

    def step() -> float:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(*forward())
        torch.autograd.backward(loss)
        optimizer.step()
        return float(loss.detach())

    return step


def matrix(case: Case, rows: int, columns: int) -> torch.nn.Parameter:
    """The weights of the trainer's `Start::Formula`."""
    positions = torch.arange(1, rows * columns + 1, dtype=torch.float64)
    values = (2 * (positions.square() * math.sqrt(2)).frac() - 1) * math.sqrt(6 / (rows + columns))
    return torch.nn.Parameter(values.view(rows, columns).to(case.tensors["x"]))


def bias(case: Case, size: int) -> torch.nn.Parameter:
    return torch.nn.Parameter(case.tensors["x"].new_zeros(size))


def classes(case: Case) -> int:
    return int(case.tensors["labels"].max()) + 1
