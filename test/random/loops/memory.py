"""Declares and fills the arrays of a case, once all their indices are known."""

from __future__ import annotations

from loops.builder import Array, Builder
from loops.scalars import I64, literal

MAX_STACK_ELEMENTS = 4000


def draw(b: Builder, lo: int, hi: int) -> str:
    if b.chance(20):  # Few values make ties and equalities common.
        lo, hi = max(lo, -2), min(hi, 3)
    return f"draw({literal(lo).text}, {literal(-1 if hi > I64.hi else hi).text})"


def fill(b: Builder, array: Array, first: str, size: int) -> list[str]:
    values = {f".{name}": draw(b, *type.data) for name, type in array.members.items()}
    values = values or {"": array.fill or draw(b, *array.holds)}
    lines = [f"for (long k = 0; k < {size}; ++k) $[k]{m} = {value};" for m, value in values.items()]
    return [line.replace("$", first) for line in lines + array.then]


def is_ordinary(array: Array) -> bool:
    special = array.fill or array.then or array.struct or array.form == "vector"
    return array.holds == array.type.data and not special


def group(b: Builder) -> list[dict[Array, int]]:
    """For each block of memory, the arrays in it with the element that each points to."""
    blocks: list[dict[Array, int]] = []
    for array in b.arrays:
        if array.alias:
            continue
        block = {array: 0} | {p: p.alias[1] for p in b.arrays if p.alias and p.alias[0] is array}
        start = min(offset + p.lo for p, offset in block.items())
        hosts = [
            host
            for host in blocks
            if all(is_ordinary(p) and p.type == array.type for p in [*host, array])
        ]
        # Arrays that touch without overlapping test the edges of footprints.
        if hosts and b.chance(30):
            host = b.pick(hosts)
            start -= size_of(host)
        else:
            blocks.append(host := {})
        host.update({p: offset - start for p, offset in block.items()})
    return blocks


def size_of(block: dict[Array, int]) -> int:
    return max(offset + array.hi + 1 for array, offset in block.items())


def declare_container(b: Builder, array: Array, size: int) -> list[str]:
    name, type = array.name, array.struct or array.type.name
    forms = [f"{type} {name}[{size}] = {{}};"] * (size <= MAX_STACK_ELEMENTS)
    forms.append(f"static {type} {name}[{size}];")
    if b.cxx:
        vector = f"std::vector<{type}> {name}({size});"
        forms = [vector] if array.form == "vector" else [*forms, vector, vector]
    watch = f"watch(&{name}[0], {size} * sizeof({type}));"
    return [b.pick(forms), watch, *fill(b, array, name, size)]


def declare_block(b: Builder, block: dict[Array, int]) -> list[str]:
    first, size = next(iter(block)), size_of(block)
    alone = len(block) == 1 and first.lo == 0 and not first.assigned
    if first.form == "vector" or (alone and first.form == "any" and b.chance(30)):
        return declare_container(b, first, size)

    name, type = b.name("block"), first.struct or first.type.name
    lines = [f"{type} *{name} = ({type} *)allocate({size} * sizeof({type}), {b.between(0, 1)});"]
    lines += fill(b, first, name, size)
    for array, offset in block.items():
        pointer = f"{name} + {offset}" if offset else name
        if array.assigned:
            lines.append(f"{array.name} = {pointer};")
        elif alone and b.cxx and array.form == "any" and b.chance(25):
            lines.append(f"std::span<{type}> {array.name}({name}, {size});")
        else:
            lines.append(f"{type} *{array.name} = {pointer};")
    return lines


def declare_arrays(b: Builder) -> list[str]:
    return [line for block in group(b) for line in declare_block(b, block)]
