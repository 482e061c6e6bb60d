"""Each test is a way in which a format misleads a reader who adds up what looks obvious."""

import pytest

import runwire
from runwire.emit import MemorySink, RuntimeEmitter
from runwire.summary import total
from tests.support import EXAMPLES, example, jsonl

CLAUDE, CODEX, GEMINI = example("claude-code"), example("codex"), example("gemini-cli")
AGENT, PRODUCTIZE = example("agent-code"), example("productize")


def summary(events):
    [run] = runwire.summarize(jsonl(events))
    return run


def tokens(run):
    return run.input_tokens, run.cached_tokens, run.output_tokens


def ending(events, **changes):
    return [*events[:-1], {**events[-1], **changes}]


@pytest.mark.parametrize(
    ("changes", "outcome"),
    [
        ({}, "succeeded"),
        ({"is_error": True, "terminal_reason": "completed"}, "failed"),
        ({"subtype": "error_max_turns"}, "failed"),
        ({"subtype": "error_during_execution", "terminal_reason": "aborted_tools"}, "cancelled"),
    ],
)
def test_claude_outcome(changes, outcome):
    assert summary(ending(CLAUDE, **changes)).outcome == outcome


def test_claude_input_includes_the_cache_and_model_usage_wins():
    assert tokens(summary(CLAUDE)) == (518 + 27_000 + 1200, 27_000, 360)


def test_claude_running_totals_are_not_added_but_turn_usage_is():
    assert tokens(summary([*CLAUDE, CLAUDE[0], CLAUDE[-1]])) == tokens(summary(CLAUDE))
    assert summary([*CLAUDE, CLAUDE[0], CLAUDE[-1]]).cost_usd == 0.0231
    old = ending(CLAUDE, modelUsage={})
    assert tokens(summary([*old, old[0], old[-1]])) == (2 * 28_218, 54_000, 680)


def test_claude_crash_result_with_zeros_erases_nothing():
    crash = {
        **CLAUDE[-1],
        "is_error": True,
        "total_cost_usd": 0,
        "modelUsage": {},
        "usage": {"input_tokens": 0, "output_tokens": 0},
    }
    run = summary([*CLAUDE, CLAUDE[0], crash])
    assert (run.outcome, run.cost_usd, run.output_tokens) == ("failed", 0.0231, 360)


def test_claude_without_a_result_counts_each_message_once():
    run = summary(CLAUDE[:-1])
    assert (run.outcome, run.cost_usd, tokens(run)) == ("incomplete", None, (3 * 9406, 27_000, 27))
    assert "output_tokens" in run.lower_bound


def test_claude_message_delta_replaces_the_early_snapshot():
    steps = [
        {"type": "message_start", "message": CLAUDE[1]["message"]},
        {"type": "message_delta", "delta": {}, "usage": {"output_tokens": 70}},
    ]
    start, delta = (
        {"type": "stream_event", "event": s, "session_id": CLAUDE[0]["session_id"]} for s in steps
    )
    assert tokens(summary([CLAUDE[0], start, delta, CLAUDE[1]])) == (9406, 9000, 70)


def test_claude_denials_limits_and_compactions():
    line = {"session_id": CLAUDE[0]["session_id"], "type": "system"}
    denied = {"tool_name": "Bash", "tool_use_id": "toolu_1"}
    extra = [
        {**line, "subtype": "permission_denied", "message": "no", **denied},
        {**line, "subtype": "status", "status": "compacting"},
        {
            **line,
            "subtype": "compact_boundary",
            "compact_metadata": {"trigger": "auto", "pre_tokens": 9},
        },
        {
            **line,
            "type": "rate_limit_event",
            "rate_limit_info": {"status": "allowed", "overageStatus": "rejected"},
        },
    ]
    run = summary(
        [*CLAUDE[:-1], *extra, {**CLAUDE[-1], "permission_denials": [{**denied, "tool_input": {}}]}]
    )
    assert (run.denials, run.compactions, run.warnings) == (1, 1, 0)


def test_codex_retry_is_no_failure_and_cost_is_unknown():
    run = summary(CODEX)
    assert (run.outcome, run.warnings, run.cost_usd, run.compactions) == (
        "succeeded",
        1,
        None,
        None,
    )
    assert (tokens(run), run.estimated) == ((21_400, 16_000, 410), ())


