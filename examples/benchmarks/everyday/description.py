"""What a loop computes, apart from how it is spelled.

Statements are C++, in which the arguments are subscripted as `a[i, j]`. Loops are given as
`i < n, j <= i, 1 <= k < n - 1`. A `const` temporary may be replaced by its value.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from math import prod
from typing import Any

BYTES = {"float": 4, "double": 8, "int": 4, "uint8_t": 1}


@dataclass(frozen=True)
class Range:
    index: str
    start: str
    end: str


def ranges(text: str) -> list[Range]:
    result = []
    for part in text.split(", "):
        found = re.fullmatch(r"(?:(.+) <= )?(\w+) <(=?) (.+)", part)
        assert found, part
        start, index, inclusive, end = found.groups()
        result.append(Range(index, start or "0", f"{end} + 1" if inclusive else end))
    return result


class Each:
    """Independent loops, which may run in any order. The outermost loop of all gets the mark."""

    def __init__(self, loops: str, *body: Node) -> None:
        self.ranges, self.body = ranges(loops), body


class For:
    """Loops that stay as they are."""

    def __init__(self, loops: str, *body: Node, down: bool = False) -> None:
        self.ranges, self.body, self.down = ranges(loops), body, down


@dataclass(frozen=True)
class Sum:
    """`target = finish(start + the terms)`. It is the whole body of an Each."""

    target: str
    loops: str
    term: str
    start: str = "0"
    finish: str = "{}"
    where: str = ""


Node = str | Each | For | Sum


@dataclass(frozen=True)
class Array:
    kind: str
    name: str
    extents: list[str]
    members: list[str]  # Names for the subscripts of the last extent, if it is a struct.
    role: str  # "reads", "writes" or "updates"

    def shape(self, sizes: dict[str, int]) -> list[int]:
        return [int(eval(extent.replace("/", "//"), {}, sizes)) for extent in self.extents]


@dataclass(frozen=True)
class Loop:
    name: str
    sizes: dict[str, tuple[int, int, int]]  # Round, awkward and small.
    nest: Each
    reads: str = ""  # As in `float a[m, n]; float p[n].{x y z}`.
    writes: str = ""
    updates: str = ""
    # The library's way to the first result, given the arrays, the sizes, `torch` and `F`.
    # Without it only bytes count, and the peer is a copy.
    library: Callable[[Any], Any] | None = None
    blas: bool = False  # `library` is a product, and works on NumPy's arrays too.
    traffic: float = 1  # The share of the arrays' bytes that must move.
    tolerance: float = 2e-4
    separable: str = ""  # An inner index whose values never meet, so the reference may skip some.
    arrays: list[Array] = field(default_factory=list)

    def __post_init__(self) -> None:
        for role in ("updates", "writes", "reads"):
            pattern = r"(\w+) (\w+)\[(.*?)\](?:\.\{(.*?)\})?"
            for kind, name, extents, members in re.findall(pattern, getattr(self, role)):
                last = [str(len(members.split()))] if members else []
                self.arrays.append(
                    Array(kind, name, extents.split(", ") + last, members.split(), role)
                )

    def sized(self, which: int) -> dict[str, int]:
        return {name: values[which] for name, values in self.sizes.items()}

    def bytes(self, sizes: dict[str, int]) -> int:
        moved = (
            prod(a.shape(sizes)) * BYTES[a.kind] * (1 + (a.role == "updates")) for a in self.arrays
        )
        return int(self.traffic * sum(moved))
