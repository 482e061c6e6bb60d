"""Splits a stream into runs, and has each interpreted."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from runwire import pointers
from runwire.agents import interpreter
from runwire.agents.facts import Fact, Interpreter
from runwire.catalog.validators import is_time
from runwire.reading import Line

_MAX_LEADING = 100


@dataclass(eq=False)
class Run:
    catalog: str
    id: str | None
    interpreter: Interpreter


class Meaning(NamedTuple):
    run: Run
    line: Line | None
    """None for what became known at the end of the input."""
    time: str | None
    facts: list[Fact]


def meanings(lines: Iterable[Line]) -> Iterator[Meaning]:
    """Interpret each line. One without a run id belongs to the latest run.

    Lines that come before any id, and mean nothing by themselves, belong to the first run.
    """
    runs: dict[str | None, Run] = {}
    run = None
    leading: list[Meaning] = []
    for count, line in enumerate(lines):
        catalog, envelope = line.format
        stated = pointers.field_at(line.value, envelope.rules.run)
        run_id = stated if isinstance(stated, str) else run.id if run else None
        if leading and run_id is not None:
            runs[run_id] = runs.pop(None)
            runs[run_id].id = run_id
        if run_id not in runs:
            runs[run_id] = Run(catalog.name, run_id, interpreter(catalog.name)())
        run = runs[run_id]
        time = run.interpreter.time_of(line.event, pointers.field_at(line.value, envelope.time))
        facts = list(run.interpreter.facts(line.event))
        leading.append(Meaning(run, line, time if is_time(time) else None, facts))
        if run_id is not None or facts or count >= len(leading) or count >= _MAX_LEADING:
            yield from leading
            leading.clear()
    yield from leading
    for run in runs.values():
        yield Meaning(run, None, None, list(run.interpreter.finish()))