@pytest.mark.parametrize(
    ("output", "expected"), [(500, (30_000, 17_000, 500)), (90, (51_400, 33_000, 500))]
)
def test_codex_resume_is_cumulative_unless_a_count_falls(output, expected):
    usage = {"input_tokens": 30_000, "cached_input_tokens": 17_000, "output_tokens": output}
    run = summary([*CODEX, *ending(CODEX, usage=usage)])
    assert (tokens(run), run.tool_calls) == (expected, 4)
    assert "input_tokens" in run.estimated


def test_codex_failed_turn_has_unknown_tokens():
    failed = [*CODEX[:2], {"type": "turn.failed", "error": {"message": "limit"}}]
    assert (summary(failed).outcome, tokens(summary(failed))) == ("failed", (None, None, None))
    assert "input_tokens" in summary([*CODEX, *failed]).lower_bound
    assert summary([*CODEX, CODEX[0]]).outcome == "incomplete"


def test_gemini_resume_adds_up_and_thinking_is_missing_from_output():
    run = summary(GEMINI * 2)
    assert (tokens(run), run.lower_bound) == ((30_400, 12_000, 300), ("output_tokens",))


@pytest.mark.parametrize(
    ("message", "outcome"),
    [("Loop detected", "succeeded"), ("Maximum session turns exceeded", "failed")],
)
def test_gemini_success_after_an_error_event(message, outcome):
    error = {
        "type": "error",
        "timestamp": GEMINI[0]["timestamp"],
        "severity": "error",
        "message": message,
    }
    assert summary([*GEMINI[:-1], error, GEMINI[-1]]).outcome == outcome


def test_gemini_cancellation():
    error = {"type": "FatalCancellationError", "message": ""}
    assert summary(ending(GEMINI, status="error", error=error)).outcome == "cancelled"


@pytest.mark.parametrize(
    ("warning", "expected"),
    [
        ("Agent stopped after 2 turns", ("failed", "turn limit")),
        ("Cost budget exhausted: $1 / $1", ("failed", "budget")),
        ("Cancelled", ("cancelled", None)),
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


def test_productize_empty_usage_is_unknown_and_a_resume_reopens():
    silent = [
        {**e, "payload": {**e["payload"], "usage": {}}} if "usage" in e["payload"] else e
        for e in PRODUCTIZE
    ]
    assert tokens(summary(silent)) == (None, None, None)
    assert summary([*PRODUCTIZE, PRODUCTIZE[0]]).outcome == "incomplete"
    assert (summary(PRODUCTIZE * 2).input_tokens, summary(PRODUCTIZE * 2).duration_ms) == (
        3680,
        18_000,
    )


@pytest.mark.parametrize(
    ("events", "outcome"),
    [
        ([("turn.completed", {}), ("process.exited", {"exit_code": 0})], "succeeded"),
        (
            [
                ("turn.failed", {"error": "x"}),
                ("turn.completed", {}),
                ("process.exited", {"exit_code": 0}),
            ],
            "failed",
        ),
        ([("turn.completed", {}), ("process.exited", {"exit_code": 1})], "failed"),
        (
            [
                ("interrupt.requested", {"reason": "user_stop"}),
                ("process.exited", {"exit_code": -1}),
            ],
            "cancelled",
        ),
        ([("process.exited", {"exit_code": 0})], "incomplete"),
        ([("turn.completed", {}), ("process.exited", {"exit_code": "1"})], "incomplete"),
    ],
)
def test_runtime_events_outcome(events, outcome):
    emitter = RuntimeEmitter(sink := MemorySink())
    for kind, payload in [("turn.started", {}), *events]:
        emitter.emit(kind, payload)
    assert [run.outcome for run in runwire.summarize(sink.content)] == [outcome]


def test_total_marks_what_only_some_runs_state():
    figures = total(runwire.summarize(EXAMPLES / "streams"))
    assert (figures.tool_calls, figures.input_tokens) == (8, 67_158)
    assert "input_tokens" in figures.lower_bound
    assert "tool_calls" not in figures.lower_bound


def test_empty_stream_is_an_incomplete_run():
    assert [run.outcome for run in runwire.summarize(b"")] == ["incomplete"]
