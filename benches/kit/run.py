#!/usr/bin/env python3
"""Tests burn-scatter's GPU kernels, times them against PyTorch, tries other tuning values, and writes a report."""

import argparse
import contextlib
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

KIT = Path(__file__).resolve().parent
ROWS = [
    "segments_sum",
    "segments_sum_one_hub",
    "scatter_sum",
    "scatter_scalar",
    "propagate_sum",
    "propagate_sum_one_hub",
    "edge_softmax",
    "graph_attention_train",
    "gatv2_train",
    "sage_arxiv",
]
# Each stage's share of the time. One that hangs is stopped at the end of its share, and one that is early leaves the
# rest to the next.
STAGES = {"tests": 2, "benchmarks": 3, "shapes": 2}
# A software adapter would take twenty minutes over all tests, so it rehearses with those whose names hold this.
REHEARSED = "::propagate::"
# The parity tests' name for whichever GPU they run on.
TARGET = "wgpu::"
OPENING = "adapters::the_device_is_described"


@dataclass
class Part:
    name: str
    outcome: str
    output: str = ""

    @property
    def is_fault(self) -> bool:
        return self.outcome.startswith("FAILED")


def run(name: str, command: list[str | Path], deadline: float, backend: str = "wgpu") -> Part:
    """The command gets a process group, so that its workers end with it."""
    start = time.monotonic()
    if start >= deadline:
        return Part(name, "FAILED: no time was left to start it; raise --minutes")
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        variables = {**os.environ, "PYTHONUNBUFFERED": "1", "RUST_LIB_BACKTRACE": "0"}
        variables |= {"BURN_SCATTER_GPU": backend, "BURN_SCATTER_FULL": "1", "BURN_SCATTER_REQUIRE_GPU": "1"}
        try:
            process = subprocess.Popen(
                command, stdout=output, stderr=output, cwd=KIT / "tests/suite", env=variables, start_new_session=True
            )
        except OSError as error:
            return Part(name, f"FAILED: {error}")
        try:
            status = process.wait(deadline - start)
            outcome = f"FAILED with status {status}" if status else "passed"
        except subprocess.TimeoutExpired:
            outcome = "FAILED: it exceeded its share of the time limit; raise --minutes"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        output.seek(0)
        return Part(name, f"{outcome} ({time.monotonic() - start:.0f} s)", output.read())


