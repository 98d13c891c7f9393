"""The loops, and which of their spellings are built."""

from __future__ import annotations

from collections.abc import Sequence

from everyday import contractions, nests, windows
from everyday.description import Loop
from everyday.spelling import TRAITS, Spelling

LOOPS = {loop.name: loop for family in (contractions, nests, windows) for loop in family.LOOPS}
# Few spellings, which between them have every trait.
MIXED = ["reversed+size_t", "updates+nd", "in_place+outside+down", "helper+view+unsigned+inlined"]
IN_TURN = ["rows", "vectors", "rotated+rows"]


def parse(loop: Loop, name: str) -> Spelling:
    traits = [] if name == "natural" else name.split("+")
    if unknown := set(traits) - set(TRAITS):
        raise ValueError(f"unknown trait: {', '.join(sorted(unknown))}")
    return Spelling(loop, traits)


def spellings(loop: Loop, names: Sequence[str]) -> list[Spelling]:
    """The natural one, and those that differ from it and from each other."""
    if not names:
        names = [*MIXED, IN_TURN[[*LOOPS].index(loop.name) % len(IN_TURN)]]
    elif "each" in names:
        names = [*TRAITS, *(name for name in names if name != "each")]
    distinct: dict[str, Spelling] = {}
    for name in ["natural", *names]:
        spelling = parse(loop, name).simplified()
        distinct.setdefault(spelling.source(), spelling)
    return [*distinct.values()]
