"""Statements that call the system's libraries, or synchronise."""

from __future__ import annotations

from programs.picker import Picker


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


def system_call(p: Picker) -> str:
    n, (a, b) = p.length(), p.two_arrays()
    one, other = p.part(n, a), p.part(n, b)
    calls = [
        f"qsort({one}, {min(n, 3000)}, 4, ascending);",
        f"sortByKeys({one}, {other}, {min(n, 3000)}, {p.number(0, 1)});",
        f"{{ require(pwrite(fileno(file), {one}, {4 * n}, 1 << 20) == {4 * n}); "
        f"require(pread(fileno(file), {p.part(n)}, {4 * n}, 1 << 20) == {4 * n}); }}",
        f'NOTE(sscanf("12 345", "%u %u", {p.part(1)}, {p.part(1, b)}));',
        f"useText({p.part(16)}, 16, {p.number(0, 6)});",
        f"useFile({one}, {other}, {n}, {p.number(0, 5)});",
        f"useMapping({one}, {n}, {p.number(0, 4)});",
        f"runUntilSignal({one}, {other}, {n}, {p.number(1, 5)});",
        f"__atomic_fetch_add({p.part(1)}, 1, __ATOMIC_SEQ_CST);",
        f"*(volatile unsigned *){p.part(1)} = Sink = 1;",
        f"NOTE(0 + *(volatile unsigned *){p.part(1)});",
        "{ omp_set_num_threads(3); NOTE(omp_get_max_threads()); omp_get_wtime(); }",
        p.random.choice(['NOTE(!getenv("NO SUCH NAME"));', "usleep(1);", "time(NULL);"]),
        "getppid();",
    ]
    calls += [f"useContainer({one}, {n}, {p.number(0, 6)});"] * 3 * p.cxx
    calls += [f"handOver({one}, {n}, {p.number(0, 2)});"] * p.has_threads
    return p.random.choice(calls)
