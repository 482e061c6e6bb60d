"""A stream that is faulty throughout is explained as carefully at its end as at its start."""

import pytest

import runwire
from runwire.validation.order import OrderChecker
from tests.support import example, jsonl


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


@pytest.mark.parametrize("method", ["open", "close", "end"])
def test_the_stream_rules_hide_no_error_of_their_own(monkeypatch, method):
    def broken(*_):
        raise TypeError("a bug")

    monkeypatch.setattr(OrderChecker, method, broken)
    with pytest.raises(TypeError, match="a bug"):
        runwire.validate(jsonl(example("claude-code")))
