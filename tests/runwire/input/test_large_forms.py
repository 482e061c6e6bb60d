"""A long array or log is taken a block at a time, and gives what its lines would."""

import json
import random

import pytest

import runwire
from tests.support import record, write_json

COUNT = 6000
FAULTY = {17, 2500, 2501, 5999}
TRAPS = ['},{"type":"a"', "\\", '"', "]", "{", "é\n", " "]


def events():
    dice = random.Random(1)
    for n in range(COUNT):
        text = "".join(dice.choices(TRAPS, k=8))
        inner = [{"type": "a", "text": text}] * dice.randrange(4)
        yield {"type": "a", "n": str(n) if n in FAULTY else n, "inner": inner}


def lines(prefix, ending="\n"):
    return lambda all: "".join(f"{prefix}{json.dumps(event)}{ending}" for event in all)


FORMS = {
    "one line": json.dumps,
    "compact": lambda all: json.dumps(all, separators=(",", ":"), ensure_ascii=False),
    "indented": lambda all: json.dumps(all, indent=2),
    "indented, CRLF": lambda all: json.dumps(all, indent=2).replace("\n", "\r\n"),
    "a line each": lambda all: "[\n" + ",\n".join(map(json.dumps, all)) + "\n]\n",
    "times": lines("2026-03-14T09:26:53.1234567Z "),
    "service, CRLF": lines("agent-1  | ", "\r\n"),
}


@pytest.fixture
def schema(tmp_path):
    fields = {"type": {"const": "a"}, "n": {"type": "integer"}, "inner": {}}
    return write_json(tmp_path / "e.json", record(["type", "n"], **fields))


@pytest.mark.parametrize("form", FORMS)
def test_each_fault_has_the_line_on_which_its_event_begins(schema, form):
    text = FORMS[form](list(events()))
    starts = [text.rindex("{", 0, text.index(f'"{n}"')) for n in sorted(FAULTY)]
    report = runwire.validate(text.encode(), schema, every_occurrence=True)
    assert report.events == COUNT
    assert [f.line for f in report if f.rule == "schema"] == [
        text.count("\n", 0, start) + 1 for start in starts
    ]


@pytest.mark.parametrize("form", FORMS)
def test_every_event_comes_through_whole(schema, form):
    saved = FORMS[form](list(events())).encode()
    converted = runwire.convert(saved, "cloudevents", schema, on_error=lambda _: None)
    assert [json.loads(line)["data"] for line in converted] == list(events())


def test_a_log_line_among_prefixed_events_is_reported(schema):
    saved = FORMS["times"](list(events())).splitlines(keepends=True)
    saved.insert(4000, "2026-03-14T09:26:53.1234567Z Retrying\n")
    report = runwire.validate("".join(saved).encode(), schema)
    assert (report.events, [f.line for f in report if f.rule == "not-json"]) == (COUNT, [4001])


def test_a_torn_event_in_one_line_is_named_as_a_cause(schema):
    saved = json.dumps(list(events())).replace('"n": 3000, ', '"n": [[', 1)
    report = runwire.validate(saved.encode(), schema)
    assert any("is torn and hides all that follow" in finding.message for finding in report)


def test_an_indented_array_that_is_cut_anywhere_has_one_error(schema):
    saved = json.dumps([{"type": "a", "n": n, "inner": ["some text"]} for n in (1, 2)], indent=2)
    for end in range(saved.index("}"), len(saved)):
        report = runwire.validate(saved[:end].encode(), schema)
        assert [f.rule for f in report if f.severity == "error"] == ["truncated-line"], end
