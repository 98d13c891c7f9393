"""Nests that someone has already blocked, unrolled or given scratch arrays."""

from __future__ import annotations

from contextlib import ExitStack

from nests.scene import Axis
from nests.writer import Writer

POINTS = 60_000


def blocked(w: Writer) -> None:
    """A product or a copy, with some of its loops cut into blocks."""
    rows, columns, depth = w.axes(3, POINTS, 90)
    sums = w.chance(70)
    axes = [rows, columns, depth][: 2 + sums]
    sizes = {axis: w.pick([2, 3, 4, 8, 16]) for axis in axes}
    cut = [rows, *w.shuffled(w.some(axes[1:], 75))]
    with ExitStack() as stack:
        starts = {}
        for axis in cut:
            size = sizes[axis]
            if w.chance(70):
                starts[axis] = stack.enter_context(w.loop(axis, step=size)).name
            else:
                count = f"({axis.size} + {size - 1}) / {size}"
                block = stack.enter_context(w.loop(axis, span=("0", count)))
                starts[axis] = w.variable(f"{block} * {size}", w.counter, "b")
        for axis in w.shuffled(axes):
            span = None
            if axis in starts:
                end = f"MIN({starts[axis]} + {sizes[axis]}, {axis.size})"
                span = starts[axis], w.variable(end, w.counter, "e") if w.chance(30) else end
                if w.chance(25):
                    span = starts[axis], f"{starts[axis]} + {sizes[axis]}"
                    index = stack.enter_context(w.loop(axis, span=span))
                    stack.enter_context(w.guard(f"{index} < {axis.size}"))
                    continue
            stack.enter_context(w.loop(axis, span=span))
        result = w.arrays.output(w.laid_out([rows, columns]))
        if sums:
            left, right = (w.arrays.input(w.laid_out([a, depth])) for a in (rows, columns))
            w.update(result.at(), f"{w.read(left)} * {w.read(right)}", sums=85)
        else:
            w.emit(f"{result.at()} = {w.read(w.arrays.input([columns, rows]))};")


def register_tile(w: Writer) -> None:
    """Several rows of a product at once, with their sums in a small array or in scalars."""
    blocks, columns, depth = w.axes(3, POINTS // 4, 40)
    count = w.pick([2, 3, 4, 8])
    rows, tile = blocks.grown(count, 0), w.fixed(count)
    with w.loop(rows, step=count) as first, w.loop(columns):
        left, right = (w.arrays.input(w.laid_out([a, depth])) for a in (rows, columns))
        result = w.arrays.output(w.laid_out([rows, columns]))
        start = w.pick(["0", w.fresh(40)])
        if w.chance(40):
            sums = [w.variable(start) for _ in range(count)]
            # In a near miss, one copy of the statement differs from the rest.
            odd = w.random.randrange(count) if w.chance(20) else -1
            with w.loop(depth):
                weight = w.variable(w.read(right))
                for u, total in enumerate(sums):
                    row = first.plus((u + (u == odd)) % count)
                    w.emit(f"{total} += {w.read(left, {rows: row})} * {weight};")
            for u, total in enumerate(sums):
                w.emit(f"{result.at({rows: first.plus(u)})} = {total};")
            return
        held = w.arrays.scratch([tile], filled=True, inside=w.chance(80))
        with w.loop(tile):
            w.emit(f"{held.at()} = {start};")
        with w.loop(depth):
            weight = w.variable(w.read(right))
            with w.loop(tile) as lane:
                w.update(held.at(), f"{w.read(left, {rows: f'{first} + {lane}'})} * {weight}", 90)
        with w.loop(tile) as lane:
            w.emit(f"{result.at({rows: f'{first} + {lane}'})} = {held.at()};")


def unrolled(w: Writer) -> None:
    """An inner loop that takes several steps at once, and another for the remainder."""
    *outer, along = w.axes(w.pick([2, 2, 3]), POINTS // 4)
    count = w.pick([2, 4])
    with w.loops(outer):
        source = w.arrays.input(w.laid_out([*outer, along]))
        other = w.arrays.input([along])
        target = w.arrays.output(w.laid_out([*outer, along])) if w.chance(50) else None
        sums = [] if target else [w.variable("0") for _ in range(w.pick([1, count]))]

        def step(moved: dict[Axis, str], copy: int) -> None:
            term = f"{w.read(source, moved)} * {w.read(other, moved)}"
            w.emit(f"{target.at(moved) if target else sums[copy % len(sums)]} += {term};")

        whole = f"{along.size} / {count} * {count}"
        with w.loop(along, span=("0", whole), step=count) as j:
            for u in range(count):
                step({along: j.plus(u)}, u)
        with w.loop(along, span=(whole, along.size)):
            step({}, 0)
        if sums:
            w.emit(f"{w.result()} = {' + '.join(sums)};")


def scratch_rows(w: Writer) -> None:
    """One loop fills rows of scratch, and the next reads them at neighbouring places."""
    *outer, along = w.axes(w.pick([2, 3, 3, 4]), POINTS // 6, 60)
    early = w.random.randint(1, len(outer))
    fill = w.pick(["all"] * 7 + ["inner part", "triangle", "guarded", "updated"])
    with w.loops(outer[:early]):
        shape = [*([w.fixed(w.pick([2, 5]))] if w.chance(20) else []), along]
        rows = [w.arrays.scratch(shape, filled=fill == "all") for _ in range(w.pick([1, 1, 2]))]
        with w.loops(outer[early:]):
            span = w.triangle(along, w.pick(w.scope)) if fill == "triangle" else None
            result = w.arrays.output(w.laid_out([*outer, along]))
            with (
                w.loop(along, int(fill == "inner part"), span),
                w.loops(shape[:-1]),
                w.guard(w.condition() if fill == "guarded" else ""),
            ):
                for row in rows:
                    value = w.combine(w.read(result) if w.chance(25) else w.fresh(90), w.fresh())
                    w.emit(f"{row.at()} {'+=' if fill == 'updated' else '='} {value};")
            margin = w.pick([0, 1, 1])
            with w.loop(along, margin, span if not margin and w.chance(60) else None) as j:
                if w.chance(25):
                    twin = along.twin()
                    with w.loop(twin) as k:
                        weight = w.read(w.arrays.input([twin, along]))
                        w.update(result.at(), f"{w.read(rows[0], {along: k.name})} * {weight}")
                    return
                places = [j.plus(-margin), j.plus(margin), j.name, f"{along.size} - 1 - {j}"]
                terms = [w.read(row, {along: at}) for row in rows for at in w.some(places[1:], 40)]
                terms.append(w.read(rows[0], {along: places[0]}))
                with w.loops(shape[:-1]):
                    w.emit(f"{result.at()} += {' + '.join(terms)};")
