"""Values and updates that keep every sum exact, whatever its order.

Inputs are whole numbers below 8. Whatever a nest has computed is cut down to four bits when it is
used again, unless it is `unsigned` and may wrap. The reference build checks that nothing rounded.
"""

from __future__ import annotations

from collections.abc import Sequence

from nests.arrays import Array, Arrays
from nests.scene import Axis, Scene


class Writer(Scene):
    def __init__(self, seed: int, cxx: bool) -> None:
        super().__init__(seed, cxx)
        self.arrays = Arrays(self, self.pick([""] * 8 + ["alias", "alias", "overlap"]))

    def tame(self, value: str) -> str:
        return value if self.element == "unsigned" else f"({self.element})((int){value} & 15)"

    def read(self, array: Array, moved: dict[Axis, str] | None = None) -> str:
        return array.at(moved) if array.small else self.tame(array.at(moved))

    def laid_out(self, axes: Sequence[Axis]) -> list[Axis]:
        return self.shuffled(axes) if self.chance(35) else list(axes)

    def open_axes(self) -> list[Axis]:
        return list(dict.fromkeys(index.axis for index in self.scope))

    def fresh(self, percent: int = 70) -> str:
        """An element of a new input, along some of the open axes."""
        return self.read(self.arrays.input(self.laid_out(self.some(self.open_axes(), percent))))

    def result(self) -> str:
        """An element of a new output, along all of them."""
        return self.arrays.output(self.laid_out(self.open_axes())).at()

    def condition(self) -> str:
        first, second = self.pick(self.scope), self.pick(self.scope)
        if self.chance(45):
            return f"{self.fresh()} {self.pick(['> 1', '!= 0', '< 5', '== 3'])}"
        if first is second:
            return self.pick([f"{first} % 3 != 1", f"{first} > 0", f"{first} == 0"])
        return f"{first} {self.pick(['<', '<=', '!=', '>='])} {second}"

    def sometimes(self, percent: int) -> str:
        return self.condition() if self.chance(percent) else ""

    def combine(self, first: str, second: str) -> str:
        forms = [f"{first} * {second}"] * 3 + [f"{first} + {second}", f"2 * {first} + {second}"]
        return self.pick([*forms, f"({first} > 3 ? {second} : 1)"])

    def update(self, into: str, term: str, sums: int = 65) -> None:
        """A sum, another reduction, or a step whose order matters."""
        if self.chance(sums):
            forms = [f"{into} += {term};"] * 5 + [f"{into} = {into} + {term};"]
            self.emit(self.pick([*forms, f"{into} -= {term};"]))
        elif self.chance(50):
            value, beats = self.variable(term), self.pick("<>")
            choice = f"{into} = {value} {beats} {into} ? {value} : {into};"
            self.emit(self.pick([choice, f"if ({value} {beats} {into}) {into} = {value};"]))
        else:
            self.emit(f"{into} = {self.pick([f'3 * {self.tame(into)} + '] * 3 + [''])}{term};")

    def finished(self, value: str, old: str) -> str:
        """An epilogue's value."""
        if self.chance(50):
            return value
        if self.chance(40):
            return f"{value} + {self.fresh(50)}"
        return self.pick([f"2 * {value} + 3 * {self.tame(old)}", f"{value} > 40 ? {value} : 0"])

    def total(self, value: str) -> None:
        """A reduction over the whole nest."""
        if self.chance(60):
            self.emit(f"{self.reduced(self.pick(['long', 'double']), 3)} += (long)({value});")
            return
        top, at = self.reduced("double", -1), self.reduced("long", -1)
        where = " + ".join(f"{index} * {151**d}L" for d, index in enumerate(self.scope))
        found = self.variable(value, "double")
        self.emit(
            f"if ({found} {self.pick(['>', '>='])} {top}) {{ {top} = {found}; {at} = {where}; }}"
        )
