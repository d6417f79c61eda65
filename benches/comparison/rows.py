"""The rows of the comparison. `src/workloads/mod.rs` maps the same names to the Rust side."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from . import datasets, inputs
from .agreement import Check
from .peers import (
    embedding,
    forces,
    gat,
    gcn,
    gin,
    layers,
    nearest,
    periodic,
    propagate,
    real_size,
    sampling,
    scatter,
    softmax,
    updates,
    within,
)
from .peers.form import Case, Forms


@dataclass(frozen=True)
class Row:
    name: str
    recipe: inputs.Recipe
    peers: Callable[[Case], Forms]
    # The fastest peer's time over ours that a CPU should reach. A row without one runs by default only on a GPU.
    reach: float | None = None
    check: Check = field(default_factory=Check)
    only_when_named: bool = False
    # Whether a call takes seconds. Such a row's forms take fewer turns, and have their peak memory measured.
    is_large: bool = False
    # Whether a call takes most of a minute, so that its forms take one turn.
    is_slow: bool = False
    # Whether memory holds only one peer beside ours, though its calls are short.
    fills_memory: bool = False
    # The billions of operations in its matrix products, if none were skipped.
    gflop: float | None = None


def real_size_row(name: str, recipe: inputs.Recipe, peers: Callable[[Case], Forms], reach: float, weights: int) -> Row:
    """A training step with this many weights in each layer, none of which passes a gradient to the features."""
    products = [2, 3, 3]
    return Row(name, recipe, peers, reach, ARXIV_LOSSES, is_large=True, gflop=weights * inputs.arxiv_gflop(products))


# A whole round of the ids also touches every page that a timed step will.
SPARSE_STEPS = Check(calls=inputs.ID_BATCHES)
# A step changes the loss by under 1% on Cora, and by tens of percent on PROTEINS.
CORA_LOSSES, PROTEINS_LOSSES = Check(tolerance=1e-4, cancels=False), Check(tolerance=2e-3, cancels=False)
ARXIV_LOSSES = Check(tolerance=1e-4, cancels=False)
# The mean size of 50 random batches moves by about a thousandth.
MEAN_SIZES = Check(tolerance=5e-3, cancels=False)
# The peers round to f16 after every term.
HALF_TOLERANCE = 2e-2
KINKED = Check(kinks=1e-3)
INFERENCE_GFLOP = 2 * inputs.arxiv_gflop([1, 1, 1])
PLAIN_GRAPH = partial(inputs.layer_graph, 0)

ROWS = {
    row.name: row
    for row in [
        Row("scatter_sum", inputs.uniform_rows, scatter.scatter_sum, 2.5),
        Row("scatter_max", inputs.uniform_rows, scatter.scatter_max, 2.5),
        Row("scatter_max_train", inputs.uniform_rows, scatter.scatter_max_train, 5),
        Row("scatter_scalar", inputs.scalars, scatter.scatter_scalar, 0.9),
        Row("scatter_small", inputs.few_rows, scatter.scatter_sum, 3),
        Row("segments_sum", inputs.uniform_rows, scatter.segments_sum),
        Row("segments_sum_one_hub", inputs.one_hub_rows, scatter.segments_sum),
        Row("propagate_sum", inputs.uniform_graph, propagate.propagate_sum, 1.2),
        Row("propagate_wide", inputs.wide_graph, propagate.propagate_sum, 1.3),
        Row("propagate_f16", inputs.half_graph, propagate.propagate_sum, 1, Check(tolerance=HALF_TOLERANCE)),
        Row("propagate_sum_train", inputs.uniform_graph, propagate.propagate_sum_train, 1.2),
        Row("propagate_max_train", inputs.uniform_graph, propagate.propagate_max_train, 3),
        Row("propagate_hubs", inputs.github_graph, propagate.propagate_sum, 1),
        Row("propagate_sum_one_hub", inputs.one_hub_graph, propagate.propagate_sum),
        Row("edge_softmax", inputs.attention_scores, softmax.edge_softmax, 4, Check(cancels=False)),
        Row("nearest_3d", inputs.jittered_bunny, nearest.nearest, 1.5),
        Row("nearest_64d", inputs.uniform_points, nearest.nearest, 2),
        Row("moving_average_square", inputs.state_and_update, updates.moving_average_square, 1.5, Check(calls=3)),
        Row("adam", inputs.parameter_and_gradients, updates.adam, 1, Check(calls=5)),
        Row("sparse_adam", partial(inputs.table_lookups, 1_000_000), embedding.sparse_adam, 2.5, SPARSE_STEPS),
        # It takes 8 GB on each side.
        Row(
            "sparse_adam_10x",
            partial(inputs.table_lookups, 10_000_000),
            embedding.sparse_adam_alone,
            check=SPARSE_STEPS,
            only_when_named=True,
            fills_memory=True,
        ),
        Row("gcn_cora", datasets.cora, gcn.gcn, 2.5, CORA_LOSSES),
        Row("gat_cora", datasets.cora, gat.gat, 3, CORA_LOSSES),
        Row("gin_batch", datasets.proteins, gin.gin, 2, PROTEINS_LOSSES),
        real_size_row("sage_arxiv", inputs.arxiv_sized, real_size.sage, 3, weights=2),
        real_size_row("gcn_arxiv", inputs.arxiv_sized, real_size.gcn, 3.5, weights=1),
        real_size_row("gat_arxiv", inputs.arxiv_sized, real_size.gat, 3.5, weights=1),
        Row("sage_arxiv_infer", inputs.arxiv_sized, real_size.sage_infer, 2, is_large=True, gflop=INFERENCE_GFLOP),
        real_size_row("sage_communities", inputs.arxiv_sized_with_communities, real_size.sage, 3, weights=2),
        Row("gine_train", partial(inputs.layer_graph, 64), layers.gine, 3, KINKED),
        Row("gatv2_train", PLAIN_GRAPH, layers.gatv2, 5, KINKED),
        Row("transformer_train", partial(inputs.layer_graph, 16), layers.transformer, 3),
        Row("pna_train", PLAIN_GRAPH, layers.pna, 4, KINKED),
        Row("rgcn_train", PLAIN_GRAPH, layers.rgcn, 2),
        Row("edgeconv_train", inputs.clouds, layers.edgeconv, 4, KINKED),
        Row("radius_periodic", inputs.crystal, periodic.radius_periodic, 1.2),
        Row("graph_attention_train", inputs.graphs_to_attend, within.graph_attention, 1),
        Row("painn_train", datasets.ethanol, forces.painn, 2, Check(cancels=False)),
        Row("sample_batch", inputs.arxiv_sized_with_hubs, sampling.sample_batch, 2, MEAN_SIZES),
        Row("typed_batch", inputs.shop_log, sampling.typed_batch, 2, MEAN_SIZES),
        Row("sage_sampled", inputs.arxiv_sized_with_hubs, sampling.sage_sampled, 2, ARXIV_LOSSES, is_slow=True),
    ]
}

# A row, its twin at a tenth of the size, and how many times slower it may be.
SIZE_LIMITS = [("sparse_adam_10x", "sparse_adam", 2)]
# The share of the peer's peak memory that a large row may take.
MEMORY_LIMIT = 0.5
# On a GPU: a row, the start of the names of the PyTorch forms that it is held to, and the ratio to reach.
GPU_REACH = [
    ("segments_sum", "index_add_", 1.5),
    ("scatter_sum", "index_add_", 1),
    ("propagate_sum", "CSR @", 1),
    ("gatv2_train", "gathers", 3),
    ("sage_arxiv", "CSR", 1),
]
# On a GPU: a row with a hub, its uniform twin, and how many times slower the hub may be.
GPU_HUB_LIMITS = [("segments_sum_one_hub", "segments_sum", 2), ("propagate_sum_one_hub", "propagate_sum", 2)]
