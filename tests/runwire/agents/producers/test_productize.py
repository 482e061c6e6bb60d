import runwire
from tests.runwire.summaries import ending, summary, tokens, verdict
from tests.support import example, jsonl

PRODUCTIZE = example("productize")


def numbered(*events):
    return [{**event, "seq": seq} for seq, event in enumerate(events, 1)]


def test_empty_usage_is_unknown():
    silent = [
        {**e, "payload": {**e["payload"], "usage": {}}} if "usage" in e["payload"] else e
        for e in PRODUCTIZE
    ]
    assert tokens(summary(silent)) == (None, None, None)


def test_a_resume_reopens_the_run_and_adds_to_it():
    assert verdict(numbered(*PRODUCTIZE, PRODUCTIZE[0])) == ("incomplete", "cut off", 11)
    run = summary(numbered(*PRODUCTIZE, *PRODUCTIZE))
    assert (run.input_tokens, run.duration_ms) == (3680, 18_000)


def test_the_daemons_second_terminal_event_is_ordinary():
    events = numbered(*PRODUCTIZE, {**PRODUCTIZE[-1], "payload": {}})
    assert runwire.validate(jsonl(events)).findings == []
    assert (verdict(events), summary(events).duration_ms) == (("succeeded", None, 10), 9000)


def test_a_failure_stands_whichever_terminal_event_comes_first():
    failed = {**PRODUCTIZE[-1], "kind": "run.failed", "payload": {"error": "no"}}
    assert verdict(numbered(*PRODUCTIZE, failed)) == ("failed", "error", 11)
    assert verdict(numbered(*PRODUCTIZE[:-1], failed, PRODUCTIZE[-1])) == ("failed", "error", 10)
    assert verdict(ending(PRODUCTIZE, payload={"jobs_failed": 1})) == ("failed", "job failed", 10)


def test_a_call_announced_in_two_ways_counts_once():
    payload = {"index": 0, "tool_call_id": "call_1", "name": "Edit"}
    started = {**PRODUCTIZE[4], "kind": "tool_call.started", "payload": payload}
    assert summary(numbered(*PRODUCTIZE[:5], started, *PRODUCTIZE[5:])).tool_calls == 1
