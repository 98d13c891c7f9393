"""Nests statements in time loops, calls, threads and exceptions, over arrays of every storage."""

from __future__ import annotations

from random import Random

from cases import Case

from programs.statements import ARRAYS, Picker, statement


class Generator:
    def __init__(self, seed: int, cxx: bool) -> None:
        self.seed, self.cxx, self.random = seed, cxx, Random(seed)
        self.pick = Picker(self.random, self.random.choice([40, 300, 1024, 2500, 6000]))
        self.functions: list[str] = []
        self.names = 0

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.seed}_{self.names}"

    def function(self, body: list[str]) -> str:
        name = self.name("step")
        attribute = self.random.choice(["", "[[gnu::noinline]] "])
        self.functions += [f"{attribute}static void {name}(struct State *s, FILE *file) {{"]
        self.functions += [*indent(body), "}"]
        return name

    def in_thread(self, body: list[str]) -> list[str]:
        step, main, files = self.function(body), self.name("thread"), self.name("file")
        self.functions += [
            f"static FILE *{files};",
            f"static void *{main}(void *s) {{ {step}((struct State *)s, {files}); return NULL; }}",
        ]
        return [
            f"{{ pthread_t other; {files} = file;",
            f"  require(!pthread_create(&other, NULL, {main}, s));",
            "  pthread_join(other, NULL); }",
        ]

    def through_pointer(self, body: list[str]) -> list[str]:
        steps = f"{self.function(body)}, {self.function(self.block(0, 1))}"
        table = self.name("table")
        self.functions += [f"void (*{table}[])(struct State *, FILE *) = {{{steps}}};"]
        return [f"{table}[draw(0, 3) / 3](s, file);"]

    def with_exception(self, body: list[str]) -> list[str]:
        count, cleanup = self.pick.count, self.name("Cleanup")
        thrower = self.function(
            [
                f"struct {cleanup} {{ State *s;",
                f"  ~{cleanup}() {{ fill(s->Data[0], 9, 5); }} }} c{{s}};",
                f"std::vector<unsigned> v({count}, 3);",
                f"blend(v.data(), {self.pick.array()}, {count});",
                *body,
                f"if (v[{self.pick.length() - 1}] % 3) throw v[0];",
            ]
        )
        return [f"try {{ {thrower}(s, file); }} catch (unsigned thrown) {{ NOTE(thrown); }}"]

    def nested(self, depth: int) -> list[str]:
        body = self.block(depth - 1, self.random.randint(1, 5))
        kind = self.random.choice(["repeat"] * 4 + ["call", "pointer", "thread", "throw"])
        if kind == "repeat":
            return ["for (long left = draw(2, 4); left > 0; --left) {", *indent(body), "}"]
        if kind == "pointer":
            return self.through_pointer(body)
        if kind == "thread":
            return self.in_thread(body)
        if kind == "throw" and self.cxx:
            return self.with_exception(body)
        return [f"{self.function(body)}(s, file);"]

    def block(self, depth: int, length: int) -> list[str]:
        lines = []
        for _ in range(length):
            is_nested = depth and self.random.random() < 0.3
            lines += self.nested(depth) if is_nested else [statement(self.pick)]
        return lines

    def storage(self, index: int) -> tuple[str, str]:
        """The statements that make and end the array `a{index}`."""
        count, name = self.pick.count, f"a{index}"
        shared = "MAP_SHARED | MAP_ANONYMOUS"
        kinds = [
            (f"unsigned {name}[{count}];", ""),
            (f"unsigned *{name} = Statics[{index}];", ""),
            (f"unsigned *{name} = Statics[0] + {index * count};", ""),
            (f"unsigned *{name} = (unsigned *)malloc({4 * count});", f"free({name});"),
            (f"unsigned *{name} = (unsigned *)allocate({4 * count}, true);", ""),
            (
                f"unsigned *{name} = (unsigned *)mmap(NULL, {4 * count}, 3, {shared}, -1, 0);",
                f"munmap({name}, {4 * count});",
            ),
            (f"unsigned *{name} = new unsigned[{count}];", f"delete[] {name};"),
        ]
        # The two ways of laying out static arrays would overlap.
        weights = [3, 3 * (self.seed % 4 < 2), 3 * (self.seed % 4 >= 2), 6, 1, 0.5, 3 * self.cxx]
        return self.random.choices(kinds, weights)[0]

    def lines(self) -> list[str]:
        count, names = self.pick.count, [f"a{index}" for index in range(ARRAYS)]
        starts, ends = zip(*map(self.storage, range(ARRAYS)), strict=True)
        body = [
            *starts,
            f"int *index = (int *)calloc({count}, sizeof(int));",
            f"struct State state = {{{{{', '.join(names)}}}, index, (int)opaque({count})}};",
            "struct State *s = &state;",
            "FILE *file = tmpfile();",
            *(f"seedArray({name}, {count});" for name in names),
            f"for (int i = 0; i < {count}; ++i) index[i] = (int)draw(0, {count - 1});",
            *self.block(2, self.random.randint(5, 12)),
            *(f"digest({name}, {4 * count});" for name in names),
            *filter(None, ends),
            "free(index);",
            "fclose(file);",
        ]
        return [*self.functions, f"static void case{self.seed}(void) {{", *indent(body), "}"]


def indent(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def generate(seed: int, cxx: bool) -> Case:
    return Case(seed, Generator(seed, cxx).lines(), prelude="programs.h")
