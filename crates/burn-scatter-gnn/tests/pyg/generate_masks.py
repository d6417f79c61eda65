"""Writes what PyG's explainers get from the stored layers with a factor on each message, for tests/layers/masks.rs.

PyG cannot mask an R-GCN, and has no bipartite GCN. It ignores the factor of a self-loop that a layer replaces, so those
are 1 here.
"""

from collections.abc import Callable

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import ModuleDict
from torch_geometric.explain.algorithm.utils import clear_masks, set_masks

import generate
import generate_edges
from generate import BIPARTITE, EDGES, FOLDER, save

LEFT_OUT = ("pool", "rgcn", "gcn_bipartite")


def masked(model: ModuleDict, name: str, forward: Callable[[], Tensor], upstream: Tensor) -> dict[str, Tensor]:
    edges = BIPARTITE if name.endswith("bipartite") else EDGES
    mask = (torch.rand(edges.shape[1]) * 2).to(upstream)
    if edges is EDGES:
        mask[edges[0] == edges[1]] = 1
    set_masks(model[name], mask.requires_grad_(), edges, apply_sigmoid=False)
    output = forward()
    clear_masks(model[name])
    (gradient,) = torch.autograd.grad((output * upstream).sum(), mask)
    return {"mask": mask, "output": output, "gradient": gradient}


def main() -> None:
    torch.manual_seed(0)
    tensors: dict[str, Tensor] = {}
    for script, prefix in [(generate, ""), (generate_edges, "edges.")]:
        model = script.layers().double()
        model.load_state_dict(load_file(FOLDER / f"{prefix}weights.safetensors"))
        stored = {key: value.double() for key, value in load_file(FOLDER / f"{prefix}tensors.safetensors").items()}
        for name, forward in script.cases(model, stored).items():
            if not name.startswith(LEFT_OUT):
                found = masked(model, name, forward, stored[f"{name}.upstream"])
                tensors |= {f"{prefix}{name}.{key}": value for key, value in found.items()}
    save("masks.safetensors", tensors)


if __name__ == "__main__":
    main()
