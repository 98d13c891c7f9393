"""Sums of products in any order and layout, with what comes before and after them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from nests.arrays import Array
from nests.scene import Axis
from nests.writer import Writer

POINTS = 150_000
# Gives a term of the sum and the condition for adding it, once all the loops are open.
Term = Callable[[], tuple[str, str]]


class Contraction:
    def __init__(self, w: Writer, kept: Sequence[Axis], summed: Sequence[Axis]) -> None:
        self.w, self.kept, self.summed = w, w.laid_out(kept), w.laid_out(summed)
        self.layout = kept
        self.triangles: list[tuple[Axis, Axis]] = []  # The inner of each pair follows the outer.
        self.spans: dict[tuple[Axis, str], tuple[str, str]] = {}

    @contextmanager
    def loops(self, axes: Sequence[Axis]) -> Iterator[None]:
        with ExitStack() as stack:
            for axis in axes:
                stack.enter_context(self.w.loop(axis, span=self.span(axis)))
            yield

    def span(self, axis: Axis) -> tuple[str, str] | None:
        for pair in self.triangles:
            if axis in pair and (outer := self.w.index(pair[pair[0] is axis])):
                key = axis, outer.name
                return self.spans.setdefault(key, self.w.triangle(axis, outer))
        return None

    def add(self, into: str, term: Term) -> None:
        value, condition = term()
        with self.w.guard(condition or self.w.sometimes(6)):
            self.w.update(into, value, sums=88)

    def into_scalar(self, result: Array, term: Term) -> None:
        w = self.w
        with self.loops(self.kept[1:]), w.guard(w.sometimes(10)):
            total = w.variable(w.pick(["0", "0", result.at(), w.fresh(40)]))
            with self.loops(self.summed):
                self.add(total, term)
            w.emit(f"{result.at()} {w.pick(['=', '=', '+='])} {w.finished(total, result.at())};")
            if w.chance(10):
                w.total(total)

    def in_place(self, result: Array, term: Term) -> None:
        w = self.w
        shared = w.random.randint(1, len(self.kept))
        rest = self.kept[shared:]
        with self.loops(self.kept[1:shared]):
            if w.chance(60):
                with self.loops(rest):
                    start = w.pick(["= 0", "= 0", "*= 2", f"= {w.fresh(40)}"])
                    w.emit(f"{result.at()} {start};")
            with self.loops(w.shuffled([*rest, *self.summed])):
                self.add(result.at(), term)
            if w.chance(30):
                with self.loops(w.laid_out(rest)):
                    w.emit(f"{result.at()} = {w.finished(w.read(result), result.at())};")

    def through_row(self, result: Array, term: Term) -> None:
        """The sums of the last axis are kept in a scratch row."""
        w, last = self.w, self.kept[-1:]
        with self.loops(self.kept[1:-1]):
            row = w.arrays.scratch(last, filled=False)
            with w.loops(last):
                w.emit(f"{row.at()} = 0;")
            with self.loops(w.shuffled([*last, *self.summed])):
                self.add(row.at(), term)
            with self.loops(last):
                w.emit(f"{result.at()} = {w.finished(row.at(), result.at())};")

    def write(self, term: Term) -> None:
        w = self.w
        forms = [self.into_scalar, self.in_place] * 3 + [self.through_row] * (len(self.kept) > 1)
        with w.loop(self.kept[0]):
            w.pick(forms)(w.arrays.output(w.laid_out(self.layout)), term)


def product(w: Writer) -> None:
    roles = "mnk" + "".join(w.some("bbmnk", w.pick([0, 0, 25, 70]))[:4])
    roles = roles.replace("n", "") if w.chance(10) else roles
    named = list(zip(roles, w.axes(len(roles), POINTS), strict=True))
    triangles = []
    if len(roles) > 2 and w.chance(25):
        short, long = sorted(w.random.sample(range(3), 2), key=lambda d: named[d][1].most)
        named[long] = roles[long], named[short][1].twin()
        triangles.append((named[short][1], named[long][1]))

    def having(wanted: str) -> list[Axis]:
        return [axis for role in wanted for its, axis in named if its == role]

    def term() -> tuple[str, str]:
        left, right = (w.read(w.arrays.input(w.laid_out(having(r)))) for r in ("bmk", "bkn"))
        forms = [f"{left} * {right}"] * 6 + [f"2 * {left} * {right}", f"{left} + {right}"]
        if w.element != "unsigned":
            forms.append(f"({left} - {right}) * ({left} - {right})")
        return w.pick(forms), f"{left} != 0" if w.chance(5) else ""

    nest = Contraction(w, having("bmn"), having("k"))
    nest.triangles = triangles
    nest.write(term)


def hoisted_product(w: Writer) -> None:
    """In i-k-j order, with the factor that j does not change loaded before its loop."""
    rows, columns, depth = w.axes(3, POINTS)
    with w.loop(rows):
        result = w.arrays.output([rows, columns]).hoisted()
        with w.loop(depth):
            factor = w.variable(w.read(w.arrays.input(w.laid_out([rows, depth]))))
            right = w.arrays.input(w.laid_out([depth, columns])).hoisted()
            if w.chance(25):
                w.emit(f"if ({factor} == 0) continue;")
            back = w.variable("0") if w.chance(25) else ""
            with w.loop(columns):
                w.update(result.at(), f"{factor} * {w.read(right)}", sums=90)
                if back:
                    w.update(back, f"{w.read(right)} * {w.fresh()}")
            if back:
                w.emit(f"{w.result()} += {back};")


def convolution(w: Writer) -> None:
    batch, filters, channels = w.axis(3), w.axis(20), w.axis(6)
    image = w.axes(w.pick([1, 2, 2]), 150, 40)
    window = [w.fixed(w.pick([1, 2, 3, 3])) if w.chance(60) else w.axis(3) for _ in image]
    stride, padded = w.pick([1, 1, 1, 2]), w.chance(40)

    def term() -> tuple[str, str]:
        moved, inside = {}, []
        for along, across in zip(image, window, strict=True):
            at = f"{w.index(along)}{' * 2' if stride == 2 else ''} + {w.index(across)}"
            axis = along if padded else along.grown(stride, across)
            if padded:
                at = w.variable(f"(int)({at}) - 1", "int", "p")
                inside.append(f"{at} >= 0 && {at} < (int){axis.size}")
            moved[axis] = at
        last = w.chance(30)
        source = w.arrays.input([batch, *moved, channels] if last else [batch, channels, *moved])
        weights = w.arrays.input(w.laid_out([filters, channels, *window]))
        return f"{w.read(source, moved)} * {w.read(weights)}", " && ".join(inside)

    Contraction(w, [batch, filters, *image], [channels, *window]).write(term)


def nearest(w: Writer) -> None:
    """Small whole numbers make many ties."""
    points, centres, depth = w.axes(3, POINTS // 3)
    with w.loop(points):
        beats = w.pick(["<", "<", "<=", ">"])
        best, which = w.variable("0" if beats == ">" else "1000000"), w.variable("-1", "int")
        with w.loop(centres) as c:
            distance = w.variable("0")
            with w.loop(depth):
                x, y = (w.read(w.arrays.input(w.laid_out([a, depth]))) for a in (points, centres))
                difference = w.variable(f"{x} - {y}")
                w.emit(f"{distance} += {difference} * {difference};")
            if w.chance(20):
                w.emit(f"{w.result()} = {distance};")
            with w.guard(f"{distance} {beats} {best}"):
                w.emit(f"{best} = {distance};", f"{which} = {c};")
        w.emit(f"{w.arrays.flat('int', [points]).at()} = {which};")
        if w.chance(50):
            w.emit(f"{w.result()} = {best};")
        if w.chance(20):
            w.total(best)


def attention(w: Writer) -> None:
    heads, queries, depth = w.axes(w.pick([0, 1, 2]), 6), w.axis(40), w.axis(20)
    keys = queries.twin()
    with w.loops([*heads, queries]) as (*_, t):
        span = ("0", f"{t} + 1") if w.chance(60) else None
        if w.chance(50):
            scores = w.arrays.scratch([keys], filled=True)
        else:
            scores = w.arrays.output([*heads, queries, keys]).hoisted()
        q, k, v = (w.arrays.input(w.laid_out([*heads, a, depth])) for a in (queries, keys, keys))
        top, total = w.variable("0"), w.variable("0")
        with w.loop(keys, span=span):
            dot = w.variable("0")
            with w.loop(depth):
                w.emit(f"{dot} += {w.read(q)} * {w.read(k)};")
            w.emit(f"if ({dot} > {top}) {top} = {dot};", f"{scores.at()} = {dot};")
        with w.loop(keys, span=span):
            weight = w.variable(w.tame(f"({top} - {scores.at()})"))
            w.emit(f"{total} += {weight};", f"{scores.at()} = {weight};")
        result = w.arrays.output(w.laid_out([*heads, queries, depth]))
        with w.loop(depth):
            w.emit(f"{result.at()} = {total};")
        with ExitStack() as stack:
            for axis in w.shuffled([keys, depth]):
                stack.enter_context(w.loop(axis, span=span if axis is keys else None))
            w.emit(f"{result.at()} += {w.read(scores)} * {w.read(v)};")


def elimination(w: Writer) -> None:
    """A matrix is updated from its own rows, for each of a batch or for each pivot in turn."""
    rows = w.axis(24)
    columns, pivots = rows.twin(), rows.twin()
    batched = w.chance(60)
    with ExitStack() as stack:
        batch = [w.axis(8)] if batched else []
        stack.enter_context(w.loops(batch))
        if batched:
            k = stack.enter_context(w.loop(pivots)).name
        else:
            k = w.name("k")
            stack.enter_context(w.block(f"for ({w.counter} {k} = 0; {k} < {rows.size}; ++{k})"))
        after = f"{k} + 1", rows.size
        with w.loop(rows, span=None if batched and w.chance(30) else after):
            matrix = w.arrays.output([*batch, *w.laid_out([rows, columns])])
            factor = w.read(matrix, {columns: k})
            factor = w.variable(factor) if w.chance(50) else factor
            with w.loop(columns, span=w.pick([after, after, (k, rows.size), None])):
                w.update(matrix.at(), w.combine(factor, w.read(matrix, {rows: k})))
