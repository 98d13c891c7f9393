"""Puts a case together: arrays, one marked loop, and several launches with changes in between."""

from __future__ import annotations

from random import Random

from cases import Case, indented

from guards.bodies import WEIGHTS
from guards.changes import change, prepare
from guards.scene import ELEMENTS, Scene
from guards.storage import Array, declare

# No place has this number, in any type of index.
SENTINEL = 32767


def make_scene(seed: int, cxx: bool) -> Scene:
    random = Random(seed)
    s = Scene(seed, cxx, random, m=random.choice([16, 40, 300, 1024, 1024, 2500, 6000]))
    s.n = s.pick([s.m, s.m, s.m // 2, s.between(2, s.m)])
    s.lo = s.pick([0, 0, 0, 0, -1, -s.m // 2, -s.m + 1, -s.m])
    s.element, s.rounds = s.pick(ELEMENTS), s.between(3, 8)
    s.index_type = s.pick(["int", "int", "long", "short"] + ["uint16_t", "unsigned"] * (s.lo == 0))
    return s


def add_exit(s: Scene, body: list[str]) -> tuple[list[str], list[str]]:
    """Returns what comes before and after a launch. Some launches meet a sentinel, after which the
    indices are wild and the arrays end."""
    ways = ["abandon();"] * 4 + ["{ NOTE(i); abandon(); }", "break;"] + ["throw i;"] * 3 * s.cxx
    body.insert(0, f"if (index[i] == {SENTINEL}) {s.pick(ways)}")
    stop, size = s.pick([0, s.n - 1, s.between(0, s.n - 1)]), f"{s.m} * sizeof *index"
    wild = s.pick(["draw(-30000, 30000) * 65536 + 30000", "1L << 40 | 20000", "index[k]"])
    when = f"if ({s.between(1, 255) & s.between(1, 255)} >> round & 1) {{"
    spoil = [
        f"memcpy(fresh, index, {size});",
        f"for (int k = {stop}; k < {s.m}; ++k) index[k] = ({s.index_type})({wild});",
        f"index[{stop}] = {SENTINEL};",
        f"n = {s.pick([s.n, s.m + 1, s.m + 5000, 300000])};",
    ]
    return [when, *spoil, "}"], [when, f"memcpy(index, fresh, {size});", f"n = {s.n};", "}"]


def as_function(s: Scene, loop: list[str], has_exit: bool) -> list[str]:
    """Moves the loop into a function, and returns the call."""
    kinds = {"out": f"{s.element} *", "in": f"{s.element} *", "index": f"{s.index_type} *"}
    kinds |= {"n": "int", "m": "int", "lo": "int", "round": "int"} | s.parameters
    formal = ", ".join(f"{kind} {name}" for name, kind in kinds.items())
    call = f"loop{s.seed}({', '.join(kinds)});"
    attribute = s.pick(["", "[[gnu::noinline]] "])
    s.definitions += [f"{attribute}static void loop{s.seed}({formal}) {{", *loop, "}"]
    if not has_exit:
        return [call]
    guarded = f"if (!setjmp(Abandon)) {call}"
    if s.cxx:
        guarded = f"try {{ {guarded} }} catch (int at) {{ NOTE(at); }}"
    s.definitions += [f"[[gnu::noinline]] static void try_loop{s.seed}({formal}) {{", guarded, "}"]
    return [f"try_{call}"]


def declare_arrays(s: Scene, is_named: bool) -> tuple[Array, Array]:
    """Returns `index` and `in`. If `is_named`, the loop sees `in` as an array, not as a pointer."""
    shapes = {"out": (s.element, 2 * s.m), "in": (s.element, s.m), "index": (s.index_type, s.m)}
    arrays = {}
    for name in s.random.sample(list(shapes), len(shapes)):
        if name == "in" and is_named:
            s.setup.append(f"{s.pick(['', 'static '])}{s.element} in[{s.m}], *in_start = in;")
            arrays[name] = Array(name, *shapes[name])
        else:
            arrays[name] = declare(s, name, *shapes[name])
    for name, value in {"n": s.n, "m": s.m, "lo": s.lo}.items():
        s.setup.append(f"int {name} = {s.pick([str(value), f'opaque({value})'])};")
    s.setup += [
        f"{s.element} *out = out_start - lo{'' if is_named else ', *in = in_start - lo'};",
        f"{s.index_type} *index = index_start;",
        f"static {s.index_type} fresh[{s.m}];",
        f"static int places[{s.m}];",
        "FILE *file = tmpfile();",
        s.fill("out_start", 2 * s.m),
        s.fill("in_start", s.m),
        *prepare(s, s.chance(85)),
        f"memcpy(index, fresh, {arrays['index'].size});",
    ]
    digested = [a for a in arrays.values() if a.name != "index" or not s.has_pointers]
    s.results += [f"digest({a.start}, {a.size});" for a in digested]
    s.cleanup.append("fclose(file);")
    return arrays["index"], arrays["in"]


def protected(launch: list[str], array: Array) -> list[str]:
    before, after = (f"require(!mprotect({array.name}_pages, {array.size}, {x}));" for x in (1, 3))
    return [before, *launch, after]


def generate(seed: int, cxx: bool) -> Case:
    s = make_scene(seed, cxx)
    body = s.random.choices(list(WEIGHTS), list(WEIGHTS.values()))[0](s)
    has_exit = s.reads_own_index and s.chance(30)
    before, after = add_exit(s, body) if has_exit else ([], [])
    launch = [*s.before, f"[[parallel]] {s.header} {{", *body, "}", *s.after]
    is_inline = not has_exit and s.chance(40)
    is_named = is_inline and s.lo == 0 and s.chance(40)
    if not is_inline:
        launch = as_function(s, launch, has_exit)
    index, source = declare_arrays(s, is_named)
    if source.kind == "mapped" and not s.writes_input and s.chance(30):
        launch = protected(launch, source)

    rounds = [f"for (int round = 0; round < {s.rounds}; ++round) {{"]
    for number in range(1, s.rounds):
        if lines := change(s, index, source, may_move=not is_named):
            rounds += [f"if (round == {number}) {{", *lines, "}"]
    # Without a look at all of the result, data may stay on the device.
    look = s.pick(["", f"NOTE(out_start[{s.n - 1}]);", f"digest(out_start, {s.m} * sizeof *out);"])
    rounds += [*before, *launch, *after, look, "}"]
    case = [f"static void case{seed}(void) {{", *s.setup, *rounds, *s.results, *s.cleanup, "}"]
    return Case(seed, indented([*s.definitions, *filter(None, case)]), prelude=["guards.h"])
