"""A reply of a model API, read as a run."""

import pytest

import runwire
from tests.model_apis.streams import (
    CHAT,
    DONE,
    MESSAGES,
    RESPONSES,
    TEXT,
    changed,
    chunk,
    response_event,
    server_sent,
    without,
)
from tests.model_apis.test_verdicts import CORPUS
from tests.runwire.summaries import agreed_runs, tokens, what_calls_did
from tests.support import stream_id

pytestmark = pytest.mark.filterwarnings("ignore:no price is known")

USAGE = {"input_tokens": 9, "output_tokens": 9}
WHOLE = {
    "anthropic-messages": MESSAGES,
    "openai-chat": CHAT,
    "openai-responses": changed(RESPONSES, 11, "/response/usage", USAGE),
}
STOP, FINISH = "/delta/stop_reason", "/choices/0/finish_reason"
OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Your prompt"}}


def run_of(events):
    [run] = agreed_runs(server_sent(events), piece=200)
    return run


@pytest.mark.parametrize("catalog", WHOLE)
def test_a_reply_with_a_call(catalog):
    stream = server_sent(WHOLE[catalog])
    [run] = agreed_runs(stream)
    assert (run.catalog, run.outcome, run.tool_calls) == (catalog, "succeeded", 1)
    assert (run.input_tokens, run.output_tokens) == (9, 9)
    tracker = runwire.Tracker()
    found = tracker.feed(stream)
    assert "".join(fact.text for fact in found if fact.kind == "text") == TEXT
    [call] = [fact for fact in found if fact.kind == "call"]
    assert (call.tool, call.input, call.category) == ("ferry", {"port": "Oban"}, "other")


@pytest.mark.parametrize("catalog", WHOLE)
def test_each_reply_in_a_file_is_a_run(catalog):
    stream = server_sent(WHOLE[catalog])
    ids = [b'_0123456789abcdefghij%d"' % n for n in range(3)]
    runs = agreed_runs(
        b"".join(stream.replace(b'_1"', id).replace(b'-1"', id) for id in ids), None, 200
    )
    assert [(run.outcome, run.input_tokens) for run in runs] == [("succeeded", 9)] * 3
    # An id such as `msg_1` tells nothing apart.
    [merged] = runwire.summarize(b"".join(stream.replace(b"port", b"pie%d" % n) for n in range(3)))
    assert (merged.input_tokens, merged.tool_calls) == (27, 3)


@pytest.mark.parametrize(
    "events",
    [
        changed(without(MESSAGES, 5, 6, 7, 8), 5, STOP, "end_turn"),
        [*CHAT[:2], chunk({"reasoning": "Hm."}), chunk({"content": "No."}, "stop", 1), CHAT[4]],
        [*RESPONSES[:7], response_event("completed", [RESPONSES[6]["item"]])],
    ],
)
def test_the_answer_is_the_text_of_the_first_choice(events):
    assert runwire.answer(server_sent(events)) == TEXT


@pytest.mark.parametrize(
    ("events", "outcome", "reason"),
    [
        (changed(MESSAGES, 9, STOP, "max_tokens"), "incomplete", "output limit"),
        (changed(MESSAGES, 9, STOP, "pause_turn"), "incomplete", "stopped early"),
        (changed(MESSAGES, 9, STOP, "refusal"), "failed", "refusal"),
        ([*MESSAGES[:3], OVERLOADED], "failed", "overloaded"),
        (MESSAGES[:-1], "incomplete", "cut off"),
        (changed(CHAT, 4, FINISH, "length"), "incomplete", "output limit"),
        (changed(CHAT, 4, FINISH, "content_filter"), "failed", "refusal"),
        ([CHAT[0], chunk({"refusal": "No."}, "stop"), DONE], "failed", "refusal"),
        ([*CHAT[:5], {"error": {"code": 429}}], "failed", "rate limit"),
        (without(CHAT, 4), "incomplete", "cut off"),
        ([*RESPONSES[:4], response_event("incomplete")], "incomplete", "stopped early"),
        ([*RESPONSES[:4], OVERLOADED, response_event("failed")], "failed", "overloaded"),
        (RESPONSES[:-1], "incomplete", "cut off"),
    ],
)
def test_outcomes(events, outcome, reason):
    run = run_of(events)
    assert (run.outcome, run.reason) == (outcome, reason)


