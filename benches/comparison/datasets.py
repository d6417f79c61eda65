"""The inputs of the training rows. The trainer reads the same `folder` with its own readers."""

import importlib
import importlib.util
import warnings
from pathlib import Path

import numpy as np
from numpy.random import Generator

from .inputs import Inputs, MissingData, real

# How many steps without dropout have their losses compared. The GIN magnifies rounding: by its seventh step,
# PyTorch on one thread differs by 1% from itself on two.
CORA_STEPS, PROTEINS_STEPS, ETHANOL_STEPS = 20, 3, 5
BATCHES, BATCH_SIZE = 16, 128


def cora(_rng: Generator, data: Path) -> Inputs:
    """Each row of the features sums to 1."""
    folder = real(data / "planetoid/ind.cora.x").parent
    if not importlib.util.find_spec("torch_geometric"):
        raise MissingData("reading Cora for the peers needs PyG in the first --python interpreter")
    with warnings.catch_warnings():
        # PyG imports deprecated parts of PyTorch.
        warnings.simplefilter("ignore", FutureWarning)
        graph = importlib.import_module("torch_geometric.io").read_planetoid_data(str(folder), "cora")
    senders, receivers = graph.edge_index.int().numpy()
    return {
        "folder": str(folder),
        "steps": CORA_STEPS,
        "x": (graph.x / graph.x.sum(1, keepdim=True)).numpy(),
        "senders": senders,
        "receivers": receivers,
        "labels": graph.y.int().numpy(),
        "train": np.flatnonzero(graph.train_mask.numpy()).astype(np.int32),
    }


def proteins(rng: Generator, data: Path) -> Inputs:
    """The features are a node's attribute over the largest of all, and then its label, one-hot."""
    folder = data / "tu/PROTEINS"
    edges, owners, kinds, attributes, labels = (
        np.loadtxt(real(folder / f"PROTEINS_{part}.txt"), delimiter=",")
        for part in ["A", "graph_indicator", "node_labels", "node_attributes", "graph_labels"]
    )
    senders, receivers = edges.astype(np.int32).T - 1
    x = np.column_stack([attributes / np.abs(attributes).max(), kinds[:, None] == np.unique(kinds)])
    batches = [rng.choice(len(labels), BATCH_SIZE, replace=False) for _ in range(BATCHES)]
    return {
        "folder": str(folder),
        "steps": PROTEINS_STEPS,
        "x": x.astype(np.float32),
        "senders": senders,
        "receivers": receivers,
        "owners": owners.astype(np.int32) - 1,
        "labels": np.unique(labels, return_inverse=True)[1].astype(np.int32),
        "batches": np.array(batches, np.int32),
    }


def ethanol(_rng: Generator, data: Path) -> Inputs:
    """The first ten frames, whose energies are taken from their mean."""
    lines, atoms, frames = real(data / "molecules/ethanol-train.xyz").read_text().splitlines(), 9, 10
    blocks = [lines[first : first + atoms + 2] for first in range(0, frames * (atoms + 2), atoms + 2)]
    energies = np.array([float(block[1].split(" energy=")[1].split()[0]) for block in blocks])
    rows = [line.split() for block in blocks for line in block[2:]]
    numbers = np.array([row[1:] for row in rows], np.float32)
    return {
        "elements": np.array([{"H": 1, "C": 6, "O": 8}[row[0]] for row in rows], np.int32),
        "owners": np.arange(frames, dtype=np.int32).repeat(atoms),
        "x": numbers[:, :3].copy(),
        "forces": numbers[:, 3:].copy(),
        "energies": (energies - energies.mean()).astype(np.float32),
        "cutoff": 5.0,
        "rate": 1e-3,
        "width": 64,
        "blocks": 3,
        "gaussians": 20,
        "steps": ETHANOL_STEPS,
    }
