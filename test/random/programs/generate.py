"""Nests statements in time loops, calls, threads and exceptions, in several files."""

from __future__ import annotations

from random import Random

from cases import Case

from programs.picker import ARRAYS, Picker
from programs.statements import statement

PRELUDE = [
    f"programs/{name}.h" for name in ("shared", "loops", "callees", "calls", "foreign", "main")
]


class Generator:
    def __init__(self, seed: int, cxx: bool) -> None:
        self.seed, self.cxx, self.random = seed, cxx, Random(seed)
        count = self.random.choices([40, 300, 1024, 2500, 6000, 40000], [3, 3, 3, 3, 3, 1])[0]
        # Some calls cost less in a process that has never had a second thread.
        self.pick = Picker(self.random, count, cxx, has_threads=seed // 200 % 2 == 1)
        self.functions: list[str] = []
        self.names = 0

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.seed}_{self.names}"

    def define(self, head: str, body: list[str]) -> None:
        """In the file of the case, in one with no mark, or in one that parloop does not compile."""
        part = self.random.choices(["main", "steps", "foreign"], [3, 5, 1])[0]
        attribute = self.random.choice(["", "[[gnu::noinline]] "])
        self.functions += ["// part: all", f"{head};", f"// part: {part}", f"{attribute}{head} {{"]
        self.functions += [*indent(body), "}"]

    def function(self, body: list[str]) -> str:
        name = self.name("step")
        self.define(f"void {name}(struct State *s, FILE *file)", body)
        return name

    def in_thread(self, body: list[str]) -> list[str]:
        step, main = self.function(body), self.name("thread")
        self.define(
            f"void *{main}(void *both)",
            [f"{step}(((struct State **)both)[0], ((FILE **)both)[1]);", "return NULL;"],
        )
        return [
            "{ pthread_t other; struct { struct State *s; FILE *file; } both = {s, file};",
            f"  require(!pthread_create(&other, NULL, {main}, &both));",
            "  pthread_join(other, NULL); }",
        ]

    def through_pointer(self, body: list[str]) -> list[str]:
        steps = f"{self.function(body)}, {self.function(self.block(0, 1))}"
        table = self.name("table")
        head = f"void (*{table}[])(struct State *, FILE *)"
        self.functions += ["// part: all", f"extern {head};", "// part: main"]
        self.functions += [f"{head} = {{{steps}}};"]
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
        kind = self.random.choice(["repeat"] * 3 + ["call"] * 3 + ["pointer", "thread", "throw"])
        if kind == "repeat":
            return ["for (long left = draw(2, 4); left > 0; --left) {", *indent(body), "}"]
        if kind == "pointer":
            return self.through_pointer(body)
        if kind == "thread" and self.pick.has_threads:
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
            f"struct State state = {{{{{', '.join(names)}}}, index, (int)opaque({count}), 0}};",
            "struct State *s = &state;",
            "FILE *file = tmpfile();",
            "seedArray(Table, 16);",
            *(f"seedArray({name}, {count});" for name in names),
            f"for (int i = 0; i < {count}; ++i) index[i] = (int)draw(0, {count - 1});",
            *self.block(2, self.random.randint(5, 12)),
            *(f"digest({name}, {4 * count});" for name in names),
            *filter(None, ends),
            "free(index);",
            "fclose(file);",
        ]
        head = ["// part: main", f"static void case{self.seed}(void) {{"]
        return [*self.functions, *head, *indent(body), "}"]


def indent(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def generate(seed: int, cxx: bool) -> Case:
    return Case(seed, Generator(seed, cxx).lines(), prelude=PRELUDE)
