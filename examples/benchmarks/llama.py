"""Times examples/llama and its PyTorch peers on one card, and lists every run, the losing ones too.

It needs the folder that `build.py --llama` made. Each of parloop's runs is a fresh process.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from measure import nvidia_gpu
from report import format_table

HERE = Path(__file__).resolve().parent
LLAMA_SECONDS = 15


def output_of(command: list[str], settings: dict[str, str], seconds: float) -> tuple[str, str]:
    """What it printed, even if it was cut off, and what went wrong."""
    try:
        done = subprocess.run(
            command,
            env={**os.environ, **settings},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=seconds,
            check=False,
        )
    except subprocess.TimeoutExpired as late:
        return (late.output or b"").decode(), f"cut off after {seconds:.0f} s"
    text = done.stdout.decode()
    return text, f"exit status {done.returncode}: {text[-500:].strip()}" if done.returncode else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", nargs="+", default=["cuda", "auto"], metavar="DEVICE")
    parser.add_argument("--tokens", type=int, default=256)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--compile", action="store_true", help="also torch.compile, last of all")
    parser.add_argument("--budget", type=float, default=90, help="the most seconds for everything")
    parser.add_argument("--small", action="store_true", help="a tiny model, and no PyTorch")
    args = parser.parse_args()
    llama = HERE / "programs/llama"
    if not llama.exists():
        parser.error("llama was not built")
    deadline = time.monotonic() + args.budget

    rates: defaultdict[str, list[float]] = defaultdict(list)
    faults = []
    libraries = os.pathsep.join(filter(None, [str(llama.parent), os.getenv("LD_LIBRARY_PATH")]))
    command = [str(llama), "--random", "tiny" if args.small else "1b", str(args.tokens)]
    for device in args.devices:
        settings = {"PARLOOP_DEVICE": device, "LD_LIBRARY_PATH": libraries}
        for _ in range(args.repeats):
            text, fault = output_of(command, settings, LLAMA_SECONDS)
            rates[f"parloop {device}"] += map(float, re.findall(r"then (\S+) tokens/s", text))
            if fault:
                faults.append(f"parloop {device}: {fault}")
                break

    if not args.small:
        command = [sys.executable, str(HERE / "pytorch_peer.py"), str(args.tokens)]
        command += [f"--repeats={args.repeats}", *["--compile"] * args.compile]
        text, fault = output_of(command, {}, max(deadline - time.monotonic(), 1))
        for name, rate in re.findall(r"^(.+): (\S+) tokens/s", text, re.MULTILINE):
            rates[name if "bound" in name else f"PyTorch, {name}"].append(float(rate))
        faults += [f"PyTorch: {fault}"] if fault else []

    body = [
        [name, f"{median(runs):.0f}", ", ".join(f"{rate:.0f}" for rate in runs)]
        for name, runs in rates.items()
        if runs
    ]
    print(f"GPU: {nvidia_gpu() or 'none from NVIDIA'}\n")
    print(format_table(["Tokens a second", "median", "every run"], body), *faults, sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
