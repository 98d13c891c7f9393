"""Prints one line of totals for the results that `lit --output FILE` wrote."""

import json
import sys
from collections import Counter
from pathlib import Path

# A known failure has shown nothing, so it does not count as a pass.
OUTCOMES = {
    "PASS": "passed",
    "FLAKYPASS": "passed",
    "UNSUPPORTED": "skipped",
    "SKIPPED": "skipped",
    "XFAIL": "skipped",
    "EXCLUDED": "not asked for",
}

if __name__ == "__main__":
    tests = json.loads(Path(sys.argv[1]).read_text())["tests"]
    totals = Counter(OUTCOMES.get(test["code"], "failed") for test in tests)
    print(", ".join(f"{totals[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped")))
