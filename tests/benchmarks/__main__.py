"""`make bench`: prints the tables of docs/performance.md. Linux only; needs about 6 GB of disk.

With the names of some groups as arguments, it runs only those.
"""

import platform
import re
import subprocess
import sys
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from tests.benchmarks import (
    cases,
    in_process,
    languages,
    python_decoding,
    streams,
    tools,
    tracking,
    typescript_sdk,
)
from tests.benchmarks.cases import FOLDER, Case, stream
from tests.benchmarks.server_sent import server_sent
from tests.benchmarks.tools import Tool
from tests.benchmarks.trials import Trial, count_lines, race

SLICE = 2_000_000
GROUPS = {**cases.GROUPS, "server_sent": server_sent}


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
        Trial(sourcemeta, whole, rounds=1),
        Trial(python, stream(f"{catalog}-slice.jsonl", catalog, SLICE), rounds=3),
    ]


def print_peers(catalog: str, trials: list[Trial]) -> None:
    size = trials[0].path.stat().st_size
    print(f"\n{catalog}: {size / 1e6:.0f} MB, {count_lines(trials[0].path):,} lines, one core\n")
    print("| Tool | Time | Peak memory | MB/s | Time against runwire |\n|---|--:|--:|--:|--:|")
    for trial in trials:
        speed = trial.path.stat().st_size / trial.seconds
        name = trial.tool.name + (" (2 MB slice)" if trial.path != trials[0].path else "")
        ratio = size / trials[0].seconds / speed
        print(f"| {name} | {trial.cells} | {speed / 1e6:,.1f} | {ratio:.2f} |")


def print_cases(cases: list[Case]) -> None:
    print("\n| Case | Time | Peak memory | Ratio | Aim |\n|---|--:|--:|---|--:|")
    for name, ours, base, whose, aim in cases:
        ratio = f"{ours.seconds / base.seconds:.2f} times {whose}"
        print(f"| {name} | {ours.cells} | {ratio} | {aim or ''} |", flush=True)


def print_rows(rows: Iterable[tuple[str, float, float]]) -> None:
    print("\n| In one process | Per event | Ratio |\n|---|--:|--:|")
    for name, seconds, ratio in rows:
        print(f"| {name} | {seconds * 1e6:.1f} µs | {ratio:.2f} |", flush=True)


def print_versions() -> None:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    node = subprocess.check_output(
        ["node", "-p", "`Node ${process.version}, Ajv ${require('ajv/package.json').version}`"],
        text=True,
    )
    packages = ("jsonschema-rs", "msgspec", "jsonschema")
    print(processor[1] if processor else platform.machine(), "Python", platform.python_version())
    print(f"{node.strip()}, {', '.join(f'{name} {version(name)}' for name in packages)}")


def main(groups: list[str]) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    print_versions()
    for catalog in streams.LINES if "peers" in groups else ():
        race(trials := against_peers(catalog))
        print_peers(catalog, trials)
    for name in filter(groups.__contains__, GROUPS):
        group = list(GROUPS[name]())
        race([trial for case in group for trial in (case.base, case.ours)])
        print_cases(group)
    if "python" in groups:
        print_rows([*python_decoding.rows(), *in_process.emitting()])
    if "tracking" in groups:
        print_rows(tracking.rows())
    if "languages" in groups:
        print_rows(languages.rows(FOLDER.resolve()))
    if "typescript_sdk" in groups:
        print_rows(typescript_sdk.rows(FOLDER.resolve()))


if __name__ == "__main__":
    main(sys.argv[1:] or ["peers", *GROUPS, "python", "tracking", "languages", "typescript_sdk"])
