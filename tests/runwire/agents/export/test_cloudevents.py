import json
from urllib.parse import unquote

import pytest

import runwire
from tests.support import agent_streams, example, jsonl, outside, recordings, stream_id

TEN = "2026-12-01T10:00:00.000Z"
TEN_IN_MILLISECONDS = 1_796_119_200_000
SOURCES = [path for _, path in agent_streams() + recordings()] + outside("recordings/*-session/*")


def wrapped(source, catalog=None):
    lines = runwire.convert(source, "cloudevents", catalog, on_error=[].append)
    return [(event["source"], event.get("time")) for event in map(json.loads, lines)]


@pytest.mark.filterwarnings("ignore::runwire.StreamWarning")
@pytest.mark.parametrize("source", SOURCES, ids=stream_id)
def test_each_run_of_a_summary_is_a_source(source):
    runs = [run for run in runwire.summarize(source) if run.run_id]
    sources = {unquote(each) for each, _ in wrapped(source)}
    assert {f"/{run.catalog}/{run.run_id}" for run in runs} <= sources


CASES = {
    "codex-session": [
        ({"type": "session_meta", "timestamp": TEN, "payload": {"id": "r"}}, TEN),
        ({"type": "turn_context", "timestamp": TEN, "payload": {}}, TEN),
    ],
    "opencode": [
        ({"type": "step_start", "timestamp": TEN_IN_MILLISECONDS, "sessionID": "r"}, TEN),
        ({"type": "newer", "timestamp": TEN_IN_MILLISECONDS, "sessionID": "r"}, TEN),
        ({"type": "text", "timestamp": [1], "sessionID": "r"}, None),
        ({"type": "text", "timestamp": 1e300, "sessionID": "r"}, None),
    ],
    "pi": [
        ({"type": "session", "id": "r", "timestamp": TEN}, TEN),
        ({"type": "message_start", "message": {"timestamp": TEN_IN_MILLISECONDS}}, TEN),
        ({"type": "entry_appended", "entry": {"timestamp": TEN}}, TEN),
        ({"type": "agent_end"}, None),
    ],
    "claude-code": [
        ({"type": "keep_alive"}, None),
        ({"type": "system", "subtype": "hook_started", "session_id": "fresh"}, None),
        ({"type": "system", "subtype": "init", "session_id": "r", "written_at": TEN}, TEN),
        ({"type": "user", "session_id": "r", "timestamp": TEN}, TEN),
    ],
    "claude-code-session": [
        ({"type": "summary", "leafUuid": "u"}, None),
        ({"type": "user", "sessionId": "r", "timestamp": TEN}, TEN),
    ],
    "gemini-cli-session": [({"sessionId": "r", "projectHash": "p", "startTime": TEN}, TEN)],
    "agent-code": [
        ({"type": "session_start", "session_id": "r", "timestamp": TEN}, TEN),
        ({"type": "turn_start", "turn": 1}, None),
    ],
    "agent-code-notification": [({"notification_type": "context_full", "session_id": "r"}, None)],
}


@pytest.mark.parametrize("catalog", CASES)
def test_the_run_and_the_time_outside_the_envelope(catalog):
    events, times = zip(*CASES[catalog], strict=True)
    assert wrapped(jsonl(events), catalog) == [(f"/{catalog}/r", time) for time in times]


def test_a_time_that_convert_made_up_is_left_out():
    converted = list(runwire.convert(jsonl(example("codex"))))
    assert {time for _, time in wrapped(converted)} == {None}


def test_an_event_whose_run_never_appears_is_kept():
    assert wrapped(jsonl([{"type": "keep_alive"}]), "claude-code") == [("/claude-code", None)]
