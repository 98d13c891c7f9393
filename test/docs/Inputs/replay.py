"""replay.py PAGE BUILD FOLDER: runs a page's console blocks, and checks what the page shows.

The commands run in FOLDER, which is made to look like a built checkout. In a line of output, `...`
stands for any text. Output that the page leaves out is ignored.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path


def imitate_checkout(examples: Path, build: Path, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "build").mkdir(parents=True)
    (folder / "examples").symlink_to(examples)
    for name in ("bin", "cmake_install.cmake", "CPackConfig.cmake"):
        (folder / "build" / name).symlink_to(build / name)


def check_code(page: Path) -> None:
    pattern = r"\]\((\S+)\):\n\n```(?:cpp|cmake|yaml)\n(.*?)```"
    for link, code in re.findall(pattern, page.read_text(), re.DOTALL):
        if code not in (page.parent / link).read_text():
            sys.exit(f"{page} shows code that is not in {link}")


def replay(page: Path, folder: Path) -> None:
    blocks = re.findall(r"```console\n(.*?)```", page.read_text(), re.DOTALL)
    steps = re.split(r"(?m)^\$ ", "".join(blocks))[1:]
    if not steps:
        sys.exit(f"{page} shows no command")
    for step in steps:
        command, *shown = step.splitlines()
        print("$", command, flush=True)
        result = subprocess.run(
            f"exec 2>&1; {command}",
            shell=True,
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )
        if result.returncode != 0:
            sys.exit(f"it failed:\n{result.stdout}")
        for line in shown:
            pattern = ".*".join(re.escape(" ".join(part.split())) for part in line.split("..."))
            if not re.search(pattern, re.sub(" +", " ", result.stdout)):
                sys.exit(f"expected: {line}\ngot:\n{result.stdout}")


if __name__ == "__main__":
    page, build, folder = map(Path, sys.argv[1:])
    imitate_checkout(page.resolve().parent.parent / "examples", build, folder)
    check_code(page)
    replay(page, folder)
