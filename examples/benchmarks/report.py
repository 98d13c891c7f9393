"""Lays out the figures of a run as Markdown tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean

BASELINE = "cuda"
# Its baseline is a copy within the device. It is a yardstick, and is left out of the means.
COPY = "copy"
MEASURES = {"whole_seconds": "Whole workload, with transfers", "kernel_seconds": "Kernels alone"}


@dataclass
class Row:
    workload: str
    size: int
    peer: str
    figures: dict[str, float] = field(default_factory=dict)
    too_slow: bool = False
    fault: str = ""
    oracle: str = ""
    sampled: int = 0

    @property
    def case(self) -> str:
        return f"{self.workload} {self.size}"

    def milliseconds(self, key: str) -> str:
        if self.fault or self.too_slow:
            return "FAILED" if self.fault else "too slow"
        return f"{self.figures[key] * 1e3:.3f}" if self.figures.get(key) else ""

    def rate(self, key: str) -> float:
        seconds = self.figures.get("kernel_seconds", 0)
        return self.figures[key] / seconds if seconds > 0 else 0


def ratios(rows: list[Row], peer: str, key: str, baseline: str = BASELINE) -> dict[str, float]:
    """The peer's time over the baseline's, in each case that both ran."""
    times = {(row.case, row.peer): row.figures.get(key, 0) for row in rows if row.workload != COPY}
    return {
        case: seconds / times[case, baseline]
        for (case, name), seconds in times.items()
        if name == peer and seconds > 0 and times.get((case, baseline), 0) > 0
    }


def multiple(ratio: float) -> str:
    return f"({ratio:.2f})" if ratio < 100 else f"({ratio:.0f})"


def format_table(headings: Sequence[str], body: Sequence[Sequence[str]]) -> str:
    widths = [max(2, *map(len, column)) for column in zip(headings, *body, strict=True)]
    rule = ["-" * (width - 1) + ":" for width in widths]
    return "\n".join(
        f"| {' | '.join(map(str.rjust, cells, widths))} |" for cells in [headings, rule, *body]
    )


def format_times(rows: list[Row], key: str) -> str:
    peers = sorted({row.peer for row in rows}, key=lambda peer: (peer != "plain", peer))
    relative = {peer: ratios(rows, peer, key) for peer in peers}
    cells = {(row.case, row.peer): row.milliseconds(key) for row in rows}
    for peer in set(peers) - {BASELINE}:
        for case, ratio in relative[peer].items():
            cells[case, peer] += f" {multiple(ratio)}"
    cases = dict.fromkeys(row.case for row in rows)
    body = [[case, *(cells.get((case, peer), "") for peer in peers)] for case in cases]
    if any(relative.values()):
        columns = [list(column.values()) for column in relative.values()]
        body.append(
            ["geometric mean", *(multiple(geometric_mean(c)) if c else "" for c in columns)]
        )
        body.append(["worst", *(multiple(max(c)) if c else "" for c in columns)])
        body.append(["cases compared", *(str(len(c)) for c in columns)])
    title = f"{MEASURES[key]}: ms (and as a multiple of {BASELINE}'s)"
    return f"{title}\n\n{format_table(['', *peers], body)}"


def format_rates(rows: list[Row]) -> str:
    copy = next((r.rate("bytes") for r in rows if (r.workload, r.peer) == (COPY, BASELINE)), 0)

    def describe(row: Row) -> str:
        if rate := row.rate("bytes"):
            return f"{rate / 1e9:.0f} GB/s" + (f" ({rate / copy:.0%})" if copy else "")
        return f"{row.rate('flops') / 1e12:.2f} TFLOP/s" if row.rate("flops") else ""

    title = "Kernels' rates (and as a share of the card's copy bandwidth)"
    return format_grid(title, {(row.case, row.peer): describe(row) for row in rows})


def format_grid(title: str, cells: dict[tuple[str, str], str]) -> str:
    filled = [place for place, text in cells.items() if text]
    cases, peers = (dict.fromkeys(place[axis] for place in filled) for axis in (0, 1))
    body = [[case, *(cells.get((case, peer), "") for peer in peers)] for case in cases]
    return f"{title}\n\n{format_table(['', *peers], body)}" if filled else ""


def format_extra(rows: list[Row], title: str, key: str) -> str:
    return format_grid(title, {(r.case, r.peer): r.milliseconds(key) for r in rows if r.figures})


def format_checks(rows: list[Row]) -> str:
    if faults := [f"{row.case} {row.peer}: {row.fault}" for row in rows if row.fault]:
        return "\n".join(faults)
    lines = ["Every result is right. Each was compared in full with the plain build's"]
    last = {row.case: row for row in rows if not row.too_slow}
    for case, row in last.items():
        if "plain" not in (row.oracle, row.peer):
            ways = [f"in full with {row.oracle}'s"] if row.oracle else []
            ways += [f"at {row.sampled} elements worked out alone"] if row.sampled else []
            lines.append(f"- {case}: {', and '.join(ways)}")
    lines[0] += ", but for:" if lines[1:] else "."
    return "\n".join(lines)


def format_report(rows: list[Row]) -> str:
    parts = [
        *(format_times(rows, key) for key in MEASURES),
        format_rates(rows),
        format_extra(
            rows, "Inspectors in a first call, apart from the kernels: ms", "inspector_seconds"
        ),
        format_extra(rows, "A program's first call, which starts the driver: ms", "first_seconds"),
        format_checks(rows),
    ]
    return "\n\n".join(filter(None, parts))
