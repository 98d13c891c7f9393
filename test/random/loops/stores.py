"""Statements that write memory which belongs to one iteration."""

from __future__ import annotations

from loops.builder import MAX_TERM, Array, Builder
from loops.headers import inner_loop
from loops.scalars import I32, U8, Expr, Type, binary, fit, stored
from loops.values import integer, value


def assign(b: Builder, place: Expr, using: Expr | None = None) -> None:
    """Gives an element of an ordinary array a value, which depends on `using` if there is one."""
    new = binary("+", using, value(b, 1)) if using else value(b)
    b.emit(f"{place.text} = {stored(new, place.type).text};")


def term(b: Builder, type: Type) -> Expr:
    """Something that may be added to a variable of this type on every execution."""
    if type.wraps and type.bits >= 32:
        return integer(b, 2)
    return fit(value(b) if type.is_float else integer(b, 2), -MAX_TERM, MAX_TERM)


def own_index(b: Builder) -> Expr:
    at = b.position()
    kind = b.weighted(
        {"plain": 12, "shifted": 2, "strided": 2, "reversed": 1, "rotated": 1, "split": 1}
    )
    if kind == "shifted":
        return at + b.parameter(b.between(-3, 9))
    if kind == "strided":
        return at * b.parameter(b.between(2, 3)) + b.between(0, 1)
    if kind == "reversed":
        return b.parameter(at.hi) - at
    if kind == "rotated":
        return (at + b.between(1, 9)) % b.parameter(at.hi + 1)
    if kind == "split":
        width = b.parameter(b.between(2, 16))
        return at % width * b.parameter(at.hi // width.hi + 1) + at // width
    return at


def store(b: Builder) -> None:
    if b.scope.owned and b.chance(25):
        assign(b, b.pick(b.scope.owned))
        return
    place = b.array("out")[own_index(b)]
    assign(b, place, place if b.chance(25) else None)
    b.scope.owned += (place,)


def compound_store(b: Builder) -> None:
    type = b.any_type()
    array = b.array("acc", type, None if type.wraps else (-MAX_TERM, MAX_TERM))
    if type.wraps and b.chance(40):
        b.emit(f"{array[own_index(b)]} {b.pick('&|^')}= {integer(b, 2).text};")
    else:
        b.emit(f"{array[own_index(b)]} {b.pick('+-')}= {term(b, type).text};")


def store_beside_reads(b: Builder) -> None:
    """Reads and writes one array, perhaps through two pointers, without a conflict."""
    array, at = b.array("out"), b.position()
    source = b.alias(array, 0) if b.chance(50) else array
    kind = b.pick(["same", "interleaved", "other half", "swap"])
    if kind == "same":
        assign(b, array[at], source[at])
    elif kind == "interleaved":
        assign(b, array[at * 2], source[at * 2 + b.pick([1, 3])])
    elif kind == "other half":
        assign(b, array[at], source[at + b.parameter(at.hi + 1)])
    else:
        near, far = array[at], source[b.parameter(2 * at.hi + 1) - at]
        if b.cxx:
            b.emit(f"std::swap({near}, {far});")
        else:
            saved = b.local(near)
            b.emit(f"{near} = {far};", f"{far} = {saved};")


def store_through_function(b: Builder) -> None:
    array, at = b.array("out", form="pointer"), own_index(b)
    place, type = array[at], array.type
    new, name = stored(value(b), type), b.global_name("put")
    if b.cxx and b.chance(50):
        b.emit(f"auto {name} = [&]({type} v) {{ {place} = v; }};", f"{name}({new.text});")
    else:
        b.definitions.append(f"static void {name}({type} *p, long k, {type} v) {{ p[k] = v; }}")
        b.emit(f"{name}({array.name}, {at.text}, {new.text});")


def store_row(b: Builder) -> None:
    """Through a derived pointer, a pointer to arrays, or a table of rows."""
    array, at, size = b.array("out", form="pointer"), b.position(), b.between(1, b.room)
    pitch, type = b.parameter(size + b.pick([0, 0, 3])), array.type
    array.reach(0, (at.hi + 1) * pitch.hi - 1)
    row, j, start = b.name("row"), b.name("j"), f"{array.name} + {at * pitch}"
    kind = b.pick(["indexed", "bumped", "matrix", "table", "library"])
    if kind == "library":
        source = b.array("in", type, form="pointer")
        source.reach(0, size - 1)
        how = f"memcpy({start}, {source.name}" if b.chance(50) else f"memset({start}, 0"
        b.emit(f"{how}, {b.parameter(size)} * sizeof({type}));")
        return
    if kind == "matrix":
        b.before.append(f"{type} (*{row})[{pitch.hi}] = ({type} (*)[{pitch.hi}]){array.name};")
    elif kind == "table":
        b.before += [
            f"static {type} *{row}[{at.hi + 1}];",
            f"for (long k = 0; k <= {at.hi}; ++k)"
            f" {row}[{at.hi} - k] = {array.name} + k * {pitch.hi};",
        ]
    else:
        b.emit(f"{type} *{row} = {start};")
    place = {"indexed": f"{row}[{j}]", "bumped": f"*{row}++"}.get(kind, f"{row}[{at.text}][{j}]")
    with b.block(f"for (int {j} = 0; {j} < {b.parameter(size)}; ++{j})"):
        b.scope.values += (Expr(j, I32, 0, size - 1),)
        assign(b, Expr(place, type, *array.holds))


def recurrence_in_a_row(b: Builder) -> None:
    """The inner loop is dependent, and the marked one is not."""
    array, at = b.array("out"), b.position()
    with inner_loop(b) as j:
        start = at * b.parameter(j.hi + 2)
        assign(b, array[start + j + 1], array[start + j])


def struct_array(b: Builder) -> Array:
    """Padding is spelled out, so that every byte has a defined value."""
    members = {b.name("m"): b.any_type() for _ in range(b.between(2, 4))}
    lines, offset = [], 0
    widest = max(type.bits for type in members.values()) // 8
    for name, size in [*((name, type.bits // 8) for name, type in members.items()), ("", widest)]:
        if gap := -offset % size:
            lines.append(f"char {b.name('pad')}[{gap}];")
        lines += [f"{members[name]} {name};"] if name else []
        offset += gap + size
    struct = f"struct {b.global_name('Item')}"
    b.definitions += [f"{struct} {{", *lines, "};"]
    b.arrays.append(Array(b.name("items"), U8, U8.data, struct=struct, members=members))
    return b.arrays[-1]


def store_struct(b: Builder) -> None:
    array, at = struct_array(b), b.position()
    written, read = b.random.sample(list(array.members), 2)

    def member(item: str, name: str) -> Expr:
        return Expr(f"{item}.{name}", array.members[name], *array.members[name].data)

    item, copy = array[at].text, b.name("item")
    kind = b.pick(["member", "pointer", "copy"])
    if kind == "member":
        assign(b, member(item, written), member(array[at + b.between(0, 2)].text, read))
    elif kind == "pointer":
        b.emit(f"{array.struct} *{copy} = &{item};")
        assign(b, member(f"(*{copy})", written), member(f"(*{copy})", read))
    else:
        b.emit(f"{array.struct} {copy} = {item};", f"@probeWrite(&{copy}, sizeof {copy});")
        assign(b, member(copy, written), member(copy, read))
        b.emit(f"{item} = {copy};")


def permutation(b: Builder, at: Expr) -> Array:
    array = b.array("to", b.index_type(0, at.hi), (0, at.hi))
    array.fill = "k"
    array.then.append(
        f"for (long k = 1; k <= {at.hi}; ++k)"
        " { long j = draw(0, k), t = $[k]; $[k] = $[j]; $[j] = t; }"
    )
    return array


def scatter(b: Builder) -> None:
    at = b.position()
    place = b.array("out")[permutation(b, at)[at]]
    assign(b, place, place if b.chance(30) else None)
