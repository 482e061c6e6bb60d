"""A stream that is cut off passes the gate only where a turn had finished."""

import json

import pytest

import runwire
from tests.support import agent_streams, recordings, stream_id

# Written from the formats' own descriptions, and not from the producers' modules.
FINISHES = {
    "agent-code": {"session_end"},
    "claude-code": {"result"},
    "codex": {"turn.completed"},
    "gemini-cli": {"result"},
    "opencode": {"step_finish"},
    "pi": {"agent_end", "agent_settled"},
    "productize": {"run.completed"},
    "productize-exec": {"run.succeeded"},
    "runtime-events": {"process.exited"},
}
WORK = {
    *("init", "session_start", "thread.started", "run.started", "session.ready", "process.started"),
    *("turn_start", "turn.started", "job.started", "session.started", "session.update"),
    *("assistant", "user", "stream_event", "message", "text_delta", "agent.delta"),
    *("tool_use", "tool_call", "tool_result", "item.started", "item.completed", "agent.tool_use"),
    *("step_start", "agent_start"),
}


def passes(lines):
    errors = []
    runs = runwire.summarize(lines, on_error=errors.append)
    return not errors and all(run.outcome == "succeeded" for run in runs)


def kind_of(line):
    event = json.loads(line)
    kind = event.get("type") or event["kind"]
    return event["subtype"] if kind == "system" else kind


SAMPLES = [
    (catalog, path)
    for catalog, path in [*agent_streams(), *recordings()]
    if catalog in FINISHES and path.suffix == ".jsonl" and passes(path.read_bytes())
]


def test_every_format_that_can_succeed_is_sampled():
    assert {"claude-code", "codex", "gemini-cli", "productize"} <= {name for name, _ in SAMPLES}


@pytest.mark.parametrize(("catalog", "path"), SAMPLES, ids=stream_id)
def test_cut_at_every_line(catalog, path):
    lines = [line for line in path.read_bytes().splitlines(keepends=True) if line.strip()]
    has_finished = False
    for count, line in enumerate(lines, 1):
        kind = kind_of(line)
        has_finished = kind in FINISHES[catalog] or (has_finished and kind not in WORK)
        head = b"".join(lines[:count])
        assert has_finished or not passes(head), count
        assert not passes(head[: -len(line) // 2]), count
