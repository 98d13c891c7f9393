"""Prints the tables, and draws the chart, of the figures that one `measure.py --json` saved.

It takes a single run, since ratios between runs would measure the machines as much as the peers.
"""

import argparse
import json
from pathlib import Path

from chart import draw_chart
from report import Row, format_report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--chart", type=Path, help="the SVG file to write")
    args = parser.parse_args()

    run = json.loads(args.file.read_text())
    rows = [Row(**fields) for fields in run["rows"]]
    print(f"GPU: {run['gpu']}\n\n{format_report(rows)}")
    if args.chart:
        args.chart.write_text(draw_chart(rows, run["gpu"]))


if __name__ == "__main__":
    main()
