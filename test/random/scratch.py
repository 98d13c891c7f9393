"""Generates loops that work in scratch arrays, which they may or may not carry values in.

Every subscript lies within the arrays, and those that an iteration makes are filled first.
"""

from __future__ import annotations

from cases import Case
from shapes import Shape

TYPES = ["int", "int", "long", "double", "unsigned char", "short"]


class Scratch(Shape):
    def __init__(self, seed: int, cxx: bool) -> None:
        super().__init__(seed)
        self.counter = self.random.choice(["int", "int", "long", "size_t"])
        self.aligned = False
        self.cxx = cxx
        self.trips, self.height = self.size(1, 40)
        self.width, self.length = self.size(4, self.random.choice([9, 40, 700, 3000]))
        self.data = self.array(self.height * self.length, ["int", "long"])
        self.opening: list[str] = []
        self.closing: list[str] = []
        self.arrays = [self.workspace() for _ in range(self.random.choice([1, 1, 2]))]

    def workspace(self) -> str:
        kind, name = self.random.choice(TYPES), self.name("t")
        count = f"{self.width} + 2"
        if self.chance(55):
            name = self.array(self.length + 2, [kind])
            self.before.append(f"@probeIgnore({name}, {self.length + 2} * sizeof *{name});")
            return name
        fill = f"for (long k = 0; k < {count}; ++k) {name}[k] = k % 5;"
        if self.chance(30):
            self.before += [f"{kind} {name}[{self.length + 2}];", fill]
            self.after += [f"digest({name}, sizeof {name});"] if self.chance(50) else []
            return name
        more = self.random.choice(["", "", " + i", f" + {self.element('0')} % 4 * 300"])
        block = f"{kind} *{name} = ({kind} *)malloc(({count}{more}) * sizeof({kind}));"
        forms = [f"{kind} {name}[{count}{more}];", block]
        forms += [f"std::vector<{kind}> {name}({count}{more});"] * self.cxx
        self.opening += [form := self.random.choice(forms), fill]
        self.closing += [f"free({name});"] if form == block else []
        return name

    def element(self, index: str) -> str:
        return f"{self.data}[i * {self.width} + {index}]"

    def place(self, index: str) -> str:
        forms = [index] * 6 + [f"{index} + 1", f"{index} + 2", f"{index} / 2", f"{index} ^ 1", "0"]
        forms += [f"{self.width} - 1 - {index}", f"{self.element(index)} % {self.width}"]
        return f"{self.random.choice(self.arrays)}[{self.random.choice(forms)}]"

    def test(self, index: str) -> str:
        forms = [f"{self.element(index)} % 3 == 0", f"{self.place(index)} > 3", "i % 2 == 1"]
        return self.random.choice([*forms, f"{index} % 3 != 1", f"{self.width} > 20"])

    def step(self, index: str, fills: bool) -> list[str]:
        fresh = f"{self.place(index)} = {self.element(index)} % 7 + i % 3;"
        changed = f"{self.place(index)} = (long)({self.place(index)} + {self.element(index)}) % 11;"
        used = f"{self.element(index)} = ({self.element(index)} + (long){self.place(index)}) % 13;"
        summed = f"sum += (long){self.place(index)};"
        line = fresh if fills else self.random.choice([fresh, changed, used, used, summed])
        if self.chance(80):
            return [line]
        forms = [[line], [self.random.choice(["continue;", "break;"]), "}", "{", line]]
        forms += [[line, "} else {", line.replace(" = ", " = 1 + ", 1)]]
        return [f"if ({self.test(index)}) {{", *self.random.choice(forms), "}"]

    def sweep(self, fills: bool) -> list[str]:
        index = self.name("k")
        uneven = [f"1 + i % {self.width}", f"{self.element('1')} % {self.width}"]
        bound = self.random.choice([self.width] * 8 + [f"{self.width} / 2", *uneven])
        header = self.loop(index, bound, self.random.choice([0, 0, 0, 0, 1]))
        if self.chance(10):
            header = header.replace(f"++{index}", f"{index} += 2")
        second = self.step(index, False) if self.chance(30) else []
        return [header, *self.step(index, fills), *second, "}"]

    def body(self) -> list[str]:
        lines: list[str] = []
        for name in self.arrays:
            if self.chance(60):
                header = self.loop("k", f"{self.width} + 2")
                lines += [header, f"{name}[k] = (k + i) % 6;", "}"]
        for number in range(self.random.randint(2, 4)):
            lines += self.sweep(fills=number == 0)
            if self.chance(8):
                lines += [f"if ({self.test('1')}) goto done;"]
        if self.chance(25):
            test = f"if ({self.test('2')}) {{"
            lines = [self.random.choice([test, self.loop("pass", "3")]), *lines, "}"]
        return [*self.opening, "{", *lines, "}", "done:;", *self.closing]


def generate(seed: int, cxx: bool) -> Case:
    shape = Scratch(seed, cxx)
    body = shape.body()
    if not any("goto" in line for line in body):
        body.remove("done:;")
    loop = ["@probeLoop();", f"[[parallel]] {shape.loop('i', shape.trips)}", "@PROBE_ITERATION;"]
    lines = [*shape.before, "long sum = 0;", "@probeIgnore(&sum, sizeof sum);", *loop, *body, "}"]
    lines += [*shape.after, "NOTE(sum);", "digestWatched();"]
    indented = [line if line.startswith("@") else f"  {line}" for line in lines]
    return Case(seed, [f"static void case{seed}(void) {{", *indented, "}"])
