"""Checks and times the forms of one row."""

import statistics
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .workers import Failed, Message, Worker

TURN_SECONDS = 0.15
# OpenMP's threads spin for up to 200 ms after their work, which would slow the next process.
SETTLE_SECONDS = 0.25
# A form this many times slower than the best of its side, and slower than a turn, takes only one.
HOPELESS = 1.5
# Sums in different orders differ by rounding. A lost or doubled term is hundreds of times as large.
TOLERANCE = 1e-3


@dataclass
class Entry:
    """A form of the loaded row, and the median of each turn that it took."""

    worker: Worker
    position: int
    library: str
    name: str
    turns: list[float] = field(default_factory=list)

    @property
    def side(self) -> str:
        return self.library if self.library in ("ours", "burn") else "peer"

    @property
    def label(self) -> str:
        return f"{self.library} {self.name}"

    @property
    def ms(self) -> float:
        return statistics.median(self.turns)

    def outputs(self, folder: Path) -> list[NDArray[Any]]:
        paths = self.worker.ask("save", form=self.position, prefix=str(folder / "output"))["paths"]
        return [np.fromfile(path, np.float32) for path in paths]


def fastest(entries: list[Entry], side: str) -> Entry | None:
    return min((entry for entry in entries if entry.side == side), key=lambda entry: entry.ms, default=None)


def load(workers: list[Worker], row: str, inputs: Message) -> list[Entry]:
    """Returns every form of the row, ours first."""
    return [
        Entry(worker, position, library, name)
        for worker in workers
        for position, (library, name) in enumerate(worker.ask("load", row=row, **inputs)["forms"])
    ]


def check(entries: list[Entry], folder: Path) -> list[Entry]:
    """Calls each form once, which also warms it up, and returns those that run and agree with ours."""
    ours, *others = entries
    expected, agreeing = ours.outputs(folder), [ours]
    for entry in others:
        try:
            fault = difference(expected, entry.outputs(folder))
        except Failed as error:
            print(f"  left out {entry.label}: {error}")
            continue
        if fault is None:
            agreeing.append(entry)
        elif entry.side == "burn":
            print(f"  left out {entry.label}, which disagrees: {fault}")
        else:
            raise Failed(f"{entry.label} disagrees with ours: {fault}")
    if not any(entry.side == "peer" for entry in agreeing):
        raise Failed("no peer could run it")
    return agreeing


def difference(ours: list[NDArray[Any]], theirs: list[NDArray[Any]]) -> str | None:
    our_sizes, their_sizes = [output.size for output in ours], [output.size for output in theirs]
    if our_sizes != their_sizes:
        return f"its outputs have {their_sizes} elements, and ours {our_sizes}"
    for output, (mine, other) in enumerate(zip(ours, theirs, strict=True)):
        unequal = np.flatnonzero(mine != other)
        # A hub's long sum may cancel to near 0, so its rounding is judged by the largest output.
        floor = TOLERANCE * max(1, float(np.abs(other).max(initial=0)) / 20)
        wrong = unequal[~np.isclose(mine[unequal], other[unequal], rtol=TOLERANCE, atol=floor)]
        if wrong.size:
            at = wrong[0]
            return f"{wrong.size} elements of output {output}, the first at {at}: {other[at]} against our {mine[at]}"
    return None


def take_turns(entries: list[Entry], repeats: int) -> None:
    """Times the forms in rotation, so that a drift in the machine's speed falls on all alike."""
    previous = None
    for _ in range(repeats):
        for entry in entries:
            if entry.worker is not previous:
                time.sleep(SETTLE_SECONDS)
            times = entry.worker.ask("time", form=entry.position, seconds=TURN_SECONDS)["ms"]
            entry.turns.append(statistics.median(times))
            previous = entry.worker
        entries = [entry for entry in entries if not is_hopeless(entry, entries)]


def is_hopeless(entry: Entry, entries: list[Entry]) -> bool:
    best = fastest(entries, entry.side)
    return best is not None and entry.ms > max(HOPELESS * best.ms, TURN_SECONDS * 1e3)
