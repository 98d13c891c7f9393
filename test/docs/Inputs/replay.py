"""Runs the console blocks of a page, and checks the output and the source code that it shows.

In a line of output, `...` stands for any text. Output that the page leaves out is ignored.
"""

import re
import subprocess
import sys
from pathlib import Path


def check_code(page: Path) -> None:
    pattern = r"\]\((\S+\.cpp)\):\n\n```cpp\n(.*?)```"
    for link, code in re.findall(pattern, page.read_text(), re.DOTALL):
        if code not in (page.parent / link).read_text():
            sys.exit(f"{page} shows code that is not in {link}")


def replay(page: Path, folder: Path) -> None:
    blocks = re.findall(r"```console\n(.*?)```", page.read_text(), re.DOTALL)
    for step in re.split(r"(?m)^\$ ", "".join(blocks))[1:]:
        command, *shown = step.splitlines()
        print("$", command, flush=True)
        result = subprocess.run(
            f"exec 2>&1; {command}", shell=True, cwd=folder, capture_output=True, text=True, check=True
        )
        for line in shown:
            if not re.search(".*".join(map(re.escape, line.split("..."))), result.stdout):
                sys.exit(f"expected: {line}\ngot:\n{result.stdout}")


if __name__ == "__main__":
    check_code(Path(sys.argv[1]))
    replay(Path(sys.argv[1]), Path(sys.argv[2]))
