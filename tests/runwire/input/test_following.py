import json
import threading
import time
from functools import partial
from pathlib import Path

import pytest

import runwire
from runwire.input import following, stream
from tests.runwire.input.test_forms import EACH_FORM
from tests.support import example, jsonl, write_catalog

EVENTS = example("productize")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "live.jsonl"


@pytest.fixture
def at_pauses(monkeypatch):
    """A list of things to do, one each time that the follower waits. A hang fails instead."""
    steps, clock = [], [0]

    def sleep(seconds):
        if steps:
            steps.pop(0)()
            clock[0] = 0
            return
        clock[0] += seconds
        if clock[0] > 10:
            raise TimeoutError("still following")

    fake = type("Time", (), {"sleep": sleep, "monotonic": lambda: clock[0]})
    monkeypatch.setattr(following, "time", fake)
    return steps


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def numbers(path, errors=None):
    on_error = None if errors is None else lambda error: errors.append(error.line)
    return [event.seq for event in runwire.read(path, until_end=True, on_error=on_error)]


def test_follows_a_growing_file_past_a_half_written_line(tmp_path):
    data = jsonl(example("productize"))
    path = tmp_path / "live.jsonl"
    path.touch()

    def write():
        with path.open("ab", buffering=0) as file:
            for start in range(0, len(data), 700):
                time.sleep(0.15)
                file.write(data[start : start + 700])

    writer = threading.Thread(target=write)
    writer.start()
    assert [event.seq for event in runwire.read(path, until_end=True)] == list(range(1, 11))
    writer.join()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_rotation_loses_nothing_that_either_file_gets(path, at_pauses, encoding):
    old = path.with_suffix(".1")
    path.write_bytes(jsonl(EVENTS[:2]))
    at_pauses += [
        lambda: path.rename(old),
        lambda: append(old, jsonl(EVENTS[2:3])),
        path.touch,
        lambda: append(old, jsonl(EVENTS[3:4])),
        lambda: path.write_text("oops\n" + jsonl(EVENTS[5:]).decode(), encoding),
        lambda: append(old, jsonl(EVENTS[4:5]).rstrip()),
    ]
    assert numbers(path, errors := []) == list(range(1, 11))
    assert errors == [1]


def test_a_file_that_is_rotated_away_before_its_turn_is_read(path, at_pauses):
    def rotate(number, events):
        path.rename(path.with_suffix(f".{number}"))
        path.write_bytes(jsonl(events))

    path.write_bytes(jsonl(EVENTS[:2]))
    at_pauses += [lambda: rotate(1, EVENTS[2:5]), lambda: rotate(2, EVENTS[5:])]
    assert numbers(path) == list(range(1, 11))


def rotate_to(path, data):
    path.rename(path.with_suffix(".1"))
    path.write_bytes(data)


def test_a_rotated_file_is_read_for_as_long_as_it_grows(path, at_pauses):
    path.write_bytes(jsonl(EVENTS[:2]))
    at_pauses += [
        lambda: rotate_to(path, jsonl(EVENTS[2:3])),
        *[lambda: None] * 20,
        lambda: append(path.with_suffix(".1"), jsonl(EVENTS[3:4]) + b"oops\n"),
        lambda: append(path, b"oops\n" + jsonl(EVENTS[4:])),
    ]
    assert (numbers(path, errors := []), errors) == (list(range(1, 11)), [4, 2])


def test_a_slow_writer_finishes_its_line_in_the_rotated_file(path, at_pauses):
    old = jsonl(EVENTS[:2])
    path.write_bytes(old[:-20])
    at_pauses += [
        lambda: rotate_to(path, jsonl(EVENTS[2:])),
        *[lambda: None] * 20,
        lambda: append(path.with_suffix(".1"), old[-20:]),
    ]
    assert numbers(path) == [1, *range(3, 11), 2]


@EACH_FORM
@pytest.mark.slow
def test_rotation_can_split_a_stream_anywhere(tmp_path, at_pauses, words, save):
    events = example("codex")
    data, expected = save(events).encode(), list(runwire.read(jsonl(events)))
    for cut in range(1, data.rindex(b"output_tokens"), 5):
        path = tmp_path / f"{cut}.jsonl"
        path.write_bytes(data[:cut])
        at_pauses[:] = [partial(rotate_to, path, data[cut:])]
        assert list(runwire.read(path, until_end=True)) == expected, cut


