"""PyG's `NeighborLoader` on pyg-lib, with and without worker processes. A call is an epoch."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, dropout

from .form import Case, Form, Forms
from .real_size import start_by_formula
from .training import Step, training_form


def sample_batch(case: Case) -> Forms:
    def epoch(batches: Any) -> Tensor:
        return torch.tensor([[len(batch.x), batch.num_edges] for batch in batches]).double().mean(0)

    if case.library("pyg_lib"):
        for workers in range(3):
            yield Form("pyg_lib", f"NeighborLoader, {workers} workers", partial(epoch, loader(case, True, workers)))


def typed_batch(case: Case) -> Forms:
    def epoch(batches: Any) -> Tensor:
        return torch.tensor([[batch.num_nodes, batch.num_edges] for batch in batches]).double().mean(0)

    if not case.library("pyg_lib"):
        return
    tensors, data = case.tensors, pyg().data.HeteroData()
    for kind in ["user", "item", "store"]:
        data[kind].x = tensors[kind]
    for name, kind in [("buys", "item"), ("reviews", "store")]:
        index = torch.stack([tensors[f"{name}_senders"], tensors[f"{name}_receivers"]])
        for relation, ends in [(("user", name, kind), index), ((kind, f"rev_{name}", "user"), index.flip(0))]:
            data[relation].edge_index, data[relation].time = ends, tensors[f"{name}_times"]
    for workers in range(3):
        batches = pyg().loader.NeighborLoader(
            data,
            tensors["fanouts"].tolist(),
            input_nodes=("user", tensors["train"]),
            # PyG also takes the edges of a seed's own time.
            input_time=tensors["train_times"] - 1,
            time_attr="time",
            batch_size=case.sizes["batch"],
            shuffle=True,
            num_workers=workers,
            persistent_workers=workers > 0,
        )
        yield Form("pyg_lib", f"NeighborLoader, {workers} workers", partial(epoch, batches))


def sage_sampled(case: Case) -> Forms:
    def start(workers: int, probability: float) -> Step:
        sizes = case.tensors["layers"].tolist()
        layers = torch.nn.ModuleList(pyg().nn.SAGEConv(inputs, outputs) for inputs, outputs, _ in sizes)
        start_by_formula(case, layers)
        optimizer = torch.optim.Adam(layers.parameters(), case.numbers["rate"], fused=True)
        batches = loader(case, True, workers) if probability > 0 else loader(case, False, 0)

        def epoch() -> float:
            for batch in batches:
                optimizer.zero_grad()
                logits = by_blocks(layers, batch, lambda rows: dropout(rows.relu_(), probability))
                loss = cross_entropy(logits[: batch.batch_size], batch.y[: batch.batch_size])
                torch.autograd.backward(loss)
                optimizer.step()
            return float(loss.detach())

        return epoch

    if case.library("pyg_lib"):
        for workers in range(2):
            name = f"CSR blocks, {workers} workers"
            yield training_form(case, "pyg_lib", name, case.numbers["dropout"], partial(start, workers))


def by_blocks(layers: Any, batch: Any, between: Callable[[Tensor], Tensor]) -> Tensor:
    """Each layer computes only its receivers, with a sparse product. The sampler's edges are sorted by receiver.

    PyG's own `trim_to_layer` takes over twice as long.
    """
    rows: Tensor = batch.x
    senders, receivers = batch.edge_index
    offsets = torch.searchsorted(receivers, torch.arange(sum(batch.num_sampled_nodes[:-1]) + 1))
    for at, layer in enumerate(layers):
        count = sum(batch.num_sampled_nodes[: len(layers) - at])
        columns = senders[: int(offsets[count])]
        block = torch.sparse_csr_tensor(offsets[: count + 1], columns, torch.ones(len(columns)), (count, len(rows)))
        rows = between(rows) if at else rows
        rows = layer((rows, rows[:count]), block)
    return rows


def loader(case: Case, is_timed: bool, workers: int) -> Any:
    """One that is not timed has a few seeds with all of their neighbours."""
    tensors = case.tensors
    index = torch.stack([tensors["senders"], tensors["receivers"]])
    fanouts = [fanout if is_timed else -1 for fanout in tensors["fanouts"].tolist()]
    return pyg().loader.NeighborLoader(
        pyg().data.Data(x=tensors["x"], y=tensors["labels"], edge_index=index),
        fanouts,
        input_nodes=tensors["train" if is_timed else "checked"],
        batch_size=case.sizes["batch"],
        shuffle=True,
        num_workers=workers,
        persistent_workers=workers > 0,
    )


def pyg() -> Any:
    """That of the interpreter which has pyg-lib."""
    return importlib.import_module("torch_geometric")
