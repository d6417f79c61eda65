"""Runs the chosen rows, once `launch.py` has got both sides ready."""

import argparse
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from . import allocator, cells, measure, memory, options, report, shapes, sweep_report
from .inputs import MissingData, Recipe
from .rows import GPU_REACH, ROWS, Row
from .workers import Failed, Message, Worker

SEARCHERS = ["torch_cluster", "pykdtree", "faiss", "kiddo", "vesin"]
LIBRARIES = ["torch", "torch_geometric", "scipy", "torch_scatter", "dgl", "pyg_lib", *SEARCHERS]
# What a peer on jemalloc may keep between rows.
MOST_KEPT_MB = 2500


class Run(NamedTuple):
    results: report.Results
    failed: list[str]
    peers_on_gpu: bool
    peak_gflops: float


def main() -> None:
    chosen = options.parse(sys.argv[1:])
    rows = chosen_cells(chosen.names) if chosen.sweep else chosen_rows(chosen.names, chosen.on_gpu)
    with tempfile.TemporaryDirectory(prefix="burn-scatter-compare-") as folder:
        if chosen.shapes:
            return shapes.run([(row, write_inputs(row, chosen.data, Path(folder))) for row in rows], chosen)
        runs = [run_once(rows, Path(folder), chosen, {})]
        runs += [run_once(rows, Path(folder), chosen, runs[0].results) for _ in range(chosen.runs - 1)]
        results = report.median_runs([run.results for run in runs])
        for row in rows:
            if row.is_large and row.name in results and not chosen.on_gpu:
                inputs = write_inputs(row, chosen.data, Path(folder))
                for entry in filter(None, report.contenders(results[row.name])):
                    entry.peak_mb = memory.peak_megabytes(entry, row.name, inputs)
                remove_inputs(inputs)
    if chosen.sweep:
        sweep_report.print_table(results)
    else:
        report.print_table(results, with_reach=not chosen.on_gpu)
        if chosen.on_gpu:
            report.print_gpu_goals(results, runs[0].peers_on_gpu)
        else:
            report.print_floors(results, max(run.peak_gflops for run in runs))
    report.save(results, options.CHECKOUT / "target" / ("sweep.json" if chosen.sweep else "compare.json"))
    if failed := dict.fromkeys(name for run in runs for name in run.failed):
        sys.exit(f"compare: these benchmarks failed: {', '.join(failed)}")


def run_once(rows: list[Row], folder: Path, chosen: argparse.Namespace, earlier: report.Results) -> Run:
    """Starts its own workers, since where a process's memory happens to lie moves its times."""
    pythons, libraries = (chosen.python[:1], ["torch"]) if chosen.sweep else (chosen.python, LIBRARIES)
    commands = [[chosen.binary, "--backend", chosen.backend]]
    commands += [[python, "-m", "comparison.peer_worker", *["--gpu"] * chosen.on_gpu] for python in pythons]
    with ExitStack() as stack:
        ours, *peers = [stack.enter_context(closing(Worker(command, chosen.threads))) for command in commands]
        print(f"burn-scatter (ours): {ours.describe([])['device']}, {chosen.threads} threads")
        peers, peers_on_gpu = introduce(peers, libraries)
        if chosen.on_gpu and not peers_on_gpu:
            print("The peers run on the CPU, because their PyTorch has no CUDA device (see --python).")
        if not chosen.on_gpu:
            peers += [stack.enter_context(closing(twin)) for twin in with_jemalloc(peers)]
        return Run(*run_rows(rows, [ours, *peers], folder, chosen, earlier), peers_on_gpu, ours.ask("peak")["gflops"])


def with_jemalloc(peers: list[Worker]) -> list[Worker]:
    variables = allocator.jemalloc()
    if variables is None:
        print("jemalloc is not installed (on Debian, libjemalloc2), so the peers may be slower than they can be.")
        return []
    twins = [Worker(peer.command, peer.threads, variables) for peer in peers]
    for twin, peer in zip(twins, peers, strict=True):
        twin.describe(peer.wanted)
    return twins


def chosen_rows(names: list[str], on_gpu: bool) -> list[Row]:
    if unknown := [name for name in names if name not in ROWS]:
        sys.exit(f"compare: no benchmark is named {', '.join(unknown)}; the benchmarks are {', '.join(ROWS)}")
    usual = [row for row in ROWS.values() if (on_gpu or row.reach) and not row.only_when_named]
    return [ROWS[name] for name in dict.fromkeys(names)] or usual


