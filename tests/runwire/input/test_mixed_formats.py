from dataclasses import replace
from itertools import permutations, zip_longest

import pytest

import runwire
from tests.support import example, jsonl, rules

NAMES = ["agent-code", "claude-code", "codex", "gemini-cli", "productize"]


def runs(events):
    return [replace(run, line=0) for run in runwire.summarize(jsonl(events))]


@pytest.mark.parametrize(("first", "second"), list(permutations(NAMES, 2)))
def test_one_format_after_another(first, second):
    a, b = example(first), example(second)
    assert runs(a + b) == runs(a) + runs(b)
    assert list(runwire.read(jsonl(a + b))) == [*runwire.read(jsonl(a)), *runwire.read(jsonl(b))]
    report = runwire.validate(jsonl(a + b))
    assert (report.catalogs, report.events, report.findings) == ((first, second), len(a + b), [])


def test_two_programs_that_write_to_one_pipe():
    a, b = example("claude-code"), example("codex")
    mixed = [event for pair in zip_longest(a, b) for event in pair if event]
    assert runs(mixed) == runs(a) + runs(b)


def test_a_fault_in_the_second_format_is_found():
    events = [*example("claude-code"), *example("codex")]
    events[-1]["usage"] = 7
    assert rules(runwire.validate(jsonl(events))) == [("schema", 16)]


def test_another_programs_lines_are_mentioned():
    events = [*example("codex"), {"type": "deploy.started"}, {"type": "deploy.failed"}]
    with pytest.warns(runwire.StreamWarning, match="2 lines of an unknown kind.*:9"):
        runwire.summarize(jsonl(events))
