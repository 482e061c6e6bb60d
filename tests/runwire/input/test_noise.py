"""Noise is an error for `validate` and a remark for the rest. Damage never passes."""

import json

import pytest

import runwire
from tests.support import example

LINES = [json.dumps(event) for event in example("claude-code")]
FAILED = json.dumps({**example("claude-code")[-1], "is_error": True})


def saved(*lines):
    return "".join(f"{line}\n" for line in lines).encode()


@pytest.mark.parametrize(
    ("data", "line"),
    [
        (saved("npm warn deprecated", *LINES), 1),
        (saved(*LINES, "Done in 14s."), 9),
        (saved(*LINES[:-1], "Working... 50% " + LINES[-1]), 8),
        (saved(*LINES[:-1], "| " + LINES[-1]), 8),
        (saved(*LINES[:-1], "working /\rworking -\r" + LINES[-1]), 8),
        (saved("\r".join(LINES)), 1),
        (saved("Loaded credentials." + LINES[0], *LINES[1:]), 1),
        (saved(*LINES[:-1], f"\x1b[?25h\x1b]0;title\x07{LINES[-1]}\x1b[0m"), 8),
        (saved(*LINES[:-2], LINES[-2] + LINES[-1]), 7),
        (saved(*LINES, f"[debug] an earlier run ended with {FAILED}"), 9),
        (saved(*LINES[:3], "data: none", *LINES[3:]), 4),
        (saved(*LINES[:3], "Error: {", "  code: 7", "}", *LINES[3:]), 4),
    ],
)
def test_noise(data, line):
    report = runwire.validate(data)
    assert (report.events, {f.rule for f in report}) == (8, {"not-json"})
    assert report.findings[0].line == line
    with pytest.warns(runwire.StreamWarning, match=f"<stream>:{line}") as warnings:
        [run] = runwire.summarize(data)
    assert (len(warnings), run.outcome, run.tool_calls, run.lower_bound) == (1, "succeeded", 2, ())
    with pytest.warns(runwire.StreamWarning):
        assert list(runwire.convert(data)) == list(runwire.convert(saved(*LINES)))


@pytest.mark.parametrize("lead", ["[debug] expecting ", "result=", "12:00:01 INFO got: "])
def test_an_object_quoted_in_a_log_line_is_no_event(lead):
    with pytest.warns(runwire.StreamWarning):
        [run] = runwire.summarize(saved(*LINES[:-1], lead + LINES[-1]))
    assert (run.outcome, run.reason) == ("incomplete", "cut off")


@pytest.mark.parametrize(
    "damaged",
    [
        FAILED[:-40],
        "2026-03-14T09:26:53Z " + FAILED,
        FAILED[40:],
        FAILED[:90] + "warning: slow disk" + FAILED[90:].replace('"', "", 1),
        FAILED.replace('"is_error": true', '"is_error": "true"'),
        "\0" * 40 + FAILED[40:],
    ],
)
def test_a_damaged_event_that_could_change_the_outcome(damaged):
    with pytest.raises(runwire.LineError):
        runwire.summarize(saved(*LINES, damaged))
    [run] = runwire.summarize(saved(*LINES, damaged), on_error=[].append)
    assert (run.outcome, run.reason, run.line) == ("incomplete", "damaged event", 9)


def test_a_damaged_event_in_mid_run_leaves_the_counts_short():
    errors = []
    [run] = runwire.summarize(saved(*LINES[:3], LINES[1][:50], *LINES[3:]), on_error=errors.append)
    assert ([error.line for error in errors], "tool_calls" in run.lower_bound) == ([4], True)


def test_a_json_log_line_is_mentioned():
    with pytest.warns(runwire.StreamWarning, match="1 line with noise"):
        [run] = runwire.summarize(saved('{"level": "info", "msg": "starting"}', *LINES))
    assert run.outcome == "succeeded"
