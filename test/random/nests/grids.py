"""Nests whose speed is a matter of reuse and coalescing."""

from __future__ import annotations

from contextlib import ExitStack

from nests.arrays import room
from nests.scene import Axis
from nests.writer import Writer

POINTS = 12000


def stencil(w: Writer) -> None:
    radius, rank = w.pick([1, 1, 1, 2, 2, 4]), w.pick([1, 2, 2, 2, 3, 3])
    edge = w.pick(["interior", "halo", "clamped", "clamped", "periodic", "mirrored", "guarded"])
    least = radius + 1 if edge in ("periodic", "mirrored") else 0
    grid = [w.axis(most, least) for most in [[400], [50, 150], [14, 20, 45]][rank - 1]]
    planes = [w.axis(3)] if w.chance(20) else []
    stored = [axis.grown(1, 2 * radius) if edge == "halo" else axis for axis in grid]
    spelling = w.random.randrange(3)

    def beside(axis: Axis, shift: str) -> tuple[str, str]:
        """A subscript, and the condition for using it."""
        at, size = f"(int){w.index(axis)} + {shift}", f"(int){axis.size}"
        if edge == "halo":
            return f"{at} + {radius}", ""
        if edge == "interior" or shift == "0":
            return at, ""
        if edge == "guarded":
            return at, f"{at} >= 0 && {at} < {size}"
        if edge == "mirrored":
            return f"{at} < 0 ? -({at}) : {at} >= {size} ? 2 * {size} - 2 - ({at}) : {at}", ""
        if edge == "periodic":
            wrapped = f"{at} < 0 ? {at} + {size} : {at} >= {size} ? {at} - {size} : {at}"
            return f"({at} + {size}) % {size}" if spelling else wrapped, ""
        return f"clampTo({at}, {size})" if spelling else f"MIN(MAX({at}, 0), {size} - 1)", ""

    def neighbour(shifts: list[str]) -> tuple[str, str]:
        places = [beside(axis, shift) for axis, shift in zip(grid, shifts, strict=True)]
        moved = {axis: at for axis, (at, _) in zip(stored, places, strict=True)}
        return w.read(source, moved), " && ".join(test for _, test in places if test)

    with ExitStack() as stack:
        for axis in w.laid_out([*planes, *grid]):
            stack.enter_context(w.loop(axis, radius if edge == "interior" and axis in grid else 0))
        source = w.arrays.input([*stored, *planes] if w.chance(40) else [*planes, *stored])
        result = w.arrays.output([*planes, *grid])
        if w.chance(50) and (2 * radius + 1) ** rank < 100:
            total, width = w.variable("0"), w.fixed(2 * radius + 1)
            with ExitStack() as window:
                shifts = [w.name("d") for _ in grid]
                reach = w.argument("r", f"opaque({radius})", "int") if w.chance(25) else radius
                for d in shifts:
                    window.enter_context(
                        w.block(f"for (int {d} = -{reach}; {d} <= {reach}; ++{d})")
                    )
                value, inside = neighbour(shifts)
                taps = {width.twin(): f"{d} + {radius}" for d in shifts}
                weight = f" * {w.read(w.arrays.input([*taps]), taps)}" if w.chance(60) else ""
                with w.guard(inside):
                    w.update(total, value + weight, sums=80)
        else:
            terms, star = [], w.chance(50)
            for factor in range(1, w.pick([4, 6, 10])):
                moving = [w.pick(grid)] if star else grid
                steps = [w.random.randint(-radius, radius) * (axis in moving) for axis in grid]
                value, inside = neighbour([str(step) for step in steps])
                terms.append(f"{factor} * " + (f"({inside} ? {value} : 0)" if inside else value))
            total = w.variable(" + ".join(terms))
        with w.guard(w.sometimes(10)):
            w.emit(f"{result.at()} = {w.finished(total, result.at())};")
        if w.chance(15):
            w.total(total)