@pytest.mark.parametrize("remove", [Path.unlink, lambda path: path.rename(path.with_name("old"))])
def test_a_torn_line_ends_with_its_file(path, at_pauses, remove):
    path.write_bytes(jsonl(EVENTS[:3])[:-20])
    at_pauses += [lambda: remove(path), lambda: path.write_bytes(jsonl(EVENTS[3:]))]
    assert (numbers(path, errors := []), errors) == ([1, 2, *range(4, 11)], [3])


@pytest.mark.parametrize(
    "change",
    [
        lambda data: b"",
        lambda data: data.replace(b'"seq": 1', b'"seq": 7'),
        lambda data: data.replace(b'"seq": 2', b'"seq": 7') + data,
    ],
)
def test_a_file_that_is_truncated_or_refilled_is_noticed(path, at_pauses, change):
    data = jsonl([{**event, "padding": "x" * 30_000} for event in EVENTS[:1]] + EVENTS[1:2])
    path.write_bytes(data)
    at_pauses.append(lambda: path.write_bytes(change(data)))
    with pytest.raises(runwire.SourceError, match="shrank or was rewritten"):
        numbers(path)


def test_a_file_that_does_not_come_back_is_an_error(path, at_pauses):
    path.write_bytes(jsonl(EVENTS[:2]))
    at_pauses.append(path.unlink)
    with pytest.raises(runwire.SourceError, match="deleted"):
        numbers(path)


@EACH_FORM
def test_every_form_ends_without_its_last_newline(path, at_pauses, words, save):
    path.write_text(save(EVENTS).split("event: done")[0].rstrip())
    assert numbers(path) == list(range(1, 11))


@EACH_FORM
def test_a_pause_at_every_byte_changes_nothing(path, at_pauses, words, save):
    events = example("codex")
    events[1]["note"] = 'text with {} and "]" and \\'
    data = save(events).encode()
    path.touch()
    at_pauses += [lambda n=n: append(path, data[n : n + 1]) for n in range(len(data))]
    assert list(runwire.read(path, until_end=True)) == list(runwire.read(jsonl(events)))


@pytest.mark.parametrize(("rest", "errors"), [(b"\n", [3]), (b" \r\n", [3]), (b"", [1, 2])])
def test_a_newline_that_comes_late_shifts_no_line(path, at_pauses, rest, errors):
    path.write_bytes(jsonl(EVENTS[:1]).rstrip())
    at_pauses.append(
        lambda: append(path, rest + jsonl(EVENTS[1:2]) + b"oops\n" + jsonl(EVENTS[2:]))
    )
    assert (numbers(path, found := []), found) == (list(range(1, 11)), errors)


def test_half_an_indented_event_is_waited_for(path, at_pauses):
    texts = [json.dumps(event, indent=2) + "\n" for event in EVENTS]
    path.write_text("".join(texts) + "{\n")
    at_pauses.append(lambda: append(path, texts[-1][2:].encode()))
    assert numbers(path) == [*range(1, 11), 10]


def test_waiting_for_the_format_is_told(path, monkeypatch):
    monkeypatch.setattr(stream, "_SILENCE_SECONDS", 0.01)
    path.write_text("Starting.\n")
    threading.Timer(0.5, append, [path, jsonl(EVENTS)]).start()
    with pytest.warns(runwire.StreamWarning, match="waiting for an event that shows the format"):
        assert len(numbers(path, [])) == 10


def test_a_sentinel_can_be_what_ends_a_run(tmp_path):
    stream = {"scopes": {"run": {"order": "part+ [DONE]"}}}
    framing = {"sentinel": "[DONE]"}
    catalog = write_catalog(tmp_path / "c", {"part": {}}, stream=stream, framing=framing)
    (tmp_path / "s.sse").write_text('data: {"type": "part"}\n\ndata: [DONE]\n\n')
    assert len(list(runwire.read(tmp_path / "s.sse", catalog, until_end=True))) == 1
