"""The processes that do the timed work: one for Rust, and one for each of the peers' interpreters.

A worker answers each line of JSON with another, or with `{"error"}`. By the request's `do`:

    describe  wanted: the libraries to run        -> the device, and for peers the versions of those it has
    peak      (only ours)                         -> gflops: the most that its threads can multiply
    load      row, arrays, settings               -> forms: a [library, name] for each
    save      form (its position), calls, prefix, -> ms: the time of the last of the calls, and paths: for each of its
              stride                                 outputs, a file of raw float32 with one element in every `stride`
    time      form, seconds                       -> ms: the time of each call, of which there is at least one
"""

import contextlib
import json
import os
import subprocess
from typing import Any

Message = dict[str, Any]
THREAD_VARIABLES = ["RAYON_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"]


class Failed(Exception):
    """A request failed, and its worker can take more."""


class Worker:
    def __init__(
        self, command: list[str], threads: int, allocator: dict[str, str] | None = None, tuning: str | None = None
    ) -> None:
        """`allocator` has the variables that replace the program's own, and `tuning` a launch shape for a GPU."""
        self.command, self.threads, self.allocator, self.tuning = command, threads, allocator, tuning
        self.wanted: list[str] = []
        self.process = self.start()

    def start(self) -> "subprocess.Popen[str]":
        variables = {**os.environ, **dict.fromkeys(THREAD_VARIABLES, str(self.threads)), **(self.allocator or {})}
        if self.tuning:
            variables["BURN_SCATTER_TUNING"] = self.tuning
        return subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=variables)

    def describe(self, wanted: list[str]) -> Message:
        self.wanted = wanted
        return self.ask("describe", wanted=wanted)

    def restart(self) -> None:
        """Gives back the memory that its allocator keeps."""
        self.close()
        self.process = self.start()
        self.describe(self.wanted)

    def ask(self, do: str, **fields: Any) -> Message:
        assert self.process.stdin and self.process.stdout
        # A worker that has ended is reported below.
        with contextlib.suppress(BrokenPipeError):
            print(json.dumps({"do": do, **fields}), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        if not line:
            raise ChildProcessError(f"{self.command[0]} ended with status {self.process.wait()}")
        reply: Message = json.loads(line)
        if "error" in reply:
            raise Failed(reply["error"])
        return reply

    def close(self) -> None:
        self.process.terminate()
        self.process.communicate()
