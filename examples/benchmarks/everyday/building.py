"""Builds the chosen spellings into a folder that runs on a machine with no compiler."""

from __future__ import annotations

import argparse
import gzip
import json
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from jobs import Job, carry_libraries, with_headers

from everyday.catalogue import LOOPS, spellings
from everyday.spelling import MARK, SAMPLED, Spelling

HERE = Path(__file__).resolve().parent.parent
HARNESS = HERE / "harness"
MAIN = HARNESS / "everyday_main.cpp"
FLAGS = ("-std=c++20", "-O2", "-ffp-contract=fast", "-Wno-vla-cxx-extension")
SPELLINGS_IN_A_FILE = 24  # Headers take as long to compile as several loops do.


def namespace(spelling: Spelling) -> str:
    return f"{spelling.loop.name}_{spelling.name().replace('+', '_')}"


def definitions(chosen: Sequence[Spelling], header: str = "everyday.h") -> str:
    parts = (f"namespace {namespace(s)} {{\n{s.source()}}}\n" for s in chosen)
    return "\n".join([f'#include "{HARNESS / header}"\n', *parts])


def calls(chosen: Sequence[Spelling]) -> str:
    return "{" + ", ".join(f"{namespace(spelling)}::call" for spelling in chosen) + "}"


def table(chosen: Sequence[Spelling]) -> str:
    declared = "".join(f"namespace {namespace(s)} {{ bench::Spelling call; }}\n" for s in chosen)
    return f"{declared}bench::Spelling *const bench::spellings[] = {calls(chosen)};\n"


class Builder:
    def __init__(self, folder: Path) -> None:
        # Beside the folder, so that they need not travel with it.
        self.work = folder.with_name(f"{folder.name}-sources")
        self.programs = folder / "programs"
        self.work.mkdir(parents=True, exist_ok=True)
        self.programs.mkdir(parents=True, exist_ok=True)
        self.jobs: list[Job] = []
        self.links: list[list[str | Path]] = []

    def add(self, name: str, compiler: Sequence[str], texts: list[str], tool: set[Path]) -> None:
        objects = []
        for number, text in enumerate(texts):
            source = self.work / f"{name}{number}.cpp"
            text = f"// {shlex.join(compiler)}\n{text}"
            if not source.exists() or source.read_text() != text:
                source.write_text(text)
            objects.append(source.with_suffix(".o"))
            self.jobs.append(
                Job((*compiler, "-c"), source, objects[-1:], with_headers(source) | tool)
            )
        self.links.append([*compiler, *objects, "-s", "-o", self.programs / f"everyday.{name}"])

    def run(self, jobs: int) -> bool:
        with ThreadPoolExecutor(jobs) as pool:
            built = list(pool.map(Job.run, [job for job in self.jobs if job.is_stale()]))
        return all(built) and not any(map(subprocess.call, self.links))


def build(args: argparse.Namespace) -> int:
    loops = [LOOPS[name] for name in args.loops or LOOPS]
    chosen = [spelling for loop in loops for spelling in spellings(loop, args.spelling)]
    natural = [Spelling(loop, []) for loop in loops]
    sampled = [Spelling(loop, [SAMPLED]) for loop in loops]
    folder, parloop, main = args.folder.resolve(), args.parloop.resolve(), f'#include "{MAIN}"\n'
    flags = [*FLAGS, *shlex.split(args.flags)]
    builder = Builder(folder)

    starts = range(0, len(chosen), SPELLINGS_IN_A_FILE)
    files = [definitions(chosen[start : start + SPELLINGS_IN_A_FILE]) for start in starts]
    compiler = [
        f"{parloop}/bin/parloop-c++",
        *flags,
        *([f"--targets={args.targets}"] * bool(args.targets)),
    ]
    plugin = {parloop / "lib/libparloop-plugin.so"}
    builder.add("parloop", compiler, [main + table(chosen), *files], plugin)

    text = definitions(sampled, "everyday_reference.h") + (
        f"bench::Reference *const references[] = {calls(sampled)};\n"
        "int main(int argc, char **argv) {\n"
        "  return bench::serve_references(references, argc, argv);\n}\n"
    )
    builder.add("reference", [args.clangxx, "-std=c++20", "-O1"], [text], set())

    (builder.programs / "everyday.openmp").unlink(missing_ok=True)
    if not args.no_openmp:
        text = definitions(natural).replace(MARK, '_Pragma("omp parallel for") ')
        builder.add(
            "openmp", [args.clangxx, *flags, "-fopenmp"], [main + text + table(natural)], set()
        )

    if not builder.run(args.jobs):
        return 1
    # Most of it is the text of kernels, which packs to a quarter.
    program = builder.programs / "everyday.parloop"
    program.with_suffix(".parloop.gz").write_bytes(gzip.compress(program.read_bytes(), 3))
    program.unlink()
    carry_libraries(parloop, args.clangxx, builder.programs)
    for script in HERE.glob("*.py"):
        shutil.copy(script, folder)
    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(HERE / "everyday", folder / "everyday", ignore=skipped, dirs_exist_ok=True)
    contents = [[spelling.loop.name, spelling.name()] for spelling in chosen]
    (folder / "spellings.json").write_text(json.dumps(contents))
    print(f"Built {len(chosen)} spellings of {len(loops)} loops. To run them:")
    print(f"python3 {args.folder}/respell.py run")
    return 0
