"""`make bench`: prints the tables of docs/performance.md. Linux only; needs about 4 GB of disk."""

import platform
import re
import statistics
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from tests.benchmarks import in_process, streams, tools
from tests.benchmarks.tools import Run, Tool

FOLDER = Path("build/bench")
SIZE = 200_000_000
SLICE = 2_000_000
ROUNDS = 7


@dataclass
class Trial:
    tool: Tool
    path: Path | None
    cores: int = 1
    rounds: int = ROUNDS
    says: str | None = None
    """What the output must hold, for input that is not clean."""
    runs: list[Run] = field(default_factory=list)

    def run(self) -> None:
        files = [] if self.path is None else [*self.path.glob("*.jsonl")] or [self.path]
        lines = sum(map(count_lines, files))  # Which also brings the files into the page cache.
        result = tools.run([*self.tool.command, *filter(None, [self.path])], self.cores)
        is_right = self.says in result.output if self.says else self.tool.accepts(result, lines)
        if not is_right:
            sys.exit(f"{self.tool.name} gave a wrong answer on {self.path}: {result.output[:500]}")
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
    for round in range(ROUNDS):
        print(f"round {round + 1} of {ROUNDS}", file=sys.stderr)
        for trial in trials:
            if round < trial.rounds:
                trial.run()


def stream(name: str, catalog: str = "productize", size: int = SIZE, files: int = 1, **how) -> Path:
    return streams.write(FOLDER / name, streams.runs(catalog, size, **how), files)


def confirm_that_each_validates(contenders: list[Tool], catalog: str) -> None:
    """A tool that checked nothing would win. Each must notice one fault deep inside a line."""
    lines = b"".join(streams.runs(catalog, 1)).splitlines(keepends=True)
    index = max(n for n, line in enumerate(lines) if b'"text":' in line)
    lines[index] = lines[index].replace(b'"text":', b'"text":0,"was":', 1)
    path = FOLDER / f"{catalog}-one-fault.jsonl"
    path.write_bytes(b"".join(lines))
    for tool in contenders:
        result = tools.run([*tool.command, path])
        if not re.search(rf"^{len(lines)} 1$|\b1 failed|\b1 error", result.output, re.MULTILINE):
            sys.exit(f"{tool.name} did not find the one fault in {path}: {result.output[:500]}")


def against_peers(catalog: str) -> list[Trial]:
    contenders = [tools.runwire("--jobs", "1"), *tools.peers(catalog, FOLDER)]
    confirm_that_each_validates(contenders, catalog)
    whole = stream(f"{catalog}.jsonl", catalog)
    *quick, sourcemeta, python = contenders
    return [
        *(Trial(tool, whole) for tool in quick),
        Trial(sourcemeta, whole, rounds=3),
        Trial(python, stream(f"{catalog}-slice.jsonl", catalog, SLICE), rounds=3),
    ]


def other_commands(path: Path) -> Iterator[tuple[str, Trial, Trial, str]]:
    """Set each against the least that jq would have to do in its place."""
    for command, program in {"summary": 'select(.type == "result")', "convert": "."}.items():
        ours = Trial(tools.printing("runwire", tools.RUNWIRE, command), path, rounds=3)
        jq = Trial(tools.printing("jq", "jq", "-c", program), path, rounds=3)
        yield f"`{command}` of the Claude Code runs", ours, jq, "jq's"


def print_peers(catalog: str, trials: list[Trial]) -> None:
    size = trials[0].path.stat().st_size
    print(f"\n{catalog}: {size / 1e6:.0f} MB, {count_lines(trials[0].path):,} lines, one core\n")
    print("| Tool | Time | Peak memory | MB/s | Time against runwire |\n|---|--:|--:|--:|--:|")
    for trial in trials:
        speed = trial.path.stat().st_size / trial.seconds
        name = trial.tool.name + (" (2 MB slice)" if trial.path != trials[0].path else "")
        ratio = size / trials[0].seconds / speed
        print(f"| {name} | {trial.cells} | {speed / 1e6:,.1f} | {ratio:.2f} |")


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    fields = {catalog: against_peers(catalog) for catalog in streams.RUNS}
    clean, ajv, *_ = fields["productize"]
    one_job = tools.runwire("--jobs", "1")
    imports = Tool(
        "imports", [sys.executable, "-c", "import jsonschema_rs, msgspec"], lambda r, _: r.code == 0
    )
    bare = Trial(imports, None)
    small = Trial(tools.runwire(), stream("one-run.jsonl", size=1))
    drifting = stream("drift.jsonl", change=lambda e: {**e, "payload": {**e["payload"], "new": 1}})
    faulty = stream("faults.jsonl", change=lambda e: {**e, "seq": str(e["seq"])})
    cases = [
        (
            "The same runs in 20 files, two cores",
            Trial(tools.runwire(), stream("20-files", files=20), cores=2),
            ajv,
            "Ajv's readline",
        ),
        (
            "An unknown field on every line",
            Trial(one_job, drifting, says='unknown field "new"'),
            clean,
            "the clean",
        ),
        (
            "The same fault on every line",
            Trial(one_job, faulty, says=": 1 error"),
            clean,
            "the clean",
        ),
        (
            "Ten times the input",
            Trial(one_job, stream("large.jsonl", size=10 * SIZE)),
            clean,
            "the clean",
        ),
        (
            "The same runs in 5,000 files, one core",
            Trial(one_job, stream("5000-files", files=5000)),
            clean,
            "the clean",
        ),
        ("One run (37 kB)", small, bare, "the import"),
        *other_commands(fields["claude-code"][0].path),
    ]
    bases = [base for _, _, base, _ in cases if base.tool.name in ("imports", "jq")]
    race([*(t for trials in fields.values() for t in trials), *bases, *(c[1] for c in cases)])

    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    node = subprocess.check_output(
        ["node", "-p", "`Node ${process.version}, Ajv ${require('ajv/package.json').version}`"],
        text=True,
    )
    packages = ("jsonschema-rs", "msgspec", "jsonschema", "sourcemeta-jsonschema")
    print(
        f"{processor[1] if processor else platform.machine()}, Python {platform.python_version()}"
    )
    print(f"{node.strip()}, {', '.join(f'{name} {version(name)}' for name in packages)}")
    for catalog, trials in fields.items():
        print_peers(catalog, trials)
    print("\n| Case | Time | Peak memory | Ratio |\n|---|--:|--:|---|")
    for name, trial, base, whose in cases:
        print(f"| {name} | {trial.cells} | {trial.seconds / base.seconds:.2f} times {whose} time |")
    print("\n| In one process | Per event | Ratio |\n|---|--:|--:|")
    rows = [*(row for c in streams.RUNS for row in in_process.decoding(c)), *in_process.emitting()]
    for name, seconds, ratio in rows:
        print(f"| {name} | {seconds * 1e6:.1f} µs | {ratio:.2f} |")


if __name__ == "__main__":
    main()
