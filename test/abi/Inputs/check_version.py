"""check_version.py HEADERS RECORD: fails if the ABI has changed and abi::Version has not.

RECORD holds the version and a hash of the headers' tokens. Comments and white space do not count.
"""

import hashlib
import re
import sys
from pathlib import Path

COMMENT = r"//[^\n]*|/\*.*?\*/"
TOKEN = r""""(?:\\.|[^"\\])*"|\w+|\S"""


def tokens_of(header: Path) -> list[str]:
    found = re.findall(f"{COMMENT}|({TOKEN})", header.read_text(), re.DOTALL)
    return [token for token in found if token]


def main(headers: Path, record: Path) -> str | None:
    text = " ".join(" ".join(tokens_of(header)) for header in sorted(headers.iterdir()))
    version = re.findall(r"uint32_t Version = (\d+) ;", text)[0]
    current = f"{version} {hashlib.sha256(text.encode()).hexdigest()}"
    recorded = record.read_text().strip()
    if current == recorded:
        return None
    if version == recorded.split()[0]:
        return (
            f"The headers in {headers} have changed, but abi::Version is still {version}.\n"
            "Raise it in Plan.h, so that the runtime refuses programs that were compiled before,\n"
            f"and run this test again. Only if no release has version {version} yet, keep it and\n"
            f"put this line in {record}:\n{current}"
        )
    return f"abi::Version is now {version}. Put this line in {record}:\n{current}"


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
