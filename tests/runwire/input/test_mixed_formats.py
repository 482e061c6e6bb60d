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


def test_a_kind_that_two_formats_have_goes_where_its_fields_fit():
    gemini, codex = example("gemini-cli"), example("codex")
    loop = {**gemini[1], "type": "error", "severity": "warning", "message": "Loop detected"}
    del loop["role"], loop["content"]
    events = [*gemini[:-1], *codex[:2], loop, *codex[2:], gemini[-1]]
    assert [run.reason for run in runs(events)] == ["loop", None]
    assert runwire.validate(jsonl(events)).findings == []


def test_two_services_of_one_format_in_one_log():
    a, b = example("codex"), example("codex")
    b[0]["thread_id"], b[-1]["usage"]["output_tokens"] = "other", 7
    pairs = zip(a, b, strict=True)
    log = b"".join(b"a-1 | " + jsonl([x]) + b"b-1  | " + jsonl([y]) for x, y in pairs)
    for source in (log, list(runwire.convert(log))):
        found = [(run.outcome, run.output_tokens) for run in runwire.summarize(source)]
        assert found == [("succeeded", 410), ("succeeded", 7)]
    assert rules(runwire.validate(log)) == [("other-form", 1)]
    without_last = log[: log.rindex(b"b-1")]
    assert rules(runwire.validate(without_last)) == [("other-form", 1), ("missing-end", 14)]


def test_services_whose_ids_are_cut_off_stay_apart():
    start, done = example("codex")[1], example("codex")[-2:]
    failed = {"type": "turn.failed", "error": {"message": "boom"}}
    told = [("a", start), ("b", start), *(("b", event) for event in done), ("a", failed)]
    log = b"".join(f"{service}-1  | ".encode() + jsonl([event]) for service, event in told)
    for source in (log, list(runwire.convert(log))):
        assert [run.outcome for run in runwire.summarize(source)] == ["failed", "succeeded"]
