"""Runs spellings and their peers one at a time, and checks each result against the reference."""

from __future__ import annotations

import argparse
import gzip
import json
import os
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from math import prod
from pathlib import Path
from statistics import fmean
from typing import Any

from measure import HERE, environment_of, nvidia_gpu
from program import Failure, Program, TooSlow

from everyday.catalogue import LOOPS, parse
from everyday.description import Loop
from everyday.libraries import Library
from everyday.spelling import Spelling
from everyday.tables import Row, format_rows

SIZES = ["round", "awkward", "small"]
POINTS = 24
BATCH_MILLISECONDS = 3
START_SECONDS = 20
MOST_BUILDERS = 8


class Server:
    """A program that is started again whenever it has failed or been cut off."""

    def __init__(self, file: Path, argument: int, settings: dict[str, str], notes: Path) -> None:
        self.file, self.argument, self.settings, self.notes = file, argument, settings, notes
        self.program: Program | None = None
        self.greeting = ""  # A request that takes the cost of starting.
        self.shown = 0

    def ask(self, request: str, seconds: float) -> Any:
        try:
            if not self.program:
                self.program, self.shown = (
                    Program(self.file, self.argument, self.settings, self.notes),
                    0,
                )
                if self.greeting:
                    self.program.ask(self.greeting, START_SECONDS)
            return self.program.ask(request, seconds)
        except Failure:
            self.program = None
            raise

    def messages(self) -> list[str]:
        """Those since the last call."""
        lines = self.notes.with_suffix(".log").read_text().splitlines()
        new, self.shown = lines[self.shown :], len(lines)
        return [*dict.fromkeys(new)]

    def close(self) -> None:
        if self.program:
            self.program.finish()


def counted(numbers: Sequence[int]) -> str:
    return " ".join(map(str, [len(numbers), *numbers]))


def request(
    number: int, spelling: Spelling, sizes: dict[str, int], wanted: Sequence[tuple[int, int]] = ()
) -> str:
    """`wanted` has an array's number and an element of it."""
    words = [str(number), counted([*sizes.values()]), str(len(spelling.loop.arrays))]
    for at, array in enumerate(spelling.loop.arrays):
        rows, *rest = array.shape(sizes)
        storage = {"rows": "r", "vectors": "v"}.get(spelling.storage(array), "f")
        elements = counted([element for its, element in wanted if its == at])
        words.append(f"{array.kind[0]} {storage} {rows} {prod(rest)} {elements}")
    return " ".join(words)


@dataclass
class Case:
    """One size of a loop, with some of its right answers."""

    loop: Loop
    sizes: dict[str, int]
    right: dict[tuple[int, int], float]
    total: float | None = None  # Of all the results, by the first spelling that ran.

    def check(self, values: Sequence[float]) -> None:
        typical = fmean(map(abs, self.right.values()))
        for ((at, element), right), value in zip(self.right.items(), values, strict=False):
            array = self.loop.arrays[at]
            allowed = 0 if "int" in array.kind else self.loop.tolerance * (abs(right) + typical)
            if not abs(value - right) <= allowed:
                raise Failure(f"element {element} of {array.name} is {value}, not {right}")

    def time(self, server: Server, number: int, spelling: Spelling, limit: float) -> float:
        answer = server.ask(request(number, spelling, self.sizes, [*self.right]), limit)
        self.check(answer["values"])
        self.total = answer["total"] if self.total is None else self.total
        if not abs(answer["total"] - self.total) <= self.loop.tolerance * self.total:
            raise Failure(f"its results add up to {answer['total']}, and another's to {self.total}")
        return float(answer["seconds"])


