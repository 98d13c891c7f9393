from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

SECONDS = 300


@dataclass
class Result:
    out: str
    err: str
    fault: str  # Empty if it succeeded.


def run(
    command: Sequence[str | Path], folder: Path, settings: dict[str, str] | None = None
) -> Result:
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | (settings or {}),
            capture_output=True,
            text=True,
            errors="replace",
            timeout=SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return Result("", "", "hangs")
    status = done.returncode
    if status == -signal.SIGALRM:  # The harness limits each case.
        fault = "hangs"
    elif status < 0:
        fault = f"dies of {signal.Signals(-status).name}"
    else:
        fault = f"exits with status {status}" if status else ""
    return Result(done.stdout, done.stderr, fault)
