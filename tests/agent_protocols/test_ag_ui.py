import pytest

import runwire
from tests.agent_protocols.streams import FORMS, findings, server_sent
from tests.support import jsonl

IDS = {"threadId": "t", "runId": "r"}
STARTED, FINISHED = {"type": "RUN_STARTED", **IDS}, {"type": "RUN_FINISHED", **IDS}
FAILED = {"type": "RUN_ERROR", "message": "No."}
START = {"type": "TEXT_MESSAGE_START", "messageId": "m"}
CONTENT = {"type": "TEXT_MESSAGE_CONTENT", "messageId": "m", "delta": "Hi"}
END = {"type": "TEXT_MESSAGE_END", "messageId": "m"}
CHUNK = {"type": "TEXT_MESSAGE_CHUNK", "delta": "Hi"}


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([STARTED, START, CONTENT, END, FINISHED] * 2, ""),
        ([STARTED, START, CONTENT, FAILED], ""),
        ([FAILED], ""),
        ([STARTED, START, CONTENT], "warning missing-end@3"),
        ([START, END, FINISHED], "error missing-start@1"),
        ([STARTED, CONTENT, END, FINISHED], "error unopened@2"),
        ([STARTED, START, START, END, FINISHED], "error already-open@3"),
        ([STARTED, START, FINISHED], "error unclosed@2"),
        ([STARTED, FINISHED, START], "error after-end@3"),
        ([STARTED, START, CONTENT | {"subagentRunId": "s"}, END, FINISHED], "error mismatch@3"),
        ([STARTED, CHUNK | {"messageId": "m"}, CHUNK, FINISHED], ""),
        ([STARTED, CHUNK, FINISHED], "error unopened@2"),
        ([STARTED, {"type": "THINKING_START"}, {"type": "THINKING_END"}, FINISHED], ""),
        ([STARTED, {"type": "THINKING_START"}, FINISHED], "error unclosed@2"),
        ([STARTED | {"parentRunId": None}, FINISHED | {"result": None}], ""),
        ([STARTED | {"timestamp": None}, FINISHED], "error schema@1"),
        ([STARTED, {"type": "NEWER"}, FINISHED], "note unknown-kind@2"),
    ],
)
def test_findings(events, expected):
    assert findings(jsonl(events)) == expected


@pytest.mark.parametrize("write", FORMS.values(), ids=FORMS)
def test_a_server_that_writes_snake_case_is_still_detected(write):
    report = runwire.validate(write([{"type": "RUN_STARTED", "thread_id": "t", "run_id": "r"}]))
    assert (report.catalog, report.ok) == ("ag-ui", False)


def test_the_client_cannot_parse_a_sentinel():
    stream = server_sent([STARTED, FINISHED])
    assert findings(stream) == ""
    assert findings(stream + b"data: [DONE]\n\n") == "error after-end@5"
