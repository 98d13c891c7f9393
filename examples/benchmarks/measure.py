"""Runs the benchmarks that were built into this folder, checks each result, and prints a table.

Figures are means over the calls after the first, each of which copies its data in and out.
parloop's profile holds only totals, so every device's first call is measured in a run of its own
and subtracted.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from report import Row, format_table

HERE = Path(__file__).resolve().parent
ORACLE = "plain"
TIMES = ("kernel_seconds", "to_device_seconds", "to_host_seconds")
BYTES = ("bytes_to_device", "bytes_to_host")


class Failure(Exception):
    pass


def nvidia_gpu() -> str:
    if not shutil.which("nvidia-smi"):
        return ""
    query = ["nvidia-smi", "--id=0", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    result = subprocess.run(query, capture_output=True, text=True, check=False)
    return result.stdout.strip() if result.returncode == 0 else ""


def read_profile(file: Path, device: str) -> dict[str, float]:
    profile = json.loads(file.read_text())
    runs = sum((Counter(loop["runs"]) for loop in profile["loops"]), Counter[str]())
    if set(runs) != {device}:
        raise Failure(f"it did not run only on {device}: {dict(runs)}")
    times = {key: sum(loop[key] for loop in profile["loops"]) for key in TIMES}
    return times | {key: profile[key] for key in BYTES}


@dataclass
class Bench:
    peers: dict[str, dict[str, Any]]
    scratch: Path
    gpu: str
    repeats: int

    def environment(self) -> dict[str, str]:
        libraries = filter(None, [str(HERE / "programs"), os.environ.get("LD_LIBRARY_PATH")])
        settings = {"LD_LIBRARY_PATH": os.pathsep.join(libraries)}
        if self.gpu:  # Containers often have NVIDIA's OpenCL driver but do not register it.
            (self.scratch / "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
            settings["OCL_ICD_VENDORS"] = str(self.scratch)
        return os.environ | settings

    def totals(self, workload: str, size: int, peer: str, repeats: int) -> dict[str, float]:
        profile = self.scratch / "profile.json"
        profile.unlink(missing_ok=True)
        settings = self.environment()
        if device := self.peers[peer].get("device"):
            settings |= {"PARLOOP_DEVICE": device, "PARLOOP_PROFILE": str(profile)}
        verb = "write" if peer == ORACLE else "check"
        command = [
            HERE / f"programs/{workload}.{peer}",
            size,
            repeats,
            verb,
            self.scratch / "right",
        ]
        result = subprocess.run(
            list(map(str, command)), env=settings, capture_output=True, text=True, check=False
        )
        if result.returncode != 0:
            raise Failure(result.stderr.strip() or f"exit status {result.returncode}")
        figures: dict[str, float] = json.loads(result.stdout)
        return figures | read_profile(profile, device) if device else figures

    def measure(self, workload: str, size: int, peer: str) -> Row:
        repeats = 1 if peer == ORACLE else self.repeats  # It is slow, and it varies little.
        try:
            totals = self.totals(workload, size, peer, repeats)
            figures = {
                "first_seconds": totals["first_seconds"],
                "call_seconds": totals["repeat_seconds"] / repeats,
            }
            if totals["kernel_seconds"]:
                first = self.totals(workload, size, peer, 0)
                figures |= {key: (totals[key] - first[key]) / repeats for key in TIMES + BYTES}
        except Failure as failure:
            return Row(workload, size, peer, {}, str(failure))
        return Row(workload, size, peer, figures)

    def rows(self, workload: str, size: int) -> Iterator[Row]:
        (self.scratch / "right").unlink(missing_ok=True)
        for peer in sorted(self.peers, key=lambda name: name != ORACLE):
            built = (HERE / f"programs/{workload}.{peer}").exists()
            if built and (self.gpu or not self.peers[peer].get("needs_nvidia")):
                print(f"{workload} {size} {peer}", file=sys.stderr)
                yield self.measure(workload, size, peer)


def main() -> int:
    contents = json.loads((HERE / "contents.json").read_text())
    workloads, peers = contents["workloads"], contents["peers"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", action="append", choices=workloads, help="only these")
    parser.add_argument("--peer", action="append", choices=peers, help="only these, and plain")
    parser.add_argument("--repeats", type=int, default=10, help="timed calls of each")
    parser.add_argument("--small", action="store_true", help="tiny sizes, to see that all works")
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    args = parser.parse_args()
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")

    chosen = {name: peers[name] for name in [ORACLE, *(args.peer or peers)]}
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(chosen, Path(scratch), nvidia_gpu(), args.repeats)
        rows = [
            row
            for workload in args.workload or workloads
            for size in workloads[workload]["small" if args.small else "sizes"]
            for row in bench.rows(workload, size)
        ]
    print(f"GPU: {bench.gpu or 'none from NVIDIA, so the peers that need one are skipped'}\n")
    print(format_table(rows))
    if args.json:
        args.json.write_text(json.dumps({"gpu": bench.gpu, "rows": list(map(vars, rows))}))
    return 1 if any(row.fault for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
