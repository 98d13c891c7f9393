"""Compiles what is out of date, and gathers the libraries that it runs on."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path


def with_headers(source: Path) -> set[Path]:
    names = re.findall(r'^#include "(.*)"', source.read_text(), re.MULTILINE)
    return {source}.union(*(with_headers(source.parent / name) for name in names))


@dataclass
class Job:
    """One compilation, which serves every peer that differs only in how it is run."""

    compiler: tuple[str, ...]
    source: Path
    programs: list[Path]
    inputs: set[Path]

    def is_stale(self) -> bool:
        # Not st_mtime, which stays old when `cp -a` or a package puts another plugin in place.
        newest = max(file.stat().st_ctime for file in self.inputs)
        return any(not file.exists() or file.stat().st_mtime < newest for file in self.programs)

    def run(self) -> bool:
        for program in self.programs:
            program.unlink(missing_ok=True)
        first, *others = self.programs
        if subprocess.call([self.compiler[0], self.source, *self.compiler[1:], "-o", first]):
            return False
        for program in others:
            shutil.copy(first, program)
        return True


def carry_libraries(parloop: Path, clangxx: str, folder: Path) -> None:
    for library in (parloop / "lib").glob("libparloop.so*"):
        shutil.copy(library, folder)
    for name in ("libOpenCL.so.1", "libomp.so.5", "libsleef.so.3"):
        found = Path(subprocess.check_output([clangxx, f"-print-file-name={name}"], text=True)[:-1])
        if found.exists():
            shutil.copy(found, folder)
