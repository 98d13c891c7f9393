"""Lays out the figures of a run as a Markdown table."""

from dataclasses import dataclass

BASELINE = "cuda"
HEADINGS = (
    "workload",
    "size",
    "peer",
    "first call, ms",
    "call, ms",
    "kernel, ms",
    "of CUDA's speed",
    "up, GB/s",
    "down, GB/s",
)
# The time of a smaller copy is latency, and says nothing of the rate.
LEAST_BYTES = 1 << 20


@dataclass
class Row:
    workload: str
    size: int
    peer: str
    figures: dict[str, float]
    fault: str = ""

    def milliseconds(self, key: str) -> str:
        return f"{self.figures[key] * 1e3:.3f}" if key in self.figures else ""

    def rate(self, direction: str) -> str:
        moved = self.figures.get(f"bytes_{direction}", 0)
        seconds = self.figures.get(f"{direction}_seconds", 0)
        return f"{moved / seconds / 1e9:.1f}" if moved >= LEAST_BYTES and seconds > 0 else ""

    def cells(self, baseline: float | None) -> tuple[str, ...]:
        kernel = self.figures.get("kernel_seconds", 0)
        return (
            self.workload,
            str(self.size),
            self.peer,
            self.milliseconds("first_seconds"),
            "FAILED" if self.fault else self.milliseconds("call_seconds"),
            self.milliseconds("kernel_seconds"),
            f"{baseline / kernel:.0%}" if baseline and kernel > 0 else "",
            self.rate("to_device"),
            self.rate("to_host"),
        )


def format_table(rows: list[Row]) -> str:
    baselines = {
        (row.workload, row.size): row.figures.get("kernel_seconds")
        for row in rows
        if row.peer == BASELINE
    }
    body = [row.cells(baselines.get((row.workload, row.size))) for row in rows]
    widths = [max(map(len, column)) for column in zip(HEADINGS, *body, strict=True)]
    rule = tuple("-" * (width - 1) + ":" for width in widths)
    lines = [
        f"| {' | '.join(map(str.rjust, cells, widths))} |" for cells in [HEADINGS, rule, *body]
    ]
    faults = [f"{row.workload} {row.size} {row.peer}: {row.fault}" for row in rows if row.fault]
    return "\n".join([*lines, "", *(faults or ["Every result matches the plain build's."])])
