"""The statements that hold no others. Each works on `struct State *s` of Inputs/programs.h."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

ARRAYS = 4


@dataclass
class Picker:
    """Chooses operands that stay within arrays of `count` elements."""

    random: Random
    count: int

    def number(self, low: int, high: int) -> int:
        return self.random.randint(low, high)

    def array(self) -> str:
        return f"s->Data[{self.number(0, ARRAYS - 1)}]"

    def two_arrays(self) -> list[str]:
        return [f"s->Data[{index}]" for index in self.random.sample(range(ARRAYS), 2)]

    def length(self) -> int:
        return self.random.choice([self.count, self.number(1, self.count), self.number(1, 20)])

    def part(self, length: int, array: str = "") -> str:
        offset = self.random.choice([0, self.count - length, self.number(0, self.count - length)])
        return f"({array or self.array()} + {offset})"

    def element(self) -> str:
        return f"{self.part(1)}[0]"

    def grid(self) -> tuple[int, int]:
        width = self.number(3, min(self.count // 3, self.random.choice([30, 300])))
        return self.count // width, width


def launch(p: Picker) -> str:
    n, (a, b) = p.length(), p.two_arrays()
    to, source = p.part(n, a), p.part(n, b)
    height, width = p.grid()
    stride, rows = p.number(1, 9), p.number(1, 6)
    pitch = p.count // rows
    starts = ", ".join(f"{p.array()} + {row * pitch}" for row in range(rows))
    return p.random.choice(
        [
            f"fill({to}, {n}, {p.number(0, 2)});",
            f"blend({to}, {source}, {n});",
            f"blend({to}, {p.part(n)}, {n});",
            f"blend({a}, {b}, s->Count);",
            f"sprinkle({to}, {source}, {n}, {p.number(0, 1)});",
            f"fillBytes((unsigned char *){to} + {p.number(0, 3)}, {n * 3 // stride}, {stride}, 1);",
            f"smooth({a}, {b}, {height}, {width});",
            f"addUp(&{p.element()}, {source}, {n});",
            f"{{ unsigned total = 0; addUp(&total, {source}, {n}); NOTE(total); }}",
            f"makeIndex({p.part(n, 's->Index')}, {source}, {n}, {p.length()});",
            f"gather({a}, {b}, s->Index, {n});",
            f"gather({a}, {b}, s->Index, s->Count);",
            f"tally({a}, {source}, s->Index, {n});",
            f"bumpUpTo({a}, {p.part(1, 's->Index')});",
            f"{{ unsigned *rows[] = {{{starts}}}; bumpRows(rows, {rows}, {p.number(1, pitch)}); }}",
            f"tryToBump({to}, {source}, {n}, {2 * n + 2});",
        ]
    )


def element(p: Picker) -> str:
    return p.random.choice(
        [
            f"NOTE({p.element()});",
            f"{p.element()} = {p.number(0, 1)};",
            f"{p.element()} += {p.element()};",
            f"((unsigned char *){p.part(1)})[{p.number(0, 3)}] ^= 5;",
            f"{p.part(1, 's->Index')}[0] = {p.length() - 1};",
            f"{{ unsigned *at = {p.part(4)}; at[3] = at[0] + 1; at[1] = 7; }}",
        ]
    )


def host_loop(p: Picker) -> str:
    n, step = p.length(), p.random.choice([1, 1, 2, 7, 300])
    height, width = p.grid()
    header = p.random.choice(
        [
            f"for (int i = 0; i < {n}; i += {step})",
            f"for (int i = {n - 1}; i >= 0; i -= {step})",
            f"for (long i = 0; i < s->Count - {p.count - n}; ++i)",
        ]
    )
    loop = p.random.choice(
        [
            f"{header} sum += a[i];",
            f"{header} a[i] = i % 2;",
            f"{header} a[i] = b[i] + 1;",
            f"{header} a[i] += b[i];",
            f"{header} if (b[i] % 5 == 0) a[i] = 1;",
            f"{header} {{ if (i % 9 == 0) sum += b[i]; a[i] = 0; }}",
            f"{header} {{ if (b[i] % 50 == 0) break; a[i] = 1; }}",
            f"{header} sum += {p.array()}[s->Index[i]];",
            f"{header} a[b[i] % {n}] = i;",
            f"for (int y = 0; y < {height}; ++y) for (int x = 0; x < {p.number(1, width)}; ++x) "
            f"{p.array()}[y * {width} + x] {p.random.choice(['=', '+='])} x;",
        ]
    )
    return f"{{ unsigned *a = {p.part(n)}, *b = {p.part(n)}, sum = 0; {loop} NOTE(sum + *b); }}"


def library_call(p: Picker) -> str:
    n, (a, b) = p.length(), p.two_arrays()
    size, text = p.number(0, 4 * n - 1), f"(char *){p.part(8)}"
    return p.random.choice(
        [
            f"memcpy({p.part(n, a)}, {p.part(n, b)}, {size});",
            f"memmove((char *){p.part(n, a)} + 1, {p.part(n, a)}, {size});",
            f"memset({p.part(n)}, 0, {size});",
            f"memcpy({a}, {b}, 4 * s->Count - {p.number(0, 9)});",
            f"memset((char *){a} + {p.number(0, 5)}, 0, 4 * s->Count - 5);",
            f"NOTE(memcmp({p.part(n)}, {p.part(n)}, {size}) < 0);",
            f'snprintf({text}, 32, "%d", {n});',
            f"{{ char *text = {text}; text[31] = 0; NOTE(strlen(text)); }}",
            f"{{ rewind(file); require(fwrite({p.part(n)}, 4, {n}, file) == {n}); rewind(file); "
            f"require(fread({p.part(n)}, 4, {n}, file) == {n}); }}",
            f"{{ struct Chunk *c = (struct Chunk *){p.part(24)}; "
            f"*c = byValue(*c, {p.part(24)}); }}",
            "(void)clock();",
            f"{{ unsigned *t = {a}; {a} = {b}; {b} = t; }}",
        ]
    )


def scratch(p: Picker) -> str:
    """A short-lived array, perhaps in the place of one that died on the device."""
    n = p.length()
    make, end = p.random.choice(
        [
            (f"unsigned t[{n}];", ""),
            (f"unsigned t[s->Count - {p.count - n}];", ""),
            (f"unsigned *t = (unsigned *)malloc({4 * n});", "free(t);"),
        ]
    )
    start = p.random.choice([f"fill(t, {n}, 1);", f"seedArray(t, {n});", f"memset(t, 0, {4 * n});"])
    if p.number(0, 3) == 0:
        make, start, end = f"unsigned *t = (unsigned *)calloc({n}, 4);", "", "free(t);"
    work = p.random.choice([f"blend(t, {p.part(n)}, {n});", f"sprinkle(t, {p.part(n)}, {n}, 1);"])
    if end and p.number(0, 2) == 0:
        work += f" t = (unsigned *)realloc(t, {4 * n + p.number(0, 9000)});"
    use = p.random.choice([f"blend({p.part(n)}, t, {n});", f"NOTE(t[{p.number(0, n - 1)}]);", ""])
    return f"{{ {make} {start} {work} {use} {end} }}"


def barrier(p: Picker) -> str:
    n = p.length()
    return p.random.choice(
        [
            f"qsort({p.part(n)}, {n}, 4, ascending);",
            f"{{ require(pwrite(fileno(file), {p.part(n)}, {4 * n}, 1 << 20) == {4 * n}); "
            f"require(pread(fileno(file), {p.part(n)}, {4 * n}, 1 << 20) == {4 * n}); }}",
            f"__atomic_fetch_add({p.part(1)}, 1, __ATOMIC_SEQ_CST);",
            f"*(volatile unsigned *){p.part(1)} = 1;",
        ]
    )


def forked(p: Picker) -> str:
    return (
        f"{{ int status = 0; pid_t child = fork(); if (!child) _exit({p.element()} % 256); "
        "require(waitpid(child, &status, 0) == child); NOTE(status); }"
    )


WEIGHTS: dict[Callable[[Picker], str], float] = {
    launch: 12,
    element: 4,
    host_loop: 3,
    library_call: 3,
    scratch: 2,
    barrier: 0.6,
    forked: 0.03,
}


def statement(p: Picker) -> str:
    return p.random.choices(list(WEIGHTS), list(WEIGHTS.values()))[0](p)
