import pytest

import runwire
from tests.made_up import Run
from tests.runwire.summaries import ending, summary, tokens, verdict
from tests.support import example, jsonl

CLAUDE = example("claude-code")
SYSTEM = {"type": "system", "session_id": CLAUDE[0]["session_id"]}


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


@pytest.mark.parametrize(
    ("changes", "outcome", "reason"),
    [
        ({}, "succeeded", None),
        ({"errors": None, "duration_api_ms": "slow", "permission_denials": 0}, "succeeded", None),
        ({"is_error": True, "terminal_reason": "completed"}, "failed", "API error"),
        ({"is_error": True, "api_error_status": 401}, "failed", "authentication"),
        ({"is_error": True, "result": "API Error: 429 key sk-1"}, "failed", "rate limit"),
        ({"subtype": "error_max_turns"}, "failed", "turn limit"),
        ({"subtype": "error_of_tomorrow"}, "failed", "error"),
        ({"is_error": True, "terminal_reason": "aborted_tools"}, "cancelled", "interrupted"),
        ({"terminal_reason": "hook_stopped"}, "failed", "hook"),
        ({"terminal_reason": "of_tomorrow"}, "incomplete", "stopped early"),
        ({"subagent_stats": {"killed": {"system": 1}}}, "incomplete", "sub-agent stopped"),
        ({"subagent_stats": {"killed": {"system": 0, "parent": 1}}}, "succeeded", None),
        ({"queued_turn_count": 1}, "incomplete", "queued turn"),
        ({"stop_reason": "refusal"}, "failed", "refusal"),
        ({"stop_reason": "max_tokens"}, "incomplete", "output limit"),
        ({"stop_reason": "tool_use"}, "incomplete", "unanswered call"),
        ({"stop_reason": "tool_use", "structured_output": {"ok": True}}, "succeeded", None),
    ],
)
def test_the_result_decides(changes, outcome, reason):
    assert verdict(ending(CLAUDE, **changes)) == (outcome, reason, 8)


def test_a_result_that_leaves_a_call_unanswered():
    assert verdict([*CLAUDE[:5], CLAUDE[-1]]) == ("incomplete", "unanswered call", 6)


def test_a_result_without_a_model_call():
    idle = {**CLAUDE[-1], "num_turns": 0, "modelUsage": {}, "usage": {}, "total_cost_usd": 0}
    assert verdict([CLAUDE[0], idle]) == ("incomplete", "no model call", 2)
    assert (tokens(run := summary([CLAUDE[0], idle])), run.cost_usd) == ((None,) * 3, None)


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ("completed", ("succeeded", None, 9)),
        ("stopped", ("incomplete", "sub-agent stopped", 10)),
        (None, ("incomplete", "sub-agent still running", 9)),
    ],
)
def test_a_background_agent_that_outlives_the_result(status, expected):
    task = {**SYSTEM, "task_id": "t1"}
    started = {**task, "subtype": "task_started", "task_type": "local_agent"}
    ended = [{**task, "subtype": "task_notification", "status": status}] if status else []
    assert verdict([CLAUDE[0], started, *CLAUDE[1:], *ended]) == expected


def test_work_after_the_result_reopens_the_run_and_housekeeping_does_not():
    more = {**CLAUDE[6], "message": {**CLAUDE[6]["message"], "id": "msg_4"}}
    assert verdict([*CLAUDE, more]) == ("incomplete", "cut off", 9)
    hook = {**SYSTEM, "subtype": "hook_started", "hook_event": "SessionEnd"}
    assert verdict([*CLAUDE, hook]) == ("succeeded", None, 8)


def test_a_call_announced_twice_counts_once():
    run = summary([*CLAUDE[:3], *CLAUDE[2:4], *CLAUDE[3:]])
    assert (run.tool_calls, run.tool_failures) == (2, 1)


def test_a_lone_result_does_not_claim_that_no_tool_ran():
    run = summary(CLAUDE[-1:])
    assert (run.catalog, run.outcome, run.output_tokens) == ("claude-code", "succeeded", 360)
    assert (run.tool_calls, run.denials, run.lower_bound) == (None, 0, ())


def test_start_up_hooks_under_another_id_are_no_run():
    hook = {"type": "system", "subtype": "hook_started", "uuid": "u", "session_id": "other"}
    hook |= {"hook_id": "h", "hook_name": "SessionStart:resume", "hook_event": "SessionStart"}
    assert verdict([hook, *CLAUDE]) == ("succeeded", None, 9)
    assert runwire.validate(jsonl([hook, *CLAUDE])).findings == []


@pytest.mark.parametrize("count", [-360, "n/a", True, 1e300, [360]])
def test_what_is_no_count_is_not_added(count):
    [(model, used)] = CLAUDE[-1]["modelUsage"].items()
    by_model = {model: used, "other": {**used, "outputTokens": count}}
    run = summary(ending(CLAUDE, modelUsage=by_model))
    assert (run.outcome, run.output_tokens) == ("succeeded", 360)
    assert "output_tokens" in run.lower_bound


@pytest.mark.parametrize(
    "event",
    [
        {"subtype": "session_state_changed", "state": "running"},
        {"subtype": "thinking_tokens"},
        {"type": "control_request", "request": {"subtype": "can_use_tool"}},
    ],
)
def test_any_sign_of_work_after_the_result(event):
    assert verdict([*CLAUDE, SYSTEM | event]) == ("incomplete", "cut off", 9)


def test_a_sub_agent_can_end_by_an_update():
    started = {**SYSTEM, "subtype": "task_started", "task_id": "t", "task_type": "local_agent"}
    ended = {**started, "subtype": "task_updated", "patch": {"status": "completed"}}
    assert summary([*CLAUDE[:-1], started, ended, CLAUDE[-1]]).outcome == "succeeded"


def test_an_empty_result_that_claims_a_turn():
    empty = {**CLAUDE[-1], "result": "", "modelUsage": {}, "usage": {}}
    assert verdict([CLAUDE[0], empty])[:2] == ("incomplete", "no model call")


def test_a_total_with_no_usage_of_the_turn_is_not_taken_for_a_parents():
    run = Run()
    run.say("Hello.", size=700, output=30)
    [summary] = runwire.summarize(bytes(run.end("Hello.", cost=0.5)))
    assert (summary.input_tokens, summary.output_tokens, summary.cost_usd) == (700, 30, 0.5)
