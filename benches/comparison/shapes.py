"""Times our GPU kernels in other launch shapes, for `--shapes`. One setting is varied at a time."""

import argparse
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from . import measure
from .report import duration
from .rows import Row
from .workers import Failed, Message, Worker

CONSTANTS = "crates/burn-scatter-cube/src/tuning.rs"
SETTINGS = {"workgroup": [64, 128, 256, 512], "vector": [1, 2, 4], "subgroup_rows": [2, 4, 8, 16, 32]}

# For each row, the milliseconds under each value that could run it.
Times = dict[str, dict[int, float]]


def run(inputs: list[tuple[Row, Message]], chosen: argparse.Namespace) -> None:
    best = {}
    for setting, values in SETTINGS.items():
        print(f"\n{setting:<24}" + "".join(f"{value:>12}" for value in values) + f"{'best':>8}", flush=True)
        with ExitStack() as stack:
            command = [chosen.binary, "--backend", chosen.backend]
            workers = {
                value: stack.enter_context(closing(Worker(command, chosen.threads, tuning=f"{setting}={value}")))
                for value in values
            }
            times = {row.name: time_row(row, written, workers, chosen.repeats or 3) for row, written in inputs}
        slowness = mean_slowness(times, values)
        if not slowness:
            raise Failed(f"no value of {setting} could run every row")
        print_line("over each row's best", {value: f"{ratio:.2f}" for value, ratio in slowness.items()}, slowness, values)
        best[setting] = min(slowness, key=slowness.__getitem__)
    print(f"\nThe best constants for {CONSTANTS}:")
    print(", ".join(f"{setting.upper()} = {value}" for setting, value in best.items()))


def time_row(row: Row, inputs: Message, workers: dict[int, Worker], repeats: int) -> dict[int, float]:
    def prepare(worker: Worker) -> tuple[measure.Entry, list[NDArray[Any]]] | Failed:
        try:
            ours = measure.load([worker], row.name, inputs)[0]
            with tempfile.TemporaryDirectory(prefix="burn-scatter-shapes-") as folder:
                return ours, ours.outputs(row.check, Path(folder))
        except Failed as error:
            return error

    # The first call compiles the kernels, which takes far longer than timing them.
    with ThreadPoolExecutor() as pool:
        prepared = dict(zip(workers, pool.map(prepare, workers.values()), strict=True))
    entries, expected = {}, None
    for value, outcome in prepared.items():
        if isinstance(outcome, Failed):
            print(f"  {row.name} cannot run with {workers[value].tuning}: {outcome}")
            continue
        entries[value], outputs = outcome
        expected = expected or outputs
        if fault := row.check.difference(expected, outputs):
            raise Failed(f"{row.name} gives another result with {workers[value].tuning}: {fault}")
    measure.take_turns(list(entries.values()), repeats, measure.TURN_SECONDS)
    times = {value: entry.ms for value, entry in entries.items()}
    print_line(row.name, {value: duration(ms) for value, ms in times.items()}, times, list(workers))
    return times


def mean_slowness(times: Times, values: list[int]) -> dict[int, float]:
    """For each value that ran every row, the geometric mean of its times over each row's least."""
    return {
        value: statistics.geometric_mean(row[value] / min(row.values()) for row in times.values())
        for value in values
        if all(value in row for row in times.values())
    }


def print_line(title: str, cells: dict[int, str], costs: dict[int, float], values: list[int]) -> None:
    best = min(costs, key=costs.__getitem__, default="-")
    print(f"{title:<24}" + "".join(f"{cells.get(value, '-'):>12}" for value in values) + f"{best:>8}", flush=True)
