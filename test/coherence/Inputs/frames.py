"""frames.py PLAIN MARKED SLACK: each line has a name, a result and a level's bytes of stack."""

import sys
from pathlib import Path

plain, marked = (Path(name).read_text().splitlines() for name in sys.argv[1:3])
failed = not plain
for right, got in zip(map(str.split, plain), map(str.split, marked), strict=True):
    print(*right, "->", *got[1:])
    failed |= got[:2] != right[:2] or int(got[2]) > int(right[2]) + int(sys.argv[3])
sys.exit(failed)
