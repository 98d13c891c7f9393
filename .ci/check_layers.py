"""check_layers.py CHECKOUT: checks the includes of compiler/ and runtime/ against the docs.

A row of the table in docs/architecture.md names a folder, and the folders beside it that it may
use. Those must be in earlier rows, so that there can be no circle.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

PAGE = "docs/architecture.md"
TREES = ("compiler", "runtime")
ROW = re.compile(r"^\| `((?:compiler|runtime)/\w+)` \|.*\|(.*)\|$", re.MULTILINE)
INCLUDE = re.compile(r'\s*#\s*include ["<]((?:compiler|runtime)/\w+)/')

Layers = dict[str, set[str]]


def read_layers(page: str) -> Layers:
    return {
        folder: {f"{folder.split('/')[0]}/{name}" for name in re.findall(r"\w+", uses)}
        for folder, uses in ROW.findall(page)
    }


def check_table(checkout: Path, layers: Layers) -> Iterator[str]:
    earlier: set[str] = set()
    for folder, uses in layers.items():
        if not (checkout / folder).is_dir():
            yield f"{PAGE}: there is no folder {folder}"
        for used in sorted(uses - earlier):
            yield f"{PAGE}: {folder} may use {used}, which is not in an earlier row"
        earlier.add(folder)


def check_source(checkout: Path, source: Path, layers: Layers) -> Iterator[str]:
    name = source.relative_to(checkout)
    folder = "/".join(name.parts[:2])
    if folder not in layers:
        yield f"{name}: {folder} has no row in {PAGE}"
        return
    for number, line in enumerate(source.read_text().splitlines(), 1):
        found = INCLUDE.match(line)
        if found and found[1] != folder and found[1] not in layers[folder]:
            yield f"{name}:{number}: {folder} may not use {found[1]}; see the table in {PAGE}"


def main(checkout: Path) -> str | None:
    layers = read_layers((checkout / PAGE).read_text())
    faults = list(check_table(checkout, layers))
    for tree in TREES:
        for source in sorted((checkout / tree).rglob("*")):
            if source.suffix in (".h", ".cpp"):
                faults += check_source(checkout, source, layers)
    return "\n".join(faults) or None


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
