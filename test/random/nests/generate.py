"""Makes a case of one nest, which is launched up to three times."""

from __future__ import annotations

from cases import Case, indented

from nests import by_hand, contractions, grids, trees
from nests.writer import Writer

WEIGHTS = {
    trees.tree: 24,
    trees.near_miss: 8,
    trees.siblings: 6,
    contractions.product: 14,
    contractions.hoisted_product: 3,
    contractions.convolution: 4,
    contractions.nearest: 3,
    contractions.attention: 3,
    contractions.elimination: 3,
    by_hand.blocked: 4,
    by_hand.register_tile: 3,
    by_hand.unrolled: 2,
    by_hand.scratch_rows: 7,
    grids.stencil: 10,
    grids.recurrence: 5,
    grids.records: 3,
    grids.pixels: 3,
}


def generate(seed: int, cxx: bool) -> Case:
    w = Writer(seed, cxx)
    [family] = w.random.choices([*WEIGHTS], [*WEIGHTS.values()])
    family(w)
    w.arrays.finish()

    # Sizes come first, since the types of arrays may name them.
    names = sorted(w.parameters, key=lambda name: "*" in w.parameters[name])
    call = [f"nest{seed}({', '.join(names)});"]
    if w.exact:
        call = ["@feclearexcept(FE_INEXACT);", *call, "@require(!fetestexcept(FE_INEXACT));"]
    lines = [
        *w.globals,
        f"// {family.__name__} {w.arrays.hazard}".strip(),
        f"static void nest{seed}({', '.join(w.parameters[name] for name in names)}) {{",
        *w.before,
        *w.body,
        *w.after,
        "}",
        f"static void case{seed}(void) {{",
        f"for (int launch = 0; launch < {w.launches}; ++launch) {{",
        *w.sizes,
        *w.setup,
        *call,
        "}",
        "digestWatched();",
        "}",
    ]
    return Case(seed, indented(lines), ["nests.h"])
