"""Temporaries, scratch arrays and induction variables."""

from __future__ import annotations

from loops.builder import MAX_TERM, Builder
from loops.headers import inner_loop
from loops.scalars import I32, I64, U32, Expr, fit, stored
from loops.stores import assign, term
from loops.values import condition, integer, value


def publish(b: Builder, e: Expr) -> None:
    """Stores a value, so that it matters, and offers it to later statements."""
    assign(b, b.array("out")[b.position()], e)
    b.scope.values += (e,)


def temporary(b: Builder) -> None:
    b.scope.values += (b.local(value(b), b.any_type()),)


def outside_temporary(b: Builder) -> None:
    """Under a guard, its final value comes from some iteration other than the last."""
    type = b.any_type()
    variable = Expr(b.outside("t", type, 7, local=b.chance(85)), type, *type.data)
    assign(b, variable)
    if b.chance(40):
        with b.block(f"if ({condition(b).text})"):
            assign(b, variable, variable)
    b.scope.values += (variable,)


def scratch_array(b: Builder) -> None:
    type, name, size, k = b.any_type(), b.name("scratch"), b.between(2, 6), b.name("k")
    if b.chance(50):
        b.emit(f"{type} {name}[{size}];")
    else:
        b.before.append(f"{type} {name}[{size}] = {{}};")
        b.after.append(f"for (int k = 0; k < {size}; ++k) NOTE({name}[k]);")
    if b.chance(30):
        for element in range(size):
            b.emit(f"{name}[{element}] = {stored(value(b, 1), type).text};")
    else:
        with b.block(f"for (int {k} = 0; {k} < {size}; ++{k})"):
            b.scope.values += (Expr(k, I32, 0, size - 1),)
            assign(b, Expr(f"{name}[{k}]", type, *type.data))
    publish(b, Expr(f"{name}[{fit(integer(b, 1), 0, size - 1).text}]", type, *type.data))


def row_sum(b: Builder) -> None:
    type = b.any_type()
    if b.chance(30):
        name = b.outside("sum", type, 3, local=True)
        b.emit(f"{name} = 0;")
    else:
        b.emit(f"{type} {(name := b.name('sum'))} = 0;")
    with inner_loop(b) as j:
        b.emit(f"{name} += {term(b, type).text};")
    limit = j.count * MAX_TERM
    publish(b, Expr(name, type, *(type.data if type.wraps else (-limit, limit))))


def uncounted_loop(b: Builder) -> None:
    rest, steps = b.local(fit(integer(b, 1), 0, 255), U32), b.name("steps")
    b.emit(f"int {steps} = 0;")
    advance = b.pick([f"{rest} >>= 1;", f"{rest} &= {rest} - 1;", f"{rest} = {rest} * 2 / 5;"])
    b.emit(
        *b.pick(
            [
                [f"while ({rest} > 0) {{", advance, f"++{steps};", "}"],
                ["do {", advance, f"}} while (++{steps} < 5 && {rest});"],
                [f"for (;; ++{steps}) {{", f"if (!{rest}) break;", advance, "}"],
            ]
        )
    )
    publish(b, Expr(steps, I32, 0, 9))


def binary_search(b: Builder) -> None:
    size, table = b.between(1, 200), b.array("sorted", I32, (0, 1000))
    table.fill = "k ? $[k - 1] + draw(0, 5) : 0"
    key, lo, hi, middle = (
        b.local(fit(integer(b, 1), 0, 511), I32),
        *map(b.name, ("lo", "hi", "mid")),
    )
    b.emit(f"int {lo} = 0, {hi} = {b.parameter(size)};")
    with b.block(f"while ({lo} < {hi})"):
        b.emit(
            f"int {middle} = ({lo} + {hi}) / 2;",
            f"if ({table[Expr(middle, I32, 0, size - 1)]} < {key}) {lo} = {middle} + 1;",
            f"else {hi} = {middle};",
        )
    publish(b, Expr(lo, I32, 0, size))


def induction(b: Builder, may_extend_header: bool) -> None:
    """A second counter. It must come first in the body."""
    step, start = b.parameter(b.between(1, 4), I32), b.between(0, 5)
    end = start + max(b.trips, 1) * step.hi
    type = b.pick([I32, I64, b.index_type(0, end)])
    name = b.outside("k", type, start, local=b.chance(85))
    advance = f"{name}++" if step.hi == 1 and b.chance(70) else f"{name} += {step}"
    if may_extend_header and b.chance(50):
        b.increments.append(advance)
    else:
        b.ignore(name)
        b.emit(f"{advance};")
    counter = Expr(name, type, start, end)
    b.scope.counters += (counter,)
    assign(b, b.array("out")[counter])


def bump_pointer(b: Builder) -> None:
    if not b.runs_once_per_iteration:
        return temporary(b)
    array, name, size = b.array("data", form="pointer"), b.name("p"), b.between(1, min(b.room, 9))
    array.reach(0, b.trips * size - 1)
    b.before.append(f"{array.type} *{name} = {array.name};")
    b.after.append(f"NOTE({name} - {array.name});")
    b.ignore(name)
    next_element = Expr(f"*{name}++", array.type, *array.holds)
    if size == 1 and b.chance(50):
        publish(b, b.local(next_element))
    elif size <= 3:
        for _ in range(size):
            assign(b, next_element)
    elif b.chance(50):
        assign(b, Expr(f"{name}[{b.between(0, size - 1)}]", array.type, *array.holds))
        b.emit(f"{name} += {b.parameter(size)};")
    else:
        k = b.name("k")
        with b.block(f"for (int {k} = 0; {k} < {b.parameter(size, I32)}; ++{k})"):
            assign(b, next_element)
