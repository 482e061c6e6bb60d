"""The streams of AG-UI, the AI SDK and ACP, read as runs."""

import json

import pytest

import runwire
from tests.agent_protocols.streams import server_sent
from tests.runwire.summaries import agreed_runs, tokens, what_calls_did
from tests.support import jsonl, outside, stream_id

pytestmark = pytest.mark.filterwarnings("ignore:no price is known")


def event(type, **fields):
    return {"type": type, **fields}


STARTED = event("RUN_STARTED", threadId="t", runId="r")
FINISHED = event("RUN_FINISHED", threadId="t", runId="r")
START, FINISH = event("start", messageId="m"), event("finish")


def test_ag_ui():
    usage = [{"model": "m", "inputTokens": 30, "cachedInputTokens": 20, "outputTokens": 4}]
    events = [
        STARTED,
        event("TEXT_MESSAGE_CHUNK", messageId="1", delta="Let me see."),
        event("TOOL_CALL_START", toolCallId="a", toolCallName="read_file"),
        event("TOOL_CALL_START", toolCallId="b", toolCallName="ferry"),
        event("TOOL_CALL_ARGS", toolCallId="a", delta='{"path": '),
        event("TOOL_CALL_ARGS", toolCallId="b", delta="{}"),
        event("TOOL_CALL_ARGS", toolCallId="a", delta='"times.txt"}'),
        *(event("TOOL_CALL_END", toolCallId=id) for id in "ab"),
        event("TOOL_CALL_RESULT", messageId="2", toolCallId="a", content="12:00"),
        event("TEXT_MESSAGE_CHUNK", messageId="3", delta="At "),
        event("TEXT_MESSAGE_CHUNK", delta="noon."),
        FINISHED | {"usage": usage},
    ]
    stream = server_sent(events)
    [run] = agreed_runs(stream)
    assert (run.run_id, run.outcome, tokens(run)) == ("r", "succeeded", (30, 20, 4))
    assert runwire.answer(stream) == "At noon."
    assert what_calls_did(stream) == [
        ("read_file", "read", None, ("times.txt",), None),
        ("ferry", "other", None, None, None),
    ]


def test_the_ai_sdk():
    events = [
        START,
        *(event("tool-input-available", toolCallId=id, toolName="ferry", input={}) for id in "abc"),
        event("tool-output-available", toolCallId="a", output={"at": 12}),
        event("tool-output-error", toolCallId="b", errorText="No port."),
        event("tool-output-denied", toolCallId="c"),
        *(event("text-delta", id="1", delta=part) for part in ("At no", "on.")),
        FINISH,
    ]
    [run] = agreed_runs(server_sent(events))
    assert (run.outcome, run.tool_calls, run.tool_failures, run.denials) == ("succeeded", 3, 2, 1)
    assert tokens(run) == (None, None, None)
    assert runwire.answer(server_sent(events)) == "At noon."


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def result(id, **members):
    return {"jsonrpc": "2.0", "id": id, "result": members}


def update(what, session="s", **members):
    params = {"sessionId": session, "update": {"sessionUpdate": what, **members}}
    return {"jsonrpc": "2.0", "method": "session/update", "params": params}


def said(text, what="agent_message_chunk"):
    return update(what, content={"type": "text", "text": text})


def prompt(id, session="s"):
    return request(id, "session/prompt", sessionId=session, prompt=[])


OPENING = [request(1, "session/new", cwd="/app", mcpServers=[]), result(1, sessionId="s")]
ERROR = {"jsonrpc": "2.0", "id": 2, "error": {"code": -32000, "message": "Authentication required"}}


INTERRUPT = {"type": "interrupt", "interrupts": [{"id": "i", "reason": "approval"}]}


@pytest.mark.parametrize(
    ("events", "outcome", "reason"),
    [
        ([STARTED], "incomplete", "cut off"),
        ([STARTED, event("RUN_ERROR", message="timed out")], "failed", "timeout"),
        ([STARTED, FINISHED | {"outcome": INTERRUPT}], "incomplete", "stopped early"),
        ([START], "incomplete", "cut off"),
        ([START, event("error", errorText="Your prompt"), FINISH], "failed", "error"),
        ([START, event("abort")], "cancelled", "interrupted"),
        ([START, FINISH | {"finishReason": "length"}], "incomplete", "output limit"),
        (OPENING, "incomplete", "no model call"),
        ([*OPENING, prompt(2), said("Hi")], "incomplete", "cut off"),
        ([*OPENING, prompt(2), ERROR], "failed", "authentication"),
        ([*OPENING, prompt(2), result(2, stopReason="cancelled")], "cancelled", "interrupted"),
        (
            [*OPENING, prompt(2), ERROR, prompt(3), result(3, stopReason="end_turn")],
            "succeeded",
            None,
        ),
    ],
)
def test_outcomes(events, outcome, reason):
    [run] = agreed_runs(jsonl(events), piece=100)
    assert (run.outcome, run.reason) == (outcome, reason)