def recurrence(w: Writer) -> None:
    """Each row is walked forwards, and perhaps back, as in the Thomas algorithm."""
    *outer, along = w.axes(w.pick([2, 2, 2, 3]), POINTS)
    along = along.grown(1, 1) if along.least == 0 else along
    layout = w.laid_out([*outer, along])
    # An independent level may be inside the ordered one.
    inside = outer[1:] if w.chance(40) else []
    divides = w.element in ("float", "double") and not w.arrays.hazard and w.chance(40)
    w.exact = not divides

    def step(previous: str) -> str:
        value = w.read(w.arrays.input(layout))
        return f"{value} / (2 + {previous})" if divides else f"3 * {w.tame(previous)} + {value}"

    with w.loops(outer[: len(outer) - len(inside)]):
        result = w.arrays.output(layout)
        back = w.chance(60)
        row = w.arrays.output(layout) if back else result
        if back and w.chance(40):
            row = w.arrays.scratch([along, *inside], filled=True)
        with w.loops(inside):
            w.emit(f"{row.at()} = {w.fresh()};")
        carried = w.variable(row.at()) if not inside and w.chance(50) else ""
        with w.loop(along, span=("1", along.size), down=False) as j, w.loops(inside):
            if carried:
                w.emit(f"{carried} = {step(carried)};", f"{row.at()} = {carried};")
            else:
                w.emit(f"{row.at()} = {step(row.at({along: j.plus(-1)}))};")
        if back:
            last = {along: f"{along.size} - 1"}
            with w.loops(inside):
                w.emit(f"{result.at(last)} = {row.at(last)};")
            with w.loop(along, span=("0", last[along]), down=True) as j, w.loops(inside):
                w.emit(f"{result.at()} = ({step(result.at({along: j.plus(1)}))}) + {row.at()};")


def records(w: Writer) -> None:
    """Arrays of structs, of which some members are read and some are written."""
    kinds = w.pick([[w.element], [w.element], ["float", "double", "int", "short", "uint8_t"]])
    members = {f"m{d}": w.pick(kinds) for d in range(w.pick([2, 3, 4, 5, 7, 14]))}
    record = f"Record{w.seed}"
    declarations = [f"{kind} {name};" for name, kind in members.items()]
    w.globals += ["typedef struct {", *declarations, f"}} {record};"]
    axes = w.axes(w.pick([1, 1, 2]), 1500, 1500)

    def array() -> str:
        value = f"allocate({room(axes)} * sizeof({record}), {int(w.chance(50))})"
        name = w.arrays.parameter(f"{record} *{{}}", value)
        fills = [f"{name}[k].{member} = draw(0, 7);" for member in members]
        w.setup += [f"for (long k = 0; k < {room(axes)}; ++k) {{", *fills, "}"]
        return name

    with w.loops(axes) as indices:
        at = f"{indices[0]} * {axes[1].size} + {indices[1]}" if axes[1:] else indices[0]
        target = f"{array()}[{at}]"
        source = target if w.chance(60) else f"{array()}[{at}]"
        # A copy of a whole struct leaves its padding unspecified.
        copied = len(kinds) == 1 and w.chance(30)
        local = w.name("p")
        if copied:
            w.emit(f"{record} {local} = {source};", f"@probeWrite(&{local}, sizeof {local});")
        read, written = (local, local) if copied else (source, target)
        for member in w.some([*members], w.pick([30, 100])) or ["m0"]:
            first, second = (f"((int){read}.{w.pick([*members])} & 7)" for _ in range(2))
            with w.guard(w.sometimes(8)):
                w.emit(f"{written}.{member} {w.pick(['=', '+='])} {w.combine(first, second)};")
        if copied:
            w.emit(f"{target} = {local};")


def pixels(w: Writer) -> None:
    """Interleaved bytes are mixed, reordered, or split into planes."""
    image = w.axes(w.pick([1, 2]), 3000, 3000)
    given, made = (w.fixed(w.pick(counts)) for counts in ([2, 3, 3, 4], [1, 3, 3, 4]))
    with w.loops(image):
        kind = w.pick(["uint8_t"] * 4 + ["short"])
        source = target = w.arrays.flat(kind, [*image, given], 255)
        if w.chance(25):
            made = given
        else:
            layout = [*image, made] if w.chance(70) else [made, *image]
            target = w.arrays.flat(w.pick([kind, kind, "float"]), layout)

        def mixed(channel: str) -> str:
            others = [str(c) for c in w.some(range(given.most))]
            terms = [
                f"{w.random.randint(1, 90)} * {source.at({given: c})}" for c in [channel, *others]
            ]
            return f"({' + '.join(terms)}) >> 8"

        if w.chance(40):
            with w.loop(made) as c:
                same = f"{c} % {given.size}" if made.most > given.most else c.name
                w.emit(f"{target.at()} = {mixed(same)};")
            return
        for channel in w.some(range(made.most), 85) or [0]:
            with w.guard(w.sometimes(8)):
                w.emit(f"{target.at({made: str(channel)})} = {mixed(str(channel % given.most))};")
