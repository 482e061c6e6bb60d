"""Nothing counts twice, whichever way the runs are spread over files."""

import json
from dataclasses import replace
from itertools import permutations

import pytest

import runwire
from runwire.agents.usage.results import total
from tests.runwire.summaries import ending, tokens
from tests.support import EXAMPLES, example, jsonl

CLAUDE, CODEX = example("claude-code"), example("codex")
NAMES = ["agent-code", "claude-code", "codex", "gemini-cli", "productize"]


@pytest.fixture(params=["as saved", "converted"])
def runs_of(request, tmp_path_factory):
    def summarize(*streams):
        folder = tmp_path_factory.mktemp("runs")
        for number, events in enumerate(streams):
            (folder / f"{number}.jsonl").write_bytes(jsonl(events))
        is_converted = request.param == "converted"
        return runwire.summarize(list(runwire.convert(folder)) if is_converted else folder)

    return summarize


def claude_turn(name, own, running, session="s"):
    """Return a process that wrote `own` tokens, and left the counter at `running`."""
    usage = {"input_tokens": 10 * own, "output_tokens": own}
    unused = dict.fromkeys(CLAUDE[-1]["modelUsage"]["example-model"], 0)
    by_model = {"m": unused | {"inputTokens": 10 * running, "outputTokens": running}}
    reply = {**CLAUDE[6], "message": {**CLAUDE[6]["message"], "id": name, "usage": usage}}
    result = {**CLAUDE[-1], "usage": usage, "modelUsage": by_model, "total_cost_usd": running / 100}
    return [{**event, "session_id": session} for event in (CLAUDE[0], reply, result)]


def codex_turn(running):
    usage = {"input_tokens": 10 * running, "cached_input_tokens": 0, "output_tokens": running}
    return ending(CODEX, usage=usage)


def test_total_marks_what_only_some_runs_state():
    figures = total(runwire.summarize(EXAMPLES / "streams"))
    assert (figures.tool_calls, figures.input_tokens) == (8, 67_158)
    assert "input_tokens" in figures.lower_bound
    assert "tool_calls" not in figures.lower_bound


def test_empty_stream_is_an_incomplete_run():
    assert [run.outcome for run in runwire.summarize(b"")] == ["incomplete"]


@pytest.mark.parametrize(
    "files",
    [
        [claude_turn("a", 7, 7), claude_turn("b", 5, 12), claude_turn("c", 11, 23)],
        [claude_turn("a", 7, 7), claude_turn("b", 5, 5), claude_turn("c", 11, 11)],
        [codex_turn(7), codex_turn(12), codex_turn(23)],
    ],
    ids=["the counter goes on", "the counter restarts", "codex"],
)
def test_a_session_resumed_in_several_files_in_any_order(runs_of, files):
    for order in permutations(files):
        [run] = runs_of(*order)
        assert (run.outcome, run.input_tokens, run.output_tokens) == ("succeeded", 230, 23)
        assert run.cost_usd in (0.23, None)


@pytest.mark.parametrize("name", NAMES)
def test_a_run_saved_twice_or_in_part(runs_of, name):
    events = example(name)
    [once] = runs_of(events)
    # Codex has no time and no id for a turn, so a part could as well be a later, killed turn.
    in_part = [] if name == "codex" else [[events[:5], events], [events, events[:5]]]
    for files in ([events, events], [events * 2], *in_part):
        [run] = runs_of(*files)
        assert replace(run, path="", line=0) == replace(once, path="", line=0)


def test_a_fork_does_not_count_what_it_inherits(runs_of):
    parent, fork = claude_turn("a", 7, 7), claude_turn("b", 5, 12, session="fork")
    for files in ([parent, fork], [fork, parent]):
        assert (total(runs_of(*files)).output_tokens, total(runs_of(*files)).cost_usd) == (12, 0.12)


def test_a_counter_of_cost_alone_is_nobodys_parent(runs_of):
    old = ending(claude_turn("a", 7, 7), modelUsage={})
    assert [run.cost_usd for run in runs_of(old, claude_turn("b", 5, 5, "other"))] == [0.07, 0.05]


def test_a_killed_process_leaves_the_totals_short(runs_of):
    [run] = runs_of([*claude_turn("a", 7, 7)[:-1], *claude_turn("b", 5, 5)])
    assert (run.outcome, tokens(run)) == ("succeeded", (120, 0, 12))
    assert {"output_tokens", "cost_usd", "tool_calls"} <= set(run.lower_bound)


def test_without_times_the_worst_of_the_possible_last_files_decides(runs_of):
    failed = [*CODEX[:2], {"type": "turn.failed", "error": {"message": "no"}}]
    for files in permutations([CODEX, failed]):
        assert [run.outcome for run in runs_of(*files)] == ["failed"]


@pytest.mark.parametrize("name", NAMES)
def test_a_stream_that_lost_its_start_leaves_the_counts_short(runs_of, name):
    [run] = runs_of(example(name)[4:])
    assert "tool_failures" in run.lower_bound


def test_a_result_without_its_call_leaves_the_calls_short(runs_of):
    [run] = runs_of([*CLAUDE[:2], *CLAUDE[3:]])
    assert (run.tool_calls, run.lower_bound) == (1, ("tool_calls",))


def test_counts_in_quotes():
    usage = {name: str(count) for name, count in CODEX[-1]["usage"].items()}
    [run] = runwire.summarize(jsonl(ending(CODEX, usage=usage)))
    assert tokens(run) == (21_400, 16_000, 410)


def test_integer_run_ids_stay_apart():
    events = [{**event, "session_id": number} for number in (1, 2) for event in CLAUDE]
    assert [run.run_id for run in runwire.summarize(jsonl(events))] == ["1", "2"]


