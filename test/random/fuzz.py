#!/usr/bin/env python3
"""Compares random marked loops with their plain build.

  fuzz.py run --loops 1000 --device opencl     build and check
  fuzz.py build FOLDER --loops 1000            build a bundle that needs only Python to check
  FOLDER/fuzz.py check FOLDER --device cuda    check it, on any machine
  fuzz.py show --seed 17                       print one case as a program

A seed alone decides a case. Even seeds are C and odd ones C++.
"""

from __future__ import annotations

import argparse
import gzip
import json
import os
import re
import shlex
import shutil
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

from building import GENERATORS, InvalidCase, Toolchain
from cases import Case, Program, render
from checking import Outcome, check
from processes import run
from reporting import Report

T = TypeVar("T")
U = TypeVar("U")

HERE = Path(__file__).resolve().parent
LISTING = "programs.json.gz"
CARRIED = re.compile(r"=> (/\S*/lib(?:parloop|sleef|c\+\+|unwind)\S*)")
OPENCL_LOADER = Path("/usr/lib/x86_64-linux-gnu/libOpenCL.so.1")


def in_parallel(work: Callable[[T], list[U]], items: Iterable[T], jobs: int) -> Iterator[U]:
    """Takes an item only when it can start, so that the supply may depend on the time."""
    with ThreadPoolExecutor(jobs) as pool:
        running: deque[Future[list[U]]] = deque()
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) == jobs:
                yield from running.popleft().result()
        for future in running:
            yield from future.result()


def batches(args: argparse.Namespace) -> Iterator[range]:
    deadline = time.monotonic() + (args.seconds or float("inf"))
    end = args.seed + (args.loops or (sys.maxsize // 2 if args.seconds else 100))
    for first in range(args.seed, end, 2 * args.batch):
        for start in range(first, min(first + 2, end)):
            if time.monotonic() > deadline:
                return
            yield range(start, min(first + 2 * args.batch, end), 2)


def toolchain(args: argparse.Namespace, folder: Path) -> Toolchain:
    def find(name: str) -> str:
        return os.path.abspath(shutil.which(name) or sys.exit(f"no such compiler: {name}"))

    cc = find(args.cc or str(args.bin / "parloop-cc"))
    cxx = find(args.cxx or str(args.bin / "parloop-c++"))
    tools = Toolchain(folder, cc, cxx, find(args.clang), shlex.split(args.flags), args.sanitize)
    tools.prepare()
    return tools


def conclude(args: argparse.Namespace, outcomes: Iterable[Outcome]) -> int:
    report = Report(args.reproducers)
    try:
        for outcome in outcomes:
            report.add(outcome)
    finally:
        report.show()
    if not report.counts:
        sys.exit("nothing was checked")
    named = [device for device in args.device if not device.startswith(("auto", "random"))]
    if short := [device for device in named if report.share(device) < args.min_parallel]:
        sys.exit(f"under {args.min_parallel}% ran in parallel on {', '.join(short)}")
    return 1 if report.failures else 0


def build_and_check(args: argparse.Namespace) -> int:
    # A fault of the generator leaves the folder behind, with the source that shows it.
    folder = Path(tempfile.mkdtemp(prefix="parloop-random-"))
    tools = toolchain(args, folder)

    def work(seeds: range) -> list[Outcome]:
        outcomes = []
        for program in tools.build(args.kind, seeds):
            for device in args.device:
                outcomes += check(folder, program, device)
            (folder / program.executable).unlink(missing_ok=True)
        return outcomes

    try:
        return conclude(args, in_parallel(work, batches(args), args.jobs))
    finally:
        if not any(folder.glob("reference-*")):
            shutil.rmtree(folder)


def build_bundle(args: argparse.Namespace) -> int:
    folder = args.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    tools = toolchain(args, folder)
    programs = list(in_parallel(lambda s: tools.build(args.kind, s), batches(args), args.jobs))
    listing = json.dumps([asdict(program) for program in programs])
    (folder / LISTING).write_bytes(gzip.compress(listing.encode()))

    shutil.copytree(HERE, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*", "__py*"))
    built = [program.executable for program in programs if not program.fault]
    for library in set(CARRIED.findall(run(["ldd", *built], folder).out)):
        run(["strip", "-o", folder / Path(library).name, library], folder)
    if OPENCL_LOADER.exists():
        shutil.copy(OPENCL_LOADER, folder)
    print(f"{len(built)} of {len(programs)} programs built in {folder}")
    return 0 if len(built) == len(programs) else 1


def check_bundle(args: argparse.Namespace) -> int:
    folder = args.folder.resolve()
    programs = [
        Program(**fields | {"cases": [Case(**case) for case in fields["cases"]]})
        for fields in json.loads(gzip.decompress((folder / LISTING).read_bytes()))
    ]
    jobs = [(program, device) for device in args.device for program in programs]
    return conclude(args, in_parallel(lambda job: check(folder, *job), jobs, args.jobs))


def show(args: argparse.Namespace) -> int:
    print(render([GENERATORS[args.kind](args.seed, args.seed % 2 == 1)])[0], end="")
    return 0


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("verb", choices=["run", "build", "check", "show"])
    add("folder", nargs="?", type=Path, help="the bundle")
    add("--kind", choices=GENERATORS, default="loops", help="what to generate")
    add("--seed", type=int, default=0, help="of the first case (default 0)")
    add("--loops", type=int, help="how many cases (default 100)")
    add("--seconds", type=float, help="start no batch after this long")
    add("--batch", type=int, default=20, help="cases in a program (default 20)")
    add("--jobs", type=int, default=os.cpu_count() or 1)
    add("--device", action="append", help="a PARLOOP_DEVICE; may be repeated (default opencl)")
    add("--bin", type=Path, default=HERE.parent.parent / "build/bin", help="parloop's commands")
    add("--cc", help="in place of BIN/parloop-cc")
    add("--cxx", help="in place of BIN/parloop-c++")
    add("--flags", default="-O2", help="for those compilers, as in --flags='-O0 -g' (default -O2)")
    add("--clang", default="clang-22", help="for the reference build")
    add("--sanitize", action="store_true", help="also check the cases with ASan and UBSan")
    add("--reproducers", type=Path, default=Path("reproducers"), help="a folder for failures")
    add("--min-parallel", type=float, default=0, metavar="PERCENT", help="of independent loops")
    args = parser.parse_intermixed_args()
    if (args.folder is None) == (args.verb in ("build", "check")):
        parser.error("`build` and `check` take a folder, and the others do not")
    if args.seed < 0 or min(args.batch, args.jobs) < 1:
        parser.error("--batch and --jobs must be positive, and --seed not negative")
    args.device = args.device or ["opencl"]
    return args


def main() -> int:
    args = parse_arguments()
    verbs = {"run": build_and_check, "build": build_bundle, "check": check_bundle, "show": show}
    try:
        return verbs[args.verb](args)
    except InvalidCase as error:
        sys.exit(f"a fault in the generator: {error}")


if __name__ == "__main__":
    sys.exit(main())
