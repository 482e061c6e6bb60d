"""Programs that are right pass the cases for verifiers and readers, and each mistake fails one."""

import json
import sys
from pathlib import Path

import pytest

from runwire.catalog import built_in_names, load_catalog
from runwire_generator.conformance import runner
from runwire_generator.conformance.readers import reader_cases
from runwire_generator.conformance.streams import stream_cases
from tests.protocols import CHAT, write_protocol
from tests.support import cli

READER = [sys.executable, str(Path(__file__).with_name("plain_reader.py"))]
STREAM = {
    "sequence": {"field": "n", "from": 0},
    "scopes": {
        "run": {"order": "start call* stop"},
        "call": {"in": "run", "key": "/id", "order": "ask answer", "match": "/tool"},
    },
}


def first_fault(events):
    """The rules of `STREAM`, written out. Returns the position, the rule and the scope."""
    state, number, calls = "before", 0, {}
    for position, event in enumerate(events):
        kind, id = event["type"], event.get("id")
        if state == "after" and kind == "start" and event["n"] == 0:
            number = 0
        if event["n"] != number:
            return position, "sequence-gap" if event["n"] > number else "sequence-order", "run"
        number += 1
        if kind == "start":
            if state == "open":
                return position, "already-open", "run"
            state = "open"
        elif kind == "answer":
            if id not in calls:
                return position, "unopened", "call"
            if calls.pop(id) != event["tool"]:
                return position, "mismatch", "call"
        elif state != "open":
            return position, "missing-start" if state == "before" else "after-end", "run"
        elif kind == "ask":
            if id in calls:
                return position, "already-open", "call"
            calls[id] = event["tool"]
        elif calls:
            return position, "unclosed", "call"
        else:
            state = "after"
    return None if state == "after" else (len(events), "missing-end", "run")


def answers(case, change=lambda finding: [finding], delay=0):
    lines = ["ok []"] * (len(case.events) + 2)
    if fault := first_fault(list(map(json.loads, case.events))):
        position, rule, scope = fault
        finding = {"rule": rule, "severity": "error", "scope": scope, "message": ""}
        lines[position + delay] = f"ok {json.dumps(change(finding))}"
    return lines[:-1]


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    fields = {"n": {"type": "integer"}, "id": {"type": "string"}, "tool": {"type": "string"}}
    fields["type"] = {"enum": ["start", "ask", "answer", "stop"]}
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    folder = write_protocol(
        tmp_path_factory.mktemp("calls"),
        schema,
        stream=STREAM,
        envelopes={"main": {"kind": "type"}},
    )
    return stream_cases(load_catalog(folder))


def test_a_verifier_that_is_written_out_passes(cases):
    assert [case.problem(answers(case)) for case in cases] == [None] * len(cases)
    rules = "missing-start missing-end after-end unopened unclosed already-open mismatch"
    expected = {None, "sequence-gap", "sequence-order", *rules.split()}
    assert {case.fault and case.fault.rule for case in cases} == expected


@pytest.mark.parametrize(
    "mistake",
    [
        {"delay": 1},
        {"change": lambda finding: []},
        {"change": lambda finding: [finding, finding]},
        {"change": lambda finding: [finding | {"rule": "other"}]},
        {"change": lambda finding: [finding | {"scope": "other"}]},
        {"change": lambda finding: [finding | {"severity": "note"}]},
        {"change": lambda finding: [finding | {"message": None}]},
        {"change": lambda finding: finding},
    ],
)
def test_a_verifier_with_a_mistake_fails_every_broken_stream(cases, mistake):
    failed = [case for case in cases if case.problem(answers(case, **mistake))]
    assert failed == [case for case in cases if case.fault]


def test_a_verifier_that_stops_answering_fails(cases):
    passed, failures = runner.run([sys.executable, "-c", "print('ok []')"], cases, 10, "verifier")
    assert passed == 0
    assert failures[0].problem == f"the verifier stopped, with {len(cases)} cases unanswered"


def test_a_catalog_without_rules_has_nothing_to_verify(tmp_path):
    done = cli("conformance", write_protocol(tmp_path), "--test", "verifier", "--", "cat")
    assert done.returncode == 2 and "has no order rules" in done.stderr


@pytest.mark.parametrize(
    ("mistake", "name"),
    [
        ("bom", "jsonl with a BOM"),
        ("chunks", "sse with multi-byte characters"),
        ("separators", "jsonl with multi-byte characters"),
        ("lines", "sse with data on several lines"),
        ("stops", "sse with an event in the middle that is cut off"),
    ],
)
def test_a_reader_with_a_mistake_fails(mistake, name):
    passed, failures = runner.run([*READER, mistake], reader_cases(load_catalog(CHAT)), 10)
    assert passed and name in [failure.case.name for failure in failures]


def test_a_reader_that_follows_the_standard_passes():
    done = cli("conformance", CHAT, "--test", "reader", "--", *READER)
    assert (done.returncode, done.stdout) == (0, "24 of 24 cases passed\n")


@pytest.mark.slow
@pytest.mark.parametrize("name", built_in_names())
def test_that_reader_passes_for_every_built_in_catalog(name):
    cases = reader_cases(load_catalog(name))
    assert runner.run(READER, cases, 10) == (len(cases), [])
