import pytest

import runwire
from tests.support import example, jsonl

TIME = "2026-03-14T09:26:53Z"
NAMES = ["productize", "agent-code", "claude-code", "codex", "gemini-cli"]


@pytest.mark.parametrize("name", NAMES)
def test_detects_after_noise_and_a_cut_off_start(name):
    data = b'{"level":"info","msg":"starting"}\nloading...\n' + jsonl(example(name)[1:])[20:]
    assert runwire.validate(data).catalog == name


@pytest.mark.parametrize(
    ("events", "words"),
    [
        (
            [{"type": "run.started", "run_id": "r", "time": TIME, "dry_run": True, "usage": {}}],
            "in-process",
        ),
        (
            [
                {
                    "type": "session.update",
                    "run_id": "r",
                    "time": TIME,
                    "usage": {},
                    "update": update,
                }
                for update in ({"status": "running"}, {"toolCallId": "c"})
            ],
            "in-process",
        ),
        (
            [
                {
                    "schema_version": "1",
                    "id": "e",
                    "kind": "k",
                    "session_id": "s",
                    "sequence": 1,
                    "generation": 1,
                }
            ],
            "Tether",
        ),
        ([{"uuid": "u", "sessionId": "s", "parentUuid": None, "message": {"parts": []}}], "Qwen"),
        (
            [{"type": "system", "subtype": "init", "session_id": "s", "tools": [], "cwd": "/"}],
            "imitation",
        ),
        ([{"type": "model_change", "id": "a", "parentId": None}], "pi keeps on disk"),
        ([{"id": "0", "msg": {"type": "task_started"}}], "before 0.44"),
        (
            [
                {"type": "thread.started", "thread_id": "t"},
                {"type": "item.completed", "item": {"item_type": "x"}},
            ],
            "before 0.44",
        ),
        ([{"jsonrpc": "2.0", "method": "turn/started", "params": {}}], "--catalog"),
    ],
)
def test_lookalikes_are_not_taken(events, words):
    with pytest.raises(runwire.DetectionError, match=words):
        runwire.validate(jsonl(events))


def test_detects_by_the_outline_of_a_very_long_line():
    event = example("claude-code")[6]
    event["message"]["content"][0]["text"] = "x" * 2_000_000
    assert runwire.validate(jsonl([event])).catalog == "claude-code"


def test_named_catalog_still_finds_the_envelope_of_broken_lines():
    lean = {"type": "run.started", "run_id": "r", "time": TIME, "payload": {}}
    report = runwire.validate(jsonl([lean]), "productize")
    assert (report.envelope, [finding.pointer for finding in report]) == ("lean", ["/seq"])


def test_a_lone_object_is_said_to_be_perhaps_an_http_error():
    body = {"detail": "Not Found"}
    with pytest.raises(runwire.DetectionError, match="one JSON object, which may be an HTTP error"):
        runwire.validate(jsonl([body]))
    with pytest.raises(runwire.DetectionError, match="cannot tell the format; name one"):
        runwire.validate(jsonl([body, body]))
