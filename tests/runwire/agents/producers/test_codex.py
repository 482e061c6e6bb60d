import pytest

from tests.runwire.summaries import ending, summary, tokens, verdict
from tests.support import example

CODEX = example("codex")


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


def item(**fields):
    return {"type": "item.completed", "item": {"id": "item_9", **fields}}


def test_the_reason_is_in_our_own_words():
    failed = {"type": "turn.failed", "error": {"message": "unexpected status 401: key sk-1"}}
    assert verdict([*CODEX[:2], failed]) == ("failed", "authentication", 3)


def test_zeros_stand_for_no_count():
    zeros = {"input_tokens": 0, "cached_input_tokens": 0, "output_tokens": 0}
    run = summary(ending(CODEX, usage=zeros))
    assert (run.outcome, tokens(run)) == ("succeeded", (None, None, None))
    assert verdict(ending([*CODEX[:2], CODEX[-1]], usage=zeros))[:2] == (
        "incomplete",
        "no model call",
    )


def test_a_resumed_turn_that_leaves_the_counter_alone_called_no_model():
    run = summary([*CODEX, *CODEX[:2], CODEX[-1]])
    assert (run.outcome, run.reason, run.output_tokens) == ("incomplete", "no model call", 410)


def test_a_hidden_sub_agent_marks_the_figures():
    spawn = item(type="collab_tool_call", tool="spawn_agent", status="completed")
    run = summary([*CODEX[:-1], spawn, CODEX[-1]])
    assert {"input_tokens", "output_tokens", "tool_calls"} <= set(run.lower_bound)


@pytest.mark.parametrize(
    ("status", "exit_code", "counts"),
    [("completed", 0, (0, 0)), ("completed", None, (1, 0)), ("declined", None, (1, 1))],
)
def test_commands_that_did_not_run_to_their_end(status, exit_code, counts):
    command = item(type="command_execution", status=status, exit_code=exit_code)
    run = summary([*CODEX[:-1], command, CODEX[-1]])
    assert (run.tool_failures, run.denials) == counts


@pytest.mark.parametrize(
    ("failed", "may_be_denied"),
    [
        ({"type": "command_execution", "command": "ls", "exit_code": None}, True),
        ({"type": "command_execution", "command": "ls", "exit_code": 2}, False),
        ({"type": "file_change", "changes": []}, True),
    ],
)
def test_a_refusal_can_look_like_a_failure(failed, may_be_denied):
    run = summary([*CODEX[:2], item(status="failed", **failed), CODEX[-1]])
    assert (run.denials, "denials" in run.lower_bound) == (0, may_be_denied)
