import re

import pytest

import runwire
from runwire.emit import MemorySink, RuntimeEmitter
from tests.support import ROOT


@pytest.mark.parametrize(
    ("events", "outcome"),
    [
        ([("turn.completed", {}), ("process.exited", {"exit_code": 0})], "succeeded"),
        (
            [
                ("turn.failed", {"error": "x"}),
                ("turn.completed", {}),
                ("process.exited", {"exit_code": 0}),
            ],
            "failed",
        ),
        ([("turn.completed", {}), ("process.exited", {"exit_code": 1})], "failed"),
        (
            [
                ("interrupt.requested", {"reason": "user_stop"}),
                ("process.exited", {"exit_code": -1}),
            ],
            "cancelled",
        ),
        ([("process.exited", {"exit_code": 0})], "incomplete"),
        ([("turn.completed", {}), ("process.exited", {"exit_code": "1"})], "incomplete"),
    ],
)
def test_runtime_events_outcome(events, outcome):
    emitter = RuntimeEmitter(sink := MemorySink())
    for kind, payload in [("turn.started", {}), *events]:
        emitter.emit(kind, payload)
    assert [run.outcome for run in runwire.summarize(sink.content)] == [outcome]


def test_a_clean_exit_without_a_turn_is_no_success():
    emitter = RuntimeEmitter(sink := MemorySink())
    emitter.emit("session.ready", {})
    emitter.emit("process.exited", {"exit_code": 0})
    assert [run.outcome for run in runwire.summarize(sink.content)] == ["incomplete"]


def test_a_stated_reason_is_kept_only_if_it_is_ours():
    manual = (
        (ROOT / "docs/summary.md").read_text().split("| Outcome | Reasons |")[1].split("\n\n")[0]
    )
    ours = [reason.replace(" N", " 4") for reason in re.findall("`(.*?)`", manual)]
    sink = MemorySink()
    for reason in [*ours, "fire Ada"]:
        RuntimeEmitter(sink).emit("process.exited", {"outcome": "failed", "reason": reason})
    assert [run.reason for run in runwire.summarize(sink.content)] == [*ours, "error"]
