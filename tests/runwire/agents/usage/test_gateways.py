"""A Claude Code stream through a gateway, which has its own ids and its own names of models."""

import pytest

import runwire
from runwire.facts import RequestFact
from tests.made_up import Run
from tests.runwire.summaries import agreed_runs
from tests.support import write_json


def with_one_id(run):
    for event in run.events:
        if event["type"] == "assistant":
            event["message"]["id"] = "chatcmpl-1"
    return bytes(run)


@pytest.mark.parametrize("has_request_ids", [False, True])
def test_replies_with_one_id_are_each_counted(has_request_ids):
    run = Run()
    for size in (1000, 2000, 4000):
        more = {"request_id": f"req_{size}"} if has_request_ids else {}
        [call] = run.say("Let me see.", ("Bash", {"command": "ls"}), size=size, **more)
        run.answer(call, "a.py")
    stream = with_one_id(run)
    [summary] = agreed_runs(stream, piece=500)
    assert (summary.input_tokens, summary.output_tokens) == (7000, 150)
    requests = [fact for fact in runwire.Tracker().feed(stream) if isinstance(fact, RequestFact)]
    assert [request.input_tokens for request in requests] == [1000, 2000, 4000]
    assert len({request.id for request in requests}) == 3


def test_a_reply_goes_on_after_the_result_of_its_first_call():
    run = Run()
    for command in ("ls", "pwd"):
        [call] = run.say(("Bash", {"command": command}), size=1000)
        run.answer(call, "")
    [summary] = agreed_runs(with_one_id(run), piece=500)
    assert summary.input_tokens == 1000


OWN = {"input_mtok": 3, "output_mtok": 15}
FOR_AN_HOUR = {"cacheCreationInputTokens": 10**5, "cacheCreationEphemeral1hInputTokens": 10**5}
SEARCHES = {"inputTokens": 10**5, "webSearchRequests": 50}


@pytest.mark.parametrize(
    ("used", "price", "cost", "is_lower_bound"),
    [
        (FOR_AN_HOUR, "claude-sonnet-4-5", 0.6, False),
        (FOR_AN_HOUR, OWN, 0.3, True),
        (FOR_AN_HOUR, OWN | {"cache_write_1h_mtok": 7}, 0.7, False),
        (SEARCHES, "claude-sonnet-4-5", 0.8, False),
        (SEARCHES, OWN, 0.3, True),
        (SEARCHES, OWN | {"web_searches_kcount": 2}, 0.4, False),
    ],
)
def test_the_users_prices_take_all_that_a_total_states(tmp_path, used, price, cost, is_lower_bound):
    run = Run(model="large")
    run.say("Done.")
    run.end("Done.").events[-1]["modelUsage"] = {"large": {"outputTokens": 0, "costUSD": 9, **used}}
    prices = {"aliases" if isinstance(price, str) else "models": {"large": price}}
    [summary] = runwire.summarize(bytes(run), prices=write_json(tmp_path / "p.json", prices))
    assert summary.cost_usd == pytest.approx(cost)
    assert ("cost_usd" in summary.lower_bound) == is_lower_bound


def test_the_users_rates_are_a_lower_bound_in_fast_mode(tmp_path):
    run = Run(model="large")
    run.say("Done.")
    run.end("Done.", usage={"speed": "fast"})
    prices = write_json(tmp_path / "p.json", {"models": {"large": OWN}})
    assert "cost_usd" in runwire.summarize(bytes(run), prices=prices)[0].lower_bound


def test_writes_for_an_hour_count_where_only_the_turns_usage_tells_them(tmp_path):
    run = Run(model="large")
    run.say("Done.")
    usage = {
        "input_tokens": 0,
        "output_tokens": 0,
        "cache_creation_input_tokens": 3 * 10**5,
        "cache_creation": {"ephemeral_1h_input_tokens": 10**5},
    }
    used = {"outputTokens": 0, "cacheCreationInputTokens": 3 * 10**5}
    run.end("Done.", usage=usage).events[-1]["modelUsage"] = {"large": used}
    rates = OWN | {"cache_write_mtok": 4, "cache_write_1h_mtok": 7}
    prices = write_json(tmp_path / "p.json", {"models": {"large": rates}})
    assert runwire.summarize(bytes(run), prices=prices)[0].cost_usd == pytest.approx(0.8 + 0.7)


def test_a_reply_that_has_stopped_is_not_the_next_one():
    run = Run()
    for size, stop in ((1000, "max_tokens"), (2000, "end_turn")):
        run.say("More.", size=size)
        run.events[-1]["message"]["stop_reason"] = stop
    assert runwire.summarize(with_one_id(run))[0].input_tokens == 3000
