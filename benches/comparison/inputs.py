"""The inputs of the rows, which are the same on every run."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

EDGES, NODES, FEATURES = 1_000_000, 100_000, 64
ARXIV_NODES, ARXIV_PAIRS = 169_343, 1_157_799
# The inputs, outputs and heads of each layer.
ARXIV_LAYERS = [[128, 256, 4], [256, 256, 4], [256, 40, 1]]
ENDS = "senders", "receivers"
STATE_VALUES = 1 << 22
# A round of the batches of ids visits 800 MB of the table and its moments, so no cache holds a row until its next turn.
ID_BATCHES, IDS = 128, 8192
# It changes no step's time, and makes a wrong step stand out from rounding.
RATE = 0.1

# Arrays of float16, float32 or int32, and settings: sizes, factors and paths.
Inputs = dict[str, NDArray[Any] | int | float | str]
# Makes inputs from random numbers and the folder of real data.
Recipe = Callable[[Generator, Path], Inputs]


class MissingData(Exception):
    """A file of real data is absent."""


def uniform_rows(rng: Generator, _data: Path) -> Inputs:
    return {"src": untied(rng, EDGES, FEATURES), "index": uniform(rng, EDGES, NODES), "slots": NODES}


def one_hub_rows(rng: Generator, _data: Path) -> Inputs:
    return {"src": untied(rng, EDGES, FEATURES), "index": one_hub(rng), "slots": NODES}


def scalars(rng: Generator, _data: Path) -> Inputs:
    count = 10_000_000
    return {"src": rng.standard_normal(count, np.float32), "index": uniform(rng, count, NODES), "slots": NODES}


def few_rows(rng: Generator, _data: Path) -> Inputs:
    return {"src": untied(rng, 256, 32), "index": uniform(rng, 256, 64), "slots": 64}


def few_rows_and_big_base(rng: Generator, _data: Path) -> Inputs:
    slots, width = 1_000_000, 16
    base = rng.random((slots, width), np.float32)
    return {"base": base, "src": untied(rng, 256, width), "index": uniform(rng, 256, slots), "slots": slots}


def columns(rng: Generator, _data: Path) -> Inputs:
    return {"src": untied(rng, 1000, 1000), "index": uniform(rng, 1000, 100), "slots": 100, "dim": 1}


def attention_scores(rng: Generator, _data: Path) -> Inputs:
    return {"src": rng.standard_normal((EDGES, 8), np.float32), "index": uniform(rng, EDGES, NODES), "slots": NODES}


def uniform_graph(rng: Generator, _data: Path) -> Inputs:
    senders, receivers = uniform(rng, EDGES, NODES), uniform(rng, EDGES, NODES)
    return {"x": untied(rng, NODES, FEATURES), "senders": senders, "receivers": receivers}


def wide_graph(rng: Generator, data: Path) -> Inputs:
    graph = arxiv_sized(rng, data)
    return {"x": rng.standard_normal((ARXIV_NODES, 256), np.float32)} | {end: graph[end] for end in ENDS}


def half_graph(rng: Generator, data: Path) -> Inputs:
    return {**uniform_graph(rng, data), "x": untied(rng, NODES, 100).astype(np.float16)}


def one_hub_graph(rng: Generator, data: Path) -> Inputs:
    return {**uniform_graph(rng, data), "receivers": one_hub(rng)}


def github_graph(rng: Generator, data: Path) -> Inputs:
    pairs = np.loadtxt(real(data / "graphs/github_edges.csv"), np.int32, delimiter=",", skiprows=1, ndmin=2)
    senders, receivers = np.concatenate([pairs, pairs[:, ::-1]]).T
    return {"x": untied(rng, int(pairs.max()) + 1, FEATURES), "senders": senders, "receivers": receivers}


def arxiv_sized(rng: Generator, _data: Path) -> Inputs:
    """With uniform edges."""
    return citations(rng, rng.integers(ARXIV_NODES, size=(ARXIV_PAIRS + 10_000, 2), dtype=np.int32))


def arxiv_sized_with_hubs(rng: Generator, _data: Path) -> Inputs:
    """The degrees follow a power law with an exponent of 2.5. `train` is 50 batches of seeds."""
    weights = rng.permutation(np.arange(1, ARXIV_NODES + 1) ** (-2 / 3))
    graph = citations(rng, rng.choice(ARXIV_NODES, (ARXIV_PAIRS + 50_000, 2), p=weights / weights.sum()))
    seeds = rng.permutation(ARXIV_NODES).astype(np.int32)
    fanouts = np.array([15, 10, 5], np.int32)
    return {**graph, "train": seeds[: 50 * 1024], "checked": seeds[-4:], "batch": 1024, "fanouts": fanouts}


def arxiv_sized_with_communities(rng: Generator, _data: Path) -> Inputs:
    """The same degrees, and four edges in five stay within a community. The nodes' numbers tell nothing of those.

    There are 200 communities, whose sizes fall from a twenty-fifth of the nodes to a three-hundredth.
    """
    count, weights = ARXIV_PAIRS + 150_000, rng.permutation(np.arange(1, ARXIV_NODES + 1) ** (-2 / 3))
    bounds = (np.linspace(0, 1, 201) ** 0.6 * ARXIV_NODES).astype(np.int64)
    totals = np.concatenate([[0], np.cumsum(weights)])
    first = rng.choice(ARXIV_NODES, count, p=weights / weights.sum())
    community, stays = np.searchsorted(bounds, first, "right") - 1, rng.random(count) < 0.8
    low, high = np.where(stays, bounds[community], 0), np.where(stays, bounds[community + 1], ARXIV_NODES)
    second = np.searchsorted(totals, rng.uniform(totals[low], totals[high]), "right") - 1
    return citations(rng, rng.permutation(ARXIV_NODES)[np.stack([first, second], axis=1)])


def shop_log(rng: Generator, _data: Path) -> Inputs:
    """Users buy items and review stores, both with a power law of popularity. `train` is 20 batches of seeds."""
    users, items, stores, span = 100_000, 20_000, 2_000, 100_000_000
    log: Inputs = {"batch": 512, "fanouts": np.array([32, 32], np.int32)}
    for kind, count in [("user", users), ("item", items), ("store", stores)]:
        log[kind] = rng.standard_normal((count, FEATURES), np.float32)
    for name, targets, count in [("buys", items, 2_000_000), ("reviews", stores, 500_000)]:
        weights = rng.permutation(np.arange(1, targets + 1) ** (-2 / 3))
        log[f"{name}_senders"] = uniform(rng, count, users)
        log[f"{name}_receivers"] = rng.choice(targets, count, p=weights / weights.sum()).astype(np.int32)
        log[f"{name}_times"] = uniform(rng, count, span)
    seeds = 20 * 512
    times = (span // 2 + rng.choice(span // 2, seeds, replace=False)).astype(np.int32)
    return {**log, "train": rng.permutation(users)[:seeds].astype(np.int32), "train_times": times}


def citations(rng: Generator, ends: NDArray[Any]) -> Inputs:
    """Edges in both directions, with no loop or repeat."""
    nodes, training_nodes, features, classes = ARXIV_NODES, 90_941, ARXIV_LAYERS[0][0], ARXIV_LAYERS[-1][1]
    ends = np.unique(np.sort(ends.astype(np.int32)), axis=0)
    ends = rng.permutation(ends[ends[:, 0] != ends[:, 1]])[:ARXIV_PAIRS]
    senders, receivers = np.concatenate([ends, ends[:, ::-1]]).T
    graph: Inputs = {"nodes": nodes, "senders": senders, "receivers": receivers}
    return {
        **graph,
        "x": rng.standard_normal((nodes, features), np.float32),
        "labels": uniform(rng, nodes, classes),
        "train": np.sort(rng.permutation(nodes)[:training_nodes]).astype(np.int32),
        "layers": np.array(ARXIV_LAYERS, np.int32),
        "dropout": 0.5,
        "rate": 0.01,
        "steps": 2,
    }


def arxiv_gflop(products: list[int]) -> float:
    """The billions of operations in this many products by each layer's weight."""
    sizes = (inputs * outputs for inputs, outputs, _ in ARXIV_LAYERS)
    return 2 * ARXIV_NODES * sum(count * size for count, size in zip(products, sizes, strict=True)) / 1e9