def chosen_cells(names: list[str]) -> list[Row]:
    every = cells.CELLS.values()
    if unknown := [name for name in names if not any(cells.selects(name, cell) for cell in every)]:
        axes = cells.OPERATIONS, cells.KINDS, map(str, cells.WIDTHS)
        grid = "/".join("{" + ",".join(parts) + "}" for parts in axes)
        singles = ", ".join(cell.name for cell in cells.SINGLES)
        sys.exit(f"compare: no case of --sweep is named {', '.join(unknown)}; the cases are {grid}, {singles}")
    return [cell for cell in every if not names or any(cells.selects(name, cell) for name in names)]


def introduce(peers: list[Worker], libraries: list[str]) -> tuple[list[Worker], bool]:
    """Gives each library to the first worker that has it. Returns those that got one, and whether PyTorch has a GPU."""
    taken: list[str] = []
    busy, gpus = [], []
    for worker in peers:
        about = worker.describe([name for name in libraries if name not in taken])
        if about["versions"]:
            versions = ", ".join(f"{name} {version}" for name, version in about["versions"].items())
            place = about["gpu"] or "the CPU"
            print(f"peers: {versions} (PyTorch {about['torch']}, on {place}, {about['threads']} threads)")
            taken += about["versions"]
            busy.append(worker)
            gpus.append(about["gpu"])
    return busy, gpus[0] is not None


def run_rows(
    rows: list[Row], workers: list[Worker], folder: Path, chosen: argparse.Namespace, earlier: report.Results
) -> tuple[report.Results, list[str]]:
    """Returns the results, and the names of the rows that failed."""
    results: report.Results = {}
    written: dict[Recipe, Message] = {}
    failed = []
    last_user = {row.recipe: row for row in rows}
    print_forms = sweep_report.print_progress if chosen.sweep and not chosen.names else report.print_forms
    for row in rows:
        print(row.name if chosen.sweep else f"\n{row.name}", flush=True)
        try:
            if row.recipe not in written:
                written[row.recipe] = write_inputs(row, chosen.data, folder)
            entries = measure.load(taking_part(workers, row), row.name, written[row.recipe])
            goals = tuple(f"torch {form}" for name, form, _ in GPU_REACH if chosen.on_gpu and name == row.name)
            entries = measure.still_in_the_running(entries, earlier.get(row.name), goals)
            entries = measure.check(entries, row.check, folder)
            if chosen.sweep:
                promising = measure.promising(entries)
                measure.take_turns(promising, chosen.repeats or 1, measure.SWEEP_TURN_SECONDS, chosen.on_gpu)
            else:
                turns = 1 if row.is_slow else 2 if row.is_large else 5
                measure.take_turns(entries, chosen.repeats or turns, measure.TURN_SECONDS, chosen.on_gpu)
        except MissingData as error:
            print(f"  skipped: {error}")
        except Failed as error:
            print(f"  failed: {error}")
            failed.append(row.name)
        else:
            print_forms(entries)
            results[row.name] = entries
        # Their gigabytes would not fit beside those of the next row.
        for worker in workers:
            if worker.allocator and memory.megabytes(worker, "VmRSS") > MOST_KEPT_MB:
                worker.restart()
        if last_user[row.recipe] is row and row.recipe in written:
            remove_inputs(written.pop(row.recipe))
    return results, failed


def taking_part(workers: list[Worker], row: Row) -> list[Worker]:
    """At real size jemalloc is the faster by far, and what it keeps leaves no room for a second peer beside it."""
    twins = [worker for worker in workers if worker.allocator]
    return [workers[0], *twins] if (row.is_large or row.fills_memory) and twins else workers


def write_inputs(row: Row, data: Path, folder: Path) -> Message:
    """Writes each array as raw elements, and returns the fields of a `load` request."""
    arrays, settings = {}, {}
    for name, value in row.recipe(np.random.default_rng(0), data).items():
        if isinstance(value, int | float | str):
            settings[name] = value
        else:
            path = folder / f"{row.name.replace('/', '.')}.{name}"
            np.ascontiguousarray(value).tofile(path)
            arrays[name] = {"path": str(path), "dtype": value.dtype.name, "shape": value.shape}
    return {"arrays": arrays, "settings": settings}


def remove_inputs(written: Message) -> None:
    for array in written["arrays"].values():
        Path(array["path"]).unlink()


if __name__ == "__main__":
    try:
        main()
    except (OSError, Failed, MissingData) as error:
        sys.exit(f"compare: {error}")
