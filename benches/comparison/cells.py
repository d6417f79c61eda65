"""The cells of `--sweep`: a few operations at other widths, patterns of the index and dtypes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from . import inputs
from .agreement import Check
from .peers import propagate, scatter, softmax
from .rows import HALF_TOLERANCE, Row

# The sizes and patterns are those of `benches/shapes.rs`.
EDGES, NODES = 200_000, 20_000
WIDTHS = [1, 7, 16, 100, 512]
# The last has a uniform index, and the others are in f32.
KINDS = ["uniform", "sorted", "skewed", "f16"]
OPERATIONS = ["scatter_sum", "scatter_max", "propagate_sum", "edge_softmax"]

# Comparing all of the widest outputs takes longer than timing them. This divides no width, so every column is met.
WIDE_STRIDE = 13


@dataclass(frozen=True)
class Shape:
    kind: str
    width: int

    def cells(self) -> list[Row]:
        tolerance = HALF_TOLERANCE if self.kind == "f16" else Check.tolerance
        stride = WIDE_STRIDE if self.width >= 100 else 1
        signed, positive = (Check(tolerance=tolerance, stride=stride, cancels=cancels) for cancels in (True, False))
        return [
            Row(self.name("scatter_sum"), self.rows, scatter.scatter_sum, check=signed),
            Row(self.name("scatter_max"), self.rows, scatter.scatter_max, check=signed),
            Row(self.name("edge_softmax"), self.rows, softmax.edge_softmax, check=positive),
            Row(self.name("propagate_sum"), self.graph, propagate.propagate_sum, check=signed),
        ]

    def name(self, operation: str) -> str:
        return f"{operation}/{self.kind}/{self.width}"

    def rows(self, rng: Generator, _data: Path) -> inputs.Inputs:
        return {"src": self.values(rng, EDGES), "index": self.index(rng), "slots": NODES}

    def graph(self, rng: Generator, _data: Path) -> inputs.Inputs:
        senders, receivers = inputs.uniform(rng, EDGES, NODES), self.index(rng)
        return {"x": self.values(rng, NODES), "senders": senders, "receivers": receivers}

    def values(self, rng: Generator, rows: int) -> NDArray[Any]:
        values = rng.random((rows, self.width), np.float32) * 2 - 1
        return values.astype(np.float16) if self.kind == "f16" else values

    def index(self, rng: Generator) -> NDArray[Any]:
        if self.kind == "skewed":
            # A power law, in which the first node has 8% of the edges.
            return (rng.random(EDGES) ** 4 * NODES).astype(np.int32)
        index = inputs.uniform(rng, EDGES, NODES)
        return np.sort(index) if self.kind == "sorted" else index


# Cells outside the grid of operations, kinds and widths.
SINGLES = [
    Row("add_in_place", inputs.few_rows_and_big_base, scatter.add_in_place, check=Check(calls=2)),
    Row("scatter_last_dim", inputs.columns, scatter.scatter_sum),
]
GRID = [cell for width in WIDTHS for kind in KINDS for cell in Shape(kind, width).cells()]
CELLS = {cell.name: cell for cell in GRID + SINGLES}


def selects(name: str, cell: Row) -> bool:
    """A name is any of the parts of a cell's: `f16`, `scatter_max/512` or `scatter_max/sorted/512`."""
    return set(name.split("/")) <= set(cell.name.split("/"))
