"""Writes the cases that tests/layers/parts.rs and explainer.rs compare with, as generate_edges.py does for other layers."""

import sys
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import Linear, ModuleDict, Parameter
from torch_geometric import explain, nn, utils

from generate import BIPARTITE, EDGES, GRAPHS, NODES, RECEIVERS, record, save, scramble

# PyG pads only sorted graphs. The second is empty, and the last has fewer than three nodes.
SORTED = torch.tensor([0, 0, 0, 0, 2, 2])
LABELS, KNOWN = torch.tensor([0, 2, 1, 1, 0, 2]), torch.tensor([True, False, True, True, False, False])


def layers() -> ModuleDict:
    def ending(act: str, **settings: Any) -> Any:
        return nn.MLP([4, 5, 3], act=act, plain_last=False, **settings)

    by_row = {"norm": "layer_norm", "norm_kwargs": {"mode": "node"}}
    model = {
        "gcn_improved": nn.GCNConv(4, 2, improved=True),
        "gcn_without_loops": nn.GCNConv(4, 2, add_self_loops=False),
        "gcn_sum": nn.GCNConv(4, 5, normalize=False),
        "mlp_silu": ending("silu", act_first=True),
        "mlp_gelu": ending("gelu", **by_row),
        "mlp_tanh": nn.MLP([4, 5, 3], act="tanh", act_first=True, norm=None),
        "edge_ending": nn.EdgeConv(nn.MLP([8, 3], act="silu", norm=None, plain_last=False)),
        "gps": nn.GPSConv(4, nn.GINEConv(Linear(4, 4), edge_dim=2), heads=2),
        "gps_graph": nn.GPSConv(4, nn.GCNConv(4, 4), act="gelu", norm="layer_norm"),
        "gps_node": nn.GPSConv(4, nn.SAGEConv(4, 4), heads=4, **by_row),
        "gps_alone": nn.GPSConv(4, None, heads=2, norm=None),
        "pool": nn.TopKPooling(4, 0.6),
        "pool_count": nn.TopKPooling(4, 3, multiplier=2.0),
        "mesh": ModuleDict({"nn": nn.MLP([10, 5, 3], norm=None)}),
        "mesh_bipartite": ModuleDict({"nn": Linear(8, 3)}),
        "point_net": nn.PointNetConv(nn.MLP([6, 5, 3], norm=None), add_self_loops=False),
    }
    return scramble(ModuleDict(model)).double()


def nearest(x: Tensor, y: Tensor, k: int, batch_x: Tensor, batch_y: Tensor, **_: Any) -> Tensor:
    """In place of PyG's search, which is in another package."""
    distances, rows = torch.cdist(y, x).masked_fill(batch_y[:, None] != batch_x, torch.inf).topk(k, largest=False)
    return torch.stack([distances.isfinite().nonzero()[:, 0], rows[distances.isfinite()]])


