"""Writes the cases that tests/layers/typed.rs compares with, in the three files that generate.py describes."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import Module, ModuleDict
from torch_geometric import nn

from generate import EDGES, NODES, record, save

KINDS = {"user": (NODES, 3), "film": (4, 4), "genre": (2, 2)}
RELATIONS = {
    ("user", "follows", "user"): EDGES,
    ("user", "rates", "film"): torch.tensor([[5, 0, 2, 2, 4, 1], [0, 0, 3, 1, 3, 3]]),
    ("film", "rated_by", "user"): torch.tensor([[0, 0, 3, 1, 3, 3], [5, 0, 2, 2, 4, 1]]),
    ("genre", "holds", "film"): torch.tensor([[0, 1, 1], [0, 0, 2]]),
    ("film", "is_in", "genre"): torch.tensor([[0, 0, 2], [0, 1, 1]]),
}
METADATA = (list(KINDS), list(RELATIONS))


def widths(relation: tuple[str, str, str]) -> tuple[int, int]:
    return KINDS[relation[0]][1], KINDS[relation[2]][1]


def mixed(aggr: str) -> Module:
    follows, rates, *others = RELATIONS
    convs = {follows: nn.GCNConv(3, 4), rates: nn.GATConv(widths(rates), 2, heads=2, add_self_loops=False)}
    return nn.HeteroConv(convs | {relation: nn.SAGEConv(widths(relation), 4) for relation in others}, aggr)


class Plain(Module):  # type: ignore[misc, unused-ignore]
    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.SAGEConv((-1, -1), 4)
        self.conv2 = nn.GATConv(4, 4, add_self_loops=False)
        self.lin = nn.Linear(4, 4)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        return self.lin(self.conv2(self.conv1(x, edge_index).relu(), edge_index))


def main() -> None:
    torch.manual_seed(0)
    features = {kind: torch.randn(shape, requires_grad=True) for kind, shape in KINDS.items()}
    typed = {f"hetero_{aggr}": mixed(aggr) for aggr in ["sum", "mean", "max"]}
    typed["converted"] = nn.to_hetero(Plain(), METADATA, aggr="mean")
    # Only the films are as wide as the output, and so have the gate.
    typed["hgt"] = nn.HGTConv({kind: width for kind, (_, width) in KINDS.items()}, 4, METADATA, heads=2)
    model = ModuleDict(typed | {"light": nn.LightGCN(NODES, 4, 2, alpha=torch.tensor([0.5, 0.3, 0.2]))})
    typed["converted"](features, RELATIONS)
    with torch.no_grad():
        # No bias or factor keeps a start that could hide a mix-up.
        for parameter in model.parameters():
            parameter.add_(torch.randn(parameter.shape) * 0.3)
    save("typed.weights.safetensors", model.state_dict())

    def stacked(layer: Module) -> Callable[[], Tensor]:
        return lambda: torch.cat([rows for _, rows in sorted(layer(features, RELATIONS).items())])

    weights = torch.rand(EDGES.shape[1]) + 0.5
    forwards = {name: stacked(layer) for name, layer in typed.items()}
    forwards["light"] = lambda: model["light"].get_embedding(EDGES, weights)
    tensors = features | {name: edges for (_, name, _), edges in RELATIONS.items()} | {"weights": weights}
    save("typed.tensors.safetensors", tensors | record(model, forwards, features))
    gradients = {name: torch.zeros_like(p) if p.grad is None else p.grad for name, p in model.named_parameters()}
    save("typed.gradients.safetensors", model.state_dict() | gradients)


if __name__ == "__main__":
    main()
