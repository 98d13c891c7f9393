"""Times parloop's `cpu` device against OpenMP, with the programs that were built into this folder.

The two take turns, so that both meet the same noise. Each time is the median of the calls, and
parloop's result is checked against OpenMP's.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean, median

from program import Failure, Program
from report import format_table

HERE = Path(__file__).resolve().parent
PEERS = ("openmp-simd", "parloop-cpu")
# Longer than either's idle threads keep spinning.
PAUSE_SECONDS = 0.01


def compare(workload: str, size: int, budget: float, scratch: Path) -> list[float]:
    peers = json.loads((HERE / "contents.json").read_text())["peers"]
    settings = {**os.environ, "LD_LIBRARY_PATH": str(HERE / "programs"), "PARLOOP_DEVICE": "cpu"}
    programs = [
        Program(
            HERE / f"programs/{workload}.{peer}",
            size,
            settings | peers[peer].get("environment", {}),
            scratch / peer,
        )
        for peer in PEERS
    ]
    try:
        for program in programs:
            program.ask("run")
        calls: list[list[float]] = [[] for _ in programs]
        deadline = time.monotonic() + budget
        while len(calls[0]) < 3 or time.monotonic() < deadline:
            for program, times in zip(programs, calls, strict=True):
                time.sleep(PAUSE_SECONDS)
                times.append(program.ask("run")["seconds"])
        for program, verb in zip(programs, ("write", "check"), strict=True):
            program.ask(f"{verb} {scratch}/result")
        return [median(times) for times in calls]
    finally:
        for program in programs:
            program.stop()


def main() -> int:
    workloads = json.loads((HERE / "contents.json").read_text())["workloads"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="WORKLOAD[:SIZE]", help="by default, all")
    parser.add_argument("--seconds", type=float, default=1, help="to spend on each")
    args = parser.parse_args()
    built = [w for w in workloads if all((HERE / f"programs/{w}.{p}").exists() for p in PEERS)]

    body, ratios = [], []
    cases = args.cases or [name for name in built if workloads[name]["folder"] == "workloads"]
    for workload, _, chosen in (case.partition(":") for case in cases):
        if workload not in built:
            parser.error(f"{workload} was not built for {' and '.join(PEERS)}")
        facts = workloads[workload]
        size = int(chosen or min(facts["sizes"] + facts.get("most for a CPU", [])))
        try:
            with tempfile.TemporaryDirectory() as scratch:
                theirs, ours = compare(workload, size, args.seconds, Path(scratch))
        except Failure as failure:
            sys.exit(f"{workload} {size}: {failure}")
        ratios.append(ours / theirs)
        cells = [f"{theirs * 1e3:.3f}", f"{ours * 1e3:.3f}", f"{ours / theirs:.2f}"]
        body.append([f"{workload} {size}", *cells])
        print(*body[-1], file=sys.stderr)
    body.append(["geometric mean", "", "", f"{geometric_mean(ratios):.2f}"])
    body.append(["worst", "", "", f"{max(ratios):.2f}"])
    print(format_table(["", "OpenMP, ms", "parloop, ms", "ratio"], body))
    return 0


if __name__ == "__main__":
    sys.exit(main())
