"""The statements that hold no others. Each works on `struct State *s` of Inputs/programs."""

from __future__ import annotations

from collections.abc import Callable

from programs.calls import library_call, system_call
from programs.picker import Picker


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
            f"choose({to}, {p.part(n)}, {source}, {n});",
            f"updateRecords({to}, {n});",
            f"clamp({to}, {p.random.choice([to, source])}, {n});",
            f"accumulate({a}, {b}, {height}, {width}, {width - p.number(0, 1)});",
            f"mixElsewhere({to}, {source}, {n}, {p.number(0, 2)});",
            f"storeElsewhere({to}, {n}, {p.number(0, 3) // 3});",
            f"chain({to}, {source}, {p.part(n)}, {n}, 1);",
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
            f"Table[{p.number(0, 15)}] = {p.element()};",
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


def visit(p: Picker, array: str) -> str:
    """A few accesses in a time loop, or many. The runtime learns those that repeat."""
    height, width = p.grid()
    times, x = p.random.choice([3, 12, 40, 300]), p.number(0, width - 2)
    header, at = p.random.choice(
        [
            (f"for (int i = 0; i < {times}; ++i)", f"mix(i) % {p.count}"),
            (f"for (int i = 0; i < {times}; ++i)", f"mix(i + t) % {p.count}"),
            (f"for (int i = 0; i < {height}; ++i)", f"i * {width} + {x}"),
            (f"for (int i = {height - 1}; i >= 0; --i)", f"i * {width} + t % {width}"),
            (
                f"for (int i = 0; i < {height * width}; ++i)",
                f"i % {height} * {width} + i / {height}",
            ),
            (f"for (int i = {p.length() - 1}; i >= 0; --i)", "opaque(i)"),
        ]
    )
    element = f"{array}[{at}]"
    use = p.random.choice([f"seen += {element};", f"{element} = t;", f"{element} += seen;"])
    return f"{header} {use}"


def small_launch(p: Picker, n: int, parts: list[str]) -> str:
    a, b, c = p.random.sample(parts, 3)
    result = p.random.choice(["total =", "total +=", "s->Total =", "(void)"])
    salt = p.random.choice(["1", "t", "total", "s->Total", "total / 3 + 1"])
    return p.random.choice(
        [
            f"blend({a}, {b}, {n});",
            f"blend({a}, {b}, {n} - t % 2);",
            f"chain({a}, {b}, {c}, {n}, {salt});",
            f"fill({a}, {n}, {salt});",
            f"sprinkle({a}, {b}, {n}, {salt});",
            f"mixElsewhere({a}, {b}, {n}, {salt});",
            f"smooth(u, v, {', '.join(map(str, p.grid()))}); w = u, u = v, v = w;",
            f"addUp(&{p.random.choice(['total', 's->Total', p.element()])}, {a}, {n});",
            f"{result} largest({a}, {n});",
        ]
    )


def time_loop(p: Picker) -> str:
    """Repeats a few small launches, whose scalar results are read at once, late or never."""
    n, (u, v) = p.length(), p.two_arrays()
    parts = [p.part(n, array) for array in ["u", "v", p.array(), p.array()]]
    steps = [small_launch(p, n, parts) for _ in range(p.number(1, 4))]
    for _ in range(p.number(0, 2)):
        host = p.random.choice(
            [visit(p, "u"), visit(p, p.array()), element(p), "seen += total;", "Sink = *v;"]
        )
        when = p.random.choice(["", "", "if (t % 7 == 6) ", "if (t > 9) ", "if (t == 17) "])
        steps.insert(p.number(0, len(steps)), when + host)
    times = p.random.choice([3, 12, 40])
    end = p.random.choice(["", "NOTE(total);", "NOTE(s->Total);", f"{p.element()} = total;"])
    return (
        f"{{ unsigned *u = {u}, *v = {v}, *w, total = 0, seen = 0; "
        f"for (int t = 0; t < {times} && !Stop; ++t) {{ {' '.join(steps)} }} "
        f"NOTE(seen); {end} }}"
    )


def iteration(p: Picker) -> str:
    n, (a, b) = p.length(), p.two_arrays()
    call = f"iterate({p.part(n, a)}, {p.part(n, b)}, {n}, {p.number(1, 40)}, {p.number(1, 50)})"
    return p.random.choice([f"{call};", f"NOTE({call});", f"{p.element()} = {call};"])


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
    start = p.random.choice([start, start, f"clamp(t, {p.part(n)}, {n});"])
    if p.number(0, 3) == 0:
        make, start, end = f"unsigned *t = (unsigned *)calloc({n}, 4);", "", "free(t);"
    work = p.random.choice([f"blend(t, {p.part(n)}, {n});", f"sprinkle(t, {p.part(n)}, {n}, 1);"])
    if end and p.number(0, 2) == 0:
        work += f" t = (unsigned *)realloc(t, {4 * n + p.number(0, 9000)});"
    use = p.random.choice([f"blend({p.part(n)}, t, {n});", f"NOTE(t[{p.number(0, n - 1)}]);", ""])
    return f"{{ {make} {start} {work} {use} {end} }}"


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
    system_call: 3,
    time_loop: 2,
    iteration: 0.3,
    forked: 0.03,
}


def statement(p: Picker) -> str:
    return p.random.choices(list(WEIGHTS), list(WEIGHTS.values()))[0](p)
