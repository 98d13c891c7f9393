"""Copies a tree of headers, with [[parallel]] before every `for` that starts a line."""

import re
import sys
from pathlib import Path

LOOP = re.compile(rb"^([ \t]*)(for[ \t]*\()", re.MULTILINE)
# Clang wants a loop hint's attributes before it, and these expand to hints.
AFTER_HINT = re.compile(rb"((?:#\s*pragma|UNROLL|_PSTL_PRAGMA)[^\n]*\n[ \t]*)\[\[parallel\]\] ")


def main(source: Path, target: Path) -> None:
    for path in filter(Path.is_file, source.rglob("*")):
        copy = target / path.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        marked = LOOP.sub(rb"\1[[parallel]] \2", path.read_bytes())
        copy.write_bytes(AFTER_HINT.sub(rb"\1", marked))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
