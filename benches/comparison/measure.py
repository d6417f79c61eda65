"""Checks and times the forms of one row."""

import math
import statistics
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .agreement import Check
from .workers import Failed, Message, Worker

TURN_SECONDS, SWEEP_TURN_SECONDS = 0.15, 0.04
# OpenMP's threads spin for up to 200 ms after their work, which would slow the next process.
SETTLE_SECONDS = 0.25
# A form this many times slower than the best of its side, and slower than a turn, takes only one.
HOPELESS = 1.5
# A form this many times slower than the best of its side in the first run takes no part in later ones.
OUT_OF_REACH = 1.75
# In a sweep, a form whose checked call is this many times slower takes none, unless warming up could explain it.
HOPELESS_AT_ONCE, WARM_UP_MS = 2.5, 50


@dataclass
class Entry:
    """A form of the loaded row, and the median of each turn that it took."""

    worker: Worker
    position: int
    library: str
    name: str
    checked_ms: float = math.inf
    turns: list[float] = field(default_factory=list)
    peak_mb: float | None = None

    @property
    def side(self) -> str:
        return self.library if self.library in ("ours", "burn") else "peer"

    @property
    def label(self) -> str:
        return f"{self.library} {self.name}" + (", jemalloc" if self.worker.allocator else "")

    @property
    def ms(self) -> float:
        return statistics.median(self.turns) if self.turns else self.checked_ms

    def outputs(self, how: Check, folder: Path) -> list[NDArray[Any]]:
        prefix = str(folder / "output")
        reply = self.worker.ask("save", form=self.position, calls=how.calls, stride=how.stride, prefix=prefix)
        self.checked_ms = reply["ms"]
        return [np.fromfile(path, np.float32) for path in reply["paths"]]


def fastest(entries: list[Entry], side: str) -> Entry | None:
    return min((entry for entry in entries if entry.side == side), key=lambda entry: entry.ms, default=None)


def load(workers: list[Worker], row: str, inputs: Message) -> list[Entry]:
    """Returns every form of the row, ours first."""
    return [
        Entry(worker, position, library, name)
        for worker in workers
        for position, (library, name) in enumerate(worker.ask("load", row=row, **inputs)["forms"])
    ]


def check(entries: list[Entry], how: Check, folder: Path) -> list[Entry]:
    """Calls each form, which also warms it up, and returns those that run and agree with ours."""
    ours, *others = entries
    expected, agreeing = ours.outputs(how, folder), [ours]
    for entry in others:
        try:
            fault = how.difference(expected, entry.outputs(how, folder))
        except Failed as error:
            print(f"  skipped {entry.label}, which failed: {error}")
            continue
        if fault is None:
            agreeing.append(entry)
        elif entry.side == "burn":
            print(f"  skipped {entry.label}, whose result differs from burn-scatter's: {fault}")
        else:
            raise Failed(f"the result of {entry.label} differs from burn-scatter's: {fault}")
    if not any(entry.side == "peer" for entry in agreeing):
        raise Failed("no peer could run this benchmark")
    return agreeing


def take_turns(entries: list[Entry], repeats: int, seconds: float, on_gpu: bool) -> None:
    """Times the forms in rotation, so that a drift in the machine's speed falls on all alike."""
    previous: Entry | None = None
    for _ in range(repeats):
        for entry in entries:
            if previous is None or (previous.side == "peer" and previous.worker is not entry.worker):
                time.sleep(SETTLE_SECONDS)
            times = entry.worker.ask("time", form=entry.position, seconds=seconds)["ms"]
            entry.turns.append(statistics.median(times))
            previous = entry
        # On a GPU, one turn can stall for ten times a call's length, so it rules nothing out.
        entries = [entry for entry in entries if on_gpu or not is_hopeless(entry, entries, seconds)]


def is_hopeless(entry: Entry, entries: list[Entry], seconds: float) -> bool:
    best = fastest(entries, entry.side)
    return best is not None and entry.ms > max(HOPELESS * best.ms, seconds * 1e3)


def still_in_the_running(entries: list[Entry], earlier: list[Entry] | None, needed: tuple[str, ...]) -> list[Entry]:
    """Ours, those whose labels start as `needed`, and those that were not far behind their side in an earlier run."""
    if earlier is None:
        return entries
    best = {side: min(entry.ms for entry in earlier if entry.side == side) for side in {it.side for it in earlier}}
    labels = {entry.label for entry in earlier if entry.side == "ours" or entry.ms <= OUT_OF_REACH * best[entry.side]}
    return [entry for entry in entries if entry.label in labels or entry.label.startswith(needed)]


def promising(entries: list[Entry]) -> list[Entry]:
    """The forms that their checked call does not rule out. Stock Burn's need only be shown to be slower than ours."""

    def is_ruled_out(entry: Entry) -> bool:
        sides = ["burn", "ours"] if entry.side == "burn" else [entry.side]
        best = min(rival.ms for rival in entries if rival.side in sides)
        return entry.ms > max(HOPELESS_AT_ONCE * best, WARM_UP_MS)

    return [entry for entry in entries if not is_ruled_out(entry)]
