"""Prints and saves the results."""

import json
from pathlib import Path

from .measure import Entry, fastest
from .rows import GPU_HUB_LIMITS, GPU_REACH, MEMORY_LIMIT, ROWS, SIZE_LIMITS

# The timed forms of each row, ours first.
Results = dict[str, list[Entry]]


def median_runs(runs: list[Results]) -> Results:
    """For each row, the run whose ratio is the median, or the lower of the middle two."""

    def ratio(entries: list[Entry]) -> float:
        ours, peer, _ = contenders(entries)
        return peer.ms / ours.ms

    ranked = {name: sorted((run[name] for run in runs if name in run), key=ratio) for run in runs for name in run}
    return {name: each[(len(each) - 1) // 2] for name, each in ranked.items()}


def duration(ms: float) -> str:
    return f"{ms * 1e3:.1f} µs" if ms < 1 else f"{ms:,.1f} ms"


def print_forms(entries: list[Entry]) -> None:
    for entry in entries:
        print(f"  {duration(entry.ms):>11}  {entry.label}")


def print_table(results: Results, with_reach: bool) -> None:
    line = "{:<22} {:>12} {:>11} {:>11} {:>8} {:<12} {}".format
    print("\n" + line("Benchmark", "burn-scatter", "Stock Burn", "Peer", "Speed-up", "Goal", "Fastest peer"))
    for name, entries in results.items():
        ours, peer, burn = contenders(entries)
        ratio, reach = peer.ms / ours.ms, ROWS[name].reach
        goal = f"{reach:g}× {verdict(ratio >= reach)}" if with_reach and reach else ""
        stock = duration(burn.ms) if burn else ""
        print(line(name, duration(ours.ms), stock, duration(peer.ms), f"{ratio:.2f}×", goal, peer.label))
    print_limits(results, SIZE_LIMITS)
    for name, entries in results.items():
        print_memory(name, *contenders(entries))


def print_floors(results: Results, gflops: float) -> None:
    for name, (ours, *_) in results.items():
        if gflop := ROWS[name].gflop:
            floor = gflop / gflops * 1e3
            print(
                f"{name} takes {ours.ms / floor:.2f}× as long as its matrix products alone would "
                f"({duration(floor)} at {gflops:.0f} GFLOP/s)"
            )


def print_memory(name: str, ours: Entry, peer: Entry, burn: Entry | None) -> None:
    if ours.peak_mb and peer.peak_mb:
        share, stock = ours.peak_mb / peer.peak_mb, f"; stock Burn {burn.peak_mb:,.0f} MB" if burn else ""
        goal = f"goal of at most {MEMORY_LIMIT:g}: {verdict(share <= MEMORY_LIMIT)}"
        print(
            f"{name} has a peak memory of {ours.peak_mb:,.0f} MB, "
            f"{share:.2f} of the peer's {peer.peak_mb:,.0f} MB ({goal}){stock}"
        )


def print_gpu_goals(results: Results, peers_on_gpu: bool) -> None:
    print()
    if not peers_on_gpu:
        print("The peers ran on the CPU, so these speed-ups compare a GPU with a CPU.")
    for name, form, reach in GPU_REACH if peers_on_gpu else []:
        times = [entry.ms for entry in results.get(name, []) if entry.label.startswith(f"torch {form}")]
        if times:
            ratio = min(times) / results[name][0].ms
            print(f"{name} is {ratio:.2f}× as fast as {form} (goal of {reach:g}×: {verdict(ratio >= reach)})")
    print_limits(results, GPU_HUB_LIMITS)


def print_limits(results: Results, limits: list[tuple[str, str, int]]) -> None:
    for name, twin, limit in limits:
        if name in results and twin in results:
            ratio = results[name][0].ms / results[twin][0].ms
            print(
                f"{name} takes {ratio:.2f}× as long as {twin} (goal of at most {limit:g}×: {verdict(ratio <= limit)})"
            )


def save(results: Results, path: Path) -> None:
    records = []
    for name, entries in results.items():
        ours, peer, burn = contenders(entries)
        burn_ms, burn_mb = (burn.ms, burn.peak_mb) if burn else (None, None)
        times = {"ours_ms": ours.ms, "peer": peer.label, "peer_ms": peer.ms, "burn_ms": burn_ms}
        memory = {"ours_mb": ours.peak_mb, "peer_mb": peer.peak_mb, "burn_mb": burn_mb}
        records.append({"name": name, **times, **memory, "forms_ms": {entry.label: entry.ms for entry in entries}})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(records, indent=2) + "\n")


def contenders(entries: list[Entry]) -> tuple[Entry, Entry, Entry | None]:
    """Our form, the fastest peer's, and stock Burn's fastest."""
    peer = fastest(entries, "peer")
    assert peer
    return entries[0], peer, fastest(entries, "burn")


def verdict(is_met: bool) -> str:
    return "met" if is_met else "missed"
