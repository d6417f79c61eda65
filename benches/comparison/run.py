"""Runs the chosen rows, once `launch.py` has got both sides ready."""

import argparse
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from . import measure, options, report
from .inputs import MissingData, Recipe
from .rows import ROWS, Row
from .workers import Failed, Message, Worker


def main() -> None:
    chosen = options.parse(sys.argv[1:])
    on_gpu = chosen.backend in options.GPU_BACKENDS
    rows = chosen_rows(chosen.names, on_gpu)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="burn-scatter-compare-")))
        commands = [[chosen.binary, "--backend", chosen.backend]]
        commands += [[python, "-m", "comparison.peer_worker", *["--gpu"] * on_gpu] for python in chosen.python]
        ours, *peers = [stack.enter_context(closing(Worker(command, chosen.threads))) for command in commands]
        print(f"ours: {ours.ask('describe')['device']}, {chosen.threads} threads")
        peers, peers_on_gpu = introduce(peers)
        if on_gpu and not peers_on_gpu:
            print("The peers run on the CPU, because their PyTorch has no CUDA device (see --python).")
        results, failed = run_rows(rows, [ours, *peers], folder, chosen)
    report.print_table(results, with_reach=not on_gpu)
    if on_gpu:
        report.print_gpu_goals(results, peers_on_gpu)
    report.save(results, options.CHECKOUT / "target/compare.json")
    if failed:
        sys.exit(f"compare: failed: {', '.join(failed)}")


def chosen_rows(names: list[str], on_gpu: bool) -> list[Row]:
    if unknown := [name for name in names if name not in ROWS]:
        sys.exit(f"compare: no row is named {', '.join(unknown)}; the rows are {', '.join(ROWS)}")
    return [ROWS[name] for name in dict.fromkeys(names)] or [row for row in ROWS.values() if on_gpu or row.reach]


def introduce(peers: list[Worker]) -> tuple[list[Worker], bool]:
    """Gives each library to the first worker that has it. Returns those that got one, and whether PyTorch has a GPU."""
    taken: list[str] = []
    busy, gpus = [], []
    for worker in peers:
        about = worker.ask("describe", taken=taken)
        if about["versions"]:
            versions = ", ".join(f"{name} {version}" for name, version in about["versions"].items())
            place = about["gpu"] or "the CPU"
            print(f"peers: {versions} (PyTorch {about['torch']}, on {place}, {about['threads']} threads)")
            taken += about["versions"]
            busy.append(worker)
            gpus.append(about["gpu"])
    return busy, gpus[0] is not None


def run_rows(
    rows: list[Row], workers: list[Worker], folder: Path, chosen: argparse.Namespace
) -> tuple[report.Results, list[str]]:
    """Returns the results, and the names of the rows that failed."""
    results: report.Results = {}
    written: dict[Recipe, Message] = {}
    failed = []
    for row in rows:
        print(f"\n{row.name}", flush=True)
        try:
            if row.recipe not in written:
                written[row.recipe] = write_inputs(row, chosen.data, folder)
            entries = measure.check(measure.load(workers, row.name, written[row.recipe]), folder)
            measure.take_turns(entries, chosen.repeats)
        except MissingData as error:
            print(f"  skipped: {error}")
        except Failed as error:
            print(f"  failed: {error}")
            failed.append(row.name)
        else:
            report.print_forms(entries)
            results[row.name] = entries
    return results, failed


def write_inputs(row: Row, data: Path, folder: Path) -> Message:
    """Writes each array as raw elements, and returns the fields of a `load` request."""
    arrays, sizes = {}, {}
    for name, value in row.recipe(np.random.default_rng(0), data).items():
        if isinstance(value, int):
            sizes[name] = value
        else:
            path = folder / f"{row.name}.{name}"
            np.ascontiguousarray(value).tofile(path)
            arrays[name] = {"path": str(path), "dtype": value.dtype.name, "shape": value.shape}
    return {"arrays": arrays, "sizes": sizes}


if __name__ == "__main__":
    try:
        main()
    except (OSError, Failed) as error:
        sys.exit(f"compare: {error}")
