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
        description="Times burn-scatter beside its peers, checks that they agree, and writes target/compare.json.",
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="the rows to run (default: all that apply to the backend)")
    add(
        "--sweep",
        action="store_true",
        help="run other widths, patterns of the index and dtypes beside PyTorch and stock Burn, and write "
        "target/sweep.json; a NAME is then a cell such as scatter_max/sorted/16, or some parts of one, such as f16",
    )
    add(
        "--shapes",
        action="store_true",
        help="time our GPU kernels in other launch shapes, without the peers, and name the best",
    )
    add("--data", type=Path, default=CHECKOUT.parent / "shared/data", metavar="DIR", help="default: ../shared/data")
    add("--backend", type=backend, default="flex", help=f"{BACKENDS} (default: flex)")
    add("--repeats", type=positive, metavar="N", help="each form's turns (default: 5, 2 at real size, 1 in a sweep)")
    add("--runs", type=positive, default=1, metavar="N", help="report each row's median of N runs (default: 1)")
    add("--threads", type=positive, default=usable_cpus(), metavar="N", help="for every side (default: all CPUs)")
    add(
        "--python",
        action="append",
        metavar="PATH",
        help="an interpreter with PyTorch and NumPy, to use instead of installing the peers; "
        "if repeated, each peer runs in the first that has it",
    )
    add("--binary", metavar="PATH", help="a release build of compare-worker, to use instead of building it")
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
