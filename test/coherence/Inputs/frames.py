"""frames.py PLAIN MARKED: each line has a name, a result and the bytes of stack for each level."""

import sys
from pathlib import Path

# The stack grows in steps of this size, so one more saved register may cost as much.
ALIGNMENT = 16

plain, marked = (Path(name).read_text().splitlines() for name in sys.argv[1:])
failed = not plain
for right, got in zip(map(str.split, plain), map(str.split, marked), strict=True):
    print(*right, "->", *got[1:])
    failed |= got[:2] != right[:2] or int(got[2]) > int(right[2]) + ALIGNMENT
sys.exit(failed)
