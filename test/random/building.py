"""Compiles a batch of cases twice: for reference, and with the compiler under test."""

from __future__ import annotations

import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from cases import INPUTS, Case, Program, render, split
from guards.generate import generate as generate_guarded
from loops.generate import generate as generate_loop
from nests.generate import generate as generate_nest
from processes import Result, run
from programs.generate import generate as generate_program
from scratch import generate as generate_scratch
from shapes import generate as generate_shape

# Each takes a seed and whether to write C++.
GENERATORS: dict[str, Callable[[int, bool], Case]] = {
    "guards": generate_guarded,
    "loops": generate_loop,
    "nests": generate_nest,
    "programs": generate_program,
    "scratch": generate_scratch,
    "shapes": generate_shape,
}

PROBE_FLAGS = ["-fsanitize-coverage=func,trace-loads,trace-stores", "-fno-sanitize-link-runtime"]
PROBE_FLAGS += ["-DPROBE", "-include", str(INPUTS / "probe.h")]
SANITIZER_FLAGS = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
QUIET = ["-Wno-tautological-compare", "-Wno-constant-conversion", "-fno-caret-diagnostics"]

# The parts that are the same in every program, and so are compiled once.
FIXED_PARTS = ("loops", "callees", "calls")
ARCHIVED_PARTS = ("callees", "steps")
FOREIGN_PART = "foreign"


class InvalidCase(Exception):
    """A fault of the generator, not of parloop."""


def require(result: Result, what: str) -> Result:
    if result.fault:
        raise InvalidCase(f"{what} {result.fault}:\n{result.out[-100:]}{result.err[:3000]}")
    return result


def recipe(
    stem: str, suffix: str, parts: list[str], compiler: list[str], foreign: list[str]
) -> list[list[str]]:
    """The commands that make the program `stem`. The first ones compile a part each."""
    if parts == ["main"]:
        return [[*compiler, stem + suffix, "-lm", "-o", stem]]
    objects: list[str] = []
    commands, archive = [], ["ar", "rcs", f"{stem}.a"]
    for part in parts:
        name = file_stem(stem, part)
        commands.append([*(foreign if part == FOREIGN_PART else compiler), "-c", name + suffix])
        commands[-1].append("-DSHARED=" if part == "main" else "-DSHARED=extern")
        (archive if part in ARCHIVED_PARTS else objects).append(f"{name}.o")
    libraries = [archive[2], "-lm", "-l:libgomp.so.1", "-Qunused-arguments"]
    return [*commands, archive, [*compiler, *objects, *libraries, "-s", "-o", stem]]


def file_stem(stem: str, part: str) -> str:
    return stem if part == "main" else f"{stem}-{part}"


@dataclass
class Toolchain:
    folder: Path
    cc: str
    cxx: str
    clang: str
    flags: list[str]
    sanitize: bool
    # By part and compiler: the object file, and what the compiler has said.
    objects: dict[tuple[str, ...], tuple[bytes, Result]] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def prepare(self) -> None:
        command = [self.clang, "-std=c23", "-O2", "-c", str(INPUTS / "probe.c")]
        require(run(command, self.folder), "compiling the probe")

    def plain(self, suffix: str) -> list[str]:
        libraries = [flag for flag in self.flags if flag.startswith("-stdlib=")]
        return [self.clang, *(["--driver-mode=g++", *libraries] if suffix == ".cpp" else [])]

    def compile_once(self, key: tuple[str, ...], command: list[str], output: Path) -> Result:
        with self.lock:
            if key not in self.objects:
                result = run(command, output.parent)
                self.objects[key] = (b"" if result.fault else output.read_bytes(), result)
        output.write_bytes(self.objects[key][0])
        return self.objects[key][1]

    def make(self, name: str, text: str, compiler: list[str], foreign: list[str]) -> Result:
        """Builds the program whose main file is `name`, in a folder that stays only if it fails."""
        stem, suffix, files = Path(name).stem, Path(name).suffix, split(text)
        work = self.folder / f"{stem}-files"
        work.mkdir(exist_ok=True)
        for part, source in files.items():
            (work / (file_stem(stem, part) + suffix)).write_text(source)
        said = ""
        commands = recipe(stem, suffix, list(files), compiler, foreign)
        for command, part in zip_longest(commands, files):
            if part in FIXED_PARTS:
                output = work / f"{file_stem(stem, part)}.o"
                result = self.compile_once((part, *compiler), command, output)
            else:
                result = run(command, work)
            said += result.err
            if result.fault:
                return Result(result.out, said, result.fault)
        (work / stem).replace(self.folder / name.replace(".", "-"))
        shutil.rmtree(work)
        return Result("", said, "")

    def run_plain(self, program: Program, flags: list[str], probe: bool) -> list[list[str]]:
        """The words of each line of output. Without optimisation, every access really happens."""
        name = f"reference-{program.name}"
        executable = self.folder / f"reference-{program.executable}"
        compiler = [*self.plain(Path(name).suffix), *flags, "-w"]
        compiler += [*PROBE_FLAGS, str(self.folder / "probe.o")] if probe else []
        built = self.make(name, render(program.cases, probe)[0], compiler, compiler)
        require(built, f"compiling {name} in {self.folder}")
        result = run([executable], self.folder, {"ASAN_OPTIONS": "detect_leaks=0"})
        require(result, str(executable))
        executable.unlink()
        return [line.split() for line in result.out.splitlines()]

    def run_reference(self, program: Program, language: list[str]) -> None:
        measured = self.run_plain(program, language, probe=not program.is_whole)
        for case, words in zip(program.cases, measured, strict=True):
            case.checksum, case.verdict = words[1], "".join(words[2:])
        if self.sanitize:
            sanitized = self.run_plain(program, language + SANITIZER_FLAGS, probe=False)
            if sanitized != [words[:2] for words in measured]:
                raise InvalidCase(f"two plain builds of {program.name} disagree")

    def compile(self, cases: list[Case], cxx: bool) -> Program:
        suffix = ".cpp" if cxx else ".c"
        program = Program(f"random{cases[0].seed}x{len(cases)}{suffix}", cases)
        language = ["-std=c++20"] if cxx else ["-std=c23", "-D_DEFAULT_SOURCE"]
        if not cases[0].checksum:
            self.run_reference(program, language)
        text, program.marked = render(cases)
        flags = [flag for flag in self.flags if cxx or not flag.startswith("-stdlib=")]
        program.compiler = [self.cxx if cxx else self.cc, *language, *flags]
        program.foreign = [*self.plain(suffix), *language, "-w"]
        result = self.make(program.name, text, program.compiler + QUIET, program.foreign)
        program.diagnostics, program.fault = result.err, result.fault
        return program

    def isolate(self, cases: list[Case], cxx: bool) -> list[Program]:
        """Halves a batch that does not compile, to find the cases at fault and test the rest."""
        whole = self.compile(cases, cxx)
        if not whole.fault or len(cases) == 1:
            return [whole]
        half = len(cases) // 2
        parts = self.isolate(cases[:half], cxx) + self.isolate(cases[half:], cxx)
        return parts if any(part.fault for part in parts) else [whole]

    def build(self, kind: str, seeds: range) -> list[Program]:
        """The seeds must be all even, for C, or all odd, for C++."""
        cxx = seeds[0] % 2 == 1
        return self.isolate([GENERATORS[kind](seed, cxx) for seed in seeds], cxx)