def test_a_file_without_events_is_not_lost_among_others(runs_of):
    assert sorted(run.reason or "" for run in runs_of([], CODEX, [])) == ["", *["no events"] * 2]


def test_files_that_were_joined_in_the_wrong_order(runs_of):
    first = example("gemini-cli")
    killed = [{**e, "timestamp": e["timestamp"].replace("T09", "T10")} for e in first[:3]]
    assert [run.outcome for run in runs_of(killed + first)] == ["incomplete"]


def test_a_clock_that_is_set_back_hides_no_failure(runs_of):
    first = example("gemini-cli")
    killed = [{**e, "timestamp": e["timestamp"].replace("T09", "T08")} for e in first[:3]]
    assert [run.outcome for run in runs_of(first + killed)] == ["incomplete"]
    later = [{**e, "timestamp": e["timestamp"].replace("T09", "T10")} for e in first]
    assert [run.outcome for run in runs_of(first + killed, later)] == ["succeeded"]


def test_a_counter_shows_which_turn_came_last_whatever_the_clock_says(runs_of):
    def at(hour, turn):
        return [event | {"written_at": f"2026-03-14T{hour}:00:00Z"} for event in turn]

    failed = ending(claude_turn("a", 7, 7), subtype="error_max_turns", is_error=True)
    resumed = claude_turn("b", 5, 12)
    for events in (at(11, failed) + at(10, resumed), at(11, resumed) + at(10, failed)):
        [run] = runs_of(events)
        assert (run.outcome, run.output_tokens) == ("succeeded", 12)


def test_a_turn_that_fails_as_an_earlier_one_did_is_no_copy(runs_of):
    failed = [*CODEX[:2], {"type": "turn.failed", "error": {"message": "429"}}]
    assert [run.outcome for run in runs_of(failed + CODEX, failed)] == ["failed"]
    assert [run.outcome for run in runs_of(failed + CODEX, failed + CODEX)] == ["succeeded"]


@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini-cli", "productize"])
def test_the_tail_of_a_run_beside_the_whole(runs_of, name):
    events = example(name)
    assert total(runs_of(events[3:], events)) == total(runs_of(events))


@pytest.mark.parametrize("name", NAMES)
def test_a_copy_with_its_keys_in_another_order(runs_of, name):
    events = example(name)
    copy = [dict(sorted(event.items())) for event in events]
    assert total(runs_of(events, copy)) == total(runs_of(events))


def test_a_log_that_was_rotated_in_mid_turn(runs_of):
    [run] = runs_of(CLAUDE[:4], CLAUDE[4:])
    assert (tokens(run), run.tool_calls) == ((28_718, 27_000, 360), 2)


@pytest.mark.parametrize("name", NAMES)
def test_pieces_that_overlap_count_each_call_once(tmp_path, name):
    events = example(name)
    calls, failures = {"agent-code": (2, 1), "claude-code": (2, 1), "codex": (2, 0)}.get(
        name, (1, 0)
    )
    for first in range(1, len(events) - 1):
        for last in (first + 1, len(events) - 1):
            (tmp_path / "b.jsonl").write_bytes(jsonl(events[:last]))
            (tmp_path / "a.jsonl").write_bytes(jsonl(events[first:]))
            figures = total(runwire.summarize(tmp_path, name))
            assert (figures.tool_calls, figures.tool_failures) == (calls, failures), (first, last)


def test_a_long_overlap_and_a_tail_within_a_tail(runs_of):
    def command(n):
        item = {"id": f"item_{n}", "type": "command_execution", "command": f"make {n}"}
        done = {"aggregated_output": "", "exit_code": 0, "status": "completed"}
        return {"type": "item.completed", "item": item | done}

    events = [*CODEX[:2], *map(command, range(40)), CODEX[-1]]
    figures = total(runs_of(events[:30], events[10:], events[20:]))
    assert (figures.tool_calls, figures.output_tokens) == (40, 410)


def test_a_piece_from_the_middle_of_a_run_beside_the_whole(runs_of):
    events = example("productize")
    [run] = runs_of(events[3:-2], events)
    assert (run.outcome, run.tool_calls, run.input_tokens) == ("succeeded", 1, 1840)


def test_a_middle_piece_that_nothing_ties_to_its_run_makes_counts_estimates(runs_of):
    assert "tool_calls" in total(runs_of(CODEX[3:-1], CODEX)).estimated


def test_a_log_that_was_rotated_twice_in_one_turn(runs_of):
    [run] = runs_of(CLAUDE[:2], CLAUDE[2:5], CLAUDE[5:])
    assert (tokens(run), run.tool_calls) == ((28_718, 27_000, 360), 2)


def test_two_processes_that_used_just_as_much(runs_of):
    [run] = runs_of(claude_turn("a", 7, 7), claude_turn("b", 7, 7))
    assert run.output_tokens == 14


def test_a_cost_that_may_or_may_not_include_the_last_process(runs_of):
    [run] = runs_of(
        [
            *ending(claude_turn("a", 5, 5), modelUsage={}),
            *ending(claude_turn("b", 6, 6), modelUsage={}),
        ]
    )
    assert (run.cost_usd, "cost_usd" in run.lower_bound) == (0.06, True)


def test_a_tail_is_known_however_its_lines_are_spaced(tmp_path):
    lines = [json.dumps(event, separators=(",", ":")) for event in CODEX]
    lines[-2] = lines[-2].replace('"text":', '"text": ')
    (tmp_path / "whole.jsonl").write_text("\n".join(lines))
    (tmp_path / "tail.jsonl").write_bytes(jsonl(CODEX[-2:]))
    assert [run.output_tokens for run in runwire.summarize(tmp_path)] == [410]
