"""A run that is saved in two pieces never comes to more than the whole, unless that is marked."""

import json
import random

import pytest

import runwire
from runwire.agents.usage.results import total
from tests.runwire.agents.producers.test_codex_session import call, counted, item, turn
from tests.runwire.agents.usage.test_models import HELD, LAUNCH, system
from tests.support import EXAMPLES, example, jsonl, outside, stream_id

pytestmark = pytest.mark.filterwarnings("ignore::runwire.StreamWarning")

FIGURES = ("input_tokens", "output_tokens", "tool_calls", "tool_failures", "duration_ms")
SAVED = [
    *sorted(EXAMPLES.glob("streams/*.jsonl")),
    *outside("recordings/codex-session/**/rollout-*.jsonl"),
    *outside("recordings/gemini-cli*/**/*.jsonl"),
]


def ignore(error):
    """Made-up lines have only the fields that count."""


def pieces(folder, *parts):
    paths = [folder / f"{n}.jsonl" for n in range(len(parts))]
    for path, lines in zip(paths, parts, strict=True):
        path.write_bytes(b"".join(lines))
    return paths


def tool_spans(paths):
    traces = [
        json.loads(line)["resourceSpans"]
        for line in runwire.convert(paths, "otlp", on_error=ignore)
    ]
    spans = [span for each in traces[0] for span in each["scopeSpans"][0]["spans"]]
    return sum(span["name"].startswith("execute_tool") for span in spans)


def last_usage(paths):
    events = map(json.loads, runwire.convert(paths, on_error=ignore))
    used = [event for event in events if event["kind"] == "runwire.usage"]
    return sum({e["session_id"]: e["payload"].get("input_tokens", 0) for e in used}.values())


def rollout():
    """Return a log of three requests, of 100, 200 and 300 tokens, and two calls."""
    lines = []
    for n, so_far in enumerate([100, 300, 600], 1):
        asked, answered = (
            (type, payload | {"call_id": f"c{n}"}) for type, payload in call("Exit code: 0")
        )
        said = item("message", role="assistant", content=[{"text": "Done."}])
        usage = {"input_tokens": 100 * n, "output_tokens": 1}
        record = "token_usage_record", {"response_id": f"resp_{n}a81f9c04be27d6e53", "usage": usage}
        lines += [asked, record, answered] if n < 3 else [said, record]
        lines.append(counted(so_far, 100 * n))
    head = {"id": "p", "cwd": "/w", "originator": "x", "cli_version": "1"}
    return jsonl(
        {"timestamp": f"2026-12-01T10:00:{second:02}.250Z", "type": type, "payload": payload}
        for second, (type, payload) in enumerate([("session_meta", head), *turn("t", *lines)])
    ).splitlines(keepends=True)


@pytest.mark.parametrize("path", SAVED, ids=stream_id)
def test_no_figure_is_too_high(path, tmp_path):
    lines = path.read_bytes().splitlines(keepends=True)
    [whole] = runwire.summarize(b"".join(lines))
    dice = random.Random(path.name)
    for _ in range(4 if whole.outcome != "incomplete" else 0):
        start = dice.randrange(1, len(lines))
        end = dice.choice([start, dice.randint(start, len(lines)), len(lines)])
        paths = pieces(tmp_path, lines[:end], lines[start:])
        figures = total(runwire.summarize(paths, whole.catalog))
        for name in set(FIGURES) - set(figures.estimated):
            most = getattr(whole, name)
            assert most is None or (getattr(figures, name) or 0) <= most, (name, end, start)


def test_a_tail_of_a_log_adds_nothing(tmp_path):
    lines = rollout()
    for start in range(1, len(lines)):
        paths = pieces(tmp_path, lines, lines[start:])
        [run] = runwire.summarize(paths, "codex-session")
        figures = run.outcome, run.input_tokens, run.tool_calls, run.duration_ms, run.lower_bound
        assert figures == ("succeeded", 600, 2, 14_000, ()), start


@pytest.mark.parametrize("end", [5, 8, 9, 13])
def test_pieces_of_a_log_that_overlap_are_one_run(tmp_path, end):
    lines = rollout()
    paths = pieces(tmp_path, lines[2:], lines[:end])
    [run] = runwire.summarize(paths)
    assert (run.run_id, run.outcome, run.input_tokens, run.tool_calls) == ("p", "succeeded", 600, 2)
    assert (run.tool_failures, run.duration_ms, run.estimated) == (0, 14_000, ("cost_usd",))
    assert (tool_spans(paths), last_usage(paths)) == (2, 600)


@pytest.mark.parametrize("fraction", [b"", b".250"])
def test_another_session_at_the_same_times_is_no_copy(tmp_path, fraction):
    lines = [line.replace(b".250Z", fraction + b"Z") for line in rollout()]
    other = [line.replace(b"resp_", b"resp_9").replace(b'"c1"', b'"d1"') for line in lines[1:]]
    assert total(runwire.summarize(pieces(tmp_path, lines, other))).input_tokens == 1200


def test_a_request_counts_once_wherever_its_log_is_split(tmp_path):
    lines = rollout()
    for at in range(1, len(lines)):
        runs = runwire.summarize(pieces(tmp_path, lines[:at], lines[at:]), "codex-session")
        assert total(runs).input_tokens == 600, at


def test_a_log_without_its_head_has_lower_bounds():
    [run] = runwire.summarize(rollout()[7:])
    assert (run.input_tokens, "input_tokens" in run.lower_bound) == (500, True)


