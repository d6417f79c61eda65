"""Steps that change a dense `state`. Every form has a copy of its own."""

import itertools
from typing import Any

import torch
from torch import Tensor

from .form import Case, Form, Forms


def moving_average_square(case: Case) -> Forms:
    update, decay = case.tensors["update"], case.numbers["decay"]
    first, second, squares = case.tensors["state"].clone(), case.tensors["state"].clone(), torch.empty_like(update)
    yield Form("torch", "mul_ and addcmul_", lambda: first.mul_(decay).addcmul_(update, update, value=1 - decay))
    yield Form("torch", "mul and lerp_", lambda: second.lerp_(torch.mul(update, update, out=squares), 1 - decay))


def adam(case: Case) -> Forms:
    # The older PyTorch of another peer's interpreter may refuse to make a fused Adam.
    if case.library("torch"):
        yield adam_form(case, "Adam, fused", fused=True)
        yield adam_form(case, "Adam, foreach", foreach=True)


def adam_form(case: Case, name: str, **implementation: Any) -> Form:
    parameter, gradients = case.tensors["state"].clone().requires_grad_(), itertools.cycle(case.tensors["gradients"])
    optimizer = torch.optim.Adam([parameter], case.numbers["rate"], **implementation)

    def step() -> Tensor:
        parameter.grad = next(gradients)
        optimizer.step()
        return parameter

    return Form("torch", name, step)
