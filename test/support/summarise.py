"""Prints one line of totals for what `lit --xunit-xml-output FILE` wrote.

lit's JSON report will not do: it leaves out the unit tests that skip themselves.
"""

import sys
from collections import Counter
from xml.etree import ElementTree


def outcome_of(test: ElementTree.Element) -> str:
    if (skipped := test.find("skipped")) is not None:
        return "not asked for" if "not selected" in skipped.get("message", "") else "skipped"
    return "passed" if test.find("failure") is None else "failed"


if __name__ == "__main__":
    totals = Counter(map(outcome_of, ElementTree.parse(sys.argv[1]).iter("testcase")))
    print(", ".join(f"{totals[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped")))
