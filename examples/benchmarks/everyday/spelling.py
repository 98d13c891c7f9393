"""Writes a loop as C++. A spelling is a set of traits; with none, it is as it was described."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from everyday.description import Array, Each, For, Loop, Node, Range, Sum, ranges

TRAITS = {
    "reversed": "independent loops are nested in the opposite order, and so are those of a sum",
    "rotated": "the innermost independent loop is outermost",
    "down": "independent loops count down",
    "in_place": "a sum is kept in its result",
    "updates": "the same, with its loops outside independent ones, as in i-k-j order",
    "inlined": "temporaries are replaced by their values",
    "outside": "counters, temporaries and scratch are declared before the marked loop",
    "helper": "the marked loop's body is a function",
    "nd": "arrays are `float (*a)[n]`",
    "rows": "arrays are `float **`",
    "vectors": "arrays are `std::vector<std::vector<float>>`",
    "view": "arrays are objects with `operator()`",
    "unsigned": "counters and sizes have this type",
    "size_t": "likewise",
}
# For the reference alone: it visits only some points, and its arrays take no memory.
SAMPLED = "sampled"
MOST_ROWS = 1 << 16  # An array with more stays flat, since it would take long to make.
MARK = "[[parallel]] "

ACCESS = re.compile(r"\b(\w+)\[([^\[\]]*)\](?:\.(\w+))?")
SEPARATOR = re.compile(r", (?![^()]*\))")  # Not between the arguments of a call.
DECLARATION = re.compile(r"\b(?:const )?(float|double|int|unsigned|size_t) (\w+)( =|\[\d+\];)")


def grouped(text: str) -> str:
    return f"({text})" if " " in text else text


def flattened(subscripts: Sequence[str], extents: Sequence[str]) -> str:
    text = subscripts[0]
    for at, extent in zip(subscripts[1:], extents[1:], strict=True):
        text = f"{grouped(text)} * {grouped(extent)} + {at}"
    return text


def renested(loops: Sequence[Range]) -> list[Range]:
    """Turns a triangle over where its loops have changed places."""
    result = list(loops)
    for outer in range(len(result)):
        for inner in range(outer + 1, len(result)):
            if result[outer].end == f"{result[inner].index} + 1":
                result[outer] = replace(result[outer], end=result[inner].end)
                result[inner] = replace(result[inner], start=result[outer].index)
    return result


def inlined(lines: list[str]) -> list[str]:
    for at, line in enumerate(lines):
        if found := re.fullmatch(r"const (\w+) (\w+) = (.*);", line):
            kind, name, value = found.groups()
            rest = [re.sub(rf"(?<!\.)\b{name}\b", f"{kind}({value})", x) for x in lines[at + 1 :]]
            return lines[:at] + inlined(rest)
    return lines


def declared_outside(lines: list[str]) -> list[str]:
    found = dict.fromkeys(match for line in lines for match in DECLARATION.findall(line))
    first = [f"{kind} {name}{';' if rest == ' =' else rest}" for kind, name, rest in found]
    lines = [DECLARATION.sub(lambda m: f"{m[2]} =" if m[3] == " =" else "", x) for x in lines]
    return first + [line for line in lines if line]


def indented(lines: Iterable[str]) -> str:
    text, depth = "", 0
    for line in lines:
        depth -= line.startswith("}")
        text += f"{'  ' * depth}{line}\n"
        depth += line.endswith("{")
    return text


class Spelling:
    def __init__(self, loop: Loop, traits: Iterable[str]) -> None:
        self.loop, self.traits = loop, [*traits]
        self.counter = self.among("unsigned", "size_t") or "int"
        self.arrays = {array.name: array for array in loop.arrays}

    def among(self, *traits: str) -> str:
        return next((trait for trait in self.traits if trait in traits), "")

    def name(self) -> str:
        return "+".join(self.traits) or "natural"

    def simplified(self) -> Spelling:
        """Without the traits that change nothing in this loop."""
        for trait in self.traits:
            fewer = Spelling(self.loop, (other for other in self.traits if other != trait))
            if fewer.source() == self.source():
                return fewer.simplified()
        return self

    def storage(self, array: Array) -> str:
        wanted = self.among("nd", "rows", "vectors", "view", SAMPLED)
        if wanted in ("view", SAMPLED):
            return wanted
        if array.members:
            return "nd" if wanted == "nd" else "struct"
        if len(array.extents) == 1:
            return "flat"
        if wanted in ("rows", "vectors"):
            if max(array.shape(self.loop.sized(which))[0] for which in range(3)) > MOST_ROWS:
                return "flat"
            return wanted if array.kind == "float" else "rows"
        return wanted or "flat"

    def access(self, found: re.Match[str]) -> str:
        if not (array := self.arrays.get(found[1])):
            return found[0]
        name, at, storage = array.name, SEPARATOR.split(found[2]), self.storage(array)
        if storage == "struct":
            return f"{name}[{flattened(at, array.extents[:-1])}].{found[3]}"
        at += [str(array.members.index(found[3]))] if array.members else []
        if storage == "flat":
            return f"{name}[{flattened(at, array.extents)}]"
        if storage == "nd":
            return f"{name}[{']['.join(at)}]"
        if storage in ("rows", "vectors"):
            return f"{name}[{at[0]}][{flattened(at[1:], array.extents[1:])}]"
        return f"{name}({', '.join(at)})"

    def parameter(self, array: Array) -> tuple[str, str]:
        """Its declaration, and how to get it from the harness's arrays."""
        const, kind, name = "const " * (array.role == "reads"), array.kind, array.name
        given = f"arrays[{self.loop.arrays.index(array)}]"
        shape = ", ".join(f"{self.counter}({extent})" for extent in array.extents)
        forms = {
            "flat": (f"{const}{kind} *{name}", f"({kind} *){given}.data"),
            "struct": (f"{const}Record_{name} *{name}", f"(Record_{name} *){given}.data"),
            "nd": (f"{const}{kind} *{name}_data", f"({kind} *){given}.data"),
            "rows": (f"{const}{kind} *const *{name}", f"({kind} **){given}.rows.data()"),
            "vectors": (f"{const}bench::Vectors &{name}", f"{given}.vectors"),
            "view": (
                f"bench::View<{const}{kind}, {self.counter}, {len(array.extents)}> {name}",
                f"{{({kind} *){given}.data, {{{shape}}}}}",
            ),
            SAMPLED: (f"bench::Sparse<{const}{kind}> {name}", f"{{{given}, {{{shape}}}}}"),
        }
        return forms[self.storage(array)]

    def shaped(self, array: Array) -> str:
        """C++ cannot pass a pointer to rows of variable length, so the function makes it."""
        const, inner = "const " * (array.role == "reads"), "][".join(array.extents[1:])
        return f"auto {array.name} = ({const}{array.kind}(*)[{inner}]){array.name}_data;"

    def around(self, loops: Sequence[Range], body: list[str], down: bool = False) -> list[str]:
        headers = []
        for loop in loops:
            i, start, end = loop.index, loop.start, loop.end
            if not down:
                headers.append(f"for ({self.counter} {i} = {start}; {i} < {end}; ++{i}) {{")
            elif self.counter == "int":
                headers.append(f"for (int {i} = {end} - 1; {i} >= {start}; --{i}) {{")
            else:
                headers.append(f"for ({self.counter} {i} = {end}; {i}-- > {start};) {{")
        return [*headers, *body, *["}"] * len(loops)]

    def independent(self, loops: Sequence[Range], body: list[str], marked: bool) -> list[str]:
        if self.among(SAMPLED) and (marked or loops[0].index == self.loop.separable):
            some = [
                f"{x.index} : bench::some({x.start}, {x.end}, {level}, {len(loops)})"
                for level, x in enumerate(loops)
            ]
            return [*(f"for (int {text}) {{" for text in some), *body, *["}"] * len(loops)]
        first, *rest = self.around(loops, body, bool(self.among("down"))) or [""]
        return [MARK * marked + first, *rest]

    def summed(self, loops: list[Range], total: Sum, marked: bool) -> list[str]:
        over = ranges(total.loops)[:: -1 if self.among("reversed") else 1]
        into = total.target if self.among("in_place", "updates") else "sum"
        add = [f"{f'if ({total.where}) ' * bool(total.where)}{into} += {total.term};"]
        start = [f"{into} = {total.start};"] * (into != total.start)
        finish = [f"{total.target} = {total.finish.format(into)};"]
        finish *= total.finish.format(into) != total.target
        if into == "sum":
            start = [f"{self.arrays[total.target.partition('[')[0]].kind} {start[0]}"]
        if not self.among("updates"):
            return self.independent(loops, [*start, *self.around(over, add), *finish], marked)
        # With one independent loop, the mark goes on the sum's loop: it is an array's reduction.
        kept = len(loops) // 2
        outer, inner, alone = loops[:kept], loops[kept:], marked and not kept
        first, *rest = self.around(renested([*over, *inner]), add)
        body = [
            *(self.independent(inner, start, alone) if start else []),
            *[MARK * alone + first, *rest],
            *(self.independent(inner, finish, alone) if finish else []),
        ]
        return self.independent(outer, body, marked and not alone)

    def lines(self, node: Node, marked: bool = False) -> list[str]:
        if isinstance(node, str):
            return [node]
        assert isinstance(node, Each | For), "a Sum is the whole body of an Each"
        loops = node.ranges
        if isinstance(node, Each) and (order := self.among("reversed", "rotated")):
            loops = renested(loops[::-1] if order == "reversed" else loops[-1:] + loops[:-1])
        if isinstance(node.body[0], Sum):
            return self.summed(loops, node.body[0], marked)
        body = [line for child in node.body for line in self.lines(child)]
        if isinstance(node, For):
            return self.around(loops, body, node.down)
        return self.independent(loops, body, marked)

    def source(self) -> str:
        """Defines `call`, which the harness gives the sizes and the arrays."""
        lines = self.lines(self.loop.nest, marked=True)
        lines = [ACCESS.sub(self.access, line) for line in lines]
        lines = inlined(lines) if self.among("inlined") else lines
        declarations, arguments = zip(*map(self.parameter, self.loop.arrays), strict=True)
        sizes = [f"{self.counter} {size}" for size in self.loop.sizes]
        parameters = ", ".join([*sizes, *declarations])
        shaped = [self.shaped(array) for array in self.loop.arrays if self.storage(array) == "nd"]
        before = [
            f"struct Record_{array.name} {{ {array.kind} {', '.join(array.members)}; }};"
            for array in self.loop.arrays
            if self.storage(array) == "struct"
        ]
        if self.among("helper") and sum(MARK in line for line in lines) == 1:
            index = DECLARATION.findall(lines[0])[0][1]
            before += [f"void part({self.counter} {index}, {parameters}) {{", *shaped, *lines[1:]]
            names = ", ".join(re.findall(r"(\w+)$", x)[0] for x in [*sizes, *declarations])
            lines = [lines[0], f"part({index}, {names});", "}"]
        else:
            lines = shaped + (declared_outside(lines) if self.among("outside") else lines)
        holder = "bench::Elements" if self.among(SAMPLED) else "bench::Array"
        return indented(
            [
                *before,
                *[f"void run({parameters}) {{", *lines, "}"],
                f"void call(const long *sizes, {holder} *arrays) {{",
                *(f"{size} = sizes[{at}];" for at, size in enumerate(sizes)),
                f"run({', '.join([*self.loop.sizes, *arguments])});",
                "}",
            ]
        )
