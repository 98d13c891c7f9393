from __future__ import annotations

from dataclasses import dataclass
from random import Random

ARRAYS = 4


@dataclass
class Picker:
    """Chooses operands that stay within arrays of `count` elements."""

    random: Random
    count: int
    cxx: bool
    has_threads: bool

    def number(self, low: int, high: int) -> int:
        return self.random.randint(low, high)

    def array(self) -> str:
        return f"s->Data[{self.number(0, ARRAYS - 1)}]"

    def two_arrays(self) -> list[str]:
        return [f"s->Data[{index}]" for index in self.random.sample(range(ARRAYS), 2)]

    def length(self) -> int:
        return self.random.choice([self.count, self.number(1, self.count), self.number(1, 20)])

    def part(self, length: int, array: str = "") -> str:
        offset = self.random.choice([0, self.count - length, self.number(0, self.count - length)])
        return f"({array or self.array()} + {offset})"

    def element(self) -> str:
        return f"{self.part(1)}[0]"

    def grid(self) -> tuple[int, int]:
        width = self.number(3, min(self.count // 3, self.random.choice([30, 300])))
        return self.count // width, width
