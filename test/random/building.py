"""Compiles a batch of cases twice: for reference, and with the compiler under test."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cases import INPUTS, Case, Program, render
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
PROBE_FLAGS += ["-DPROBE", "-include", str(INPUTS / "probe.h"), "probe.o"]
SANITIZER_FLAGS = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]


class InvalidCase(Exception):
    """A fault of the generator, not of parloop."""


def require(result: Result, what: str) -> Result:
    if result.fault:
        raise InvalidCase(f"{what} {result.fault}:\n{result.out[-100:]}{result.err[:3000]}")
    return result


@dataclass
class Toolchain:
    folder: Path
    cc: str
    cxx: str
    clang: str
    flags: list[str]
    sanitize: bool

    def prepare(self) -> None:
        command = [self.clang, "-std=c23", "-O2", "-c", str(INPUTS / "probe.c")]
        require(run(command, self.folder), "compiling the probe")

    def run_plain(self, program: Program, flags: list[str], probe: bool) -> list[list[str]]:
        """The words of each line of output. Without optimisation, every access really happens."""
        source = self.folder / f"reference-{program.name}"
        executable = self.folder / f"reference-{program.executable}"
        source.write_text(render(program.cases, probe)[0])
        mode = ["--driver-mode=g++"] if source.suffix == ".cpp" else []
        command = [self.clang, *mode, *flags, "-w", str(source), "-lm", "-o", str(executable)]
        require(run(command, self.folder), f"compiling {source}")
        result = run([executable], self.folder, {"ASAN_OPTIONS": "detect_leaks=0"})
        require(result, str(source))
        source.unlink()
        executable.unlink()
        return [line.split() for line in result.out.splitlines()]

    def run_reference(self, program: Program, language: list[str]) -> None:
        measured = self.run_plain(program, language + PROBE_FLAGS, probe=True)
        for case, words in zip(program.cases, measured, strict=True):
            _, case.checksum, case.verdict = words
        if self.sanitize:
            sanitized = self.run_plain(program, language + SANITIZER_FLAGS, probe=False)
            if sanitized != [words[:2] for words in measured]:
                raise InvalidCase(f"two plain builds of {program.name} disagree")

    def compile(self, cases: list[Case], cxx: bool) -> Program:
        program = Program(f"random{cases[0].seed}x{len(cases)}.{'cpp' if cxx else 'c'}", cases)
        language = ["-std=c++20"] if cxx else ["-std=c23", "-D_DEFAULT_SOURCE"]
        if not cases[0].checksum:
            self.run_reference(program, language)
        text, program.marked = render(cases)
        (self.folder / program.name).write_text(text)
        command = [self.cxx if cxx else self.cc, *language, *self.flags, "-lm"]
        program.command = shlex.join(command)
        quiet = ["-Wno-tautological-compare", "-Wno-constant-conversion", "-fno-caret-diagnostics"]
        result = run([*command, *quiet, program.name, "-o", program.executable], self.folder)
        program.diagnostics, program.fault = result.err, result.fault
        (self.folder / program.name).unlink()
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