@pytest.mark.parametrize(("name", "calls"), [("claude-code", 2), ("productize", 1)])
def test_a_trace_has_each_call_of_a_stream_once(tmp_path, name, calls):
    lines = jsonl(example(name)).splitlines(keepends=True)
    assert tool_spans(pieces(tmp_path, lines[:-1], lines[2:])) == calls


def test_a_stream_that_was_rotated_takes_as_long_as_it_states(tmp_path):
    events = example("productize")
    lines = jsonl(events).splitlines(keepends=True)
    [run] = runwire.summarize(pieces(tmp_path, lines[:-2], lines[-2:]))
    assert run.duration_ms == events[-1]["payload"]["duration_ms"]


def test_a_tail_with_its_keys_in_another_order(tmp_path):
    events = example("productize")
    tail = [json.dumps(event, sort_keys=True).encode() + b"\n" for event in events[3:]]
    [run] = runwire.summarize(pieces(tmp_path, [jsonl(events)], tail))
    assert (run.tool_calls, run.lower_bound) == (1, runwire.summarize(jsonl(events))[0].lower_bound)


def test_pieces_of_a_stream_that_overlap_are_one_run(tmp_path):
    lines = jsonl(example("codex")).splitlines(keepends=True)
    paths = pieces(tmp_path, lines[3:6], lines[4:], lines[:5])
    for source in (paths, b"".join(runwire.convert(paths, catalog="codex"))):
        [run] = runwire.summarize(source, "codex" if source is paths else None)
        assert run.run_id == example("codex")[0]["thread_id"]
        assert (run.outcome, run.input_tokens, run.tool_calls) == ("succeeded", 21_400, 2)


def test_a_piece_goes_on_from_no_run_where_two_end_alike(tmp_path):
    first, *rest = example("codex")
    starts = [jsonl([first | {"thread_id": id}, *rest[:4]]) for id in "ab"]
    runs = runwire.summarize(pieces(tmp_path, starts[:1], starts[1:], [jsonl(rest[1:])]), "codex")
    assert [run.outcome for run in runs] == ["incomplete", "incomplete", "succeeded"]


def test_a_piece_does_not_hide_a_stop_that_it_has_not_seen(tmp_path):
    start, *_, end = example("agent-code")
    said = [{"type": "text_delta", "content": text, "turn": 1} for text in ("So", " far")]
    stop = {"type": "warning", "message": "Cost budget exhausted", "turn": 1}
    final = {"type": "turn_complete", "turn": 1, "input_tokens": 9, "output_tokens": 1}
    paths = pieces(tmp_path, [jsonl([start, stop, *said])], [jsonl([*said, final, end])])
    [run] = runwire.summarize(paths, "agent-code")
    assert run.outcome == "incomplete"


def test_a_cut_copy_of_a_turn_that_only_compacts_counts_once(tmp_path):
    init, *_, result = example("claude-code")
    head = {"type": "system", "session_id": init["session_id"]}
    status = head | {"subtype": "status", "status": "compacting"}
    turn = [init, head | {"subtype": "compact_boundary", "uuid": "c"}]
    [run] = runwire.summarize(pieces(tmp_path, [jsonl([status, *turn])], [jsonl([*turn, result])]))
    assert (run.outcome, run.compactions) == ("succeeded", 1)


def test_a_background_sub_agent_counts_once_wherever_its_stream_is_cut(tmp_path):
    events = [*LAUNCH, system("task_notification", task_id="t", status="completed"), *HELD]
    timed = (e | {"written_at": f"2026-03-14T10:00:{n:02}Z"} for n, e in enumerate(events))
    lines = jsonl(timed).splitlines(keepends=True)
    for start in range(1, len(lines) - 1):
        for end in range(start, len(lines) - 1):
            runs = runwire.summarize(pieces(tmp_path, lines[:end], lines[start:]), "claude-code")
            assert [run.input_tokens for run in runs] == [4600], (start, end)


def test_a_piece_that_has_seen_the_last_failure_decides_the_outcome(tmp_path):
    events = example("codex")
    events[5]["item"] |= {"status": "failed", "exit_code": 1}
    paths = pieces(tmp_path, [jsonl(events[:6])], [jsonl(events[4:])])
    [run] = runwire.summarize(paths, "codex")
    assert (run.outcome, run.tool_calls, run.tool_failures) == ("succeeded", 2, 1)


def test_an_answer_goes_on_from_one_piece_to_the_next(tmp_path):
    start, *_, end = example("agent-code")
    words = [("One,", 1), (" two,", 1), (" three,", 2), (" four,", 2), (" five.", 3)]
    said = [{"type": "text_delta", "content": text, "turn": turn} for text, turn in words]
    final = {"type": "turn_complete", "turn": 3, "input_tokens": 9, "output_tokens": 1}
    lines = jsonl([start, *said, final, end]).splitlines(keepends=True)
    for at in range(1, 5):
        paths = pieces(tmp_path, lines[: at + 2], lines[at:])
        assert runwire.answer(paths, "agent-code") == "One, two, three, four, five."


@pytest.mark.parametrize(("end", "start"), [(7, 6), (3, 1)])
def test_pieces_of_a_log_need_share_no_request_and_no_call(tmp_path, end, start):
    lines = rollout()
    [run] = runwire.summarize(pieces(tmp_path, lines[:end], lines[start:]), "codex-session")
    assert (run.outcome, run.input_tokens) == ("succeeded", 600)