def test_a_later_count_replaces_an_earlier_one():
    later = {"input_tokens": 20, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 3}
    events = changed(MESSAGES, 9, "/usage", later | {"output_tokens": 7})
    assert tokens(run_of(events)) == (123, 100, 7)

    usage = {"prompt_tokens": 9, "prompt_tokens_details": {"cached_tokens": 4}}
    running = [
        each | {"usage": usage | {"completion_tokens": n}} for n, each in enumerate(CHAT[:5])
    ]
    assert tokens(run_of([*running, chunk({}) | {"usage": None}, DONE])) == (9, 4, 4)


def test_usage_that_is_absent_or_all_zeros_is_not_stated():
    zeros = changed(RESPONSES, 11, "/response/usage", dict.fromkeys(USAGE, 0))
    for events in (without(CHAT, 5), RESPONSES, zeros):
        assert tokens(run_of(events)) == (None, None, None)


def test_the_tools_of_the_apis_are_in_the_common_vocabulary():
    blocks = [
        {"type": "server_tool_use", "id": "a", "name": "bash_code_execution"}
        | {"input": {"command": "ls"}},
        {"type": "bash_code_execution_tool_result", "tool_use_id": "a"}
        | {"content": {"return_code": 1}},
        {"type": "tool_use", "id": "b", "name": "str_replace_based_edit_tool"}
        | {"input": {"command": "create", "path": "a.py"}},
    ]
    starts = [
        {"type": "content_block_start", "index": index, "content_block": block}
        for index, block in enumerate(blocks)
    ]
    events = [e for s in starts for e in (s, {"type": "content_block_stop", "index": s["index"]})]
    assert what_calls_did(server_sent([MESSAGES[0], *events, *MESSAGES[9:]])) == [
        ("bash_code_execution", "shell", "ls", None, 1),
        ("str_replace_based_edit_tool", "edit", None, ("a.py",), None),
    ]

    items = [
        {"type": "local_shell_call", "call_id": "a", "action": {"command": ["sh", "-c", "ls"]}},
        {"type": "apply_patch_call", "call_id": "b", "operation": {"path": "a.py"}},
        {"type": "web_search_call", "id": "c", "status": "completed"},
    ]
    assert what_calls_did(server_sent([RESPONSES[0], response_event("completed", items)])) == [
        ("local_shell", "shell", "ls", None, None),
        ("apply_patch", "edit", None, ("a.py",), None),
        ("web_search", "web", None, None, None),
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "expected"), [each for each in CORPUS if each[1]["valid"]], ids=stream_id
)
def test_recordings(path, expected):
    [run] = agreed_runs(path.read_bytes(), piece=7)
    assert (run.catalog, run.outcome) == (expected["catalog"], expected["outcome"])
    exact = expected.get("exact", {})
    assert {name: getattr(run, name) for name in exact} == exact
    if "answer" in expected:
        assert runwire.answer(path) == expected["answer"]


def test_a_damaged_last_count_leaves_the_early_one_as_a_lower_bound():
    events = changed(MESSAGES, 0, "/message/usage/output_tokens", 2)
    stream = server_sent(changed(events, 9, "/usage/output_tokens", "many"))
    [run], tracker = runwire.summarize(stream), runwire.Tracker()
    tracker.feed(stream)
    tracker.close()
    assert tracker.runs() == [run]
    assert run.output_tokens == 2 and "output_tokens" in run.lower_bound


def test_a_request_that_only_the_end_shows_has_a_later_line_and_no_made_up_counts():
    tracker = runwire.Tracker()
    relayed = tracker.feed(server_sent([chunk({"role": "assistant", "content": "Hi"})]))
    [request] = tracker.close()
    assert request.line > relayed[-1].line
    assert (request.input_tokens, request.cached_tokens, request.output_tokens) == (None,) * 3
