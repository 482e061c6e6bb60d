import json

import pytest

import runwire
from tests.support import example, jsonl, rules

TIME = "2026-03-14T09:26:53.123456789Z"


def records(text, size, output="stdout"):
    data = text.encode()
    pieces = [data[at : at + size] for at in range(0, len(data), size)]
    tags = ["P"] * (len(pieces) - 1) + ["F"]
    return [
        f"{TIME} {output} {tag} ".encode() + piece for tag, piece in zip(tags, pieces, strict=True)
    ]


def pod_log(events, size):
    return [each for e in events for each in records(json.dumps(e, ensure_ascii=False), size)]


@pytest.mark.parametrize("size", [1, 2, 7, 50])
@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_a_line_can_be_split_anywhere(size, end):
    events = example("codex")
    events[6]["item"]["text"] = 'Größe  12:00:01 {"type": "error"} data: x'
    saved = end.join([*pod_log(events, size), b""])
    assert list(runwire.read(saved)) == list(runwire.read(jsonl(events)))


def test_standard_error_can_come_between():
    log = pod_log(example("codex"), 30)
    log[1:1] = records("a warning that is split too", 10, "stderr")
    report = runwire.validate(log, ignore="other-form")
    assert (report.events, rules(report)) == (8, [("not-json", 2)])


def test_a_finding_is_on_the_first_record():
    *start, _ = example("codex")
    log = pod_log([*start, {"type": "turn.completed", "usage": "FAULT"}], 20)
    report = runwire.validate(log, ignore="other-form")
    assert rules(report) == [("schema", len(pod_log(start, 20)) + 1)]


def test_a_line_that_never_ends_is_damage():
    with pytest.raises(runwire.LineError, match="cut off"):
        runwire.summarize(pod_log(example("codex"), 20)[:-1])


def test_the_limit_is_on_the_whole_line():
    events = example("codex")
    events[6]["item"]["text"] = "x" * 5000
    report = runwire.validate(pod_log(events, 100), max_line_bytes=1000, ignore="other-form")
    assert (report.events, rules(report)) == (
        7,
        [("line-too-long", len(pod_log(events[:6], 100)) + 1)],
    )