def test_an_acp_call_counts_once_with_all_that_its_updates_tell():
    diff = {"type": "diff", "path": "/app/src/a.py", "newText": "x"}
    options = [{"optionId": "no", "name": "No", "kind": "reject_once"}]
    asked = {"toolCallId": "c", "kind": "execute", "rawInput": {"command": "rm -r ."}}
    events = [
        *OPENING,
        prompt(2),
        update("tool_call", toolCallId="a", title="t", kind="execute", status="pending"),
        update("tool_call_update", toolCallId="a", rawInput={"command": ["bash", "-lc", "make"]}),
        update("tool_call_update", toolCallId="a", status="failed", rawOutput={"exit_code": 2}),
        update("tool_call", toolCallId="b", title="t", status="in_progress"),
        update("tool_call_update", toolCallId="b", status="completed", content=[diff]),
        # Each side numbers its own requests, so this id is open twice.
        request(2, "session/request_permission", sessionId="s", toolCall=asked, options=options),
        result(2, outcome={"outcome": "selected", "optionId": "no"}),
        said("Done."),
        result(2, stopReason="end_turn"),
    ]
    [run] = agreed_runs(jsonl(events))
    assert (run.outcome, run.project, run.tool_failures, run.denials) == ("succeeded", "/app", 1, 1)
    assert runwire.answer(jsonl(events)) == "Done."
    assert what_calls_did(jsonl(events)) == [
        ("execute", "shell", "make", None, 2),
        ("other", "edit", None, ("src/a.py",), None),
        ("execute", "shell", "rm -r .", None, None),
    ]


def test_an_acp_response_is_of_the_session_of_its_request():
    usage = {"inputTokens": 5, "cachedReadTokens": 20, "outputTokens": 3, "totalTokens": 28}
    ends = [result(2, stopReason="end_turn", usage=usage), result(3, stopReason="refusal")]
    stream = jsonl([prompt(2, "a"), prompt(3, "b"), *ends])
    assert [(run.run_id, run.outcome, run.input_tokens) for run in agreed_runs(stream)] == [
        ("a", "succeeded", 25),
        ("b", "failed", None),
    ]
    wrapped = map(json.loads, runwire.convert(stream, "cloudevents"))
    assert [each["source"] for each in wrapped] == ["/acp/a", "/acp/b"] * 2


@pytest.mark.parametrize("has_both_sides", [True, False])
def test_what_an_acp_agent_replays_is_no_work(has_both_sides):
    events = [
        request(1, "session/load", sessionId="s", cwd="/app", mcpServers=[]),
        said("Earlier", "user_message_chunk"),
        update("tool_call", toolCallId="a", title="t", status="completed"),
        said("Old."),
        result(1),
        prompt(2),
        said("New."),
        result(2, stopReason="end_turn"),
    ]
    is_request = {"id", "method"}.issubset
    stream = jsonl(each for each in events if has_both_sides or not is_request(each))
    [run] = agreed_runs(stream, piece=100)
    assert (run.outcome, run.tool_calls, runwire.answer(stream)) == ("succeeded", 0, "New.")


@pytest.mark.slow
@pytest.mark.parametrize("path", outside("protocols/acp/opencode-*.ndjson"), ids=stream_id)
def test_acp_recordings(path):
    [run] = agreed_runs(path.read_bytes(), piece=7)
    last = json.loads(path.read_bytes().splitlines()[-1])
    if "stopReason" in last.get("result", {}):
        assert run.outcome == "succeeded" and runwire.answer(path)
        assert run.input_tokens + run.output_tokens == last["result"]["usage"]["totalTokens"]
        assert run.tool_calls == ("tool-call" in path.name)
    else:
        assert run.outcome == ("failed" if "error" in last else "incomplete")


@pytest.mark.parametrize(
    ("written", "answer"),
    [
        ("+a +b a:He b:Wor a:llo b:ld -a -b", "Hello\n\nWorld"),
        ("+a +b b:Two a:One -a -b", "One\n\nTwo"),
        ("+a a:One -a +a a:Two -a", "One\n\nTwo"),
        ("+a a:Before -a call +b b:During -b result +c c:After -c", "After"),
        ("call +a a:During -a result", "During"),
    ],
)
def test_the_texts_of_the_ai_sdk_stay_apart(written, answer):
    def event(word):
        id, _, delta = word.partition(":")
        if word == "call":
            return {"type": "tool-input-available", "toolCallId": "c", "toolName": "t", "input": {}}
        if word == "result":
            return {"type": "tool-output-available", "toolCallId": "c", "output": ""}
        if delta:
            return {"type": "text-delta", "id": id, "delta": delta}
        return {"type": "text-start" if word[0] == "+" else "text-end", "id": word[1:]}

    stream = jsonl([{"type": "start"}, *map(event, written.split()), {"type": "finish"}])
    assert runwire.answer(stream, "ai-sdk") == answer
    assert runwire.answer(b"".join(runwire.convert(stream, catalog="ai-sdk"))) == answer
