"""Prints the tables, and draws the chart, of figures that `measure.py --json` saved."""

import argparse
import json
from pathlib import Path

from chart import draw_chart
from report import Row, format_report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="a later one overrides an earlier")
    parser.add_argument("--chart", type=Path, help="the SVG file to write")
    args = parser.parse_args()

    runs = [json.loads(file.read_text()) for file in args.files]
    gpu, *others = sorted({run["gpu"] for run in runs})
    if others:
        parser.error(f"the runs were on different GPUs: {gpu} and {others[0]}")
    found = (Row(**fields) for run in runs for fields in run["rows"])
    rows = list({(row.case, row.peer): row for row in found}.values())
    print(f"GPU: {gpu}\n\n{format_report(rows)}")
    if args.chart:
        args.chart.write_text(draw_chart(rows, gpu))


if __name__ == "__main__":
    main()
