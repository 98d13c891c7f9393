"""Talks to one running benchmark program. harness/harness.h lists its commands."""

import json
import select
import subprocess
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any


class Failure(Exception):
    pass


class TooSlow(Failure):
    pass


class Program:
    def __init__(self, file: Path, size: int, environment: dict[str, str], notes: Path) -> None:
        """Its messages, and its profile if `environment` asks for one, are put beside `notes`."""
        self.messages = notes.with_suffix(".log")
        self.profile = Path(environment.get("PARLOOP_PROFILE", notes))
        with self.messages.open("w") as messages:
            self.process = subprocess.Popen(
                [file, str(size)],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=messages,
            )

    def ask(self, command: str, most_seconds: float | None = None) -> dict[str, float]:
        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):
            self.process.stdin.write(f"{command}\n".encode())
            self.process.stdin.flush()
        if not select.select([self.process.stdout], [], [], most_seconds)[0]:
            self.stop()
            raise TooSlow(f"it took over {most_seconds} s")
        if not (line := self.process.stdout.readline()):
            self.finish()
            raise Failure("it stopped early")
        answer: dict[str, float] = json.loads(line)
        return answer

    def finish(self) -> None:
        if self.process.returncode is None:
            self.process.communicate()
        if status := self.process.returncode:
            raise Failure(self.messages.read_text().strip() or f"exit status {status}")

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(BrokenPipeError):  # A command may be left in the buffer.
            assert self.process.stdin
            self.process.stdin.close()

    def has_loaded(self, library: str) -> bool:
        return f"/{library}" in Path(f"/proc/{self.process.pid}/maps").read_text()

    def loops(self) -> list[dict[str, Any]]:
        """Ends the program, and gives the entries of parloop's profile."""
        self.finish()
        return list(json.loads(self.profile.read_text())["loops"])

    def device_seconds(self, device: str) -> dict[str, float]:
        """Totals over the program's life."""
        loops = self.loops()
        runs = sum((Counter(loop["runs"]) for loop in loops), Counter[str]())
        if set(runs) != {device}:
            raise Failure(f"it did not run only on {device}: {dict(runs)}")
        parts = ("kernel", "inspector")
        return {part: sum(loop[f"{part}_seconds"] for loop in loops) for part in parts}
