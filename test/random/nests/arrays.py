"""The ways in which a nest's arrays are stored, and two that make its inner loops collide.

With `overlap`, the rows within one marked iteration's part of an output overlap. With `alias`, that
iteration's parts of several arrays do. Either way the marked loop stays independent.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from nests.scene import Axis, Scene

Subscripts = Sequence[str]
LARGEST_SHIFT = 3


def product(factors: Sequence[str]) -> str:
    return " * ".join(factor for factor in factors if factor != "1") or "1"


def grouped(text: str) -> str:
    return f"({text})" if " " in text else text


def strided(subscripts: Subscripts, strides: Sequence[str]) -> str:
    terms = [product([grouped(at), by]) for at, by in zip(subscripts, strides, strict=True)]
    return " + ".join(terms) or "0"


def horner(subscripts: Subscripts, axes: Sequence[Axis]) -> str:
    text = subscripts[0] if subscripts else "0"
    for at, axis in zip(subscripts[1:], axes[1:], strict=True):
        text = f"{grouped(text)} * {axis.size} + {grouped(at)}"
    return text


def dense_strides(axes: Sequence[Axis]) -> list[str]:
    return [product([axis.size for axis in axes[d + 1 :]]) for d in range(len(axes))]


def room(axes: Sequence[Axis]) -> str:
    return product([axis.size if axis.least else f"room({axis.size})" for axis in axes])


@dataclass(frozen=True)
class Array:
    scene: Scene
    name: str
    axes: Sequence[Axis]
    place: Callable[[Subscripts], str]
    small: bool  # It never holds more than it was filled with.
    strides: Sequence[str] = ()  # If it is a pointer to its first number.

    def at(self, moved: dict[Axis, str] | None = None) -> str:
        """The element at the indices in scope, or at 0 on an axis that has none."""
        moved = moved or {}
        return self.place([moved.get(a) or str(self.scene.index(a) or 0) for a in self.axes])

    def hoisted(self) -> Array:
        """Perhaps the same array, through a new pointer to the row that is in scope."""
        s = self.scene
        index = s.index(self.axes[0]) if self.strides else None
        if not index or s.chance(75):
            return self
        row = s.name("row")
        s.emit(f"auto {row} = {self.name} + {product([index.name, self.strides[0]])};")
        rest = self.strides[1:]
        return replace(
            self,
            name=row,
            axes=self.axes[1:],
            place=lambda at: f"{row}[{strided(at, rest)}]",
            strides=rest,
        )


class Arrays:
    """Makes arrays. Call it within the marked loop, since layouts depend on that loop's axis."""

    def __init__(self, scene: Scene, hazard: str) -> None:
        self.scene, self.hazard = scene, hazard
        self.restrict = "__restrict " if not hazard and scene.chance(15) else ""
        self.usual = scene.pick(["flat"] * 5 + ["nested", "rows"] * 2 + ["strided", "fields"])
        self.pitch = ""
        self.parts: list[str] = []  # The sizes of what must fit in a pitch.

    def numbers(self, kind: str, count: str, highest: int | str = 7) -> str:
        flush = not self.scene.aligned and self.scene.chance(50)
        return f"numbers_{kind}({count}, {highest}, {int(flush)})"

    def parameter(self, declaration: str, value: str) -> str:
        s, name = self.scene, self.scene.name("a")
        s.parameters[name] = declaration.format(self.restrict + name)
        s.setup.append(f"{declaration.format(name)} = ({declaration.format('')}){value};")
        return name

    def pointer(self, name: str, axes: Sequence[Axis], strides: Sequence[str]) -> Array:
        def place(at: Subscripts) -> str:
            return f"{name}[{strided(at, strides)}]"

        return Array(self.scene, name, axes, place, False, strides)

    def flat(self, kind: str, axes: Sequence[Axis], highest: int | str = 7) -> Array:
        name = self.parameter(f"{kind} *{{}}", self.numbers(kind, room(axes), highest))
        array = self.pointer(name, axes, dense_strides(axes))
        if self.scene.chance(30):
            return array
        return replace(array, place=lambda at: f"{name}[{horner(at, axes)}]")

    def with_strides(self, kind: str, axes: Sequence[Axis], overlap: bool = False) -> Array:
        s = self.scene
        span = s.pick(["1"] * 5 + ["2", "opaque(1)"])
        short = s.random.randrange(1, len(axes)) if overlap else -1
        strides: list[str] = []
        for d in reversed(range(len(axes))):
            stride = span
            if d == short:
                less = s.pick(["1", "1", "2", f"{span} / 2", span])
                stride = f"{self.colliding()} ? MAX({span} - {less}, 0) : {span}"
            strides.insert(0, stride if stride.isdigit() else s.argument("ld", stride))
            span = f"({product([span, room([axes[d]])])} + {s.pick([0, 0, 1, 3, 4])})"
        return self.pointer(
            self.parameter(f"{kind} *{{}}", self.numbers(kind, span)), axes, strides
        )

    def nested(self, kind: str, axes: Sequence[Axis]) -> Array:
        if not all(a.size.isdigit() or (a.least and not self.scene.cxx) for a in axes[1:]):
            return self.flat(kind, axes)
        inner = "".join(f"[{axis.size}]" for axis in axes[1:])
        name = self.parameter(f"{kind} (*{{}}){inner}", self.numbers(kind, room(axes)))
        return Array(self.scene, name, axes, lambda at: f"{name}[{']['.join(at)}]", False)

    def rows(self, kind: str, axes: Sequence[Axis]) -> Array:
        length = f"({room(axes[1:])} + {self.scene.pick([0, 0, 0, 1, 4])})"
        block = self.numbers(kind, f"{room(axes[:1])} * {length}")
        size = f"{length} * sizeof({kind})"
        name = self.parameter(f"{kind} **{{}}", f"rowsOf({block}, {room(axes[:1])}, {size})")

        def place(at: Subscripts) -> str:
            return f"{name}[{at[0]}][{horner(at[1:], axes[1:])}]"

        return Array(self.scene, name, axes, place, False)

    def fields(self, kind: str, axes: Sequence[Axis]) -> Array:
        name = self.parameter(f"Triple_{kind} *{{}}", self.numbers(kind, f"3 * {room(axes)}"))
        field = self.scene.pick("xyz")
        return Array(
            self.scene, name, axes, lambda at: f"{name}[{horner(at, axes)}].{field}", False
        )

    def colliding(self) -> str:
        """The launches in which the hazard is real. A harmless one often comes first."""
        return self.scene.pick(["1", f"launch == {self.scene.launches - 1}"])

    def in_slab(self, axes: Sequence[Axis]) -> Array:
        s = self.scene
        assert s.lead
        count = f"{room([s.lead])} * "
        if not self.pitch:
            self.pitch = s.argument("pitch", "0")
            s.setup.append(f"{s.element} *slab = {self.numbers(s.element, count + self.pitch)};")
        value = self.numbers(s.element, count + self.pitch)
        if s.chance(85):
            shift = s.pick([0, 0, 0, 1, 1, 2, LARGEST_SHIFT])
            value = f"({self.colliding()} ? slab + {shift} : {value})"
        rest = [axis for axis in axes if axis is not s.lead]
        self.parts.append(room(rest))
        name = self.parameter(f"{s.element} *{{}}", value)
        return self.pointer(name, [s.lead, *rest], [self.pitch, *dense_strides(rest)])

    def finish(self) -> None:
        for part in dict.fromkeys(self.parts):
            self.scene.sizes.append(f"{self.pitch} = MAX({self.pitch}, {part} + {LARGEST_SHIFT});")

    def make(self, kind: str, axes: Sequence[Axis]) -> Array:
        s = self.scene
        makers: dict[str, Callable[[str, Sequence[Axis]], Array]] = {
            "flat": self.flat,
            "strided": self.with_strides,
            "nested": self.nested,
            "rows": self.rows,
            "fields": self.fields,
        }
        storage = self.usual if s.chance(80) else s.pick(["flat", *makers])
        if not axes or (len(axes) == 1 and storage in ("rows", "nested")):
            storage = "flat"
        return makers[storage](kind, axes)

    def input(self, axes: Sequence[Axis]) -> Array:
        s = self.scene
        if self.hazard == "alias" and s.lead in axes:
            return self.in_slab(axes)
        kind = s.element if s.chance(88) else s.pick(["uint8_t", "short", "int"])
        return replace(self.make(kind, axes), small=True)

    def output(self, axes: Sequence[Axis]) -> Array:
        s = self.scene
        if self.hazard == "alias" and s.lead in axes:
            return self.in_slab(axes)
        if self.hazard == "overlap" and len(axes) > 1:
            led = sorted(axes, key=lambda axis: axis is not s.lead)
            return self.with_strides(s.element, led, overlap=True)
        if self.usual == "rows":  # Otherwise iterations would share rows, which is rarely written.
            axes = sorted(axes, key=lambda axis: axis is not s.lead)
        return self.make(s.element, axes)

    def scratch(self, axes: Sequence[Axis], filled: bool, inside: bool = False) -> Array:
        """Every marked iteration uses it. `filled` promises that reads follow writes."""
        s, name = self.scene, self.scene.name("t")
        declaration = f"{s.element} {name}" + "".join(f"[{max(a.most, 1)}]" for a in axes)
        array = Array(s, name, axes, lambda at: f"{name}[{']['.join(at)}]", False)
        where = "inside" if inside else s.pick(["inside"] * 3 + ["stack"] * 2 + ["static", "heap"])
        if where == "inside":
            # The probe does not see an initialiser, and would take the reads for a dependence.
            s.emit(f"{declaration}{'' if filled else ' = {}'};")
            s.emit(f"@probeWrite({name}, sizeof {name});")
            return array
        size = f"{room(axes)} * sizeof *{name}" if where == "heap" else f"sizeof {name}"
        if where == "heap":
            s.before.append(f"{s.element} *{name} = ({s.element} *)calloc(1, {size});")
            array = self.pointer(name, axes, dense_strides(axes))
        else:
            s.before.append(f"{'static ' if where == 'static' else ''}{declaration} = {{}};")
        if s.chance(35):
            s.after.append(f"digest({name}, {size});")
        if where == "heap":
            s.after.append(f"free({name});")
        return array
