"""Statements that combine a value from each iteration."""

from __future__ import annotations

from loops.builder import MAX_TERM, Builder
from loops.scalars import F32, I32, INTEGERS, Expr, Type, cast, choose, fit, literal
from loops.stores import term
from loops.values import condition, gathered, integer, value


def accumulator(b: Builder, stem: str, type: Type, initial: int) -> str:
    """A variable, or sometimes an element of an array."""
    if b.chance(85):
        name = b.outside(stem, type, initial)
    else:
        array = b.array(stem, type, form="pointer")
        array.fill = literal(initial).text
        name = array[b.parameter(b.between(0, 3))].text
    b.ignore(name)
    return name


def combine(b: Builder, name: str, op: str, operand: Expr) -> None:
    forms = [f"{name} {op}= {operand.text};"] * 3 + [f"{name} = {name} {op} {operand};"]
    b.emit(b.pick(forms + [f"{name} = {operand} {op} {name};"] * (op != "-")))


def total(b: Builder) -> None:
    type = b.any_type()
    name = accumulator(b, "sum", type, b.between(0, 9))
    for _ in range(b.pick([1, 1, 1, 2])):
        combine(b, name, b.pick("+++-"), term(b, type))


def count(b: Builder) -> None:
    name = accumulator(b, "count", b.pick([I32, *INTEGERS]), 0)
    b.emit(f"if ({condition(b).text}) {b.pick([f'++{name}', f'{name}++', f'--{name}'])};")


def product(b: Builder) -> None:
    type = b.any_type()
    if type.wraps and type.bits >= 32:
        factor = Expr(f"{cast(integer(b, 1), type)} | 1", type, 1, type.hi, True)
    else:
        factor = choose(condition(b), literal(-1, type), literal(1, type))
    combine(b, accumulator(b, "product", type, 3), "*", factor)


def bits(b: Builder) -> None:
    type, op = b.pick(INTEGERS), b.pick("&|^^")
    initial = type.hi if op == "&" else 0
    combine(b, accumulator(b, "bits", type, initial), op, integer(b, 2))


def extremum(b: Builder) -> None:
    type, (which, op) = b.any_type(), b.pick([("min", "<"), ("max", ">")])
    name, x = accumulator(b, which, type, b.between(0, 50)), b.local(value(b), type)
    forms = [
        f"if ({x} {op}{b.pick(['', '='])} {name}) {name} = {x};",
        f"{name} = {x} {op} {name} ? {x} : {name};",
        f"{name} = {name} {op} {x} ? {name} : {x};",
    ]
    if b.cxx:
        forms.append(f"{name} = std::{which}({name}, {x});")
    if type.is_float:  # Adding zero rules out -0, for which these functions have no one answer.
        forms.append(f"{name} = f{which}{'f' * (type == F32)}({name}, {x} + 0);")
    b.emit(b.pick(forms))


def extremum_with_place(b: Builder) -> None:
    type, at = b.any_type(), b.position()
    best = b.outside("best", type, b.between(0, 50))
    where = b.outside("where", b.index_type(0, at.hi), 0)
    b.ignore(best)
    b.ignore(where)
    x = b.local(fit(value(b), 0, 63) if b.chance(50) else value(b), type)
    with b.block(f"if ({x} {b.pick(['<', '>', '<=', '>='])} {best})"):
        b.emit(*b.random.sample([f"{best} = {x};", f"{where} = {at.text};"], 2))


def flag(b: Builder) -> None:
    initial = b.between(0, 1)
    type = b.pick([I32, Type("bool", 8, 0, 1, (0, 1))])
    name, test = accumulator(b, "flag", type, initial), condition(b)
    forms = [
        f"if ({test.text}) {name} = {1 - initial};",
        f"{name} = {name} {'&&' if initial else '||'} {test};",
        f"{name} {'&' if initial else '|'}= {test.text};",
    ]
    b.emit(b.pick(forms))


def histogram(b: Builder) -> None:
    type = b.any_type()
    bins = b.array("bins", type, (0, MAX_TERM))
    place = bins[gathered(b, 2) if b.chance(75) else b.position() % b.parameter(b.between(2, 9))]
    size = f"{bins.hi - bins.lo + 1} * sizeof({type})"
    b.before.append(f"@probeIgnore(&{bins.name}[{bins.lo}], {size});")
    forms = [f"{place}++;", f"{place} += {term(b, type).text};"]
    if not type.is_float:
        forms.append(f"{place} {b.pick('|^')}= {integer(b, 1).text};")
    b.emit(b.pick(forms))


def small_array(b: Builder) -> None:
    type, name, size, k = b.any_type(), b.name("sums"), b.between(2, 4), b.name("k")
    b.before.append(f"{type} {name}[{size}] = {{}};")
    b.after.append(f"for (int k = 0; k < {size}; ++k) NOTE({name}[k]);")
    b.ignore(name)
    with b.block(f"for (int {k} = 0; {k} < {size}; ++{k})"):
        b.scope.values += (Expr(k, I32, 0, size - 1),)
        b.emit(f"{name}[{k}] += {term(b, type).text};")


def reduction(b: Builder) -> None:
    kinds = {total: 6, count: 2, product: 1, bits: 2, extremum: 3, extremum_with_place: 2}
    b.weighted(kinds | {flag: 2, histogram: 3, small_array: 1})(b)
