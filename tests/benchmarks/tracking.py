"""Times a `Tracker` against `summarize`, and late calls of one against early ones."""

import time
import warnings
from collections.abc import Iterator
from functools import partial
from statistics import median

import runwire
from tests.benchmarks import streams
from tests.benchmarks.in_process import fastest

SIZE = 20_000_000
CHUNK = 1 << 16


def track(content: bytes) -> None:
    tracker = runwire.Tracker()
    for start in range(0, len(content), CHUNK):
        tracker.feed(content[start : start + CHUNK])
    tracker.close()
    tracker.runs()


def growth(lines: list[bytes]) -> tuple[float, float]:
    """Return the time of a `feed` and `runs` near the end, and its ratio to one near the start."""
    tracker, times = runwire.Tracker(), []
    for line in lines:
        started = time.perf_counter()
        tracker.feed(line)
        tracker.runs()
        times.append(time.perf_counter() - started)
    return median(times[-1000:]), median(times[-1000:]) / median(times[500:1500])


def rows() -> Iterator[tuple[str, float, float]]:
    warnings.simplefilter("ignore", runwire.StreamWarning)
    for catalog in streams.RUNS:
        content = b"".join(streams.runs(catalog, SIZE))
        jobs = {"ours": partial(track, content), "base": partial(runwire.summarize, content)}
        best = fastest(jobs)
        name = f"`Tracker` on {catalog}, against `summarize`"
        yield name, best["ours"] / content.count(b"\n"), best["ours"] / best["base"]
    one_run = streams.runs("claude-code", 2 * SIZE, lambda event: event | {"session_id": "s"})
    turns = b"".join(one_run).splitlines(keepends=True)
    one_turn = turns[:1] + [line for line in turns if b'"message":' in line]
    for name, lines in (("many turns", turns), ("one turn", one_turn)):
        yield (
            f"`feed` and `runs` after {len(lines):,} events in {name}, against 1,000",
            *growth(lines),
        )