def layer_graph(edge_width: int, rng: Generator, _data: Path) -> Inputs:
    nodes, relations = 50_000, 16
    graph: Inputs = {"nodes": nodes, "senders": uniform(rng, EDGES, nodes), "receivers": uniform(rng, EDGES, nodes)}
    graph |= {"relations": uniform(rng, EDGES, relations), "relation_count": relations}
    graph["x"] = rng.standard_normal((nodes, FEATURES), np.float32)
    if edge_width:
        graph["edge_features"] = rng.standard_normal((EDGES, edge_width), np.float32)
    return graph


def clouds(rng: Generator, _data: Path) -> Inputs:
    batch = np.arange(8, dtype=np.int32).repeat(1024)
    return {"x": rng.standard_normal((len(batch), FEATURES), np.float32), "batch": batch, "clouds": 8, "k": 20}


def graphs_to_attend(rng: Generator, _data: Path) -> Inputs:
    names = ["query", "key", "value", "upstream"]
    return {"graphs": 8, **{name: rng.standard_normal((8000, 4, FEATURES // 4), np.float32) for name in names}}


def crystal(rng: Generator, _data: Path) -> Inputs:
    """Uniform atoms in a triclinic cell, with 50 neighbours each on average."""
    cell = 59.4 * np.array([[1, 0, 0], [0.2, 1, 0], [-0.1, 0.3, 1]], np.float32)
    return {"x": rng.random((20_000, 3), np.float32) @ cell, "cell": cell, "r": 5.0}


def jittered_bunny(rng: Generator, data: Path) -> Inputs:
    """The jitter is about the distance between neighbouring vertices."""
    y = np.loadtxt(real(data / "points/bunny.csv"), np.float32, delimiter=",", ndmin=2)
    count = 200_000
    return {"x": y[uniform(rng, count, len(y))] + 0.001 * rng.standard_normal((count, 3), np.float32), "y": y}


def uniform_points(rng: Generator, _data: Path) -> Inputs:
    return {"x": rng.random((10_000, 64), np.float32), "y": rng.random((10_000, 64), np.float32)}


def state_and_update(rng: Generator, _data: Path) -> Inputs:
    state, update = rng.random(STATE_VALUES, np.float32), rng.standard_normal(STATE_VALUES, np.float32)
    return {"state": state, "update": update, "decay": 0.9}


def parameter_and_gradients(rng: Generator, _data: Path) -> Inputs:
    """Two gradients take turns, since with one Adam's steps would not depend on its betas."""
    values = rng.standard_normal((3, STATE_VALUES), np.float32)
    return {"state": values[0], "gradients": values[1:], "rate": RATE}


def table_lookups(rows: int, rng: Generator, _data: Path) -> Inputs:
    """The workers make the table themselves, from copies of a block. The rows of a few batches of ids are compared."""
    batches = uniform(rng, ID_BATCHES * IDS, rows).reshape(ID_BATCHES, IDS)
    block, weights = untied(rng, 1000, FEATURES), rng.standard_normal((IDS, FEATURES), np.float32)
    table: Inputs = {"block": block, "copies": rows // len(block)}
    return {**table, "batches": batches, "watched": batches[::16].ravel(), "weights": weights, "rate": RATE}


def real(path: Path) -> Path:
    if not path.is_file():
        raise MissingData(f"{path} does not exist; pass the folder of data sets with --data")
    return path


def uniform(rng: Generator, count: int, slots: int) -> NDArray[Any]:
    return rng.integers(slots, size=count, dtype=np.int32)


def one_hub(rng: Generator) -> NDArray[Any]:
    """An index in which one node holds half of all edges."""
    index = uniform(rng, EDGES, NODES)
    index[: EDGES // 2] = NODES // 2
    return rng.permutation(index)


def untied(rng: Generator, rows: int, columns: int) -> NDArray[Any]:
    """Values in (-1, 1) that never repeat within a column, since libraries share a tied maximum's gradient unalike."""
    ladder = ((np.arange(rows) * 2 + 1) / rows - 1).astype(np.float32)
    return np.stack([rng.permutation(ladder) for _ in range(columns)]).T
