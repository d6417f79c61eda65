"""Draws the README's chart, docs/speed.svg, from the tables of docs/benchmarks.md and docs/gpus.md."""

import argparse
import math
import sys
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
PANELS = {"benchmarks.md": "Two CPU cores (Zen 5)", "gpus.md": "NVIDIA H100, CUDA"}
ROWS = {
    "sage_arxiv": "GraphSAGE training step",
    "gatv2_train": "GATv2 layer, with gradients",
    "edge_softmax": "Softmax over edges",
    "graph_attention_train": "Attention within graphs",
    "propagate_sum": "Sum along prepared edges",
    "scatter_sum": "Scatter, rows of 64 values",
    "scatter_scalar": "Scatter, single values",
}
LABEL_WIDTH, PANEL_WIDTH, TOP, ROW_HEIGHT = 190, 290, 62, 26
# The scale is logarithmic, so that half the speed is as far from 1 as twice the speed.
DOUBLING = 34


def speed_ups(page: str) -> dict[str, float]:
    """The column "Speed-up" of the page's tables, for the rows of the chart."""
    found, column = {}, None
    for line in (DOCS / page).read_text(encoding="utf-8").splitlines():
        cells = [cell.strip(" `*") for cell in line.split("|")[1:-1]]
        if "Speed-up" in cells:
            column = cells.index("Speed-up")
        elif not cells:
            column = None
        elif column is not None and cells[0] in ROWS:
            found[cells[0]] = float(cells[column])
    return found


def text(x: float, y: float, anchor: str, words: str, weight: str = "normal") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-weight="{weight}">{escape(words)}</text>'


def chart() -> str:
    width, bottom = LABEL_WIDTH + PANEL_WIDTH * len(PANELS), TOP + ROW_HEIGHT * len(ROWS)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 30}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(width / 2, 22, "middle", "Speed-up over the fastest of PyTorch, PyG and torch_scatter (log scale)", "bold"),
    ]
    parts += [text(LABEL_WIDTH, TOP + ROW_HEIGHT * at + 17, "end", label) for at, label in enumerate(ROWS.values())]
    for panel, (page, title) in enumerate(PANELS.items()):
        level, values = LABEL_WIDTH + PANEL_WIDTH * (panel + 0.5), speed_ups(page)
        parts += [text(level, TOP - 12, "middle", title), text(level, bottom + 18, "middle", "← slower · faster →")]
        for at, name in enumerate(ROWS):
            end, y = level + DOUBLING * math.log2(values[name]), TOP + ROW_HEIGHT * at
            colour, gap, anchor = ("#2b6cb0", 5, "start") if values[name] >= 1 else ("#dd6b20", -5, "end")
            parts.append(f'<path d="M{level:.0f} {y + 12}H{end:.0f}" stroke="{colour}" stroke-width="18"/>')
            parts.append(text(end + gap, y + 17, anchor, f"{values[name]:.2g}×"))
        parts.append(f'<path d="M{level:.0f} {TOP - 2}V{bottom}" stroke="black"/>')
    return "\n".join([*parts, "</svg>", ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if the chart is out of date")
    path = DOCS / "speed.svg"
    if not parser.parse_args().check:
        path.write_text(chart(), encoding="utf-8")
    elif path.read_text(encoding="utf-8") != chart():
        sys.exit("docs/speed.svg is out of date. Run `python3 benches/chart.py`")


if __name__ == "__main__":
    main()
