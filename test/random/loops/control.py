"""Branches, nests and cold exits, and the choice of each statement."""

from __future__ import annotations

from loops import stores, variables
from loops.builder import Builder
from loops.headers import Header, inner_loop, inside
from loops.reductions import reduction
from loops.scalars import Expr, fit, literal, relate
from loops.values import condition, integer, load

MAX_DEPTH = 3
MAX_ROW_LENGTH = 4


def branch(b: Builder) -> None:
    with b.block(f"if ({condition(b).text})"):
        statements(b)
    if b.chance(40):
        with b.block("else"):
            statements(b)


def jump(b: Builder) -> None:
    word = b.pick(["continue", "break"]) if b.scope.in_inner_loop else "continue"
    b.emit(f"if ({condition(b).text}) {word};")
    b.has_continued |= not b.scope.in_inner_loop
    statement(b)


def switch(b: Builder) -> None:
    labels = [f"case {k}:" for k in b.random.sample(range(4), b.between(1, 3))]
    if b.chance(60):
        labels.insert(b.between(0, len(labels)), "default:")
    selector = fit(integer(b, 1), 0, 3)
    with b.block(f"switch (({b.index_type(0, 3)}){selector})"):
        for label in labels:
            with b.block(label):
                statement(b)
                if b.chance(75):
                    b.emit("break;")


def nest(b: Builder) -> None:
    with inner_loop(b):
        statements(b)


def sparse_row(b: Builder) -> None:
    if b.room < MAX_ROW_LENGTH:
        return stores.store(b)
    row = b.scope.positions[-1]
    most = MAX_ROW_LENGTH * (row.hi + 1)
    starts = b.array("starts", b.index_type(0, most), (0, most))
    starts.fill = f"k ? $[k - 1] + draw(0, {MAX_ROW_LENGTH}) : 0"
    k = Expr(b.name("k"), starts.type, 0, most - 1)
    header = Header([f"{k.type} {k} = {starts[row]}", f"{k} < {starts[row + 1]}", f"++{k}"], k)
    with inside(b, header, MAX_ROW_LENGTH, k):
        statements(b)


def exit_statement(b: Builder) -> str:
    if b.cxx and b.chance(70):
        b.throws = True
        return "throw 1;"
    return "giveUp();"


def cold_exit(b: Builder) -> None:
    """One that is never taken."""
    if b.cxx and b.chance(30):
        array, at = b.array("in", form="vector"), b.position()
        element = array[at]
        variables.publish(
            b, Expr(f"{array.name}.at({at.text})", array.type, element.lo, element.hi)
        )
        return
    x = load(b, 1)
    limit = b.parameter(x.hi, x.type) if b.chance(70) else literal(x.hi, x.type)
    if b.chance(40):
        b.emit(f"assert({relate('<=', x, limit).text});")
    else:
        how = b.pick([exit_statement(b), "abort();", '{ fprintf(stderr, "bad\\n"); exit(3); }'])
        b.emit(f"if ({relate('>', x, limit).text}) {how}")


SIMPLE = {
    stores.store: 22,
    stores.compound_store: 4,
    stores.store_beside_reads: 4,
    stores.store_through_function: 2,
    stores.store_struct: 4,
    stores.scatter: 3,
    variables.temporary: 4,
    variables.outside_temporary: 4,
    variables.scratch_array: 3,
    variables.uncounted_loop: 2,
    variables.binary_search: 1,
    variables.bump_pointer: 3,
    reduction: 16,
    cold_exit: 3,
}
NESTING = {
    branch: 9,
    jump: 4,
    switch: 2,
    nest: 14,
    sparse_row: 3,
    stores.store_row: 4,
    stores.recurrence_in_a_row: 2,
    variables.row_sum: 4,
}


def statement(b: Builder) -> None:
    b.weighted(SIMPLE | NESTING if b.scope.depth < MAX_DEPTH else SIMPLE)(b)


def statements(b: Builder) -> None:
    for _ in range(b.pick([1, 1, 2])):
        statement(b)
