"""One way in which a peer does a row's work."""

import importlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor


@dataclass(frozen=True)
class Case:
    """A row's inputs, on the device, with indices as int64."""

    tensors: dict[str, Tensor]
    sizes: dict[str, int]
    numbers: dict[str, float]
    # The libraries that this interpreter was chosen for.
    libraries: list[str]

    def library(self, name: str) -> Any:
        """The module, or None if it does not run here."""
        return importlib.import_module(name) if name in self.libraries else None


@dataclass(frozen=True)
class Form:
    library: str
    name: str
    # Returns a tensor or an array, or a tuple of them. Only this is timed.
    call: Callable[[], Any]
    # Turns what `call` returns into what is checked against ours.
    comparable: Callable[[Any], Any] = lambda outputs: outputs


Forms = Iterator[Form]


def trained(forms: Forms, leaf: Tensor) -> Forms:
    """Makes each form give the gradient of its output's sum too."""
    leaf.requires_grad_()

    def with_gradient(form: Form) -> Form:
        def call() -> tuple[Tensor, Tensor]:
            out = form.call()
            return out, torch.autograd.grad(out.sum(), leaf)[0]

        return replace(form, call=call)

    return map(with_gradient, forms)
