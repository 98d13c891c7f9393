"""What generators make, and how several cases become one program."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

INPUTS = Path(__file__).resolve().parent / "Inputs"


@dataclass
class Case:
    """C or C++ that defines `static void caseSEED(void)`, which feeds the harness's checksum.

    It may hold any number of marked loops. Its other global names must contain the seed too. Lines
    that start with `@` are calls to the probe, for the reference build alone. A line
    `// part: NAME` sends those after it to that file of the program, or with `all` to every file.
    """

    seed: int
    lines: list[str]
    prelude: list[str] = field(
        default_factory=list
    )  # The files in Inputs that the cases of a program share.
    # From the reference build.
    checksum: str = ""
    verdict: str = ""  # See probeVerdict.


@dataclass
class Program:
    """A batch of cases, since starting the compiler and the device costs more than a case does."""

    name: str  # Of the source file.
    cases: list[Case]
    # The commands for most of its files, and for one that parloop does not compile.
    compiler: list[str] = field(default_factory=list)
    foreign: list[str] = field(default_factory=list)
    diagnostics: str = ""
    # Why there is no executable.
    fault: str = ""
    # By the line of each marked loop, the seed of its case. The keys are as JSON has them.
    marked: dict[str, int] = field(default_factory=dict)

    @property
    def executable(self) -> str:
        return self.name.replace(".", "-")

    @property
    def is_whole(self) -> bool:
        """Whether it has several files."""
        return len(self.cases[0].prelude) > 1


def render(cases: list[Case], probe: bool = False) -> tuple[str, dict[str, int]]:
    """A stand-alone source file, and the value for Program.marked."""
    lines, marked = (INPUTS / "harness.h").read_text().splitlines(), {}
    for case in cases:
        shared = case.prelude if case is cases[0] else []
        prelude = [line for name in shared for line in (INPUTS / name).read_text().splitlines()]
        for line in [*prelude, "", *case.lines]:
            if probe or not line.startswith("@"):
                lines.append(line.removeprefix("@"))
            if "[[parallel]]" in line:
                marked[str(len(lines))] = case.seed
    calls = [f"  runCase(argc, argv, {case.seed}, case{case.seed});" for case in cases]
    return "\n".join([*lines, "", "int main(int argc, char **argv) {", *calls, "}", ""]), marked


def split(text: str) -> dict[str, str]:
    """The files of a rendered program. Every line keeps its number."""
    owned, part = [], "all"
    for line in text.splitlines():
        part = line.removeprefix("// part: ") if line.startswith("// part: ") else part
        owned.append((part, line))

    def file(name: str) -> str:
        last = max(number for number, (part, _) in enumerate(owned) if part == name)
        return "".join(f"{line * (part in ('all', name))}\n" for part, line in owned[: last + 1])

    return {name: file(name) for name in dict(owned) if name != "all"} or {"main": text}


def indented(lines: list[str]) -> list[str]:
    result, depth = [], 0
    for line in lines:
        depth -= line.startswith("}")
        result.append(line if line.startswith("@") else "  " * depth + line)
        depth += line.endswith("{")
    return result
