"""Runs tools in turns, and checks each answer."""

import statistics
import sys
from dataclasses import dataclass, field
from pathlib import Path

from tests.benchmarks import tools
from tests.benchmarks.tools import Run, Tool

ROUNDS = 5


@dataclass(eq=False)
class Trial:
    tool: Tool
    path: Path | None
    cores: int = 1
    rounds: int = ROUNDS
    says: str | None = None
    """What the output must hold, where the tool's own test does not apply."""
    finds: Path | None = None
    """What the tool reads without being given it."""
    runs: list[Run] = field(default_factory=list)

    def run(self) -> None:
        read = self.path or self.finds
        files = [] if read is None else [*read.rglob("*.jsonl")] or [read]
        lines = sum(map(count_lines, files))  # Which also brings the files into the page cache.
        result = tools.run([*self.tool.command, *filter(None, [self.path])], self.cores)
        is_right = self.says in result.output if self.says else self.tool.accepts(result, lines)
        if not is_right:
            sys.exit(f"{self.tool.name} gave a wrong answer on {self.path}: {result.output[-500:]}")
        self.runs.append(result)

    @property
    def seconds(self) -> float:
        return statistics.median(run.seconds for run in self.runs)

    @property
    def cells(self) -> str:
        times = [run.seconds for run in self.runs]
        memory = max(run.megabytes for run in self.runs)
        return f"{self.seconds:.2f} s ({min(times):.2f} to {max(times):.2f}) | {memory:,.0f} MB"


def count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(chunk.count(b"\n") for chunk in iter(lambda: file.read(1 << 20), b""))


def race(trials: list[Trial]) -> None:
    """Take turns, so that a slow spell of the machine falls on all alike."""
    for round in range(max(trial.rounds for trial in trials)):
        for trial in dict.fromkeys(trials):
            if round < trial.rounds:
                trial.run()
