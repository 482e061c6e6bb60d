import pytest

import runwire
from tests.agent_protocols.streams import FORMS, findings, server_sent
from tests.support import jsonl

START, FINISH = {"type": "start"}, {"type": "finish", "finishReason": "stop"}
OPEN, CLOSE = {"type": "text-start", "id": "1"}, {"type": "text-end", "id": "1"}
DELTA = {"type": "text-delta", "id": "1", "delta": "Hi"}
INPUT = {"type": "tool-input-available", "toolCallId": "c", "toolName": "f", "input": {}}
INPUT_DELTA = {"type": "tool-input-delta", "toolCallId": "c", "inputTextDelta": "{"}
OUTPUT = {"type": "tool-output-available", "toolCallId": "c", "output": 1}
DATA = {"type": "data-weather", "data": 4}


@pytest.mark.parametrize(
    ("chunks", "expected"),
    [
        ([START, OPEN, DELTA, CLOSE, INPUT, OUTPUT, DATA, FINISH], ""),
        ([OPEN, DELTA, CLOSE], ""),
        ([START, OPEN, DELTA, FINISH], "warning unclosed@2"),
        ([START, DELTA, CLOSE, FINISH], "error unopened@2"),
        ([OPEN, {"type": "finish-step"}, DELTA], "warning unclosed@1, error unopened@3"),
        ([INPUT, INPUT_DELTA], "error unopened@2"),
        ([INPUT, {"type": "finish-step"}, START, OUTPUT], ""),
        ([INPUT, START | {"messageId": "next"}, OUTPUT], "error unopened@3"),
        ([INPUT, {"type": "data-weather"}], "error schema@2"),
        ([INPUT, {"type": "text_delta"}], "error unknown-kind@2"),
        ([INPUT, FINISH | {"finishReason": "tool_calls"}], "error schema@2"),
        ([START, {"type": "text-delta", "delta": "Hi"}], "error schema@2"),
    ],
)
def test_findings(chunks, expected):
    assert findings(jsonl(chunks)) == expected


def test_the_client_needs_no_sentinel():
    stream = server_sent([INPUT])
    assert findings(stream + b"data: [DONE]\n\n") == ""
    assert findings(stream).startswith("note missing-sentinel")


@pytest.mark.parametrize("write", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("chunks", [[START], [START, DATA, FINISH], [{"type": "abort"}]])
def test_a_stream_of_only_commonplace_chunks_is_detected(chunks, write):
    assert runwire.validate(write(chunks)).catalog == "ai-sdk"


@pytest.mark.parametrize(
    "events",
    [[START, {"type": "stop"}], [START | {"job": 1}], [{"type": "error", "message": "No."}]],
)
def test_other_formats_may_have_such_kinds_too(events):
    with pytest.raises(runwire.DetectionError):
        runwire.validate(jsonl(events))
