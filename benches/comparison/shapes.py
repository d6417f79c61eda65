"""Times our GPU kernels in other launch shapes, for `--shapes`. One setting is varied at a time."""

import argparse
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from . import measure
from .report import duration
from .rows import Row
from .workers import Failed, Message, Worker

CONSTANTS = "crates/burn-scatter-cube/src/tuning.rs"
SETTINGS = {
    "workgroup": [64, 128, 256, 512],
    "vector": [1, 2, 4],
    "subgroup_rows": [2, 4, 8, 16, 32],
    "batch": [1, 2, 4, 8],
}
# Several processes keep the constants, and show how far processes differ by chance.
AS_BUILT = ["as built", "again", "once more"]
TURNS = 4
# A smaller gain is not worth a change, even on a quiet machine.
LEAST_GAIN = 1.03


class Timing(NamedTuple):
    # The fastest turn under each value that could run the row.
    ms: dict[str, float]
    # Among the processes that run as built, the slowest over the fastest.
    noise: float


def run(inputs: list[tuple[Row, Message]], chosen: argparse.Namespace) -> None:
    verdicts = []
    for setting, values in SETTINGS.items():
        tunings = dict.fromkeys(AS_BUILT) | {str(value): f"{setting}={value}" for value in values}
        print_line(f"\n{setting:<24}", [*tunings], "best")
        with ExitStack() as stack:
            command = [chosen.binary, "--backend", chosen.backend]
            workers = {
                value: stack.enter_context(closing(Worker(command, chosen.threads, tuning=tuning)))
                for value, tuning in tunings.items()
            }
            timings = [time_row(row, written, workers, chosen.repeats or TURNS) for row, written in inputs]
        verdicts.append(f"{setting.upper()}: {verdict(timings, [*tunings])}")
        print(verdicts[-1], flush=True)
    print(f"\nRecommendations for {CONSTANTS}:", *verdicts, sep="\n  ")


def time_row(row: Row, inputs: Message, workers: dict[str, Worker], repeats: int) -> Timing:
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
            if workers[value].tuning is None:
                raise Failed(f"{row.name} cannot run: {outcome}")
            print(f"  {row.name} cannot run with {workers[value].tuning}: {outcome}")
            continue
        entries[value], outputs = outcome
        expected = expected or outputs
        if fault := row.check.difference(expected, outputs):
            raise Failed(f"{row.name} gives a different result with {workers[value].tuning}: {fault}")
    measure.take_turns(list(entries.values()), repeats, measure.SWEEP_TURN_SECONDS, on_gpu=True)
    ms = {value: min(entry.turns) for value, entry in entries.items()}
    cells = [duration(ms[value]) if value in ms else "-" for value in workers]
    print_line(row.name, cells, min(ms, key=ms.__getitem__))
    built = [ms[value] for value in AS_BUILT]
    return Timing(ms, max(built) / min(built))


def verdict(timings: list[Timing], values: list[str]) -> str:
    """Names the value with the best geometric mean over the rows, and says whether its gain is more than noise."""
    gains = {
        value: statistics.geometric_mean(row.ms[AS_BUILT[0]] / row.ms[value] for row in timings)
        for value in values
        if all(value in row.ms for row in timings)
    }
    print_line("Mean speed-up", [f"{gains[value]:.2f}" if value in gains else "-" for value in values], "")
    best, noise = max(gains, key=gains.__getitem__), statistics.geometric_mean(row.noise for row in timings)
    if best in AS_BUILT:
        return "keep the default, which is the fastest value"
    gain = gains[best] / max(gains[value] for value in AS_BUILT)
    figures = f"{gain:.2f} times as fast (identical processes differ by a factor of {noise:.2f})"
    if gain > max(noise, LEAST_GAIN):
        return f"set it to {best}, which is {figures}"
    return f"keep the default, because the fastest value, {best}, is only {figures}"


def print_line(title: str, cells: list[str], best: str) -> None:
    print(f"{title:<24}{''.join(f'{cell:>12}' for cell in cells)}{best:>12}".rstrip(), flush=True)