class Run:
    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        self.args, self.scratch, self.on_cpu = args, scratch, args.device == "cpu"
        self.limit = args.limit or (10 if args.device != "cuda" else 1.5)
        built = json.loads((HERE / "spellings.json").read_text())
        self.spellings = [parse(LOOPS[loop], name) for loop, name in built]
        self.loops = [*dict.fromkeys(loop for loop, _ in built)]
        self.faults: list[str] = []

        peer = {"device": args.device, "environment": {"KMP_BLOCKTIME": "5"}}
        cache = {"CUDA_CACHE_PATH": str(scratch / "kernels"), "CUDA_CACHE_MAXSIZE": str(1 << 30)}
        self.settings = cache | environment_of("parloop", peer, nvidia_gpu(), scratch)
        programs, unpacked = HERE / "programs", scratch / "everyday.parloop"
        unpacked.write_bytes(gzip.decompress((programs / "everyday.parloop.gz").read_bytes()))
        unpacked.chmod(0o700)
        self.reference, self.parloop, self.openmp = (
            Server(file, argument, self.settings, scratch / file.suffix[1:])
            for file, argument in (
                (programs / "everyday.reference", POINTS),
                (unpacked, BATCH_MILLISECONDS),
                (programs / "everyday.openmp", BATCH_MILLISECONDS),
            )
        )
        self.parloop.greeting = self.smallest(0)
        self.library: Library | None = None

    def smallest(self, number: int) -> str:
        spelling = self.spellings[number]
        return request(number, spelling, spelling.loop.sized(SIZES.index("small")), [(0, 0)])

    def chosen(self, loop: str) -> list[int]:
        wanted = self.args.spelling
        return [
            number
            for number, spelling in enumerate(self.spellings)
            if spelling.loop.name == loop and (not wanted or spelling.name() in wanted)
        ]

    def build_kernels(self, numbers: Sequence[int]) -> None:
        """Fills the driver's cache. A failure will show again when it is timed."""
        settings = self.settings | {"PARLOOP_TUNING": "always"}
        server = Server(self.parloop.file, 0, settings, self.scratch / f"builder{numbers[0]}")
        for number in numbers:
            try:
                server.ask(self.smallest(number), START_SECONDS)
            except Failure:
                continue
        server.close()

    def load_library(self) -> None:
        if (name := self.args.library or ("numpy" if self.on_cpu else "torch")) == "none":
            return
        try:
            device = "cpu" if self.on_cpu else "cuda"
            self.library = Library(name, device, BATCH_MILLISECONDS / 1000)
        except ImportError as error:
            print(f"There is no library to compare with: {error}")

    def prepare(self, loops: Sequence[str]) -> None:
        numbers = [number for loop in loops for number in self.chosen(loop)]
        count = min(MOST_BUILDERS, os.cpu_count() or 1, len(numbers)) * (self.args.device == "cuda")
        with ThreadPoolExecutor(MOST_BUILDERS) as pool:
            builders = pool.map(self.build_kernels, [numbers[at::count] for at in range(count)])
            self.load_library()
            list(builders)

    def case(self, loop: Loop, sizes: dict[str, int]) -> Case:
        words = f"{self.loops.index(loop.name)} {counted([*sizes.values()])} {len(loop.arrays)}"
        elements = self.reference.ask(words, START_SECONDS)["elements"]
        return Case(loop, sizes, {(at, element): value for at, element, value in elements})

    def time_library(self, case: Case, row: Row) -> None:
        loop, library = case.loop, self.library
        if library and loop.library and (library.is_torch or loop.blas):
            elements = [element for at, element in case.right if at == 0]
            seconds, values = library.call(loop, case.sizes, elements)
            case.check(values)
            row.peers["PyTorch" if library.is_torch else "BLAS"] = seconds
        elif library and library.is_torch:
            row.peers["copy"] = library.copy_seconds(loop.bytes(case.sizes))

    def time_openmp(self, case: Case, row: Row) -> None:
        if self.on_cpu and self.openmp.file.exists():
            number, natural = self.loops.index(case.loop.name), Spelling(case.loop, [])
            row.peers["OpenMP"] = case.time(self.openmp, number, natural, self.limit)

    def measure(self, case: Case, size: str, hopeless: set[int]) -> Row:
        """`hopeless` has the spellings that were cut off at another size."""
        row = Row(case.loop.name, size)
        for number in self.chosen(case.loop.name):
            spelling = self.spellings[number]
            label = f"{row.loop} {size} {spelling.name()}"
            row.times[spelling.name()] = None
            try:
                if number not in hopeless:
                    row.times[spelling.name()] = case.time(
                        self.parloop, number, spelling, self.limit
                    )
            except TooSlow:
                hopeless.add(number)
            except Failure as failure:
                del row.times[spelling.name()]
                self.faults.append(f"{label}: {failure}")
            for message in self.parloop.messages():
                print(f"{label}: {message}", file=sys.stderr)
        for time_peer in (self.time_openmp, self.time_library):
            try:
                time_peer(case, row)
            except TooSlow:
                row.peers["OpenMP"] = None
            except (Failure, RuntimeError) as failure:
                self.faults.append(f"{row.loop} {size}, a peer: {failure}")
        return row


def run(args: argparse.Namespace) -> int:
    start, rows = time.monotonic(), []
    with tempfile.TemporaryDirectory() as scratch:
        session = Run(args, Path(scratch))
        loops = args.loops or session.loops
        if missing := set(loops) - set(session.loops):
            sys.exit(f"not built: {', '.join(sorted(missing))}")
        session.prepare(loops)
        prepared = time.monotonic() - start
        for name in loops:
            hopeless: set[int] = set()
            for size in args.size:
                if time.monotonic() - start > args.budget:
                    print(f"{name} {size}: skipped, since the budget is spent")
                    continue
                case = session.case(LOOPS[name], LOOPS[name].sized(SIZES.index(size)))
                rows.append(session.measure(case, size, hopeless))
        for server in (session.reference, session.parloop, session.openmp):
            server.close()
    if args.json:
        args.json.write_text(json.dumps([vars(row) for row in rows]))
    print(format_rows(rows, args.verbose))
    print(f"It took {time.monotonic() - start:.0f} s, with {prepared:.0f} s to prepare.")
    print("\n".join(session.faults) or "No result is wrong.")
    return bool(session.faults)
