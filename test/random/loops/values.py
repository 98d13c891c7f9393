"""Random expressions. They have no side effects, and read nothing that another iteration writes."""

from __future__ import annotations

from dataclasses import replace

from loops.builder import Builder, Scope
from loops.scalars import (
    F32,
    F64,
    I8,
    I32,
    I64,
    U8,
    U16,
    Expr,
    binary,
    cast,
    choose,
    converted,
    fit,
    literal,
    relate,
    shift,
)


def neighbour(b: Builder, i: Expr) -> Expr:
    """An index near `i` that stays within its bounds."""
    distance = b.between(1, 3)
    top, size = b.parameter(i.hi, i.type), b.parameter(i.hi + 1)
    return b.pick(
        [
            choose(relate("<", i + distance, top), i + distance, top).within(i.lo, i.hi),
            choose(relate(">=", i, distance), i.within(distance, i.hi) - distance, literal(0)),
            (i + distance) % size,
            (i + size - 1) % size,
        ]
    )


def index(b: Builder, depth: int) -> Expr:
    counter = b.pick(b.scope.counters)
    kind = b.weighted({"own": 8, "affine": 5, "neighbour": 2, "split": 1, "fixed": 1, "gather": 2})
    if kind == "affine":
        return counter * b.parameter(b.between(1, 3)) + b.pick(b.scope.counters) - b.between(0, 2)
    if kind == "neighbour":
        return neighbour(b, b.scope.positions[0])
    if kind == "split":
        width = b.parameter(b.between(2, 20))
        return b.pick([counter // width, counter % width, counter // width * 21 + counter % width])
    if kind == "fixed":
        return b.parameter(b.between(0, 5))
    if kind == "gather":
        return gathered(b, depth)
    return b.position()


def gathered(b: Builder, depth: int) -> Expr:
    """An index that comes from memory."""
    if b.chance(25):
        return fit(integer(b, depth - 1), 0, b.pick([7, 100, 255]))
    if b.chance(25):
        return b.array("key", b.pick([U8, U8, I8, U16]))[b.position()]
    top = b.pick([3, 100, 1000])
    return b.array("at", b.index_type(0, top), (0, top))[b.position()]


def load(b: Builder, depth: int) -> Expr:
    if not b.inputs or b.chance(35):
        b.inputs.append(b.array("in"))
    array, i = b.pick(b.inputs), b.position()
    if b.chance(6):
        return choose(relate(">", i, 0), array[i.within(1, i.hi) - 1], literal(0))
    if b.chance(6):
        inside = relate("<", i, b.parameter(i.hi, i.type))
        return choose(inside, array[i.within(0, i.hi - 1) + 1], literal(1))
    return array[index(b, depth)]


def leaf(b: Builder, depth: int) -> Expr:
    if b.scope.in_function:
        return b.pick(b.scope.values) if b.chance(75) else literal(b.between(-3, 9))
    kind = b.weighted({"load": 9, "variable": 6, "owned": 2, "parameter": 2})
    if kind == "variable":
        return b.pick(b.scope.values[-4:])
    if kind == "owned" and b.scope.owned:
        return b.pick(b.scope.owned)
    if kind == "parameter":
        return b.parameter(b.between(0, 9), b.any_type())
    return load(b, depth)


def integer(b: Builder, depth: int) -> Expr:
    e = value(b, depth)
    return cast(e, I32 if I32.holds(e.lo, e.hi) else I64) if e.type.is_float else e


def maths(b: Builder, depth: int) -> Expr:
    """Only what is exact or correctly rounded, and then made whole again."""
    type = b.pick([F32, F64])
    x, f = cast(value(b, depth), type), "f" if type == F32 else ""
    size = max(-x.lo, x.hi) + 1
    if size > type.hi:
        return x
    rounding = b.pick(["floor", "ceil", "trunc", "round", "rint"]) + f
    divisor = b.parameter(b.between(2, 9), type)
    text = b.pick(
        [
            f"fabs{f}({x.text})",
            f"{rounding}({x} / {divisor})",
            f"{rounding}(sqrt{f}(fabs{f}({x.text})))",
            f"fmod{f}({x.text}, {divisor.text})",
        ]
    )
    return Expr(text, type, -size, size)


def call(b: Builder, depth: int) -> Expr:
    """Defines a function for this call alone, so that its parameters have the arguments' bounds."""
    arguments = [value(b, depth) for _ in range(b.between(1, 3))]
    formals = [replace(a, text=b.name("x"), compound=False) for a in arguments]
    outer, b.scope = b.scope, Scope(values=tuple(formals), in_function=True)
    type, early = b.any_type(), condition(b, 1)
    first, second = (converted(value(b, depth + 1), type) for _ in range(2))
    b.scope = outer

    name = b.global_name("f")
    style = b.pick(["{} {}", "const {} &{}", "auto {1}"]) if b.cxx else "{} {}"
    # A comparison is a bool in C++, which `auto` would show.
    passed = ", ".join(f"({a.type}){a}" if "auto" in style else a.text for a in arguments)
    b.definitions += [
        f"static {type} {name}({', '.join(style.format(x.type, x) for x in formals)}) {{",
        f"if ({early.text}) return {first.text};",
        f"return {second.text};",
        "}",
    ]
    return Expr(f"{name}({passed})", type, min(first.lo, second.lo), max(first.hi, second.hi))


def extremum(b: Builder, depth: int) -> Expr:
    type, pick = b.any_type(), b.pick([min, max])
    x, y = (cast(value(b, depth), type) for _ in range(2))
    text = f"{x} {'<' if pick is min else '>'} {y} ? {x} : {y}"
    if b.cxx:
        text = f"std::{pick.__name__}<{type}>({x.text}, {y.text})"
    return Expr(text, type, pick(x.lo, y.lo), pick(x.hi, y.hi), not b.cxx)


def value(b: Builder, depth: int = 2) -> Expr:
    if depth <= 0 or b.chance(20):
        return leaf(b, depth)
    depth -= 1
    kind = b.weighted(
        {"arithmetic": 12, "bits": 3, "divide": 2, "shift": 2, "cast": 2, "choose": 2, "truth": 1}
        | {"maths": 1, "extremum": 1, "call": 0 if b.scope.in_function else 2}
    )
    if kind == "arithmetic":
        return binary(b.pick("++-*"), value(b, depth), value(b, depth))
    if kind == "bits":
        return binary(b.pick("&|^"), integer(b, depth), integer(b, depth))
    if kind == "divide":
        divisor = b.parameter(b.between(1, 12)) if b.chance(70) else fit(integer(b, 0), 0, 7) + 1
        return binary(b.pick("/%"), integer(b, depth), divisor)
    if kind == "shift":
        amount = literal(b.between(0, 9)) if b.chance(70) else fit(integer(b, 0), 0, 31)
        return shift(b.pick(["<<", ">>"]), integer(b, depth), amount)
    if kind == "cast":
        return cast(value(b, depth), b.any_type())
    if kind == "choose":
        return choose(condition(b, depth), value(b, depth), value(b, depth))
    return {"truth": condition, "maths": maths, "extremum": extremum, "call": call}[kind](b, depth)


def condition(b: Builder, depth: int = 1) -> Expr:
    if depth > 0 and b.chance(25):
        return relate(b.pick(["&&", "||"]), condition(b, depth - 1), condition(b, depth - 1))
    if b.chance(25):
        return relate(b.pick(["==", "!="]), integer(b, 0) % b.between(2, 5), 0)
    x = value(b, depth)
    middle = b.parameter(b.between((3 * x.lo + x.hi) // 4, (x.lo + 3 * x.hi) // 4))
    return relate(b.pick(["<", "<=", ">", ">=", "!="]), x, middle if b.chance(75) else value(b, 0))
