"""Prints the results of `--sweep`."""

from .cells import KINDS, OPERATIONS, SINGLES, WIDTHS, Shape
from .measure import Entry
from .report import Results, contenders, duration


def print_progress(entries: list[Entry]) -> None:
    print("  " + "; ".join(f"{entry.label} {duration(entry.ms)}" for entry in contenders(entries) if entry))


def print_table(results: Results) -> None:
    print("\nSpeed-up over PyTorch | speed-up over stock Burn. A * marks where burn-scatter is slower.\n")
    print_line("Width", [f"{width:^15}" for width in WIDTHS])
    for operation in OPERATIONS:
        for kind in KINDS:
            names = [Shape(kind, width).name(operation) for width in WIDTHS]
            if any(name in results for name in names):
                print_line(f"{operation}/{kind}", [ratios(results[name]) if name in results else "" for name in names])
    for cell in SINGLES:
        if cell.name in results:
            print_line(cell.name, [ratios(results[cell.name])])
    slower = sum(min(entry.ms for entry in entries) < entries[0].ms for entries in results.values())
    print(f"\nburn-scatter is slower than PyTorch or stock Burn in {slower} of {len(results)} cases.")


def print_line(title: str, cells: list[str]) -> None:
    print(f"{title:<22}{''.join(f' {cell:<16}' for cell in cells)}".rstrip())


def ratios(entries: list[Entry]) -> str:
    ours, peer, burn = contenders(entries)
    return "|".join(ratio(other.ms / ours.ms) if other else f"{'-':>6} " for other in (peer, burn))


def ratio(value: float) -> str:
    digits = 2 if value < 10 else 0
    return f"{value:6.{digits}f}{'*' if value < 1 else ' '}"