class Report:
    """It is written again after each part, so it outlives a crash."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.parts: list[Part] = []
        self.write()

    def add(self, part: Part) -> None:
        print(f"{part.name}: {part.outcome}", flush=True)
        self.parts.append(part)
        self.write()

    def write(self) -> None:
        version = (KIT / "VERSION").read_text().strip()
        lines = [f"burn-scatter {version} on {platform.platform()}, {os.cpu_count()} CPUs", ""]
        lines += [f"{part.name}: {part.outcome}" for part in self.parts]
        lines += [f"\n== {part.name}\n{part.output.rstrip()}" for part in self.parts if part.output]
        self.path.write_text("\n".join(lines) + "\n")


def groups(binaries: Path, backend: str) -> Counter[str]:
    """How many parity tests each module and each file of cases has, by the start of their names."""
    listed = run("list", [binaries / "parity", "--list", TARGET], time.monotonic() + 60, backend)
    found = Counter(re.findall(rf"^{TARGET}(?:cases::)?\w+::", listed.output, re.MULTILINE))
    if listed.is_fault or not found:
        raise OSError(f"the tests cannot be listed: {listed.output}")
    return found


def open_adapters(binaries: Path, backends: list[str], report: Report) -> dict[str, bool]:
    """The backends that are there, and whether each is a software adapter."""
    adapters = {}
    for backend in backends:
        part = run(f"opening {backend}", [binaries / "parity", OPENING], time.monotonic() + 30, backend)
        if part.is_fault:
            part.outcome = "not available"
        else:
            adapters[backend] = "(Cpu)" in part.output
        report.add(part)
    if not adapters:
        report.add(Part("tests", "FAILED: no GPU could be opened"))
    return adapters


def test(binaries: Path, adapters: dict[str, bool], deadline: float, report: Report) -> None:
    def run_tests(backend: str, group: str) -> Part:
        name = f"{backend} tests of {group.removeprefix(TARGET).strip(':')}"
        command: list[str | Path] = [binaries / "parity", "--quiet", "--test-threads=1", group]
        part = run(name + ", as a rehearsal" * adapters[backend], command, deadline, backend)
        if "test result: ok. 0 passed" in part.output:
            part.outcome = "not checked"
        return part

    # Most of the time goes to compiling kernels, which a process does on one core.
    with ThreadPoolExecutor(os.cpu_count() or 1) as pool:
        jobs = [(size, group, backend) for backend in adapters for group, size in groups(binaries, backend).items()]
        jobs = [job for job in sorted(jobs, reverse=True) if not adapters[job[2]] or REHEARSED in job[1]]
        for job in [pool.submit(run_tests, backend, group) for _, group, backend in jobs]:
            report.add(job.result())


def measure(
    stage: str, binaries: Path, adapters: dict[str, bool], python: str, runs: int, deadline: float, report: Report
) -> None:
    """Runs the benchmarks, or tries the shapes on their rows."""
    if run("PyTorch", [python, "-c", "import torch, numpy"], time.monotonic() + 60).is_fault:
        report.add(Part(stage, f"FAILED: {python} lacks PyTorch or NumPy; choose another interpreter with --python"))
        return
    for done, (backend, is_software) in enumerate(adapters.items()):
        own_deadline = time.monotonic() + (deadline - time.monotonic()) / (len(adapters) - done)
        # A software adapter's times say nothing of a GPU's, and its buffers cannot hold these rows.
        rows = ["scatter_small"] if is_software else ROWS
        options = [f"--backend={backend}", f"--python={python}", f"--binary={binaries / 'compare-worker'}"]
        options += ["--shapes"] if stage == "shapes" else ["--repeats=3", f"--runs={runs}"]
        name = f"{backend} {stage}" + ", as a rehearsal on a software adapter" * is_software
        report.add(run(name, [python, KIT / "benches/compare", *options, *rows], own_deadline))


def check(binaries: Path, chosen: argparse.Namespace, report: Report) -> None:
    python = os.path.abspath(shutil.which(chosen.python) or chosen.python)
    deadline, adapters = time.monotonic(), open_adapters(binaries, chosen.backends, report)
    shares = {stage: share for stage, share in STAGES.items() if stage in chosen.only}
    for stage, share in shares.items():
        deadline += 60 * chosen.minutes * share / sum(shares.values())
        if stage == "tests":
            test(binaries, adapters, deadline, report)
        else:
            measure(stage, binaries, adapters, python, chosen.runs, deadline, report)


def main() -> None:
    if not (KIT / "BACKENDS").exists():
        sys.exit("run: this program works only in a kit; make one with benches/gpu-kit")
    built = (KIT / "BACKENDS").read_text().strip().split(",")
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--report", type=Path, default=Path("report.txt"), help="the file to write the report to (default: report.txt)")
    add(
        "--python",
        default=sys.executable,
        help="an interpreter with PyTorch and NumPy, for the stages benchmarks and shapes (default: this interpreter)",
    )
    add("--minutes", type=float, default=20, help="the time limit for all stages together (default: 20)")
    add(
        "--only",
        nargs="+",
        choices=STAGES,
        default=[*STAGES],
        help="the stages to run (default: all). tests runs the parity suite. benchmarks times the kernels against "
        "PyTorch. shapes times them with each value of the tuning constants, checks that the results agree, and "
        "reports the best values and whether their gain exceeds the noise",
    )
    add("--backends", nargs="+", choices=built, default=built, help="the backends to use (default: all in this kit)")
    add(
        "--runs",
        type=int,
        choices=[1, 3, 5],
        default=1,
        help="run the benchmarks this many times, and report the median run of each (default: 1)",
    )
    chosen = parser.parse_args()
    try:
        report = Report(chosen.report)
        with tempfile.TemporaryDirectory(prefix="burn-scatter-kit-") as folder:
            with tarfile.open(KIT / "binaries.tar.xz") as archive:
                archive.extractall(folder, filter="data")
            check(Path(folder), chosen, report)
    except (OSError, tarfile.TarError) as error:
        sys.exit(f"run: {error}")
    print(f"The report is in {chosen.report}.")
    sys.exit(any(part.is_fault for part in report.parts))


if __name__ == "__main__":
    main()
