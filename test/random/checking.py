"""Runs a program on a device, and judges each of its cases. It needs no compiler."""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from cases import Case, Program
from processes import run

PARALLEL_DEVICES = ("cuda", "opencl", "cpu")
SOURCE = r"random\S*\.c(?:pp)?"
BAIL_OUT = re.compile(r"runs sequentially\W*(.*)")
BROKEN_KERNEL = re.compile(
    r"(not|n't|fail\w* to) (be )?(buil[dt]|compile|load)|internal error", re.I
)
DRIVER_ERROR = re.compile(r"OpenCL error|CUDA.error", re.I)
# Its name may have the number of a part before its kind, and a size after.
TUNED_KERNEL = re.compile(r", kernel \w+_\d+_(?:part\d+_)?([a-z_]+)\d*,")
# Oclgrind's reports.
STRAY_ACCESS = re.compile(r"data race at|Invalid (read|write) of size|divergence detected")


@dataclass
class Outcome:
    program: Program
    cases: list[Case]  # One, unless the fault shows only when they are together.
    device: str
    fault: str = ""
    messages: str = ""
    parallel: bool = False  # Every launch ran on the device.
    launches: Counter[str] = field(default_factory=Counter)  # By where they ran.
    reasons: list[str] = field(default_factory=list)  # For those that did not.
    tuned: set[str] = field(default_factory=set)  # The kinds of tuned kernel that ran.


def judge_loop(outcome: Outcome, line: str, stderr: str, profile: list[dict[str, int]]) -> bool:
    """Returns whether the marked loop on this line always ran in parallel."""
    program, kind = outcome.program, outcome.device.partition(":")[0]
    text = program.diagnostics + stderr
    said = re.findall(rf"^\S*{SOURCE}:{line}:.*", text, re.MULTILINE)
    outcome.messages += "".join(f"{message}\n" for message in said)
    reasons = [found[1] for found in map(BAIL_OUT.search, said) if found]
    outcome.reasons += reasons
    outcome.tuned |= {found[1] for found in map(TUNED_KERNEL.search, said) if found}
    outcome.tuned |= {"nests" for line in said if re.search(r"launch: cpu .* tiles? on", line)}

    runs = {
        where: sum(r.get(where, 0) for r in profile) for where in (*PARALLEL_DEVICES, "sequential")
    }
    outcome.launches.update(runs)
    ran = any(runs[where] for where in PARALLEL_DEVICES)
    expected = runs["sequential"] or (not ran and outcome.cases[0].verdict == "independent")
    if any(map(BROKEN_KERNEL.search, said)):
        outcome.fault = outcome.fault or "a kernel does not build"
    elif any(map(DRIVER_ERROR.search, said)):
        outcome.fault = outcome.fault or "the driver reports an error"
    elif kind in PARALLEL_DEVICES and expected and not reasons:
        outcome.fault = outcome.fault or "falls back in silence"
    return ran and not runs["sequential"]


def execute(folder: Path, program: Program, cases: list[Case], device: str) -> list[Outcome]:
    """Runs all the cases of a program, or just one."""
    only = [str(cases[0].seed)] if len(cases) == 1 else []
    libraries = os.pathsep.join(filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")]))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "profile.json")
        settings = {
            "PARLOOP_DEVICE": device,
            "PARLOOP_THREADS": os.environ.get("PARLOOP_THREADS", "3"),  # Even for small loops.
            "LD_LIBRARY_PATH": libraries,
            # No kernel is seen twice, so a lasting cache would only fill the disk.
            "POCL_CACHE_DIR": scratch,
            "CUDA_CACHE_PATH": scratch,
        }
        command: list[str | Path] = [folder / program.executable, *only]
        watched = {"PARLOOP_LOG": "launches", "PARLOOP_PROFILE": str(path)}
        result = run(command, folder, settings | watched)
        # Launches that are timed and logged are not deferred as others are.
        unwatched = run(command, folder, settings) if program.is_whole else result
        result = unwatched if unwatched.fault and not result.fault else result
        loops = json.loads(path.read_text())["loops"] if path.exists() and not result.fault else []

    # A message about a kernel that names no loop can only be traced by running cases alone.
    unplaced = [line for line in result.err.splitlines() if not re.search(SOURCE, line)]
    fault = result.fault or ("a kernel strays or races" if STRAY_ACCESS.search(result.err) else "")
    fault = fault or ("a kernel does not build" if any(map(BROKEN_KERNEL.search, unplaced)) else "")
    if fault:
        return [Outcome(program, cases, device, fault, result.err)]

    printed = set(result.out.splitlines()) & set(unwatched.out.splitlines())
    outcomes = []
    for case in cases:
        wrong = f"{case.seed} {case.checksum}" not in printed
        outcome = Outcome(program, [case], device, "WRONG RESULT" if wrong else "")
        # The first case answers for the loops of the prelude.
        parallel = [
            judge_loop(
                outcome, line, result.err, [x["runs"] for x in loops if x["line"] == int(line)]
            )
            for line, seed in program.marked.items()
            if seed == case.seed
        ]
        outcome.parallel = all(parallel)
        outcomes.append(outcome)
    return outcomes


def check(folder: Path, program: Program, device: str) -> list[Outcome]:
    if program.fault:
        fault = f"the compiler {program.fault}"
        return [Outcome(program, program.cases, device, fault, program.diagnostics)]
    together = execute(folder, program, program.cases, device)
    if len(together[0].cases) == 1:
        return together
    alone = [execute(folder, program, [case], device)[0] for case in program.cases]
    return alone if any(outcome.fault for outcome in alone) else together
