"""A copy needs evidence of being one, and what only a stream or only its log shows is kept."""

import json

import pytest

import runwire
from runwire.agents.usage.results import total
from tests.runwire.agents.usage.test_models import (
    INIT,
    MAIN,
    SESSION,
    SMALL,
    answered,
    counts,
    logged,
    reply,
    result,
)
from tests.runwire.summaries import summary
from tests.support import example, jsonl

pytestmark = pytest.mark.filterwarnings("ignore::runwire.StreamWarning")

WITHOUT_REPLY = {"is_error": True, "usage": {"input_tokens": 0, "output_tokens": 0}}


def runs_in(folder, *streams, log=None, **options):
    for number, events in enumerate(streams):
        (folder / f"{number}.jsonl").write_bytes(jsonl(events))
    if log:
        (folder / f"{SESSION}.jsonl").write_bytes(jsonl(log))
    return runwire.summarize(folder, **options)


def at(second, event):
    return event | {"timestamp": f"2026-03-01T10:00:{second:02}Z"}


def test_a_killed_process_is_no_copy_of_one_whose_reply_had_its_id(tmp_path):
    first = [INIT, reply("same", 100), result(100, counts(main=100))]
    [run] = runs_in(tmp_path, first, [INIT, reply("same", 250)])
    assert (run.outcome, run.input_tokens) == ("incomplete", 350)


def test_calls_with_one_id_each_count():
    events = [INIT]
    for name in "abc":
        events += [reply(name, 10, call="call_0"), answered("call_0")]
    assert summary([*events, result(30, counts(main=30))]).tool_calls == 3


def test_logged_calls_with_one_id_each_count_and_a_repeated_line_does_not(tmp_path):
    def exchange(second):
        use = {"type": "tool_use", "id": "call_0", "name": "Bash", "input": {}}
        answer = {"type": "tool_result", "tool_use_id": "call_0", "is_error": second == 2}
        return [
            at(second, {"type": role, "sessionId": SESSION, "uuid": f"{role}{second}"})
            | {"parentUuid": None, "message": {"id": f"m{second}", "content": [block]}}
            for role, block in (("assistant", use), ("user", answer))
        ]

    [run] = runs_in(tmp_path, log=[*exchange(1), *exchange(2), *exchange(3), *exchange(3)])
    assert (run.tool_calls, run.tool_failures) == (3, 1)


def test_codex_responses_with_one_id_each_count():
    def record(input):
        usage = {"input_tokens": input, "output_tokens": 1}
        return "token_usage_record", {"response_id": "resp_1", "usage": usage}

    lines = [("session_meta", {"id": "t", "cwd": "/"}), record(100), record(250), record(250)]
    events = [at(1, {"type": type, "payload": payload}) for type, payload in lines]
    assert runwire.summarize(jsonl(events), "codex-session")[0].input_tokens == 350


def test_a_log_does_not_hide_a_cost_that_its_stream_states(tmp_path):
    by_model = counts(main=100, small=20)
    by_model[SMALL]["costUSD"] = 5
    stream = [INIT, reply("m1", 100), result(100, by_model)]
    [run] = runs_in(tmp_path, stream, log=logged(100, 700))
    assert (run.input_tokens, run.cost_usd) == (800, pytest.approx(5.01))
    assert "cost_usd" in run.lower_bound


@pytest.mark.parametrize(("inputs", "least"), [([100], 120), ([100, 700], 800)])
def test_a_model_that_the_log_lacks_makes_a_lower_bound(tmp_path, inputs, least):
    stream = [INIT, reply("m1", 100), result(100, counts(main=100, small=20))]
    [run] = runs_in(tmp_path, stream, log=logged(*inputs))
    assert (run.input_tokens, "input_tokens" in run.lower_bound) == (least, True)


def test_a_model_that_a_gateway_renames_counts_once(tmp_path):
    stream = [INIT, reply("m1", 100), result(100, counts(main=100, small=720))]
    assert [run.input_tokens for run in runs_in(tmp_path, stream, log=logged(100, 700))] == [820]


def test_a_clouds_name_for_the_logs_model_is_no_other_model(tmp_path):
    by_model = {f"us.anthropic.{MAIN}-20250929-v1:0": counts(main=100)[MAIN]}
    [run] = runs_in(tmp_path, [INIT, reply("m1", 100), result(100, by_model)], log=logged(100, 700))
    assert (run.input_tokens, "input_tokens" in run.lower_bound) == (800, False)


def test_a_month_is_not_cut_by_its_days(tmp_path):
    stream = [INIT, at(0, reply("m1", 100)), result(100, counts(main=100, small=5000))]
    log = [line | {"timestamp": line["timestamp"].replace("-05-", "-03-")} for line in logged(1, 7)]
    runs_in(tmp_path, stream, log=log)
    assert runwire.summarize_by("month", tmp_path, timezone="UTC").total.input_tokens == 5100


@pytest.mark.parametrize(("last_reply", "outcome"), [("m1", "succeeded"), ("m2", "failed")])
def test_a_streams_last_reply_shows_whether_the_log_goes_on(tmp_path, last_reply, outcome):
    over_budget = result(100, counts(main=100)) | {"subtype": "error_max_budget_usd"}
    stream = [INIT, at(0, answered("c")), reply(last_reply, 100), over_budget]
    assert [run.outcome for run in runs_in(tmp_path, stream, log=logged(100, 7))] == [outcome]


def test_a_later_turn_decides_though_the_stream_has_more_input(tmp_path):
    stream = [INIT, at(0, reply("m1", 100)), result(100, counts(main=9000))]
    assert [run.outcome for run in runs_in(tmp_path, stream, log=logged(100, 7)[:-1])] == [
        "incomplete"
    ]


