"""Writes the cases that tests/layers/edge_features.rs compares with, as generate.py does for the other layers.

They are computed in f64, since PyG's deviation loses most of its digits in f32.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import Linear, ModuleDict
from torch_geometric import nn
from torch_geometric.nn.models.schnet import InteractionBlock

from generate import BIPARTITE, EDGES, NODES, RECEIVERS, record, save, scramble

# The last of the four relations has no edges.
RELATIONS = torch.tensor([0, 1, 0, 2, 2, 2, 0, 1, 1, 0, 1])
DEGREES = torch.tensor([1, 4, 2, 3])
AGGREGATORS = ["sum", "mean", "min", "max", "var", "std"]
SCALERS = ["identity", "amplification", "attenuation", "linear", "inverse_linear"]


def layers() -> ModuleDict:
    by_row = {"norm": "layer_norm", "norm_kwargs": {"mode": "node"}}
    model = {
        "gine": nn.GINEConv(nn.MLP([4, 5, 2], act="elu", **by_row), eps=0.3, train_eps=True, edge_dim=2),
        "gine_bipartite": nn.GINEConv(Linear(2, 3), eps=0.5),
        "gat": nn.GATConv(4, 2, heads=3, edge_dim=2),
        "gat_bipartite": nn.GATConv((4, 2), 2, heads=2, edge_dim=2, add_self_loops=False),
        "gatv2": nn.GATv2Conv(4, 2, heads=3, share_weights=True),
        "gatv2_edges": nn.GATv2Conv(4, 3, heads=2, concat=False, negative_slope=0.1, edge_dim=2),
        "gatv2_bipartite": nn.GATv2Conv((4, 2), 4, heads=2, edge_dim=2, add_self_loops=False, bias=False),
        "transformer": nn.TransformerConv(4, 3, heads=2, root_weight=False),
        "transformer_edges": nn.TransformerConv(4, 4, heads=3, edge_dim=2),
        "transformer_bipartite": nn.TransformerConv((4, 2), 3, heads=2, concat=False, beta=True, edge_dim=2),
        "pna": nn.PNAConv(4, 6, AGGREGATORS, SCALERS, DEGREES, towers=2),
        "pna_edges": nn.PNAConv(4, 2, AGGREGATORS[1:], SCALERS[:3], DEGREES, 2, 2, divide_input=True),
        "pna_deep": nn.PNAConv(4, 3, AGGREGATORS, SCALERS[1:3], DEGREES, pre_layers=2, post_layers=3, act="elu"),
        "rgcn": nn.RGCNConv(4, 3, 4),
        "rgcn_bases": nn.RGCNConv((4, 2), 3, 4, num_bases=2, aggr="sum"),
        "schnet": InteractionBlock(4, 2, 5, 2.0),
        "edge_max": nn.EdgeConv(Linear(8, 3)),
        "edge_sum": nn.EdgeConv(nn.MLP([8, 3]), aggr="sum"),
        "edge_deep": nn.EdgeConv(nn.MLP([8, 4, 2], act="leaky_relu", **by_row), aggr="mean"),
        "gcn_bipartite": nn.GCNConv(4, 2, add_self_loops=False),
    }
    return scramble(ModuleDict(model)).double()


def cases(model: ModuleDict, leaves: dict[str, Tensor]) -> dict[str, Callable[[], Tensor]]:
    x, narrow, features, distances = (leaves[name] for name in ["x", "narrow_receivers", "features", "distances"])
    few = BIPARTITE.shape[1]

    def gcn_bipartite() -> Tensor:
        """PyG has no bipartite GCN. One graph of both sets, with each edge both ways, has the same degrees."""
        forward = BIPARTITE + torch.tensor([[0], [NODES]])
        both = torch.cat([forward, forward.flip(0)], 1)
        padded = torch.cat([x, x.new_zeros(RECEIVERS, 4)])
        return model["gcn_bipartite"](padded, both, distances[:few].repeat(2))[NODES:]

    def plain(name: str) -> Callable[[], Tensor]:
        return lambda: model[name](x, EDGES)

    def with_features(name: str) -> Callable[[], Tensor]:
        return lambda: model[name](x, EDGES, features)

    def bipartite(name: str) -> Callable[[], Tensor]:
        return lambda: model[name]((x, narrow), BIPARTITE, features[:few])

    return {
        **{name: plain(name) for name in ["gatv2", "transformer", "pna", "pna_deep", "edge_max", "edge_sum", "edge_deep"]},
        **{name: with_features(name) for name in ["gine", "gat", "gatv2_edges", "transformer_edges", "pna_edges"]},
        **{name: bipartite(name) for name in ["gat_bipartite", "gatv2_bipartite", "transformer_bipartite"]},
        "gine_bipartite": lambda: model["gine_bipartite"]((x[:, :2], narrow), BIPARTITE, features[:few]),
        "rgcn": lambda: model["rgcn"](x, EDGES, RELATIONS),
        "rgcn_bases": lambda: model["rgcn_bases"]((x, narrow), BIPARTITE, RELATIONS[:few]),
        "schnet": lambda: model["schnet"](x, EDGES, distances, features),
        "gcn_bipartite": gcn_bipartite,
    }


def main() -> None:
    torch.manual_seed(0)
    model, edges = layers(), EDGES.shape[1]
    save("edges.weights.safetensors", model.state_dict())
    shapes = {"x": (NODES, 4), "narrow_receivers": (RECEIVERS, 2), "features": (edges, 2)}
    drawn = {name: torch.randn(shape) for name, shape in shapes.items()} | {"distances": torch.rand(edges) + 0.5}
    leaves = {name: tensor.double().requires_grad_() for name, tensor in drawn.items()}
    save("edges.tensors.safetensors", leaves | {"relations": RELATIONS} | record(model, cases(model, leaves), leaves))
    named = model.named_parameters(remove_duplicate=False)
    gradients = {name: parameter.grad for name, parameter in named if parameter.grad is not None}
    save("edges.gradients.safetensors", model.state_dict() | gradients)


if __name__ == "__main__":
    main()
