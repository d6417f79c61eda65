"""A step of Adam on energies and forces, by a double backward pass, which `torch.compile` does not take."""

import torch

from .form import Case, Forms
from .layers import by_formula
from .painn import Painn
from .training import Step, matrix, training_form


def painn(case: Case) -> Forms:
    x, elements, energies, forces = (case.tensors[name] for name in ["x", "elements", "energies", "forces"])
    cutoff, owners = case.numbers["cutoff"], case.tensors["owners"]
    distances = torch.cdist(x, x, compute_mode="donot_use_mm_for_euclid_dist")
    ends = ((owners[:, None] == owners) & (distances > 0) & (distances <= cutoff)).nonzero().T.flip(0).contiguous()

    def start(_dropout: float) -> Step:
        model = Painn(case.sizes["width"], case.sizes["blocks"], case.sizes["gaussians"], cutoff).to(x.device)
        for name, part in model.parts(model.state_dict()).items():
            part.copy_(matrix(case, *part.shape).data if "embedding" in name else by_formula(case, name, part.shape))
        optimizer = torch.optim.Adam(model.parameters(), case.numbers["rate"], fused=True)

        def step() -> float:
            optimizer.zero_grad()
            moved = x.detach().requires_grad_()
            of_atoms = model(elements, ends, moved.index_select(0, ends[0]) - moved.index_select(0, ends[1]))
            found = torch.zeros_like(energies).index_add(0, owners, of_atoms)
            slopes = torch.autograd.grad(found.sum(), moved, create_graph=True)[0]
            loss = (found - energies).square().mean() + (slopes + forces).square().mean()
            torch.autograd.backward(loss)
            optimizer.step()
            return float(loss.detach())

        return step

    yield training_form(case, "torch", "double backward", 0, start)
