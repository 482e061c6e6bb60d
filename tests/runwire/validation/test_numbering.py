import re
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

import runwire
from runwire.validation.options import Options
from runwire.validation.streams import follow_stream
from tests.support import example, jsonl, record, rules, write_json


def journal(numbers):
    kinds = ["run.started", *["run.queued"] * (len(numbers) - 2), "run.completed"]
    start = {**example("productize")[0], "payload": {}}
    return jsonl({**start, "seq": n, "kind": kind} for n, kind in zip(numbers, kinds, strict=True))


def missing(report):
    ends = (re.findall(r"\d+", f.message) for f in report if f.rule == "sequence-gap")
    return sorted(n for each in ends for n in range(int(each[0]), int(each[-1]) + 1))


@given(st.lists(st.integers(1, 25), min_size=2, max_size=40))
def test_missing_are_the_numbers_that_never_come(numbers):
    report = runwire.validate(journal(numbers), every_occurrence=True)
    assert missing(report) == sorted(set(range(1, max(numbers))) - set(numbers))
    is_rising = numbers == sorted(set(numbers))
    assert any(finding.rule == "sequence-order" for finding in report) != is_rising


def test_a_long_stretch_that_comes_very_late_is_one_finding():
    numbers = [1, *range(1000, 5000), *range(2, 1000), 5000]
    [finding] = runwire.validate(journal(numbers))
    assert (finding.rule, finding.line, finding.count) == ("sequence-order", 4002, 1)


def test_a_pause_does_not_make_a_late_event_missing(tmp_path):
    lines = journal([1, 3, 2, 5]).splitlines(keepends=True)
    (path := tmp_path / "live.jsonl").write_bytes(b"".join(lines[:2]))

    def write_the_rest():
        with path.open("ab") as file:
            file.writelines(lines[2:])

    threading.Timer(0.5, write_the_rest).start()
    report = follow_stream(path, None, Options(), lambda _: None, until_end=True, on_notice=print)
    assert (rules(report), missing(report)) == ([("sequence-order", 3), ("sequence-gap", 4)], [4])


@pytest.mark.parametrize("ids", [("a", "b"), (1, 2), (1712.25, 1712.5)])
def test_each_run_counts_for_itself_whatever_its_id(tmp_path, ids):
    write_json(tmp_path / "e.json", record(run={}, n={"type": "integer"}))
    sequence = {"field": "n", "report": {"sequence-order": "error"}}
    about = {"format": 1, "name": "e", "version": "1", "source": "e.json"}
    write_json(tmp_path / "catalog.json", about | {"stream": {"run": "run", "sequence": sequence}})
    events = [{"run": id, "n": n} for n in (1, 2) for id in ids]
    assert rules(runwire.validate(jsonl([*events, events[0]]), tmp_path)) == [("sequence-order", 5)]
