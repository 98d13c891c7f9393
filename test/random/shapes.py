"""Generates the nests that tuned kernels are made for, and their near misses.

Inputs are small whole numbers, so no sum overflows or depends on its order.
"""

from __future__ import annotations

import random

from cases import Case

TYPES = ["float", "float", "double", "int", "unsigned", "long", "short", "unsigned char"]
WIDE_TYPES = ["float", "double", "int", "unsigned", "long"]
COUNTERS = ["int", "int", "long", "unsigned", "size_t"]


class Shape:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.before: list[str] = []
        self.after: list[str] = []
        self.counter = self.random.choice(COUNTERS)
        self.aligned = self.chance(60)
        self.names = 0

    def chance(self, percent: int) -> bool:
        return self.random.randrange(100) < percent

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def size(self, lowest: int, highest: int) -> tuple[str, int]:
        value = self.random.randint(lowest, highest)
        if self.aligned and self.chance(80):
            value = -(-value // 16) * 16
        if self.chance(20):
            return str(value), value
        name = self.name("n")
        self.before.append(f"{self.counter} {name} = opaque({value});")
        return name, value

    def array(self, count: int, types: list[str] = TYPES, highest: int = 7) -> str:
        name, kind = self.name("a"), self.random.choice(types)
        at_end = int(not self.aligned and self.chance(50))
        self.before += [
            f"{kind} *{name} = ({kind} *)allocate({max(count, 1)} * sizeof({kind}), {at_end});",
            f"for (long k = 0; k < {count}; ++k) {name}[k] = draw(0, {highest});",
        ]
        return name

    def reduced(self, declaration: str) -> str:
        name = self.name("r")
        self.before += [declaration.format(name), f"@probeIgnore(&{name}, sizeof {name});"]
        self.after.append(f"NOTE({name});")
        return name

    def loop(self, index: str, bound: str, start: int | str = 0) -> str:
        return f"for ({self.counter} {index} = {start}; {index} < {bound}; ++{index}) {{"

    def mix(self, terms: list[str]) -> str:
        """A value from 0 to 255."""
        value = terms[0]
        for term in terms[1:]:
            forms = [f"{value} + {term}", f"({term} > 3 ? {value} : 2)", f"{value} + 2 * {term}"]
            value = self.random.choice(forms)
        return value

    def tail(self, value: str, index: str) -> list[str]:
        """Perhaps a reduction over the whole nest."""
        if self.chance(65):
            return []
        if self.chance(50):
            return [f"{self.reduced('long {} = 3;')} += (long)({value});"]
        top, at = self.reduced("double {} = -1;"), self.reduced("long {} = -1;")
        beats = self.random.choice([">", ">="])
        return [f"double v = {value};", f"if (v {beats} {top}) {{ {top} = v; {at} = {index}; }}"]

    def stream(self) -> list[str]:
        n, count = self.size(1, 400)
        start = self.random.choice([0, 0, 1, 2, 5])
        out, source = self.array(count), self.array(count + 4)
        terms = [f"{self.array(count)}[i]", f"{source}[i]"]
        terms += [f"{source}[i + {self.random.randint(-start, 4)}]" for _ in range(2)]
        terms += [f"{out}[i]", f"{source}[{n} - i]", "(int)(i % 5)", f"{source}[0]"]
        value = self.mix(self.random.sample(terms[: self.random.choice([2, 5, 8])], 2))
        guard = f"if ({terms[0]} > 1) " if self.chance(15) else ""
        body = [f"{guard}{out}[i] = {value};", *self.tail(terms[1], "i")]
        return [self.loop("i", n, start), *body, "}"]

    def stencil(self) -> list[str]:
        (h, height), (w, width) = self.size(3, 20), self.size(3, 50)
        out, source = self.array(height * width), self.array(height * width)
        near = ["0", "1", "-1", w, f"-{w}", f"{w} + 1"]
        terms = [f"{source}[y * {w} + x + {step}]" for step in self.random.sample(near, 4)]
        place = self.random.choice([f"y * {w} + x"] * 3 + [f"x * {h} + y"])
        loops = [self.loop("y", f"{h} - 1", 1), self.loop("x", f"{w} - 1", 1)]
        if self.chance(20):
            loops.reverse()
        return [*loops, f"{out}[{place}] = {self.mix(terms)};", *self.tail(terms[0], place), "}}"]

    def accumulate(self, into: str, term: str) -> str:
        return self.random.choice(
            [
                f"{into} += {term};",
                f"{into} += {term};",
                f"{into} = {term} + {into};",
                f"if ({term} > 2) {into} += 3;",
                f"{{ __typeof__({into}) t = {term}; if (t > {into}) {into} = t; }}",
                f"{{ __typeof__({into}) t = {term}; {into} = t < {into} ? t : {into}; }}",
                f"{into} = (int)({into} * 3 + {term}) % 101;",
            ]
        )

    def rows(self) -> list[str]:
        (h, height), (w, width) = self.size(2, 40), self.size(0, 90)
        matrix, out = self.array(height * width), self.array(height, WIDE_TYPES)
        place = self.random.choice([f"i * {w} + k"] * 2 + [f"k * {h} + i"])
        inner = self.loop("k", w)
        if self.chance(25):
            ends = self.array(height, ["int"], width)
            inner = self.loop("k", f"{ends}[i]", self.random.choice(["0", f"{ends}[i] / 2"]))
        term = f"{matrix}[{place}] * {self.array(width)}[k]"
        into = f"{out}[i]" if self.chance(35) else "s"
        body = [f"if ({self.array(height)}[i] == 2) continue;"] if self.chance(25) else []
        body += [f"{self.random.choice(WIDE_TYPES)} s = {out}[i];"]
        body += [f"{out}[i] = 1;"] if self.chance(30) else []
        body += [inner, self.accumulate(into, term), "}"]
        if self.chance(40):
            body += [self.loop("k", w), f"{matrix}[{place}] += (int){into} % 5;", "}"]
            body += [f"if ({w} > 0) s += {matrix}[{place.replace('k', '0')}];"]
        return [self.loop("i", h), *body, f"{out}[i] += s;", *self.tail("s", "i"), "}"]

    def contraction(self) -> list[str]:
        (h, height), (w, width), (d, depth) = (self.size(2, most) for most in (140, 70, 20))
        left, right = self.array(height * depth), self.array(depth * width)
        out = f"{self.array(height * width, WIDE_TYPES)}[i * {w} + j]"
        first = self.random.choice([f"i * {d} + k", f"k * {h} + i"])
        second = self.random.choice([f"k * {w} + j", f"j * {d} + k"])
        term = f"{left}[{first}] {self.random.choice('*+')} {right}[{second}]"
        into = out if self.chance(40) else "s"
        body = [f"{self.random.choice(WIDE_TYPES)} s = {self.random.choice(['0', out, 'i % 3'])};"]
        body += [self.loop("k", d), self.accumulate(into, term), "}", f"{out} += s;"]
        return [self.loop("i", h), self.loop("j", w), *body, "}}"]

    def bins(self) -> list[str]:
        (h, height), (w, width) = self.size(2, 30), self.size(5, 40)
        count = self.random.choice([5, 300, 6000])
        bins, weights = self.array(max(count, width), WIDE_TYPES), self.array(height * width)
        self.before.append(f"@probeIgnore({bins}, {max(count, width)} * sizeof *{bins});")
        keys = self.array(height * width, ["int", "short"], count - 1)
        at = self.random.choice([f"{keys}[y * {w} + x]"] * 2 + ["x"])
        update = f"{bins}[{at}] += {weights}[y * {w} + x];"
        return [self.loop("y", h), self.loop("x", w), update, "}}"]


def generate(seed: int, _cxx: bool) -> Case:
    shape = Shape(seed)
    kinds = [shape.stream, shape.stencil, shape.rows, shape.rows, shape.contraction, shape.bins]
    first, *rest = shape.random.choice(kinds)()
    nest = ["@probeLoop();", f"[[parallel]] {first}", "@PROBE_ITERATION;", *rest]
    lines = [*shape.before, *nest, *shape.after, "digestWatched();"]
    indented = [line if line.startswith("@") else f"  {line}" for line in lines]
    return Case(seed, [f"static void case{seed}(void) {{", *indented, "}"])
