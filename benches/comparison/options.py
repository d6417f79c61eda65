"""The command line."""

import argparse
import os
from pathlib import Path

BENCHES = Path(__file__).resolve().parent.parent
CHECKOUT = BENCHES.parent
GPU_BACKENDS = ("wgpu", "vulkan", "cuda")
BACKENDS = "flex, ndarray, wgpu, vulkan, cuda or ws://HOST:PORT"


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="benches/compare",
        description="Times burn-scatter against other libraries (the peers), and checks that their results agree. "
        "Prints a table and writes target/compare.json. The speed-up is the fastest peer's time divided by "
        "burn-scatter's time.",
        epilog="On first use, the peers are installed in burn-scatter/peers under $XDG_CACHE_HOME or ~/.cache. "
        "On a machine without a network, pass --python and --binary. docs/benchmarks.md describes the benchmarks "
        "and the method.",
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="the benchmarks to run (default: all that apply to the backend)")
    add(
        "--sweep",
        action="store_true",
        help="time four operations at several widths, with uniform, sorted and skewed indices and in f16, against "
        "PyTorch and stock Burn, and write target/sweep.json. A NAME then selects one case, such as "
        "scatter_max/sorted/16, or all cases that have the given parts, such as f16",
    )
    add(
        "--shapes",
        action="store_true",
        help="time burn-scatter's GPU kernels with other values of the tuning constants (see docs/gpus.md), without "
        "the peers. Checks that the results agree, and reports the best values and whether their gain exceeds the "
        "noise. Needs --backend wgpu, vulkan or cuda",
    )
    add(
        "--data",
        type=Path,
        default=CHECKOUT.parent / "shared/data",
        metavar="DIR",
        help="the folder of real data sets: planetoid/ind.cora.*, tu/PROTEINS, graphs/github_edges.csv, "
        "points/bunny.csv and molecules/ethanol-train.xyz. A benchmark whose data is missing is skipped "
        "(default: %(default)s)",
    )
    add("--backend", type=backend, default="flex", help=f"burn-scatter's backend: {BACKENDS} (default: flex)")
    add(
        "--repeats",
        type=positive,
        metavar="N",
        help="the number of rounds in which each implementation is timed (default: 5, but 2 for the real-size "
        "benchmarks, 1 for sage_sampled, 1 with --sweep and 4 with --shapes)",
    )
    add(
        "--runs",
        type=positive,
        default=1,
        metavar="N",
        help="run everything N times in fresh processes, and report for each benchmark the run with the median "
        "speed-up. Later runs skip a peer's implementation that took over 1.75 times as long as the fastest peer in "
        "the first run. Stock Burn's implementations are compared with each other in the same way (default: 1)",
    )
    add(
        "--threads",
        type=positive,
        default=usable_cpus(),
        metavar="N",
        help="the number of threads for burn-scatter and for each peer (default: all CPUs)",
    )
    add(
        "--python",
        action="append",
        metavar="PATH",
        help="use this interpreter instead of installing the peers. It needs PyTorch and NumPy. "
        "If the option is repeated, each peer runs in the first interpreter that has it",
    )
    add("--binary", metavar="PATH", help="use this release build of compare-worker instead of building it")
    chosen = parser.parse_intermixed_args(arguments)
    chosen.on_gpu = chosen.backend in GPU_BACKENDS
    if chosen.shapes and not chosen.on_gpu:
        parser.error("--shapes needs --backend wgpu, vulkan or cuda")
    return chosen


def backend(text: str) -> str:
    if text not in ("flex", "ndarray", *GPU_BACKENDS) and not text.startswith("ws://"):
        raise argparse.ArgumentTypeError(f"got {text}, expected {BACKENDS}")
    return text


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"got {text}, expected at least 1")
    return int(text)


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
