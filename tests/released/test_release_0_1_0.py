"""What users made with runwire 0.1.0 still works. Nothing in `0.1.0/` is ever made anew.

`catalog/` uses every key that format 1 then had, and the release found no fault in `deploy.jsonl`.
It generated `deploys/` with `standalone = false`, so that code imports today's codec. Its `Journal`
wrote `journal.jsonl`, and stopped in the middle of a run. `codex/` copies a built-in catalog.
"""

import json
import shutil
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path

import pytest

import runwire
from runwire.emit import FileSink, Journal
from tests.support import example, jsonl, rules

MADE = Path(__file__).parent / "0.1.0"
CATALOG = MADE / "catalog"
LINES = (MADE / "deploy.jsonl").read_text("utf-8").splitlines()
SHORT = {"type": "ended", "deploy": "d1", "n": 6, "data": {"status": "ok"}}


@pytest.fixture
def deploys(monkeypatch):
    monkeypatch.syspath_prepend(MADE)
    return import_module("deploys")


def changed(line, old, new):
    assert old in LINES[line - 1]
    return [*LINES[: line - 1], LINES[line - 1].replace(old, new), *LINES[line:]]


@pytest.mark.filterwarnings("error")
def test_the_catalog_loads():
    catalog = runwire.load_catalog(CATALOG)
    assert (catalog.name, catalog.version) == ("deploys", "1.2")
    assert sorted(catalog.kinds) == ["ended", "log", "started", "step/begun", "step/done"]
    assert list(catalog.envelopes) == ["full", "short"]


def test_a_clean_stream_passes_in_each_envelope():
    full = runwire.validate(MADE / "deploy.jsonl", CATALOG)
    assert (full.envelope, full.events, rules(full)) == ("full", 7, [])
    started = {**SHORT, "type": "started", "n": 1, "data": json.loads(LINES[0])["data"]}
    short = runwire.validate(jsonl([started, SHORT]).splitlines(), CATALOG)
    assert (short.envelope, short.events, rules(short)) == ("short", 2, [])


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (changed(3, "true", '"yes"'), [("error", "schema", 3)]),
        (changed(7, "2026-03-14", "today"), [("error", "schema", 7)]),
        (changed(7, '"1.2"', '"2.0"'), [("error", "unsupported-version", 7)]),
        (changed(1, "east", "north"), [("note", "unknown-value", 1)]),
        (changed(1, '"git"', '"zip"'), [("note", "unknown-value", 1)]),
        (changed(7, '"n": 7', '"n": 6'), [("error", "sequence-order", 7)]),
        (changed(7, '"n": 7', '"n": 9'), [("warning", "sequence-gap", 7)]),
        (changed(5, "9007199254740994", "1"), [("warning", "sequence-order", 5)]),
        (changed(2, '"a"', '"c"'), [("warning", "unopened", 2)]),
        (changed(3, "copy", "move"), [("warning", "unclosed", 2), ("error", "unopened", 3)]),
        (LINES[:5], [("warning", "missing-end", 5)]),
    ],
)
def test_the_manifest_gives_the_same_findings(lines, expected):
    found = [(each.severity, each.rule, each.line) for each in runwire.validate(lines, CATALOG)]
    assert sorted(found) == sorted(expected)


def test_generated_code_decodes(deploys):
    started, _, copied, _, restarted, ended, log = map(deploys.decode, LINES)
    assert started.data == deploys.StartedPayload(
        hosts=[deploys.Host(name="a", zone="east"), deploys.Host(name="b")],
        source=deploys.Git(commit="4f2a"),
        labels={"team": "wëb"},
    )
    assert started.at.datetime == datetime(2026, 3, 14, 9, 30, 1, 123456, UTC)
    assert type(copied) is deploys.StepDoneEvent
    assert (copied.data.bytes, copied.data.seconds) == (9007199254740993, 1.5)
    assert (copied.data.exit_code, restarted.data.exit_code) == (None, deploys.ABSENT)
    assert (ended.data.status, log.data) == ("failed", ["bye"])
    assert type(deploys.decode(json.dumps(SHORT))) is deploys.ShortEndedEvent
    with pytest.raises(deploys.DecodeError) as caught:
        deploys.decode(LINES[2].replace("true", '"yes"'))
    assert caught.value.pointer == "/data/ok"


def test_generated_code_gives_back_what_it_read_even_if_that_is_newer(deploys):
    newer = [
        LINES[0].replace('"git"', '"zip"').replace('"east"', '"north", "rack": 3'),
        LINES[1].replace("begun", "paused"),
        LINES[6].replace('"log"', '"metric"'),
    ]
    source, step, kind = map(deploys.decode, newer)
    assert type(source.data.source) is deploys.UnknownSource
    assert (type(step), type(kind)) == (deploys.UnknownStepEvent, deploys.UnknownEvent)
    for line in [*LINES, json.dumps(SHORT), *newer]:
        assert json.loads(deploys.encode(deploys.decode(line))) == json.loads(line)


def test_generated_code_encodes(deploys):
    event = deploys.ShortStepDoneEvent(
        deploy="d2", n=1, data=deploys.StepDonePayload(name="copy", ok=False, exit_code=3)
    )
    assert json.loads(deploys.encode(event)) == {
        "type": "step",
        "phase": "done",
        "deploy": "d2",
        "n": 1,
        "data": {"name": "copy", "ok": False, "exitCode": 3},
    }


def test_a_journal_can_be_continued(tmp_path):
    path = Path(shutil.copy(MADE / "journal.jsonl", tmp_path))
    with FileSink(path) as sink:
        journal = Journal(sink, "run-1")
        journal.emit("job.completed", {"index": 0})
        journal.emit("run.completed")
    assert path.read_bytes().startswith((MADE / "journal.jsonl").read_bytes())
    assert [(event.seq, event.kind) for event in runwire.read(path)] == [
        (1, "run.started"),
        (2, "job.started"),
        (3, "job.completed"),
        (4, "run.completed"),
    ]
    report = runwire.validate(path)
    assert (report.catalog, report.envelope, rules(report)) == ("productize", "full", [])


def test_a_copy_of_a_built_in_catalog_still_sums_up():
    (run,) = runwire.summarize(jsonl(example("codex")), MADE / "codex")
    assert (run.catalog, run.outcome, run.input_tokens) == ("codex", "succeeded", 21_400)
