import json

import pytest

import runwire
from tests.runwire.summaries import ending, summary, tokens, verdict
from tests.support import cli, example, jsonl

GEMINI = example("gemini-cli")


def test_gemini_cancellation():
    error = {"type": "FatalCancellationError", "message": ""}
    assert summary(ending(GEMINI, status="error", error=error)).outcome == "cancelled"


def test_each_process_counts_from_zero_and_thinking_is_missing_from_output():
    resumed = [{**e, "timestamp": e["timestamp"].replace("T09", "T10")} for e in GEMINI]
    run = summary(GEMINI + resumed)
    assert (tokens(run), run.lower_bound) == ((30_400, 12_000, 300), ("output_tokens",))


@pytest.mark.parametrize(
    ("severity", "message", "outcome", "reason"),
    [
        ("warning", "Loop detected, stopping execution", "failed", "loop"),
        ("error", "Maximum session turns exceeded", "failed", "turn limit"),
        ("warning", "Agent execution blocked: no", "failed", "hook"),
        ("error", "The stream broke", "failed", "error"),
        ("warning", "A newer version is out", "succeeded", None),
    ],
)
def test_status_success_after_an_error_event(severity, message, outcome, reason):
    error = {"type": "error", "severity": severity, "message": message}
    assert verdict([*GEMINI[:-1], error, GEMINI[-1]])[:2] == (outcome, reason)


def test_status_success_with_the_work_undone():
    assert verdict([*GEMINI[:3], GEMINI[-1]])[:2] == ("incomplete", "unanswered call")
    assert verdict([*GEMINI[:2], GEMINI[-1]])[:2] == ("incomplete", "no answer")
    assert verdict([*GEMINI[:4], GEMINI[-1]])[:2] == ("incomplete", "no answer")
    assert verdict(ending([*GEMINI[:2], GEMINI[-1]], stats={}))[:2] == (
        "incomplete",
        "no model call",
    )


@pytest.mark.parametrize(
    ("changes", "outcome"),
    [
        ({}, "succeeded"),
        ({"response": ""}, "incomplete"),
        ({"warnings": ["Loop detected, stopping execution"]}, "failed"),
        ({"error": {"type": "Error", "message": "no"}}, "failed"),
    ],
)
def test_the_single_document(changes, outcome):
    used = {"tokens": {"prompt": 900, "cached": 200, "candidates": 30, "thoughts": 12}}
    stats = {"models": {"a": used, "b": used}, "tools": {"totalCalls": 3, "totalFail": 1}}
    document = {"session_id": "s", "response": "Done.", "stats": stats} | changes
    text = json.dumps(document, indent=2).encode()
    [run] = runwire.summarize(text)
    assert (run.catalog, run.outcome, tokens(run)) == ("gemini-cli", outcome, (1800, 400, 84))
    assert (run.tool_calls, run.tool_failures, run.denials) == (3, 1, None)
    assert runwire.validate(text).findings == []


def test_a_call_after_midnight_is_on_its_own_day():
    late = [GEMINI[0] | {"timestamp": "2026-03-13T23:59:00Z"}, *GEMINI[1:]]
    report = runwire.summarize_by("day", jsonl(late), timezone="UTC")
    assert [(day.key, day.input_tokens, day.tool_calls) for day in report.groups] == [
        ("2026-03-13", 15_200, 0),
        ("2026-03-14", 0, 1),
    ]
    assert ["input_tokens" in day.lower_bound for day in report.groups] == [False, True]
    [run] = runwire.summarize(jsonl(late), since="2026-03-14", timezone="UTC")
    assert "input_tokens" in run.lower_bound


def failed_in_stream(tool, error):
    call, result = (event for event in GEMINI if event["type"].startswith("tool_"))
    failure = {"status": "error", "error": {"type": error, "message": "no"}}
    return [GEMINI[0], call | {"tool_name": tool}, result | failure, *GEMINI[-2:]]


def failed_in_log(tool, error):
    time = "2026-03-14T09:00:00.000Z"
    header = {"sessionId": "s", "projectHash": "h", "startTime": time, "lastUpdated": time}
    result = [{"functionResponse": {"id": "c", "name": tool, "response": {"error": error}}}]
    call = {"id": "c", "name": tool, "args": {}, "status": "error", "result": result}
    reply = {"type": "gemini", "timestamp": time, "model": "gemini-2.5-pro", "content": "No."}
    return [header, reply | {"id": "1", "toolCalls": [call]}, reply | {"id": "2"}]


@pytest.mark.parametrize(
    ("events", "denials", "may_be_more"),
    [
        (failed_in_stream("run_shell_command", "tool_not_registered"), 1, False),
        (failed_in_stream("made_up", "tool_not_registered"), 0, True),
        (failed_in_stream("replace", "file_not_found"), 0, False),
        (failed_in_log("write_file", 'Tool "write_file" not found. Did you mean'), 1, False),
        (failed_in_log("made_up", 'Tool "made_up" not found in registry.'), 0, True),
        (
            failed_in_log("replace", "[Operation Cancelled] Reason: User denied execution."),
            1,
            False,
        ),
        (failed_in_log("replace", "File not found"), 0, False),
    ],
)
def test_denials(events, denials, may_be_more, tmp_path):
    (tmp_path / "run.jsonl").write_bytes(jsonl(events))
    for source in (jsonl(events), cli("redact", tmp_path / "run.jsonl").stdout.encode()):
        [run] = runwire.summarize(source)
        assert (run.denials, "denials" in run.lower_bound) == (denials, may_be_more)
