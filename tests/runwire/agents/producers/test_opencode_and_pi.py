from datetime import UTC, datetime

import genai_prices
import pytest

import runwire
from tests.support import jsonl


def step(type, n, **part):
    return {
        "type": type,
        "timestamp": 1773480413589 + n,
        "sessionID": "ses_1",
        "part": {"id": f"p{n}", **part},
    }


TOKENS = {"input": 10, "output": 2, "reasoning": 3, "cache": {"read": 100, "write": 1000}}
FAILED = step("tool_use", 1, tool="bash", state={"status": "completed", "metadata": {"exit": 2}})


@pytest.mark.parametrize(
    ("reason", "after", "ending"),
    [
        ("stop", [], ("succeeded", None)),
        ("length", [], ("incomplete", "output limit")),
        ("stop", [step("step_start", 3)], ("incomplete", "cut off")),
        (
            "tool-calls",
            [{**step("error", 3), "error": {"data": {"statusCode": 429}}}],
            ("failed", "rate limit"),
        ),
    ],
)
def test_opencode(reason, after, ending):
    finish = step("step_finish", 2, reason=reason, tokens=TOKENS, cost=0.5)
    (run,) = runwire.summarize(jsonl([step("step_start", 0), FAILED, finish, *after] * 2))
    assert (run.outcome, run.reason) == ending
    assert (run.input_tokens, run.cached_tokens, run.output_tokens) == (1110, 100, 5)
    assert (run.cost_usd, run.tool_calls, run.tool_failures) == (0.5, 1, 1)


@pytest.mark.parametrize(
    ("stop", "after", "outcome"),
    [
        ("stop", [{"type": "agent_end"}], "succeeded"),
        ("stop", [], "incomplete"),
        ("error", [{"type": "agent_end"}, {"type": "agent_settled"}], "failed"),
        ("stop", [{"type": "agent_end"}, {"type": "agent_start"}], "incomplete"),
        ("stop", [{"type": "agent_settled", "aborted": True}], "cancelled"),
    ],
)
def test_pi(stop, after, outcome):
    usage = {"input": 10, "output": 2, "cacheRead": 100, "cacheWrite": 0, "cost": {"total": 0.5}}
    message = {"role": "assistant", "timestamp": 1773480413589, "usage": usage, "stopReason": stop}
    header = {"type": "session", "id": "s", "cwd": "/w", "timestamp": "2026-03-14T09:26:53Z"}
    repeats = [{"type": type, "message": message} for type in ("message_end", "turn_end")]
    (run,) = runwire.summarize(jsonl([header, {"type": "agent_start"}, *repeats, *after]))
    assert (run.run_id, run.project, run.outcome) == ("s", "/w", outcome)
    assert (run.input_tokens, run.output_tokens, run.cost_usd) == (110, 2, 0.5)


def test_a_command_that_opencode_killed_has_failed():
    killed = step(
        "tool_use", 1, tool="bash", state={"status": "completed", "metadata": {"exit": None}}
    )
    assert runwire.summarize(jsonl([killed]), "opencode")[0].tool_failures == 1


@pytest.mark.filterwarnings("ignore::runwire.StreamWarning")
@pytest.mark.parametrize("provider", ["groq", "lmstudio"])
def test_where_pi_states_no_cost_its_provider_decides_the_price(provider):
    model = "openai/gpt-oss-120b"
    message = {"role": "assistant", "timestamp": 1773480413589, "provider": provider}
    message |= {"model": model, "usage": {"input": 1000, "output": 0, "cost": {"total": 0}}}
    header = {"type": "session", "id": "s", "cwd": "/w", "timestamp": "2026-03-14T09:26:53Z"}
    (run,) = runwire.summarize(jsonl([header, {"type": "message_end", "message": message}]))
    usage, when = genai_prices.Usage(input_tokens=1000), datetime(2026, 3, 14, tzinfo=UTC)
    listed = genai_prices.calc_price(usage, model, provider_id="groq", genai_request_timestamp=when)
    cost = pytest.approx(float(listed.total_price)) if provider == "groq" else None
    assert run.cost_usd == cost
