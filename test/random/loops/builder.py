"""The state of a case while it is being written."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from random import Random
from typing import TypeVar

from loops import scalars
from loops.scalars import F32, F64, I32, I64, INTEGERS, U32, U64, Expr, Type, literal

T = TypeVar("T")

MAX_EXECUTIONS = 20_000  # Of any one statement.
MAX_POSITIONS = 60_000
# Summing this much on every execution, in two passes, is still exact in a float.
MAX_TERM = 100


@dataclass(eq=False)
class Array:
    """It is declared last, with just the elements that the loop's indices can reach."""

    name: str
    type: Type
    holds: tuple[int, int]
    lo: int = 0
    hi: int = 0
    # The value of element `k` at the start, and statements that follow; `$` is the first element.
    fill: str = ""
    then: list[str] = field(default_factory=list)
    # For an array of structs, in place of `type`.
    struct: str = ""
    members: dict[str, Type] = field(default_factory=dict)
    # It points this many elements into another array.
    alias: tuple[Array, int] | None = None
    form: str = "any"  # Or "pointer" or "vector", if the loop needs that.
    assigned: bool = False  # It is a pointer that is declared elsewhere.

    def reach(self, lo: int, hi: int) -> None:
        self.lo, self.hi = min(self.lo, lo), max(self.hi, hi)
        assert self.hi - self.lo < 1 << 21, "an index has wrapped"

    def __getitem__(self, index: Expr) -> Expr:
        self.reach(index.lo, index.hi)
        return Expr(f"{self.name}[{index.text}]", self.type, *self.holds)


@dataclass
class Scope:
    values: tuple[Expr, ...] = ()
    counters: tuple[Expr, ...] = ()
    # Indices that are not negative, and that no two iterations of the marked loop share.
    positions: tuple[Expr, ...] = ()
    # Elements of ordinary arrays that belong to this iteration.
    owned: tuple[Expr, ...] = ()
    executions: int = 1
    depth: int = 0
    in_inner_loop: bool = False
    in_function: bool = False  # Only `values` are visible.


class Builder:
    """A line that starts with `@` goes into the instrumented build alone."""

    def __init__(self, seed: int, cxx: bool) -> None:
        self.seed, self.cxx, self.random = seed, cxx, Random(seed)
        self.definitions: list[str] = []
        self.context: list[str] = []  # Members of a struct that is reached through a pointer.
        self.members: list[str] = []  # Reached through `this`.
        self.setup: list[str] = []
        self.before: list[str] = []
        self.body: list[str] = []
        self.after: list[str] = []
        self.increments: list[str] = []
        self.arrays: list[Array] = []
        self.inputs: list[Array] = []
        self.scope = Scope()
        self.trips = 0
        self.stride = 1  # Between the first positions of neighbouring iterations.
        self.has_continued = False
        self.throws = False
        self._numbers = count()
        self._usual_type = self.pick([I32, F32, F64, *INTEGERS])
        self._homes = ["local", self.pick(["local", "local", "global", "context", "member"])]

    def chance(self, percent: int) -> bool:
        return self.random.randrange(100) < percent

    def pick(self, choices: Sequence[T]) -> T:
        return self.random.choice(choices)

    def weighted(self, choices: dict[T, int]) -> T:
        return self.random.choices(list(choices), list(choices.values()))[0]

    def between(self, lo: int, hi: int) -> int:
        return self.random.randint(lo, hi)

    def name(self, stem: str) -> str:
        return f"{stem}{next(self._numbers)}"

    def global_name(self, stem: str) -> str:
        return f"{self.name(stem)}_{self.seed}"

    def any_type(self) -> Type:
        return self._usual_type if self.chance(50) else self.pick([I32, F32, F64, *INTEGERS])

    def index_type(self, lo: int, hi: int) -> Type:
        usable = [t for t in (I32, I32, I32, U32, I64, U64, *INTEGERS) if t.holds(lo, hi)]
        return self.pick(usable)

    def emit(self, *lines: str) -> None:
        self.body += lines

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        outer = self.scope
        self.scope = replace(outer, depth=outer.depth + 1)
        self.emit(f"{header} {{".lstrip())
        yield
        self.emit("}")
        self.scope = outer

    @property
    def runs_once_per_iteration(self) -> bool:
        return self.scope.depth == 0 and not self.has_continued

    @property
    def room(self) -> int:
        """How many iterations an inner loop may have here."""
        spare = MAX_POSITIONS // (self.scope.positions[-1].hi + 1)
        return max(1, min(MAX_EXECUTIONS // self.scope.executions, spare, 70))

    def position(self) -> Expr:
        return self.scope.positions[-1] if self.chance(80) else self.pick(self.scope.positions)

    def _declare_elsewhere(self, type: str, stem: str) -> str | None:
        home = self.pick(self._homes)
        if home == "global":
            name = self.global_name(stem)
            self.definitions.append(f"static {type} {name};")
            return name
        if home == "local":
            return None
        name = self.name(stem)
        through_this = home == "member" and self.cxx
        (self.members if through_this else self.context).append(f"{type} {name};")
        return name if through_this else f"ctx->{name}"

    def _declare(self, lines: list[str], type: str, stem: str, value: str) -> str:
        elsewhere = self._declare_elsewhere(type, stem)
        name = elsewhere or self.name(stem)
        lines.append(f"{name} = {value};" if elsewhere else f"{type} {name} = {value};")
        return name

    def parameter(self, value: int, type: Type | None = None) -> Expr:
        """A number that is fixed during the loop, and usually unknown to the compiler."""
        if self.scope.in_function or self.chance(25):
            return literal(value, type)
        type = type or self.index_type(value, value)
        hidden = f"opaque({literal(value - (1 << 64) if value > I64.hi else value).text})"
        return Expr(self._declare(self.setup, type.name, "n", hidden), type, value, value)

    def outside(self, stem: str, type: Type, initial: int, local: bool = False) -> str:
        """A variable that is declared before the loop and read after it."""
        if local:
            name = self.name(stem)
            self.before.append(f"{type} {name} = {literal(initial).text};")
        else:
            name = self._declare(self.before, type.name, stem, literal(initial).text)
        self.after.append(
            f"digest(&{name}, sizeof {name});" if self.chance(10) else f"NOTE({name});"
        )
        return name

    def ignore(self, name: str) -> None:
        """Declares that the iterations' changes to a variable can be combined or foreseen."""
        self.before.append(f"@probeIgnore(&{name}, sizeof {name});")

    def local(self, value: Expr, type: Type | None = None, stem: str = "t") -> Expr:
        value = scalars.converted(value, type or value.type)
        name = self.name(stem)
        self.emit(f"{value.type} {name} = {value.text};")
        return Expr(name, value.type, value.lo, value.hi)

    def array(
        self,
        stem: str,
        type: Type | None = None,
        holds: tuple[int, int] | None = None,
        form: str = "any",
    ) -> Array:
        type = type or self.any_type()
        name = None if form == "vector" else self._declare_elsewhere(f"{type} *", stem)
        array = Array(
            name or self.name(stem), type, holds or type.data, form=form, assigned=bool(name)
        )
        self.arrays.append(array)
        return array

    def alias(self, array: Array, offset: int) -> Array:
        other = self.array("p", array.type)
        other.alias = array, offset
        return other