def cases(model: ModuleDict, leaves: dict[str, Tensor]) -> dict[str, Callable[[], Tensor]]:
    x, narrow, features, points = (leaves[name] for name in ["x", "narrow_receivers", "features", "points"])
    weights, few = leaves["weights"].detach(), BIPARTITE.shape[1]
    vars(sys.modules[nn.knn_interpolate.__module__])["knn"] = nearest

    def pooled(name: str) -> Tensor:
        """The kept rows, their sums along the kept edges, and the sums of those edges' features."""
        rows, edges, kept, graphs, nodes, _ = model[name](x, EDGES, features, GRAPHS)
        sums = utils.scatter(torch.cat([rows[edges[0]], kept], 1), edges[1], dim_size=len(rows))
        return torch.cat([rows, sums, graphs[:, None], nodes[:, None]], 1)

    def mesh(name: str, parts: list[Tensor], receivers: Tensor, count: int, reduce: str) -> Tensor:
        sums: Tensor = utils.scatter(model.get_submodule(f"{name}.nn")(torch.cat(parts, 1)), receivers, 0, count, reduce)
        return sums

    def padded() -> Tensor:
        batch, mask = utils.to_dense_batch(x, SORTED)
        return torch.cat([batch, mask[..., None]], 2).flatten(0, 1)

    def calling(name: str, *arguments: Any, **named: Any) -> Callable[[], Tensor]:
        return lambda: model[name](*arguments, **named)

    return {
        **{name: calling(name, x, EDGES, weights) for name in ["gcn_improved", "gcn_without_loops", "gcn_sum"]},
        **{name: calling(name, x) for name in ["mlp_silu", "mlp_gelu", "mlp_tanh"]},
        **{name: calling(name, x, EDGES, SORTED) for name in ["gps_graph", "gps_node", "gps_alone"]},
        "edge_ending": calling("edge_ending", x, EDGES),
        "gps": calling("gps", x, EDGES, SORTED, edge_attr=features),
        "pool": lambda: pooled("pool"),
        "pool_count": lambda: pooled("pool_count"),
        "mesh": lambda: mesh("mesh", [x[EDGES[0]], x[EDGES[1]], features], EDGES[1], NODES, "sum"),
        "mesh_bipartite": lambda: mesh(
            "mesh_bipartite", [features[:few], narrow[BIPARTITE[1]], x[BIPARTITE[0]]], BIPARTITE[1], RECEIVERS, "mean"
        ),
        "point_net": calling("point_net", (x, None), (points, narrow), BIPARTITE),
        "appnp": lambda: nn.APPNP(3, 0.2)(x, EDGES, weights),
        "appnp_sum": lambda: nn.APPNP(2, 0.4, normalize=False)(x, EDGES, weights),
        "padded": padded,
        "interpolated": lambda: nn.knn_interpolate(
            x, points.detach(), narrow.detach(), SORTED, torch.tensor([0, 0, 2, 2]), k=3
        ),
    }


class Explainer(explain.GNNExplainer):  # type: ignore[misc, unused-ignore]
    """Every mask starts at a half."""

    def _initialize_masks(self, x: Tensor, edge_index: Tensor) -> None:
        self.node_mask = Parameter(x.new_zeros(1, x.shape[1]))
        self.edge_mask = Parameter(x.new_zeros(edge_index.shape[1]))


def explanations(layer: Any, x: Tensor) -> dict[str, Tensor]:
    found: dict[str, Tensor] = {}
    for name, mode in [("class", "multiclass_classification"), ("numbers", "regression")]:
        config = {"mode": mode, "task_level": "node", "return_type": "raw"}
        explainer = explain.Explainer(layer, Explainer(30, 0.05), "model", config, "common_attributes", "object")
        explanation = explainer(x, EDGES, index=torch.tensor([0]))
        found |= {f"explained_{name}.edges": explanation.edge_mask, f"explained_{name}.columns": explanation.node_mask[0]}
    return found


def main() -> None:
    torch.manual_seed(0)
    model, edges = layers(), EDGES.shape[1]
    save("parts.weights.safetensors", model.state_dict())
    shapes = {"x": (NODES, 4), "narrow_receivers": (RECEIVERS, 2), "features": (edges, 2), "points": (NODES, 2)}
    drawn = {name: torch.randn(shape) for name, shape in shapes.items()} | {"weights": torch.rand(edges) + 0.5}
    leaves = {name: tensor.double().requires_grad_() for name, tensor in drawn.items()}
    tensors = leaves | record(model, cases(model, leaves), leaves)
    gradients = {name: it.grad.clone() for name, it in model.named_parameters() if it.grad is not None}
    save("parts.gradients.safetensors", model.state_dict() | gradients)
    tensors["spread"] = nn.LabelPropagation(3, 0.8)(LABELS, EDGES, KNOWN)
    tensors["spread_raw"] = nn.LabelPropagation(2, 0.9)(LABELS, EDGES, KNOWN, drawn["weights"])
    save("parts.tensors.safetensors", tensors | explanations(model["gcn_sum"], leaves["x"].detach()))


if __name__ == "__main__":
    main()
