import pytest

import runwire
from runwire.events import acp
from tests.agent_protocols.streams import findings
from tests.support import jsonl


def call(method, id=None, **params):
    return {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": id} if id else {})


def result(id, **members):
    return {"jsonrpc": "2.0", "id": id, "result": members}


def update(kind, session="s", **members):
    return call("session/update", sessionId=session, update={"sessionUpdate": kind, **members})


OPENING = [
    call("initialize", 1, protocolVersion=1),
    result(1, protocolVersion=1),
    call("session/new", 2, cwd="/app", mcpServers=[]),
    result(2, sessionId="s"),
    call("session/prompt", 3, sessionId="s", prompt=[]),
]
DONE = result(3, stopReason="end_turn")
CALL = update("tool_call", toolCallId="c", title="Test")
PROGRESS = update("tool_call_update", toolCallId="c", status="completed")
ASK = call("session/request_permission", 3, sessionId="s", toolCall={"toolCallId": "c"}, options=[])
ALLOW = result(3, outcome={"outcome": "selected", "optionId": "yes"})


@pytest.mark.parametrize(
    ("turn", "expected"),
    [
        ([CALL, PROGRESS, DONE], ""),
        ([ASK, ALLOW, PROGRESS, DONE], ""),
        ([ASK, call("session/cancel", sessionId="s"), DONE, ALLOW], ""),
        ([{"jsonrpc": "2.0", "id": 3, "error": {"code": -32603, "message": "No."}}], ""),
        ([update("subagent_update", sessionId="b"), update("plan", "b", entries=[]), DONE], ""),
        ([call("_own/ask", 9), result(9, outcome="fine"), DONE], "note unknown-kind@6"),
        ([update("newer"), DONE], "note unknown-kind@6"),
        ([], "error unclosed@5"),
        ([DONE, DONE], "error unopened@7"),
        ([result(3, stopReason=42)], "error schema@6"),
        ([result(3)], "error mismatch@6"),
        ([ASK | {"id": 4}, result(4, outcome="selected"), DONE], "error mismatch@7"),
        ([PROGRESS, DONE], "error unopened@6"),
        ([update("plan", "other", entries=[]), DONE], "error unopened@6"),
        ([DONE, call("session/prompt", sessionId="s", prompt=[])], "error schema@7"),
        ([call("session/update", sessionId="s"), DONE], "error schema@6"),
    ],
)
def test_findings_in_a_turn(turn, expected):
    assert findings(jsonl(OPENING + turn)) == expected


def test_initialize_is_answered_first():
    first, answer, second, *rest = OPENING
    assert findings(jsonl([second, *rest, DONE])) == "error missing-start@1"
    assert findings(jsonl([first, second, answer, *rest, DONE])) == "error out-of-order@2"


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ([OPENING[1], OPENING[3], CALL, ASK, PROGRESS, DONE], ""),
        ([*OPENING[::2], ALLOW], ""),
        ([result(3, stopReason=42)], "error schema@1"),
        ([PROGRESS], "error unopened@1"),
    ],
)
def test_one_way(messages, expected):
    assert findings(jsonl(messages), one_way=True) == expected


@pytest.mark.parametrize(
    "message",
    [
        call("initialize", 1, protocolVersion="2025-06-18", capabilities={}),
        result(1, protocolVersion="2025-06-18", capabilities={}),
        result(1, role="assistant", model="small", stopReason="endTurn"),
        call("initialize", 1, processId=7, capabilities={}),
    ],
    ids=["MCP request", "MCP response", "MCP sampling", "LSP"],
)
def test_other_json_rpc_is_not_taken(message):
    with pytest.raises(runwire.DetectionError):
        runwire.validate(jsonl([message]))


def test_an_update_is_read_into_the_class_of_its_kind():
    [event] = runwire.read(jsonl([CALL]))
    assert isinstance(event.params, acp.ToolCallParams)
    assert event.params.update == acp.ToolCall(tool_call_id="c", title="Test")
