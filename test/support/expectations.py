"""What the comments in a test program ask for, and whether a run met it.

// expect: parallel    the loop on this line runs on the device at least once
// expect: threads     it runs there or on `cpu`
// expect: sequential  it never does, and the user is told
// expect: any         either, but the user is told if it stays sequential
// tolerance: X        relative tolerance for printed floats; all else must match exactly
// transfer-limit: N   at most N bytes cross the bus, and no marked loop falls back
// oclgrind: yes|no    whether the program is small enough to be simulated
// profile: no         the program leaves by `_exit`, so where its loops ran cannot be checked
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any

VERDICTS = ("parallel", "threads", "sequential", "any")
MARKER = re.compile(r"// (expect|tolerance|transfer-limit|oclgrind|profile): *(\S+)")
FLOAT = re.compile(r"((?<![\w.])-?\d+\.\d*(?:e[-+]?\d+)?)")


@dataclass
class Profile:
    """The sum of the profiles of a program and its children."""

    bytes_moved: int = 0
    runs: defaultdict[tuple[str, int], Counter[str]] = field(
        default_factory=lambda: defaultdict(Counter)
    )

    def add(self, profile: dict[str, Any]) -> None:
        self.bytes_moved += profile["bytes_to_device"] + profile["bytes_to_host"]
        for loop in profile["loops"]:
            self.runs[Path(loop["file"]).name, loop["line"]].update(loop["runs"])


@dataclass
class Expectations:
    file: str
    verdicts: dict[int, str] = field(default_factory=dict)
    writes_profile: bool = True
    tolerance: float = 1e-5
    transfer_limit: int | None = None
    oclgrind: bool | None = None

    @classmethod
    def read(cls, source: Path) -> "Expectations":
        result = cls(source.name)
        for number, line in enumerate(source.read_text().splitlines(), 1):
            match MARKER.findall(line):
                case []:
                    pass
                case [("expect", verdict)] if verdict in VERDICTS:
                    result.verdicts[number] = verdict
                case [("tolerance", value)]:
                    result.tolerance = float(value)
                case [("transfer-limit", value)]:
                    result.transfer_limit = int(value)
                case [("oclgrind", "yes" | "no" as value)]:
                    result.oclgrind = value == "yes"
                case [("profile", "no")]:
                    result.writes_profile = False
                case _:
                    raise SystemExit(f"{source}:{number}: error: malformed marker")
        if not result.verdicts:
            raise SystemExit(f"{source}: error: no loop is marked with '// expect:'")
        return result

    def same_line(self, got: str, wanted: str) -> bool:
        ours, theirs = (FLOAT.split(line.replace("-nan", "nan")) for line in (got, wanted))
        return ours[::2] == theirs[::2] and all(
            self.same_float(a, b) for a, b in zip(ours[1::2], theirs[1::2], strict=True)
        )

    def same_float(self, got: str, wanted: str) -> bool:
        if float(got) == float(wanted):
            return got == wanted  # Zeros may still differ in their sign.
        return math.isclose(float(got), float(wanted), rel_tol=self.tolerance)

    def output_faults(self, output: str, plain_output: str) -> Iterator[str]:
        pairs = zip_longest(output.splitlines(), plain_output.splitlines())
        for number, (got, wanted) in enumerate(pairs, 1):
            if got is None or wanted is None or not self.same_line(got, wanted):
                yield f"wrong output on line {number}: got {got!r}, wanted {wanted!r}"
                return

    def verdict_faults(self, kind: str, profile: Profile, messages: str) -> Iterator[str]:
        if not self.writes_profile:
            return
        for line, verdict in self.verdicts.items():
            where = f"{self.file}:{line}:"
            runs = profile.runs.get((self.file, line), Counter())
            fell_back = runs["sequential"]
            told = re.search(rf"{re.escape(where)}.*runs sequentially", messages)
            if verdict == "parallel" and not runs[kind]:
                yield f"{where} never ran on {kind}"
            elif verdict == "threads" and not (runs[kind] or runs["cpu"]):
                yield f"{where} never ran in parallel"
            elif verdict == "sequential" and runs.total() > fell_back:
                yield f"{where} ran in parallel"
            elif self.transfer_limit is not None and fell_back:
                yield f"{where} fell back {fell_back} times"
            elif not told and (verdict == "sequential" or fell_back or not runs):
                yield f"{where} stayed sequential without a message"
        limit = self.transfer_limit
        if limit is not None and kind != "cpu" and profile.bytes_moved > limit:
            yield f"moved {profile.bytes_moved} bytes, but the limit is {limit}"
