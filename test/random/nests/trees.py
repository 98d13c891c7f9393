"""Nests with no plan: any statements and loops, to a depth of seven."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from math import prod

from nests.arrays import Array
from nests.scene import Axis
from nests.writer import Writer

POINTS = 12000
MOST_STATEMENTS = 12


@dataclass
class Visible:
    """What a block may use of that which the blocks around it declare."""

    scalars: list[str] = field(default_factory=list)
    scratch: list[Array] = field(default_factory=list)


class Tree:
    def __init__(self, w: Writer) -> None:
        self.w = w
        self.axes = w.axes(w.pick([2, 2, 3, 3, 3, 4, 4, 5, 6, 7]), POINTS, 70)
        self.outputs: list[Array] = []
        self.statements = 0
        self.margins = w.pick([0, 0, 60])  # The chance of a loop that leaves room for shifts.
        self.clutter = w.pick([10, 30, 50])  # That of another statement in a block.

    def displaced(self, array: Array) -> dict[Axis, str]:
        """Perhaps another element of the same marked iteration's part."""
        w = self.w
        inner = [i for i in w.scope[1:] if i.axis in array.axes]
        if roomy := [index for index in inner if index.margin]:
            return {i.axis: i.plus(w.pick([-i.margin, -1, 1])) for i in w.some(roomy)}
        if not inner or w.chance(85):
            return {}
        index = w.pick(inner)
        others = [i.name for i in w.scope if i.axis.size == index.axis.size]
        mirror = f"{index.axis.size} - 1 - {index}"
        return {index.axis: w.pick(["0", f"{index} / 2", mirror, *others])}

    def known(self, visible: Visible) -> list[Array]:
        """Those that are subscripted by indices alone, as a rule."""
        arrays, axes = self.outputs + visible.scratch, set(self.w.open_axes())
        return [array for array in arrays if axes >= set(array.axes) or self.w.chance(10)]

    def operand(self, visible: Visible) -> str:
        w = self.w
        if visible.scalars and w.chance(40):
            return w.tame(w.pick(visible.scalars))
        if (arrays := self.known(visible)) and w.chance(45):
            array = w.pick(arrays)
            return w.read(array, self.displaced(array))
        return f"(int)({w.pick(w.scope)} % 5)" if w.chance(10) else w.fresh()

    def term(self, visible: Visible) -> str:
        first = self.operand(visible)
        return self.w.combine(first, self.operand(visible)) if self.w.chance(65) else first

    def store(self, visible: Visible) -> None:
        w, axes = self.w, self.w.open_axes()
        if (arrays := self.known(visible)) and w.chance(55):
            array = w.pick(arrays)
        else:
            array = w.arrays.output(w.laid_out([axes[0], *w.some(axes[1:], 80)]))
            self.outputs.append(array)
        place = array.at(self.displaced(array) if w.chance(25) else {})
        if set(array.axes) >= set(axes) and w.chance(60):
            w.emit(f"{place} = {self.term(visible)};")
        else:
            w.update(place, self.term(visible))

    def statement(self, visible: Visible) -> None:
        w = self.w
        self.statements += 1
        if visible.scalars and w.chance(45):
            w.update(w.pick(visible.scalars), self.term(visible))
        elif w.chance(6):
            w.total(self.term(visible))
        elif w.chance(8):
            leave = "break" if len(w.scope) > 1 and w.chance(25) else "continue"
            w.emit(f"if ({w.condition()}) {leave};")
        else:
            with w.guard(w.sometimes(12)):
                self.store(visible)

    def inner_loop(self, depth: int, visible: Visible, sibling: bool) -> None:
        w, axis = self.w, self.axes[depth]
        span, margin, step = None, 0, 1
        if sibling and w.chance(35):
            axis = w.axis(axis.most)
        if w.chance(18):
            outer = w.pick(w.scope)
            if (
                outer.axis.most * prod(a.most for a in [*w.open_axes(), *self.axes[depth + 1 :]])
                < POINTS
            ):
                axis = outer.axis.twin()
            span = w.triangle(axis, outer)
        elif w.chance(5):
            span = "0", f"({w.counter}){w.arrays.flat('int', w.open_axes()[:1], axis.size).at()}"
        elif w.chance(self.margins):
            margin = w.pick([1, 1, 2]) if axis.most > 4 else 0
        elif w.chance(6):
            step = w.pick([2, 3])
        with w.guard(w.sometimes(8)), w.loop(axis, margin, span, step):
            self.block(depth + 1, visible)

    def block(self, depth: int, outer: Visible) -> None:
        w = self.w
        visible = replace(outer, scalars=[*outer.scalars], scratch=[*outer.scratch])
        if depth == len(self.axes) or self.statements > MOST_STATEMENTS:
            self.statement(visible)
        else:
            while w.chance(self.clutter):
                visible.scalars.append(w.variable(w.pick(["0", self.operand(visible)])))
            if w.chance(self.clutter // 3):
                visible.scratch.append(w.arrays.scratch([self.axes[depth]], filled=False))
                with w.loop(self.axes[depth]):
                    w.emit(f"{visible.scratch[-1].at()} = {self.term(outer)};")
            self.clutter_with(visible)
            self.inner_loop(depth, visible, sibling=False)
            while self.statements < MOST_STATEMENTS and w.chance(self.clutter):
                self.clutter_with(visible)
                self.inner_loop(depth, visible, sibling=True)
        self.clutter_with(visible)
        for scalar in visible.scalars[len(outer.scalars) :]:
            if w.chance(70):
                w.emit(f"{w.result()} = {scalar};")

    def clutter_with(self, visible: Visible) -> None:
        while self.statements < MOST_STATEMENTS and self.w.chance(self.clutter // 2):
            self.statement(visible)


def tree(w: Writer) -> None:
    nest = Tree(w)
    with w.loop(nest.axes[0]):
        nest.block(1, Visible())
        if not nest.outputs:
            nest.store(Visible())


def near_miss(w: Writer) -> None:
    """A perfect nest in which only the marked level is sure to be independent."""
    axes = w.axes(w.pick([2, 3, 3, 4]), POINTS, 60)
    margin = 0 if w.arrays.hazard else w.pick([1, 1, 2])
    with w.loop(axes[0]), w.loops(axes[1:], margin) as inner:
        kept = [axes[0], *(w.some(axes[1:], 85) or axes[1:])]
        target = w.arrays.output(w.laid_out(kept))
        source = w.arrays.input(target.axes) if w.arrays.hazard else target
        moved = {i.axis: i.plus(w.random.randint(-margin, margin)) for i in inner}
        term = w.combine(w.read(source, moved), w.fresh())
        if w.chance(50):
            w.emit(f"{target.at()} = {term};")
        else:
            w.update(target.at(), term)


def siblings(w: Writer) -> None:
    """Passes over one row, as in a softmax. Each uses what the earlier ones have left."""
    *outer, along = w.axes(w.pick([2, 2, 3]), POINTS)
    with w.loops(outer):
        rows = [w.arrays.input(w.laid_out([*outer, along])).hoisted()]
        scalars: list[str] = []
        margin = w.pick([0, 0, 0, 1])
        for left in reversed(range(w.pick([2, 3, 3, 4]))):
            reduces = left and w.chance(60)
            into = w.variable(w.pick(["0", w.fresh()])) if reduces else ""
            with w.loop(along, margin) as j:
                moved = {along: j.plus(w.random.randint(-margin, margin))}
                other = w.tame(w.pick(scalars)) if scalars else w.fresh()
                term = w.combine(w.read(w.pick(rows), moved), other)
                if not reduces or w.chance(30):
                    if len(rows) == 1 or w.chance(50):
                        rows.append(w.arrays.output(w.laid_out([*outer, along])))
                    w.emit(f"{rows[-1].at()} = {term};")
                if reduces:
                    w.update(into, term)
                elif scalars and w.chance(12):
                    w.update(scalars[-1], term)
            scalars += [into] if reduces else []
        if scalars and w.chance(50):
            w.emit(f"{w.result()} = {w.pick(scalars)};")
