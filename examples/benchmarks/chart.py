"""Draws each peer's time as a multiple of the baseline's, in SVG."""

import math
from collections.abc import Iterator
from html import escape
from statistics import geometric_mean

from report import BASELINE, MEASURES, Row, ratios

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = {
    "parloop-cuda": "#0072b2",
    "parloop-opencl": "#56b4e9",
    "openmp-offload": "#d55e00",
    "openmp": "#009e73",
    "parloop-cpu": "#cc79a7",
    "plain": "#888888",
}
# Their kernels take a thousand times as long, and would squeeze the others into one spot.
CPU_PEERS = {"openmp", "parloop-cpu", "plain"}
MEAN = "geometric mean"
LEFT, TOP, PANEL, GAP, LINE = 200, 96, 340, 40, 20
WIDTH = LEFT + 2 * (PANEL + GAP)

Series = dict[str, dict[str, float]]


def text(x: float, y: float, words: str, anchor: str = "middle", bold: bool = False) -> str:
    weight = ' font-weight="bold"' if bold else ""
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{weight}>{escape(words)}</text>'


def dot(x: float, y: float, peer: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.0f}" r="4.5" fill="{COLOURS[peer]}" opacity="0.9"/>'


def draw_panel(left: int, title: str, cases: list[str], series: Series) -> Iterator[str]:
    logs = [math.log10(ratio) for column in series.values() for ratio in column.values()]
    low, high = min([0, *logs]) - 0.2, max([0, *logs]) + 0.2
    bottom = TOP + LINE * len(cases)

    def place(ratio: float) -> float:
        return left + PANEL * (math.log10(ratio) - low) / (high - low)

    yield text(left + PANEL / 2, TOP - 12, title, bold=True)
    for tick in (0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 10000):
        if low <= math.log10(tick) <= high:
            x, colour = place(tick), "#000" if tick == 1 else "#ddd"
            yield f'<path d="M{x:.1f} {TOP}V{bottom}" stroke="{colour}"/>'
            yield text(x, bottom + 16, f"{tick:g}")
    for peer, column in reversed(series.items()):
        for case, ratio in column.items():
            yield dot(place(ratio), TOP + LINE * (cases.index(case) + 0.5), peer)


def draw_chart(rows: list[Row], gpu: str) -> str:
    ran = [row.peer for row in rows if row.figures]
    baseline = BASELINE if BASELINE in ran or not ran else ran[0]
    peers = [peer for peer in COLOURS if peer in ran and peer != baseline]
    cases = [*ratios(rows, baseline, "whole_seconds", baseline), MEAN]
    height = TOP + LINE * len(cases) + 30
    title = f"Time as a multiple of {baseline}'s; less is better. {gpu.partition(',')[0]}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        ' font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(WIDTH / 2, 24, title, bold=True),
    ]
    for index, peer in enumerate(peers):
        x = WIDTH / 2 + 130 * (index - len(peers) / 2)
        parts += [dot(x, 48, peer), text(x + 10, 52, peer, "start")]
    for index, case in enumerate(cases):
        y = TOP + LINE * index
        if index % 2 == 0:
            parts.append(f'<rect y="{y}" width="100%" height="{LINE}" fill="#f5f5f5"/>')
        parts.append(text(LEFT - 12, y + 14, case, "end", bold=case == MEAN))
    for index, (key, heading) in enumerate(MEASURES.items()):
        hidden = CPU_PEERS if (key, baseline) == ("kernel_seconds", BASELINE) else set()
        series = {peer: ratios(rows, peer, key, baseline) for peer in peers if peer not in hidden}
        for column in filter(None, series.values()):
            column[MEAN] = geometric_mean(column.values())
        parts += draw_panel(LEFT + index * (PANEL + GAP), heading, cases, series)
    return "\n".join([*parts, "</svg>\n"])
