"""A stream that is faulty throughout is explained as carefully at its end as at its start."""

import pytest

import runwire
from runwire.validation.learning import FIRST_REBUILD
from runwire.validation.order.order_checker import OrderChecker
from tests.support import example, jsonl, record, write_json


def test_a_second_fault_shows_after_many_of_the_first():
    update = next(event for event in example("productize") if event["kind"] == "session.update")
    faulty = update | {"seq": "1"}
    payload = update["payload"] | {"index": "0", "new": 1}
    report = runwire.validate(jsonl([*[faulty] * 1000, faulty | {"payload": payload, "ts": "x"}]))
    assert {(f.line, f.pointer, f.count) for f in report} == {
        (1, "/seq", 1001),
        (1001, "/ts", 1),
        (1001, "/payload/index", 1),
        (1001, "/payload/new", None),
    }


@pytest.mark.parametrize("method", ["step", "end"])
def test_the_stream_rules_hide_no_error_of_their_own(monkeypatch, method):
    def broken(*_, **__):
        raise TypeError("a bug")

    monkeypatch.setattr(OrderChecker, method, broken)
    with pytest.raises(TypeError, match="a bug"):
        runwire.validate(jsonl(example("claude-code")[1:]))


@pytest.mark.parametrize(
    "faulty",
    [
        {"n": "1"},
        {"n": -1},
        {"at": "noon"},
        {"mode": "x"},
        {"id": ...},
        {"new": 1},
        {"in": {"n": []}},
    ],
    ids=str,
)
def test_an_error_that_keeps_coming_is_counted_exactly_and_hides_no_other(tmp_path, faulty):
    number = {"type": "integer", "minimum": 0}
    fields = {"id": number, "n": number, "at": {"type": "string", "format": "date-time"}}
    fields |= {"mode": {"enum": ["a", "b"]}, "in": record(n=number), "tag": {"maxLength": 2}}
    schema = {**record(["id"], **fields), "additionalProperties": False}
    sound = {"id": 1, "n": 1, "at": "2026-01-02T03:04:05Z", "mode": "a"}
    usual = {name: value for name, value in (sound | faulty).items() if value is not ...}
    others = [{"n": None}, {"n": 0.5}, {"at": 1}, {"mode": "y"}, {"newer": 1}, {"id": "1"}]
    count = 2 * FIRST_REBUILD
    events = [*[usual] * count, sound, usual | {"tag": "long"}, *(sound | o for o in others), usual]
    report = runwire.validate(jsonl(events), write_json(tmp_path / "schema.json", schema))
    assert [(finding.line, finding.count) for finding in report] == [
        (1, count + 2),
        *((count + 2 + n, 1) for n in range(len(others) + 1)),
    ]
