"""Statements that are meant to make the marked loop dependent. The probe says whether they did.

Many are near misses, where a single pair of iterations conflicts.
"""

from __future__ import annotations

from loops.builder import MAX_TERM, Builder
from loops.control import exit_statement
from loops.headers import inner_loop
from loops.scalars import I32, U32, Expr, binary, fit, literal, relate, stored
from loops.stores import assign, permutation, struct_array, term
from loops.values import condition, gathered, integer, value
from loops.variables import publish


def distance(b: Builder) -> int:
    """Between the positions of two iterations, often the first and the last."""
    most = max(b.trips - 1, 1)
    return b.pick([-1, 1]) * b.pick([1, 1, most, b.between(1, most)]) * b.stride


def some_position(b: Builder) -> Expr:
    return b.parameter(b.position().lo + b.between(0, max(b.trips - 1, 0)) * b.stride)


def reads_neighbour(b: Builder) -> None:
    array, at = b.array("out"), b.position()
    assign(b, array[at], array[at + b.parameter(distance(b))])


def overlapping_pointers(b: Builder) -> None:
    array, at = b.array("out"), b.position()
    other = b.alias(array, distance(b))[at]
    if b.chance(70):
        assign(b, array[at], other)
    else:
        assign(b, array[at])
        assign(b, other)


def colliding_writes(b: Builder) -> None:
    at, apart = b.position(), b.parameter(abs(distance(b)))
    index = b.pick([at % apart, at // (2 * b.stride), b.parameter(2), fit(integer(b, 1), 0, 3)])
    place = b.array("out")[index]
    b.emit(f"{place} = {stored(binary('+', at, value(b, 1)), place.type).text};")


def overlapping_rows(b: Builder) -> None:
    array, at, j = b.array("out"), b.position(), b.name("j")
    pitch = b.parameter(b.between(1, 3))
    with b.block(f"for (int {j} = 0; {j} <= {b.parameter(pitch.hi * b.stride)}; ++{j})"):
        assign(b, array[at * pitch + Expr(j, I32, 0, pitch.hi * b.stride)], at)


def reads_previous_row(b: Builder) -> None:
    array, at = b.array("out"), b.position()
    with inner_loop(b) as j:
        pitch = b.parameter(j.hi + 1)
        assign(b, array[(at + b.stride) * pitch + j], array[at * pitch + j])


def reads_fixed_element(b: Builder) -> None:
    """It looks invariant, but one iteration writes it."""
    array = b.array("out")
    source = b.alias(array, 0) if b.chance(50) else array
    assign(b, array[b.position()], source[some_position(b)])


def reads_neighbouring_member(b: Builder) -> None:
    array, at = struct_array(b), b.position()
    name, type = b.pick(list(array.members.items()))
    own, other = (Expr(f"{array[k]}.{name}", type, *type.data) for k in (at, at + distance(b)))
    assign(b, own, other)


def repeated_target(b: Builder) -> None:
    at = b.position()
    targets = permutation(b, at)
    targets.then.append(f"$[{at.lo}] = $[{min(at.lo + abs(distance(b)), at.hi)}];")
    assign(b, b.array("out")[targets[at]], at)


def gathers_what_it_writes(b: Builder) -> None:
    array, at = b.array("out"), b.position()
    assign(b, array[at], array[permutation(b, at)[at]])


def writes_its_own_indices(b: Builder) -> None:
    at, top = b.position(), b.between(1, 100)
    indices = b.array("at", I32, (0, top))
    assign(b, b.array("out")[at], b.array("in")[indices[at]])
    b.emit(f"{indices[at + distance(b)]} = {fit(integer(b, 1), 0, top).text};")


def reads_its_bins(b: Builder) -> None:
    """As in a counting sort."""
    bins = b.array("bins", I32, (0, MAX_TERM))
    key = gathered(b, 1)
    publish(b, b.local(Expr(f"{bins[fit(key, 0, 3)]}++", I32, 0, MAX_TERM + 2 * b.trips)))


def carried_variable(b: Builder) -> None:
    type = b.any_type()
    variable = Expr(b.outside("last", type, 1), type, *type.data)
    if b.chance(50):
        assign(b, b.array("out")[b.position()], variable)
        assign(b, variable)
    else:
        with b.block(f"if ({relate('!=', b.position(), some_position(b)).text})"):
            assign(b, variable)
        assign(b, b.array("out")[b.position()], variable)


def carried_scratch(b: Builder) -> None:
    type, name, at = b.any_type(), b.name("scratch"), b.position()
    b.before.append(f"{type} {name}[4] = {{}};")
    b.after.append(f"for (int k = 0; k < 4; ++k) NOTE({name}[k]);")
    written = at // b.stride % 4 if b.chance(50) else literal(0)
    assign(b, Expr(f"{name}[{written.text}]", type, *type.data))
    assign(b, b.array("out")[at], Expr(f"{name}[1]", type, *type.data))
    assign(b, Expr(f"{name}[1]", type, *type.data))


def false_reduction(b: Builder) -> None:
    name = b.outside("sum", U32, 1)
    x = b.local(term(b, U32), U32)
    out = b.array("out", U32)[b.position()]
    forms = [
        [f"{name} += {x};", f"{out} = {name};"],
        [f"{name} = {name} * 31 + {x};"],
        [f"{name} = {x} - {name};"],
        [f"{name} += {x};", f"{name} ^= {b.position().text};"],
        [f"if ({name} % 8 < 6) {name} += {x};"],
        [f"if ({x} > {name}) {{ {name} = {x}; {out} = 1; }}"],
        [f"{name} += {name} / 2 + {x};"],
    ]
    b.emit(*b.pick(forms))


def compaction(b: Builder) -> None:
    name = b.outside("kept", I32, 0)
    with b.block(f"if ({condition(b).text})"):
        assign(b, b.array("out")[Expr(f"{name}++", I32, 0, b.trips)])


def leaves_early(b: Builder) -> None:
    with b.block(f"if ({relate('==', b.position(), some_position(b)).text})"):
        b.emit("@probeDependent();", "break;" if b.chance(30) else exit_statement(b))


def exits_on_data(b: Builder) -> None:
    """What follows the exit would go far out of bounds."""
    at = b.position()
    keys = b.array("at", I32, (0, 9))
    keys.then.append(f"$[{some_position(b).lo}] = 1 << 30;")
    key = b.local(keys[at])
    with b.block(f"if ({key} >= {b.parameter(10)})" if b.chance(50) else f"if ({key} == 1 << 30)"):
        b.emit("@probeDependent();", exit_statement(b))
    assign(b, b.array("out")[at], b.array("in")[key])


HAZARDS = {
    reads_neighbour: 4,
    overlapping_pointers: 4,
    colliding_writes: 2,
    overlapping_rows: 2,
    reads_previous_row: 2,
    reads_fixed_element: 2,
    reads_neighbouring_member: 1,
    repeated_target: 3,
    gathers_what_it_writes: 1,
    writes_its_own_indices: 1,
    reads_its_bins: 1,
    carried_variable: 2,
    carried_scratch: 1,
    false_reduction: 3,
    compaction: 1,
    leaves_early: 2,
    exits_on_data: 1,
}
