"""Times emitting against the least that the standard library would do."""

import json
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

import runwire
from runwire.emit import FileSink, Journal
from tests.benchmarks import streams

ROUNDS = 15
SIZE = 4_000_000


def fastest(jobs: dict[str, Callable[[], object]]) -> dict[str, float]:
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(ROUNDS):
        for name, job in jobs.items():
            started = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - started)
    return best


def emitting() -> Iterator[tuple[str, float, float]]:
    """Terminal events are left out: their cost is that of the disk's sync."""
    data = b"".join(streams.runs("productize", SIZE))
    lines = [line for line in data.splitlines() if b'"run.completed"' not in line]
    plain = list(map(json.loads, lines))
    payloads = [event.payload for event in runwire.read(lines)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "events.jsonl")

        def write() -> None:
            with path.open("ab", buffering=0) as file:
                for event in plain:
                    file.write(f"{json.dumps(event)}\n".encode())
            path.unlink()

        def emit() -> None:
            with FileSink(path) as sink:
                deque(map(Journal(sink, plain[0]["run_id"]).emit, payloads), 0)
            path.unlink()

        best = fastest({"write": write, "emit": emit})
    name = "`Journal.emit` to a file, against `json.dumps` and a write"
    yield name, best["emit"] / len(lines), best["emit"] / best["write"]
