import json

import pytest

import runwire
from tests.runwire.summaries import ending, summary, tokens, verdict
from tests.support import example, jsonl

AGENT = example("agent-code")
FINAL = {"type": "turn_complete", "turn": 2, "input_tokens": 900, "output_tokens": 9, "cost_usd": 1}


@pytest.mark.parametrize(
    ("warning", "expected"),
    [
        ("Agent stopped after 2 turns", ("failed", "turn limit")),
        ("Cost budget exhausted: $1 / $1", ("failed", "budget")),
        ("Cancelled", ("cancelled", "interrupted")),
    ],
)
def test_agent_code_exit_code_0_is_no_success(warning, expected):
    run = summary([*ending(AGENT[:-1], message=warning), AGENT[-1]])
    assert (run.outcome, run.reason, run.input_tokens) == (*expected, None)


def test_agent_code_turn_complete_covers_one_call():
    final = {
        "type": "turn_complete",
        "turn": 2,
        "input_tokens": 900,
        "output_tokens": 9,
        "cost_usd": 0.01,
    }
    run = summary([*AGENT[:5], final, AGENT[-1]])
    assert (run.outcome, run.cost_usd, tokens(run)) == ("succeeded", 0.0412, (900, None, 9))
    assert run.lower_bound == ("input_tokens", "output_tokens")


def test_an_error_in_mid_answer_before_a_clean_exit():
    text = {"type": "text_delta", "content": "The rounding is", "turn": 2}
    error = {"type": "error", "message": "Network error: connection reset", "turn": 2}
    assert verdict([*AGENT[:5], text, error, FINAL, AGENT[-1]])[:2] == ("failed", "network")
    retried = [{**event, "turn": 3} for event in (AGENT[4], text, FINAL)]
    assert summary([*AGENT[:5], text, error, *retried, AGENT[-1]]).outcome == "succeeded"


def test_a_cost_of_zero_is_an_unknown_price():
    assert summary(ending([*AGENT[:5], FINAL, AGENT[-1]], total_cost_usd=0)).cost_usd is None


@pytest.mark.parametrize(("second_tool", "is_paired"), [("Bash", False), ("Grep", True)])
def test_a_vetoed_result_that_comes_first_goes_to_no_wrong_call(second_tool, is_paired):
    def event(type, tool, **fields):
        return {"type": type, "tool": tool, "turn": 1, **fields}

    events = [
        *AGENT[:2],
        event("tool_call", "Bash", input={}),
        event("tool_call", second_tool, input={}),
        event("tool_result", second_tool, output="Blocked by pre-tool-use hook", is_error=True),
        event("tool_result", "Bash", output="ok", is_error=False),
    ]
    converted = [json.loads(line) for line in runwire.convert(jsonl(events))]
    calls = [e["id"] for e in converted if e["kind"] == "agent.tool_use"]
    parents = [e.get("parent_id") for e in converted if e["kind"] == "agent.tool_result"]
    assert parents == (calls[::-1] if is_paired else [None, None])
    assert (summary(events).denials, summary(events).tool_failures) == (1, 1)


@pytest.mark.parametrize(
    ("warning", "cost"), [("Falling back from opus to haiku", None), ("Context is 80% full", 1)]
)
def test_a_call_has_no_cost_of_its_own_after_a_fallback(warning, cost):
    run = summary([*AGENT[:5], {"type": "warning", "message": warning, "turn": 2}, FINAL])
    assert (run.outcome, run.cost_usd) == ("incomplete", cost)


@pytest.mark.parametrize(
    ("before", "expected"),
    [([], ("incomplete", "cut off")), (AGENT[:1], ("failed", "no final answer"))],
)
def test_an_end_alone_shows_no_failure(before, expected):
    end = {"type": "session_end", "turns": 1, "total_cost_usd": 0.5, "exit_code": 0}
    [run] = runwire.summarize(jsonl([*before, end]), "agent-code")
    assert (run.outcome, run.reason) == expected