@pytest.mark.parametrize("growth", [{}, {"model_usage_since_last_result": {}}])
@pytest.mark.parametrize("step", [1, -1])
def test_a_fork_that_fails_at_once_has_none_of_its_parents_usage(tmp_path, growth, step):
    parent = [INIT, reply("m1", 100), result(100, counts(main=100))]
    failure = result(0, counts(main=100), **growth) | WITHOUT_REPLY
    fork = [event | {"session_id": "fork"} for event in (INIT, failure)]
    assert total(runs_in(tmp_path, *[parent, fork][::step])).input_tokens == 100


def test_a_fork_with_a_sub_agent_goes_on_from_its_parents_counter(tmp_path):
    parent = [INIT, reply("m1", 100), result(100, counts(main=100))]
    work = [INIT, reply("m2", 200), reply("m3", 900, SMALL, parent="c")]
    work.append(result(200, counts(main=300, small=900)))
    runs = runs_in(tmp_path, parent, [event | {"session_id": "fork"} for event in work])
    assert [run.input_tokens for run in runs] == [100, 1100]


def test_a_turn_without_a_reply_does_not_go_on_from_itself(tmp_path):
    failure = result(0, counts(small=50)) | WITHOUT_REPLY
    success = [INIT, reply("m1", 100), result(100, counts(main=100))]
    assert [run.outcome for run in runs_in(tmp_path, success, [INIT, failure])] == ["failed"]


def test_a_forks_counter_has_what_its_log_marks_as_copied(tmp_path):
    log = logged(100, 700)
    log[:2] = [line | {"forkedFrom": {"sessionId": "parent"}} for line in log[:2]]
    stream = [INIT, reply("m2", 700), result(700, counts(main=800, small=5000))]
    [run] = runs_in(tmp_path, stream, log=log)
    assert run.input_tokens == 700


def test_the_day_of_a_process_whose_stream_is_missing_is_not_known(tmp_path):
    def process(day, used, counter):
        own = {"model_usage_since_last_result": counts(main=used)}
        said = reply(f"m{day}", used) | {"timestamp": f"2026-03-0{day}T12:00:00Z"}
        return [INIT, said, result(used, counts(main=counter), **own)]

    [run] = runs_in(tmp_path, process(1, 100, 100), process(5, 400, 700))
    assert (run.input_tokens, run.estimated) == (700, ("cost_usd",))
    [run] = runwire.summarize(tmp_path, since="2026-03-04")
    assert "input_tokens" in run.estimated


def test_a_later_turn_in_the_log_decides_the_outcome(tmp_path):
    log = logged(100, 700)
    stopped = result(100, counts(main=100), terminal_reason="aborted_streaming")
    stream = [INIT, reply("m1", 100) | {"timestamp": "2020-01-01T00:00:00Z"}, stopped]
    assert [run.outcome for run in runs_in(tmp_path, stream, log=log)] == ["succeeded"]


def test_a_process_that_was_killed_after_all_that_the_log_has_decides_it(tmp_path):
    stream = [INIT, reply("m1", 100), result(100, counts(main=100)), INIT]
    [run] = runs_in(tmp_path, stream, log=logged(100))
    assert (run.outcome, "input_tokens" in run.lower_bound) == ("incomplete", True)


def test_a_call_that_a_rotation_splits_counts_once(tmp_path):
    events = example("codex")
    cut = [event["type"] for event in events].index("item.started") + 1
    assert total(runs_in(tmp_path, events[:cut], events[cut:])).tool_calls == 2


def test_a_killed_streams_requests_fall_on_their_own_days():
    late = reply("b", 20) | {"timestamp": "2026-03-02T00:00:01Z"}
    stream = jsonl([INIT, at(1, reply("a", 10)), late])
    days = runwire.summarize_by("day", stream, timezone="UTC").groups
    assert [day.input_tokens for day in days] == [10, 20]


def test_a_total_by_model_keeps_the_mark_of_a_run_without_a_request(tmp_path):
    runs_in(tmp_path, log=logged(100))
    other = [line | {"sessionId": "other"} for line in logged(5)[:1]]
    (tmp_path / "other.jsonl").write_bytes(jsonl(other))
    assert "input_tokens" in runwire.summarize_by("model", tmp_path).total.lower_bound


def test_own_prices_replace_a_cost_that_is_stated_for_all_models_together(tmp_path):
    last = result(100, counts(main=100, small=50))
    for usage in last["modelUsage"].values():
        del usage["costUSD"]
    rates = {"input_mtok": 1e6, "output_mtok": 0}
    (tmp_path / "p.json").write_text(json.dumps({"models": {MAIN: rates, SMALL: rates}}))
    [run] = runwire.summarize(jsonl([INIT, last]), prices=tmp_path / "p.json")
    assert run.cost_usd == pytest.approx(150)


def test_counts_stay_lower_bounds_without_the_origins():
    stream = [INIT, reply("a", 10), INIT, reply("b", 20), result(20, counts(main=20))]
    events = [json.loads(line) for line in runwire.convert(jsonl(stream), on_error=[].append)]
    for event in events:
        event["payload"].pop("origin", None)
    assert "denials" in runwire.summarize(jsonl(events))[0].lower_bound


def test_an_unreadable_message_of_pi_is_a_damaged_line():
    line = {"type": "message_end", "message": {"role": "assistant", "stopReason": 5}}
    errors = []
    runwire.summarize(jsonl([line]), "pi", on_error=errors.append)
    assert [error.line for error in errors] == [1]
