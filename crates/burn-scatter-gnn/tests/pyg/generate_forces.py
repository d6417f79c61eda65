"""Writes what tests/layers/forces.rs compares with: PaiNN's response and its gradients by a double backward pass, in f64.

Run it with `benches` on the PYTHONPATH. The batch has a molecule far from the origin, a crystal that is narrower than the
cutoff, a slab, and a lone atom.
"""

import itertools

import torch
from torch import Tensor

from comparison.peers.painn import Painn
from generate import save

CUTOFF = 4.0
OWNERS = torch.tensor([0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 3])
ELEMENTS = torch.tensor([6, 1, 1, 8, 1, 11, 17, 1, 6, 8, 1])
PERIODIC = torch.tensor([[0, 0, 0], [1, 1, 1], [1, 1, 0], [0, 0, 0]])


def pairs(positions: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
    """The ends and the shifts, by brute force."""
    found = []
    for receiver, sender in (OWNERS[:, None] == OWNERS).nonzero().tolist():
        reaches = [range(-4 * repeats, 4 * repeats + 1) for repeats in PERIODIC[OWNERS[sender]].tolist()]
        for shift in itertools.product(*reaches):
            way = positions[sender] - positions[receiver] + torch.tensor(shift).double() @ cells[OWNERS[sender]]
            if 0 < float(way.square().sum()) <= CUTOFF**2:
                found.append([sender, receiver, *shift])
    table = torch.tensor(found)
    return table[:, :2].T, table[:, 2:].double()


def main() -> None:
    torch.manual_seed(0)
    model = Painn(8, 3, 16, CUTOFF).double()
    corners = torch.tensor(list(itertools.product([0.0, 1.1], repeat=3)))
    positions = torch.cat([corners[:5] + 100, corners[[0, 3, 5]], corners[:3]]) + 0.2 * torch.randn(len(OWNERS), 3)
    positions, cells = positions.double(), (3 * torch.eye(3) + 0.3 * torch.randn(4, 3, 3)).double()
    (ends, shifts), strains = pairs(positions, cells), torch.zeros_like(cells).requires_grad_()

    moved = positions.clone().requires_grad_()
    ways = moved[ends[0]] - moved[ends[1]] + (shifts[:, None] @ cells[OWNERS[ends[0]]])[:, 0]
    ways = ways + (ways[:, None] @ strains[OWNERS[ends[0]]])[:, 0]
    energies = torch.zeros(len(cells)).double().index_add(0, OWNERS, model(ELEMENTS, ends, ways))
    slopes, virials = torch.autograd.grad(energies.sum(), [moved, strains], create_graph=True)
    stress = virials * (PERIODIC.any(1) / cells.det().abs())[:, None, None]

    tensors = {"positions": positions, "cells": cells, "owners": OWNERS, "elements": ELEMENTS, "periodic": PERIODIC}
    save("forces.weights.safetensors", model.parts(model.state_dict()))
    names = [name for name, _ in model.named_parameters()]
    for name, found in [("energies", energies), ("forces", -slopes), ("stress", stress)]:
        label = (torch.randn(found.shape) * found.detach().std()).float().double()
        loss = (found - label).square().mean()
        gradients = torch.autograd.grad(loss, list(model.parameters()), retain_graph=True, materialize_grads=True)
        save(f"forces.{name}.safetensors", model.parts(dict(zip(names, gradients, strict=True))))
        tensors |= {name: found, f"{name}.label": label, f"{name}.loss": loss[None]}
    save("forces.tensors.safetensors", tensors)


if __name__ == "__main__":
    main()
