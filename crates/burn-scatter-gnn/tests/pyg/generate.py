"""Writes the cases that tests/layers/pyg.rs compares with. It needs torch, torch_geometric and safetensors.

weights.safetensors    the state_dict of one model that holds every layer
gradients.safetensors  the same, with each parameter replaced by the gradient of sum(output * upstream)
tensors.safetensors    the inputs, and each case's upstream, outputs and input gradients
"""

from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import Linear, ModuleDict, Sequential, Tanh
from torch_geometric import nn, utils

FOLDER = Path(__file__).parent
NODES, RECEIVERS = 6, 4
# Directed, with a repeated edge, a self-loop on node 1 and two on node 3. Nothing reaches 2, and 5 is isolated.
EDGES = torch.tensor([[0, 3, 1, 2, 1, 2, 3, 3, 0, 4, 2], [1, 3, 0, 1, 1, 1, 0, 3, 4, 0, 4]])
BIPARTITE = torch.tensor([[5, 0, 2, 2, 4, 1], [0, 0, 3, 1, 3, 3]])
# Graphs 1 and 3 are empty.
GRAPHS = torch.tensor([0, 0, 2, 2, 2, 0])


def layers() -> ModuleDict:
    model = ModuleDict(
        {
            "gcn": nn.GCNConv(3, 3),
            "gcn_weighted": nn.GCNConv(3, 2, bias=False),
            "sage_mean": nn.SAGEConv(3, 2),
            "sage_max": nn.SAGEConv(3, 3, aggr="max", root_weight=False),
            "sage_bipartite": nn.SAGEConv((3, 2), 4, aggr="sum", normalize=True),
            "gat": nn.GATConv(3, 2, heads=3),
            "gat_averaged": nn.GATConv(3, 3, heads=2, concat=False, negative_slope=0.1),
            "gat_bipartite": nn.GATConv((3, 2), 2, heads=2, add_self_loops=False),
            "gin": nn.GINConv(nn.MLP([3, 4, 2]), eps=0.3, train_eps=True),
            "gin_bipartite": nn.GINConv(Linear(3, 3), eps=0.5),
            "edge": nn.EdgeConv(Sequential(Linear(6, 4), Tanh(), Linear(4, 2))),
            "edge_bipartite": nn.EdgeConv(nn.MLP([6, 4, 4, 2], norm=None), aggr="mean"),
        }
    )
    return scramble(model)


def scramble(model: ModuleDict) -> ModuleDict:
    """Biases of 0 and scales of 1 would hide a mix-up."""
    for name, tensor in model.state_dict().items():
        if tensor.is_floating_point():
            tensor.uniform_(0.5 if name.endswith("running_var") or "avg_deg" in name else -1.0, 1.0)
    return model


def cases(model: ModuleDict, inputs: dict[str, Tensor]) -> dict[str, Callable[[], Tensor]]:
    x, narrow, wide, weights = (inputs[name] for name in ["x", "narrow_receivers", "wide_receivers", "weights"])
    return {
        "gcn": lambda: model["gcn"](x, EDGES),
        # PyG gives every one of a node's self-loops a gradient, though only the last counts.
        "gcn_weighted": lambda: model["gcn_weighted"](x, EDGES, weights.detach()),
        "sage_mean": lambda: model["sage_mean"](x, EDGES),
        "sage_max": lambda: model["sage_max"](x, EDGES),
        "sage_bipartite": lambda: model["sage_bipartite"]((x, narrow), BIPARTITE),
        "gat": lambda: model["gat"](x, EDGES),
        "gat_averaged": lambda: model["gat_averaged"](x, EDGES),
        "gat_bipartite": lambda: model["gat_bipartite"]((x, narrow), BIPARTITE),
        "gin": lambda: model["gin"](x, EDGES),
        "gin_bipartite": lambda: model["gin_bipartite"]((x, wide), BIPARTITE),
        "edge": lambda: model["edge"](x, EDGES),
        "edge_bipartite": lambda: model["edge_bipartite"]((x, wide), BIPARTITE),
        "pool_sum": lambda: nn.global_add_pool(x, GRAPHS, 4),
        "pool_mean": lambda: nn.global_mean_pool(x, GRAPHS, 4),
        "pool_max": lambda: nn.global_max_pool(x, GRAPHS, 4),
    }


def edge_lists(weights: Tensor) -> dict[str, Tensor]:
    lists = {
        "without_self_loops": utils.remove_self_loops(EDGES, weights),
        "with_self_loops": utils.add_remaining_self_loops(EDGES, weights, num_nodes=NODES),
        "merged": utils.coalesce(EDGES, weights, reduce="sum"),
        "undirected": utils.to_undirected(EDGES, weights, reduce="mean"),
    }
    tensors = {"in_degrees": utils.degree(EDGES[1], NODES), "out_degrees": utils.degree(EDGES[0], NODES)}
    for name, (edges, changed) in lists.items():
        tensors |= {f"{name}.edges": edges, f"{name}.weights": changed}
    return tensors


def save(name: str, tensors: dict[str, Tensor]) -> None:
    narrowed = {key: value.float() if value.is_floating_point() else value for key, value in tensors.items()}
    save_file({key: value.detach().clone().contiguous() for key, value in narrowed.items()}, FOLDER / name)


def record(model: ModuleDict, forwards: dict[str, Callable[[], Tensor]], leaves: dict[str, Tensor]) -> dict[str, Tensor]:
    tensors = {}
    for name, forward in forwards.items():
        model.eval()
        tensors[f"{name}.valid_output"] = forward()
        model.train()
        output = forward()
        upstream = torch.randn(output.shape).to(output)
        (output * upstream).sum().backward()
        tensors |= {f"{name}.output": output, f"{name}.upstream": upstream}
        for key, leaf in leaves.items():
            if leaf.grad is not None:
                tensors[f"{name}.{key}"], leaf.grad = leaf.grad, None
    return tensors


def main() -> None:
    torch.manual_seed(0)
    model = layers()
    save("weights.safetensors", model.state_dict())
    shapes = {"x": (NODES, 3), "narrow_receivers": (RECEIVERS, 2), "wide_receivers": (RECEIVERS, 3)}
    leaves = {name: torch.randn(shape, requires_grad=True) for name, shape in shapes.items()}
    inputs = leaves | {"weights": torch.rand(EDGES.shape[1]) + 0.5}
    tensors = inputs | {"edges": EDGES, "bipartite": BIPARTITE, "graphs": GRAPHS} | edge_lists(inputs["weights"])
    tensors |= record(model, cases(model, inputs), leaves)
    _, (edges, attention) = model["gat"](inputs["x"], EDGES, return_attention_weights=True)
    save("tensors.safetensors", tensors | {"gat.edges": edges, "gat.attention": attention})
    save("gradients.safetensors", model.state_dict() | {name: p.grad for name, p in model.named_parameters()})


if __name__ == "__main__":
    main()
