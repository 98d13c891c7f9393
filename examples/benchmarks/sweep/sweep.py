"""Holds `auto` against each fixed choice of device, on a vector add of 10 to 10^8 elements.

  sweep.py build FOLDER --parloop build      here
  FOLDER/sweep.py run FOLDER --chart FILE    on any machine

Each time is the best of a few fresh processes.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
COLOURS = {"plain": "#888888", "cpu": "#009e73", "cuda": "#0072b2", "auto": "#d55e00"}
REPEATS = (1, 1000)
# A run on the host that would take longer is cut short, and its time scaled up.
MOST_SECONDS = 1.5
ATTEMPTS, ATTEMPT_SECONDS = 5, 0.3
LEFT, TOP, WIDTH, HEIGHT, GAP = 60, 56, 340, 260, 70

Times = dict[str, dict[int, float]]


def build(folder: Path, parloop: Path, clangxx: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, compiler in (("plain", clangxx), ("parloop", str(parloop / "bin/parloop-c++"))):
        flags = ["-O2", "-Wno-unknown-attributes", "-o", str(folder / name)]
        subprocess.check_call([compiler, str(HERE / "vector_add.cpp"), *flags])
    for file in (parloop / "lib/libparloop.so", Path(__file__)):
        shutil.copy(file, folder)


def seconds(folder: Path, device: str, size: int, repeats: int) -> float:
    command = [str(folder / ("plain" if device == "plain" else "parloop")), str(size), str(repeats)]
    settings = {**os.environ, "PARLOOP_DEVICE": device, "LD_LIBRARY_PATH": str(folder)}
    times: list[float] = []
    while len(times) < ATTEMPTS and sum(times) < ATTEMPT_SECONDS:
        times.append(float(subprocess.check_output(command, env=settings)))
    return min(times)


def measure(folder: Path, devices: list[str], sizes: list[int]) -> dict[int, Times]:
    results: dict[int, Times] = {repeats: {device: {} for device in devices} for repeats in REPEATS}
    for size in sizes:
        for repeats in REPEATS:
            for device in devices:
                calls, once = repeats, results[1][device].get(size)
                if once and device in ("plain", "cpu") and size >= 10**7:
                    calls = max(1, min(repeats, int(MOST_SECONDS / once)))
                taken = seconds(folder, device, size, calls)
                results[repeats][device][size] = taken * repeats / calls
    return results


def describe(results: dict[int, Times]) -> Iterator[str]:
    for repeats, times in results.items():
        yield f"\n| {repeats} times, ms | {' | '.join(times)} | auto / best |"
        yield "| --: " * (len(times) + 2) + "|"
        for size, taken in times["auto"].items():
            best = min(column[size] for device, column in times.items() if device != "auto")
            cells = " | ".join(f"{column[size] * 1e3:.4g}" for column in times.values())
            yield f"| {size} | {cells} | {taken / best:.2f} |"


def draw_panel(left: int, title: str, times: Times) -> Iterator[str]:
    low, high = -8, 2
    last = max(math.log10(max(times["auto"])), 2)

    def point(size: float, taken: float) -> tuple[float, float]:
        up = (min(max(math.log10(taken), low), high) - low) / (high - low)
        return left + WIDTH * (math.log10(size) - 1) / (last - 1), TOP + HEIGHT * (1 - up)

    yield f'<text x="{left + WIDTH / 2}" y="{TOP - 10}" font-weight="bold">{title}</text>'
    yield f'<text x="{left + WIDTH / 2}" y="{TOP + HEIGHT + 36}">elements</text>'
    for power, label in ((-6, "1 µs"), (-3, "1 ms"), (0, "1 s"), (2, "100 s")):
        _, y = point(10, 10.0**power)
        yield f'<path d="M{left} {y:.0f}h{WIDTH}" stroke="#ddd"/>'
        yield f'<text x="{left - 8}" y="{y + 4:.0f}" text-anchor="end">{label}</text>'
    for power in range(1, int(last) + 1):
        x, _ = point(10**power, 1)
        yield f'<text x="{x:.0f}" y="{TOP + HEIGHT + 18}">1e{power}</text>'
    for device, column in times.items():
        points = " ".join("{:.1f},{:.1f}".format(*point(*pair)) for pair in column.items())
        style = (
            'stroke-width="3" stroke-dasharray="6 4"' if device == "auto" else 'stroke-width="2"'
        )
        yield f'<polyline points="{points}" fill="none" stroke="{COLOURS[device]}" {style}/>'


def draw(results: dict[int, Times]) -> Iterator[str]:
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + 2 * WIDTH + GAP + 24}"'
        f' height="{TOP + HEIGHT + 48}" font-family="sans-serif" font-size="12"'
        ' text-anchor="middle">\n<rect width="100%" height="100%" fill="#fff"/>'
    )
    for index, device in enumerate(results[1]):
        x = 310 + 80 * index
        yield f'<text x="{x}" y="20" font-weight="bold" fill="{COLOURS[device]}">{device}</text>'
    for index, (repeats, times) in enumerate(results.items()):
        title = "Vector add, " + ("run once" if repeats == 1 else f"run {repeats:,} times")
        yield from draw_panel(LEFT + index * (WIDTH + GAP), title, times)
    yield "</svg>\n"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("verb", choices=["build", "run"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parloop", type=Path, default=Path("build"), help="its build folder")
    parser.add_argument("--clangxx", default="clang++-22", help="the compiler of the plain build")
    parser.add_argument("--most", type=int, default=8, help="the largest size, as a power of 10")
    parser.add_argument("--chart", type=Path, help="an SVG file to write")
    parser.add_argument("--json", type=Path, help="a file for the figures")
    args = parser.parse_args()
    folder = args.folder.resolve()
    if args.verb == "build":
        build(folder, args.parloop, args.clangxx)
        return 0

    calls = 2_000_000
    plain, ours = (seconds(folder, device, 64, calls) / calls for device in ("plain", "auto"))
    print(f"A call on 64 elements: {plain * 1e9:.1f} ns plain, {ours * 1e9:.1f} ns under auto")
    devices = [device for device in COLOURS if device != "cuda" or shutil.which("nvidia-smi")]
    results = measure(folder, devices, [10**power for power in range(1, args.most + 1)])
    print(*describe(results), sep="\n")
    if args.chart:
        args.chart.write_text("\n".join(draw(results)))
    if args.json:
        args.json.write_text(json.dumps(results))
    return 0


if __name__ == "__main__":
    sys.exit(main())
