"""Lays out the times of the spellings."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import inf
from statistics import geometric_mean

from report import format_table

SPREAD = "slowest / best"


@dataclass
class Row:
    """Times are in seconds, and None for what was cut off."""

    loop: str
    size: str
    times: dict[str, float | None] = field(default_factory=dict)  # By spelling.
    peers: dict[str, float | None] = field(default_factory=dict)

    def cells(self) -> dict[str, str | float]:
        """The numbers are ratios."""
        times = {name: seconds or inf for name, seconds in self.times.items()}
        if not times:
            return {}
        first, best = next(iter(times.values())), min(times.values())
        slowest = max(times, key=lambda name: times[name])
        cells: dict[str, str | float] = {"parloop": milliseconds(first)}
        for peer, seconds in self.peers.items():
            column = "peer" if peer in ("PyTorch", "copy") else peer
            cells[column] = f"{peer} " * (column != peer) + milliseconds(seconds)
            if seconds:
                cells[f"/ {column}"] = first / seconds
        return cells | {SPREAD: times[slowest] / best if best < inf else inf, "slowest": slowest}


def milliseconds(seconds: float | None) -> str:
    return f"{seconds * 1e3:.3f}" if seconds and seconds < inf else "cut off"


def format_cell(cell: str | float) -> str:
    return cell if isinstance(cell, str) else f"{cell:.2f}" if cell < inf else "cut off"


def format_rows(rows: list[Row], every_spelling: bool) -> str:
    table = {f"{row.loop} {row.size}": row.cells() for row in rows}
    named = dict.fromkeys(column for cells in table.values() for column in cells)
    columns = sorted(named, key=lambda column: column in (SPREAD, "slowest"))
    summary: dict[str, dict[str, str | float]] = {"geometric mean": {}, "worst": {}, "cut off": {}}
    for column in columns:
        ratios = [x for cells in table.values() if isinstance(x := cells.get(column), float)]
        if finished := [ratio for ratio in ratios if ratio < inf]:
            summary["geometric mean"][column] = geometric_mean(finished)
            summary["worst"][column] = max(finished)
            summary["cut off"][column] = str(len(ratios) - len(finished))
    body = [
        [name, *(format_cell(cells.get(column, "")) for column in columns)]
        for name, cells in (table | summary).items()
    ]
    details = [
        f"{row.loop} {row.size}: "
        + ", ".join(f"{k} {milliseconds(v)}" for k, v in row.times.items())
        for row in rows
    ]
    return "\n".join([*details * every_spelling, format_table(["ms", *columns], body)])
