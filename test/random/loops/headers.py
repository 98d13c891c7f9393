"""The headers of the marked loop and of the loops inside it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from loops.builder import Builder, Scope
from loops.scalars import I32, I64, U64, Expr, Type, fit, literal
from loops.values import integer

FLIPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "!=": "!="}


@dataclass
class Header:
    clauses: list[str]  # Three, or one for a range.
    counter: Expr
    # A statement that may safely skip an iteration at the end of the body, if there is one.
    skip: str = ""

    def text(self, increments: list[str]) -> str:
        return f"for ({', '.join(['; '.join(self.clauses), *increments])})"


def declare_counter(b: Builder, stem: str, type: Type, start: Expr) -> tuple[str, str]:
    """The counter's name, and the clause that starts it."""
    if b.chance(25):
        name = b.outside(stem, type, 1, local=True)
        return name, f"{name} = {start.text}"
    name = b.name(stem)
    return name, f"{type} {name} = {start.text}"


def counted(b: Builder, stem: str, trips: int, step: int, low: int, type: Type) -> Header:
    """The counter takes values from `low` up, in either order. Its type must hold one more."""
    high = low + max(trips - 1, 0) * step
    down = b.chance(25) and low - step >= type.lo
    start, sign = (high, -1) if down else (low, 1)
    end = start + sign * trips * step
    relation = b.pick(["<", "<", "<", "<=", "!="])
    if relation == "<=" and not type.holds(end - step, end + step):
        relation = "<"
    slack = 0 if relation == "!=" else b.between(0, step - 1) + (relation == "<=")
    bound = end - sign * slack
    if not type.holds(bound, bound):
        bound = end
    relation = FLIPPED[relation] if down else relation

    name, first = declare_counter(b, stem, type, b.parameter(start, type) if start else literal(0))
    bound_type = type if b.chance(70) else b.index_type(min(low, end, bound), max(high, end, bound))
    limit = b.parameter(bound, bound_type)
    test = f"{name} {relation} {limit}" if b.chance(85) else f"{limit} {FLIPPED[relation]} {name}"
    op, amount = "-" if down else "+", b.parameter(step, I32)
    advances = [f"{name} {op}= {amount}", f"{name} = {name} {op} {amount}"]
    advance = b.pick(advances + [f"{op}{op}{name}", f"{name}{op}{op}"] * (4 if step == 1 else 0))
    can_skip = relation != "!=" and type.holds(end - step, end + step)
    return Header([first, test, advance], Expr(name, type, low, high), advance if can_skip else "")


def over_elements(b: Builder) -> Header:
    """A pointer or a range in place of a counter."""
    array, name = b.array("out", form="pointer"), b.name("e")
    array.reach(0, b.trips - 1)
    size = b.parameter(b.trips)
    if b.cxx and b.chance(50):
        clauses = [f"auto &{name} : std::span({array.name}, {size})"]
        element, address = name, f"&{name}"
    else:
        test = f"{name} {b.pick(['<', '!='])} {array.name} + {size}"
        clauses = [f"{array.type} *{name} = {array.name}", test, f"++{name}"]
        element, address = f"(*{name})", name
    b.scope.owned = (Expr(element, array.type, *array.holds),)
    return Header(clauses, Expr(f"{address} - {array.name}", I64, 0, max(b.trips - 1, 0), True))


def marked_loop(b: Builder) -> Header:
    """Also opens the scope of its body."""
    b.trips = b.between(
        *b.weighted({(0, 1): 1, (2, 9): 5, (10, 70): 12, (250, 600): 5, (1000, 3000): 2})
    )
    b.scope = Scope(executions=max(b.trips, 1))
    if b.chance(7):
        header = over_elements(b)
        position = header.counter
    else:
        b.stride = b.pick([1, 1, 1, 1, 2, 3, 7])
        length = max(b.trips, 1) * b.stride
        low = b.weighted({0: 6, b.stride: 2, b.between(2, 20): 1, -b.between(1, 20): 1})
        type = b.index_type(low, low + length)
        if b.chance(6):  # At the very edge of the type.
            low = b.pick([type.hi - length, type.lo if type != I64 else 0])
        header = counted(b, "i", b.trips, b.stride, low, type)
        position = header.counter
        if not 0 <= low <= 20:
            position -= b.parameter(low, U64 if low > I64.hi else type)
    b.scope.values = (header.counter,)
    b.scope.counters = (header.counter if abs(header.counter.lo) <= 20 else position,)
    b.scope.positions = (position,)
    return header


def varying(b: Builder, size: int) -> Header:
    """A triangular loop, or one whose length is data. The counter stays below `size`."""
    type = b.index_type(-1, size + 1) if b.chance(70) else U64
    edge = fit(b.pick(b.scope.counters) if b.chance(60) else integer(b, 1), 0, size)
    from_edge = b.chance(40)
    name, first = declare_counter(b, "j", type, edge if from_edge else literal(0))
    test = f"{name} < {b.parameter(size, type) if from_edge else edge}"
    return Header([first, test, f"++{name}"], Expr(name, type, 0, size - 1))


@contextmanager
def inside(b: Builder, header: Header, trips: int, position: Expr) -> Iterator[None]:
    with b.block(header.text([])):
        b.scope.values += (header.counter,)
        b.scope.counters += (header.counter,)
        b.scope.positions += (position,)
        b.scope.executions *= max(trips, 1)
        b.scope.in_inner_loop = True
        yield


@contextmanager
def inner_loop(b: Builder) -> Iterator[Expr]:
    size = b.between(1, b.room)
    if b.chance(25):
        header, trips = varying(b, size), size
    else:
        step, low = b.pick([1, 1, 1, 2]), b.pick([0, 0, 1])
        trips = 0 if b.chance(3) else max(size // step, 1)
        header = counted(b, "j", trips, step, low, b.index_type(0, size + 2 * step + 1))

    j, outer = header.counter, b.scope.positions[-1]
    padding = b.pick([0, 0, 1, 5])
    if b.chance(75):
        position = outer * b.parameter(j.hi + 1 + padding) + j
    else:
        position = j * b.parameter(outer.hi + 1 + padding) + outer
    with inside(b, header, trips, position):
        yield j
