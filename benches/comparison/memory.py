"""The peak memory of one form, in a process that runs nothing else."""

import re
from contextlib import closing
from pathlib import Path

from .measure import Entry
from .workers import Message, Worker

# An optimizer makes its state in the first.
CALLS = 2


def peak_megabytes(entry: Entry, row: str, inputs: Message) -> float | None:
    """Counts the whole process, inputs and libraries too. It is known only on Linux.

    A peer gets its own allocator here, since jemalloc is told to give nothing back.
    """
    with closing(Worker(entry.worker.command, entry.worker.threads)) as worker:
        worker.describe([entry.library])
        position = worker.ask("load", row=row, **inputs)["forms"].index([entry.library, entry.name])
        for _ in range(CALLS):
            worker.ask("time", form=position, seconds=0)
        return megabytes(worker, "VmHWM") or None


def megabytes(worker: Worker, field: str) -> float:
    """A field of the process's status on Linux, and 0 elsewhere."""
    status = Path(f"/proc/{worker.process.pid}/status")
    found = re.search(rf"{field}:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return int(found[1]) * 1024 / 1e6 if found else 0
