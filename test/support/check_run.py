"""Holds a program built with parloop against its plain build.

  %check-run [--build 'DEVICE,... FLAGS']... SOURCE [FLAGS FOR BOTH COMPILERS]

Each --build compiles the program once and runs it on the devices named; the default is
'opencl,sequential -O2'. It must print what the plain build prints, and meet the markers that
expectations.py describes. Besides the values of PARLOOP_DEVICE, a device may be 'oclgrind', which
finds races and stray accesses, or, after 'opencl', 'oclgrind-small', which skips large programs.
'cpu-baseline' and 'cpu-avx2' are 'cpu' with narrower instructions.
A device that ends in '-verify' has PARLOOP_VERIFY set, 'opencl-chunks' has little memory,
'opencl-slices' cuts each launch as short as it can, and
'opencl-spirv' is the PoCL in BUILD/pocl, running SPIR-V.
A line `// flags: ...` adds options, `// parloop-flags: ...` some for parloop alone, and
`// with: FILE...` sources from Inputs beside the program.
Where ptxas is installed, it must accept the PTX of the first build. spirv-val must accept any
SPIR-V that is embedded.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from expectations import Expectations, Profile

OCLGRIND_DRIVER = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
OCLGRIND_REPORT = re.compile(
    r"data race at|Invalid (read|write) of size|divergence detected|OCLGRIND FATAL ERROR"
)
# The bytes that a program moves stand in for its work: unlike times, they never vary.
SMALL_BYTES = 1 << 20
SPIRV_MAGIC = re.compile(rb"(?s)(....)(?=\x03\x02\x23\x07\x00\x02\x01\x00)")


class Failure(Exception):
    pass


def run(command: Sequence[str | Path], **settings: str) -> subprocess.CompletedProcess[str]:
    """Logs the command so that it can be pasted into a shell; lit shows the log on failure."""
    words = list(map(str, command))
    print("$", shlex.join([*map("=".join, settings.items()), *words]), flush=True)
    result = subprocess.run(
        words, env=os.environ | settings, capture_output=True, errors="replace", check=False
    )
    print(result.stderr[:8000], end="", flush=True)
    if result.returncode != 0:
        raise Failure(f"{Path(words[0]).name} ended with status {result.returncode}")
    return result


@dataclass
class Checker:
    source: Path
    flags: list[str]
    scratch: Path
    parloop: Path
    expected: Expectations
    plain_output: str = ""
    last_profile: Profile | None = None

    def compile(
        self, compiler: Path, flags: list[str], program: Path
    ) -> subprocess.CompletedProcess[str]:
        standard = "-std=c23" if self.source.suffix == ".c" else "-std=c++20"
        return run(
            [compiler, standard, "-pthread", self.source, *self.flags, *flags, "-lm", "-o", program]
        )

    def run_plain(self, clang: Path) -> None:
        self.compile(clang, ["-O2", "-Wno-unknown-attributes"], self.scratch / "plain")
        self.plain_output = run([self.scratch / "plain"]).stdout

    def assemble(self, printed: str) -> None:
        modules = re.split(r"(?m)^(?=\.version )", printed)[1:]
        if not modules and "parallel" in self.expected.verdicts.values():
            raise Failure("no PTX was printed")
        for number, module in enumerate(modules):
            file = self.scratch / f"kernel{number}.ptx"
            file.write_text(module[: module.rindex("}") + 1] + "\n")
            run(["ptxas", "-arch=sm_80", "-O0", "-o", os.devnull, file])

    def validate_spirv(self, program: Path) -> None:
        """A plan holds each form after its length."""
        image = program.read_bytes()
        modules = list(SPIRV_MAGIC.finditer(image))
        if not modules and "parallel" in self.expected.verdicts.values():
            raise Failure("no SPIR-V was embedded")
        for number, found in enumerate(modules):
            file = self.scratch / f"kernel{number}.spv"
            file.write_bytes(image[found.end() :][: int.from_bytes(found[1], "little")])
            run(["spirv-val", "--target-env", "spv1.2", file])

    def is_small(self) -> bool:
        if self.expected.oclgrind is not None:
            return self.expected.oclgrind
        return self.last_profile is not None and self.last_profile.bytes_moved <= SMALL_BYTES

    def faults_on(self, device: str, program: Path, diagnostics: str) -> Iterator[str]:
        if device == "oclgrind-small" and not (OCLGRIND_DRIVER.exists() and self.is_small()):
            return
        folder = self.scratch / f"{program.name}-{device}"
        folder.mkdir()
        settings = {"PARLOOP_PROFILE": f"{folder}/%p.json"}
        judges_verdicts = not device.startswith(("sequential", "auto", "random"))
        if device.endswith("-verify"):
            settings["PARLOOP_VERIFY"], device = "1", device.removesuffix("-verify")
            judges_verdicts = False
        if device.endswith("-chunks"):
            settings["PARLOOP_MEMORY_LIMIT"], device = "48K", device.removesuffix("-chunks")
            judges_verdicts = False
        if device.endswith("-slices"):
            settings["PARLOOP_SLICE"], device = "1us", device.removesuffix("-slices")
        if device == "opencl-spirv":
            vendors = self.parloop / "pocl/etc/OpenCL/vendors"
            settings |= {"OCL_ICD_VENDORS": str(vendors), "PARLOOP_OPENCL": "spirv"}
            device = "opencl"
        if device.startswith("cpu-"):
            settings["PARLOOP_CPU"], device = device.removeprefix("cpu-"), "cpu"
        if device.startswith(("cpu", "random")):
            settings["PARLOOP_THREADS"] = "3"  # Or a small loop would get only one.
        if device.startswith("oclgrind"):
            # As the only driver there is, so that no kernel can run unchecked.
            (folder / "oclgrind.icd").write_text(f"{OCLGRIND_DRIVER}\n")
            settings |= {"OCL_ICD_VENDORS": str(folder), "OCLGRIND_DATA_RACES": "1"}
            device = "opencl"
        result = run([program], PARLOOP_DEVICE=device, **settings)

        yield from self.expected.output_faults(result.stdout, self.plain_output)
        if report := OCLGRIND_REPORT.search(result.stderr):
            yield f"Oclgrind reports: {report[0]}"
        if judges_verdicts:
            self.last_profile = profile = Profile()
            for file in folder.glob("*.json"):
                profile.add(json.loads(file.read_text()))
            kind = device.partition(":")[0]
            yield from self.expected.verdict_faults(kind, profile, diagnostics + result.stderr)

    def faults(self, driver: Path, builds: list[str]) -> Iterator[str]:
        for number, build in enumerate(builds):
            devices, *flags = shlex.split(build)
            program = self.scratch / f"program{number}"
            check_ptx = number == 0 and shutil.which("ptxas")
            compiled = self.compile(
                driver, [*flags, "--print-kernel=ptx"] if check_ptx else flags, program
            )
            if check_ptx:
                self.assemble(compiled.stdout)
            if any(flag.startswith("--targets=") and "spirv" in flag for flag in flags):
                self.validate_spirv(program)
            for device in devices.split(","):
                for fault in self.faults_on(device, program, compiled.stderr):
                    yield f"[{shlex.join([device, *flags])}] {fault}"


def words_after(marker: str, text: str) -> list[str]:
    found = re.search(rf"(?m)^// {marker}: (.*)", text)
    return shlex.split(found[1] if found else "")


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__.replace("%", "%%"), allow_abbrev=False)
    parser.add_argument("--parloop", type=Path, required=True, help="the build folder")
    parser.add_argument("--llvm", type=Path, required=True, help="the folder that holds clang")
    parser.add_argument("--scratch", type=Path, required=True, help="a folder to empty and use")
    parser.add_argument("--build", action="append")
    parser.add_argument("source", type=Path)
    parser.add_argument("flags", nargs=argparse.REMAINDER)
    args = parser.parse_args()

    shutil.rmtree(args.scratch, ignore_errors=True)
    args.scratch.mkdir(parents=True)
    text = args.source.read_text()
    flags = [*args.flags, *words_after("flags", text)]
    flags += [str(args.source.parent / "Inputs" / name) for name in words_after("with", text)]
    checker = Checker(
        args.source, flags, args.scratch, args.parloop, Expectations.read(args.source)
    )
    clang, driver = ("clang", "cc") if args.source.suffix == ".c" else ("clang++", "c++")
    faults: list[str] = []
    try:
        checker.run_plain(args.llvm / clang)
        builds = args.build or ["opencl,sequential -O2"]
        own = shlex.join(words_after("parloop-flags", text))
        builds = [f"{build} {own}" for build in builds]
        faults.extend(checker.faults(args.parloop / f"bin/parloop-{driver}", builds))
    except Failure as failure:
        faults.append(str(failure))
    for fault in faults:
        print("error:", fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
