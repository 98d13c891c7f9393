"""The function that holds a nest, as it is written: its sizes, loops and scalars."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

T = TypeVar("T")

ELEMENTS = ["float"] * 7 + ["double"] * 4 + ["unsigned"] * 6 + ["int"] * 2 + ["long"]
COUNTERS = ["int"] * 5 + ["long", "unsigned", "size_t"]


@dataclass(frozen=True, eq=False)
class Axis:
    """What loops run along and arrays extend along. Two axes may have one size."""

    size: str
    least: int
    most: int

    def twin(self) -> Axis:
        return replace(self)

    def grown(self, times: int, plus: int | Axis) -> Axis:
        more = plus if isinstance(plus, Axis) else Axis(str(plus), plus, plus)
        least, most = self.least * times + more.least, self.most * times + more.most
        if self.size.isdigit() and more.size.isdigit():
            return Axis(str(most), least, most)
        scaled = self.size if times == 1 else f"{times} * {self.size}"
        return Axis(f"({scaled} + {more.size})", least, most)


@dataclass(frozen=True)
class Index:
    axis: Axis
    name: str
    margin: int = 0  # How far it stays from both ends.

    def __str__(self) -> str:
        return self.name

    def plus(self, shift: int) -> str:
        return f"{self} {'+' if shift > 0 else '-'} {abs(shift)}" if shift else self.name


class Scene:
    def __init__(self, seed: int, cxx: bool) -> None:
        self.seed, self.cxx, self.random = seed, cxx, random.Random(seed)
        self.element, self.counter = self.pick(ELEMENTS), self.pick(COUNTERS)
        self.signed = self.counter in ("int", "long")
        self.aligned = self.chance(30)
        self.constant_sizes = self.pick([0, 0, 20, 20, 100])
        self.declares_outside = self.chance(15)
        self.launches = self.pick([1, 2, 3])
        self.exact = True  # No operation rounds.

        self.globals: list[str] = []
        self.parameters: dict[str, str] = {}  # Declarations, by name.
        self.sizes: list[str] = []  # In the caller, for each launch.
        self.setup: list[str] = []  # Likewise, after those.
        self.before: list[str] = []
        self.body: list[str] = []
        self.after: list[str] = []

        self.lead: Axis | None = None  # That of the marked loop.
        self.scope: list[Index] = []
        self.names = 0

    def chance(self, percent: int) -> bool:
        return self.random.randrange(100) < percent

    def pick(self, choices: Sequence[T]) -> T:
        return self.random.choice(choices)

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return self.random.sample(items, len(items))

    def some(self, items: Sequence[T], percent: int = 60) -> list[T]:
        return [item for item in items if self.chance(percent)]

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def emit(self, *lines: str) -> None:
        self.body += lines

    def argument(self, stem: str, value: str, kind: str = "") -> str:
        name = self.name(stem)
        self.parameters[name] = f"{kind or self.counter} {name}"
        self.sizes.append(f"{self.parameters[name]} = {value};")
        return name

    def fixed(self, size: int) -> Axis:
        return Axis(str(size), size, size)

    def axis(self, most: int, least: int = 0) -> Axis:
        """The second launch has other sizes than the first and the third."""
        size = self.random.randint(max(least, most // 3, 1), max(most, least, 1))
        if self.chance(20):
            size = max(least, min(most, self.pick([0, 1, 1, 1, 2, 3, 3, 3])))
        elif self.aligned and size > 16:
            size -= size % 16
        if size and self.chance(self.constant_sizes):
            return self.fixed(size)
        least = min(size, max(least, self.pick([0, 1, 1, 1])))
        value = f"launch == 1 ? draw({least}, {size}) : opaque({size})"
        return Axis(self.argument("n", value), least, size)

    def axes(self, count: int, points: int, longest: int = 150) -> list[Axis]:
        """Their sizes multiply to at most `points`, and any of them may take the most of that."""
        result = []
        for left in range(count, 0, -1):
            share = min(1.0, self.pick([0.6, 1, 1, 1.6]) / left) if left > 1 else 1
            result.append(self.axis(max(1, min(longest, int(points**share)))))
            points //= max(result[-1].most, 1)
        return self.shuffled(result)

    def index(self, axis: Axis) -> Index | None:
        return next((index for index in reversed(self.scope) if index.axis is axis), None)

    def variable(self, value: str, kind: str = "", stem: str = "s") -> str:
        name, declaration = self.declare(stem, kind or self.element)
        self.emit(f"{declaration} = {value};")
        return name

    def declare(self, stem: str, kind: str) -> tuple[str, str]:
        """A new name, and what to write before its first `=`."""
        name = self.name(stem)
        if not (self.declares_outside and self.chance(85)):
            return name, f"{kind} {name}"
        self.before.append(f"{kind} {name} = 0;")
        if self.chance(15):
            self.after.append(f"NOTE({name});")
        return name, name

    def reduced(self, kind: str, start: int) -> str:
        name = self.name("r")
        self.before += [f"{kind} {name} = {start};", f"@probeIgnore(&{name}, sizeof {name});"]
        self.after.append(f"NOTE({name});")
        return name

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        self.emit(f"{header} {{")
        yield
        self.emit("}")

    @contextmanager
    def guard(self, condition: str) -> Iterator[None]:
        """An empty condition is no guard."""
        with ExitStack() as stack:
            if condition:
                stack.enter_context(self.block(f"if ({condition})"))
            yield

    def header(self, first: str, name: str, span: tuple[str, str], step: int, down: bool) -> str:
        start, end = span
        if down and self.signed:
            return f"for ({first} = {end} - 1; {name} >= {start}; --{name})"
        if down and self.lead:
            return f"for ({first} = {end}; {name}-- > {start};)"
        tests = [f"{name} < {end}"] * 8
        tests += [f"{name} <= {end} - 1"] if self.signed else []
        tests += [f"{name} != {end}"] if start == "0" and step == 1 else []
        advance = f"++{name}" if step == 1 else f"{name} += {step}"
        return f"for ({first} = {start}; {self.pick(tests)}; {advance})"

    @contextmanager
    def loop(
        self,
        axis: Axis,
        margin: int = 0,
        span: tuple[str, str] | None = None,
        step: int = 1,
        down: bool | None = None,
    ) -> Iterator[Index]:
        """The first loop is the marked one. It has either a margin or a span within the axis."""
        name, first = self.declare("i", self.counter)
        end = f"{axis.size} - {margin}" if margin else axis.size
        if not self.signed and axis.least < margin:
            end = f"MAX({axis.size}, {margin}) - {margin}"
        down = step == 1 and self.chance(8) if down is None else down
        header = self.header(first, name, span or (str(margin), end), step, down)
        if self.lead:
            self.emit(f"{header} {{")
        else:
            self.lead = axis
            self.emit("@probeLoop();", f"[[parallel]] {header} {{", "@PROBE_ITERATION;")
        self.scope.append(Index(axis, name, margin))
        yield self.scope[-1]
        self.scope.pop()
        self.emit("}")

    @contextmanager
    def loops(self, axes: Sequence[Axis], margin: int = 0) -> Iterator[list[Index]]:
        with ExitStack() as stack:
            yield [stack.enter_context(self.loop(axis, margin)) for axis in axes]

    def triangle(self, axis: Axis, outer: Index) -> tuple[str, str]:
        """A span of `axis` that depends on an index in scope."""
        size, at = axis.size, outer.name
        if size != outer.axis.size:
            return self.pick([("0", f"MIN({at} + 1, {size})"), (at, size), (f"2 * {at}", size)])
        spans = [("0", at), ("0", f"{at} + 1"), (at, size), (f"{at} + 1", size)] * 2
        spans += [("0", f"({size} - {at})"), (f"{at} / 2", at)]
        return self.pick([*spans, (f"(MAX({at}, 2) - 2)", f"MIN({at} + 3, {size})")])
