"""PaiNN in plain PyTorch. The tests of `burn_scatter_gnn::Painn` take their expected values from it too."""

import math

import torch
from torch import Tensor
from torch.nn import Linear, ModuleList
from torch.nn.functional import silu

ELEMENTS = 119
# Under the root of a vector's norm, which has a kink at 0.
EPSILON = 1e-2


class Block(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """The first block has no vectors to send, and nothing reads those of the last."""

    def __init__(self, width: int, gaussians: int, is_first: bool, is_last: bool) -> None:
        super().__init__()
        self.gates = ["scalars", "directions"] + ([] if is_first else ["vectors"])
        self.changes = ["to_scalars", "to_products"] + ([] if is_last else ["to_vectors"])
        self.hidden, self.of_sender = Linear(width, width), Linear(width, len(self.gates) * width)
        self.filter = Linear(gaussians + 1, len(self.gates) * width, bias=False)
        self.mix = Linear(width, 2 * width, bias=False)
        self.context, self.change = Linear(2 * width, width), Linear(width, len(self.changes) * width)

    def forward(self, s: Tensor, v: Tensor, ends: Tensor, basis: Tensor, directions: Tensor) -> tuple[Tensor, Tensor]:
        senders, receivers = ends
        gates = self.of_sender(silu(self.hidden(s))).index_select(0, senders) * self.filter(basis)
        of_scalars, of_directions, *of_vectors = gates.chunk(len(self.gates), 1)
        sent = of_directions[:, None] * directions[..., None]
        for gate in of_vectors:
            sent = sent + gate[:, None] * v.index_select(0, senders)
        s, v = s.index_add(0, receivers, of_scalars), v.index_add(0, receivers, sent)

        measured, mixed = self.mix(v).chunk(2, 2)
        norms = (measured.square().sum(1) + EPSILON).sqrt()
        changes = self.change(silu(self.context(torch.cat([s, norms], 1))))
        added, of_products, *of_vectors = changes.chunk(len(self.changes), 1)
        for gate in of_vectors:
            v = v + gate[:, None] * mixed
        return s + added + of_products * (measured * mixed).sum(1), v


class Painn(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, width: int, blocks: int, gaussians: int, cutoff: float) -> None:
        super().__init__()
        self.embedding = torch.nn.Embedding(ELEMENTS, width)
        self.blocks = ModuleList(Block(width, gaussians, at == 0, at == blocks - 1) for at in range(blocks))
        self.readout = ModuleList([Linear(width, width // 2), Linear(width // 2, 1)])
        self.gaussians, self.cutoff = gaussians, cutoff

    def forward(self, elements: Tensor, ends: Tensor, displacements: Tensor) -> Tensor:
        """The energy of each atom."""
        distances = displacements.square().sum(1, keepdim=True).sqrt()
        centres = torch.arange(self.gaussians, device=ends.device)
        exponents = -0.5 * (distances * ((self.gaussians - 1) / self.cutoff) - centres).square()
        fade = 0.5 * torch.cos(distances.clamp(max=self.cutoff) * (math.pi / self.cutoff)) + 0.5
        # Subnormal numbers would slow the products.
        basis, directions = torch.cat([exponents.clamp(min=-50).exp() * fade, fade], 1), displacements / distances
        s = self.embedding(elements)
        v = s.new_zeros(len(s), 3, s.shape[1])
        for block in self.blocks:
            s, v = block(s, v, ends, basis, directions)
        energies: Tensor = self.readout[1](silu(self.readout[0](s)))
        return energies[:, 0]

    def parts(self, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        """Views of a tensor for each parameter, under the names of the Rust model, which keeps wide layers in parts."""
        parts = {}
        for path, tensor in tensors.items():
            if not path.startswith("blocks."):
                parts[path] = tensor
                continue
            _, at, layer, kind = path.split(".")
            block = self.blocks[int(at)]
            names = {
                "hidden": ["hidden"],
                "mix": ["measured", "mixed"],
                "context": ["from_scalars", "from_norms"][: tensor.dim()],
                "change": block.changes,
            }.get(layer, [f"{gate}.{layer}" for gate in block.gates])
            pieces = tensor.chunk(len(names), -1 if layer == "context" else 0)
            parts |= {f"blocks.{at}.{name}.{kind}": piece for name, piece in zip(names, pieces, strict=True)}
        return parts
