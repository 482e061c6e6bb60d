import json

import pytest

import runwire
from tests.runwire.summaries import ending, summary, tokens, verdict
from tests.support import example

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
