"""Counts outcomes, and writes a reproducer for each failure."""

from __future__ import annotations

import re
import shlex
from collections import Counter, defaultdict
from pathlib import Path

from building import file_stem, recipe
from cases import render, split
from checking import Outcome

SHOWN_REASONS = 10
SHOWN_MESSAGE_LINES = 40


def generalise(reason: str) -> str:
    """Drops the names and numbers in which two messages of one kind differ."""
    return re.sub(r"\d+", "N", re.sub(r"(?<!\w)'[^']*'", "X", reason))


class Report:
    def __init__(self, reproducers: Path) -> None:
        self.reproducers = reproducers
        self.failures = 0
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.tuned: dict[str, Counter[str]] = defaultdict(Counter)
        # By device and reason, the seeds of independent loops that ran sequentially.
        self.missed: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))

    def write_reproducer(self, outcome: Outcome, what: str) -> None:
        program, cases = outcome.program, outcome.cases
        stem = f"{'seed' if len(cases) == 1 else 'batch'}{cases[0].seed}-{outcome.device}"
        stem, suffix = stem.replace(":", ""), Path(program.name).suffix
        files = split(render(cases)[0])
        commands = recipe(stem, suffix, list(files), program.compiler, program.foreign)
        notes = [
            f"{what}. To reproduce:",
            *(f"  {shlex.join(command)}" for command in commands),
            f"  PARLOOP_DEVICE={outcome.device} ./{stem}",
            "The plain build prints:",
            *(f"  {case.seed} {case.checksum}" for case in cases),
            *outcome.messages.splitlines()[-SHOWN_MESSAGE_LINES:],
        ]
        self.reproducers.mkdir(parents=True, exist_ok=True)
        files["main"] = "".join(f"// {note}\n" for note in notes) + files["main"]
        for part, text in files.items():
            (self.reproducers / (file_stem(stem, part) + suffix)).write_text(text)
        print(f"{self.reproducers / stem}{suffix}: {what}", flush=True)

    def add(self, outcome: Outcome) -> None:
        counts, case = self.counts[outcome.device], outcome.cases[0]
        counts["cases"] += len(outcome.cases)
        if outcome.fault:
            self.failures += 1
            counts["failed"] += 1
            self.write_reproducer(outcome, outcome.fault)
            return
        counts[case.verdict] += 1
        counts["launches"] += outcome.launches.total()
        counts["parallel launches"] += outcome.launches.total() - outcome.launches["sequential"]
        self.tuned[outcome.device].update(outcome.tuned)
        counts[f"parallel {case.verdict}"] += outcome.parallel
        if case.verdict == "dependent" and outcome.parallel:
            # The conflict may be on a value that is never used, so this needs a look.
            self.write_reproducer(
                outcome, "note: dependent, but ran in parallel with the right result"
            )
        elif case.verdict == "independent" and not outcome.parallel and outcome.reasons:
            self.missed[outcome.device][generalise(outcome.reasons[0])].append(case.seed)

    def share(self, device: str) -> float:
        """The percentage of independent loops that ran in parallel."""
        counts = self.counts[device]
        return 100 * counts["parallel independent"] / max(counts["independent"], 1)

    def show(self) -> None:
        for device, counts in self.counts.items():
            print(f"{device}: {counts['cases']} cases, {counts['failed']} failed")
            for verdict in ("independent", "dependent", "trivial", "launches"):
                print(f"  {counts[verdict]} {verdict}, {counts[f'parallel {verdict}']} in parallel")
            print(f"  {self.share(device):.1f}% of the independent ones ran in parallel")
            if tuned := sorted(self.tuned[device].items()):
                print("  tuned kernels:", ", ".join(f"{count} {kind}" for kind, count in tuned))
            commonest = sorted(self.missed[device].items(), key=lambda item: -len(item[1]))
            for reason, seeds in commonest[:SHOWN_REASONS]:
                print(f"  {len(seeds):6} {reason} (seeds {', '.join(map(str, seeds[:3]))})")
