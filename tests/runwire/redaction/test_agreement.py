"""`validate` and `summary` say of a redacted stream what they say of the original."""

import json
from pathlib import Path
from random import Random

import pytest

import runwire
from runwire.input.blocks import MAX_LINE_BYTES
from runwire_cli import redact as command
from tests.generator.targets.sdk_catalogs import catalog as write_catalog
from tests.runwire.redaction import recorded, saving
from tests.runwire.redaction.recorded import calls, figures, findings, redacted
from tests.support import EXAMPLES, jsonl, outside, record


def check(data, catalog=None, views=(findings, figures), about=None):
    new = redacted(data, catalog)
    for view in views:
        assert view(new, catalog) == view(data, catalog), about or (data, new)


def lines_of(name):
    return (EXAMPLES / f"streams/{name}.jsonl").read_text().splitlines()


@pytest.mark.slow
def test_every_recording():
    for path, catalog in [*recorded.own(), *recorded.of_the_corpus()]:
        check(path.read_bytes(), catalog, (findings, figures, calls), about=path)


@pytest.mark.parametrize("form", saving.FORMS)
def test_every_form(form):
    check(saving.FORMS[form](lines_of("codex")))


@pytest.mark.slow
@pytest.mark.parametrize("form", [f for f in saving.FORMS if "gzip" not in f and f != "UTF-16"])
def test_damage_stays(form):
    dice = Random(form)
    for _ in range(10):
        check(saving.damaged(saving.FORMS[form](lines_of("codex")), dice), "codex", [findings])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini-cli", "productize"])
def test_a_converted_stream(name):
    check(b"".join(runwire.convert(EXAMPLES / f"streams/{name}.jsonl")))


def test_a_stream_with_declared_facts(tmp_path):
    facts = [
        {"kind": "go", "fact": "start", "model": "/brain", "prompt": "/task"},
        {"kind": "step", "each": "/calls", "fact": "tool_call", "id": "/text", "name": "/tool"},
        {"kind": "step", "fact": "request", "input_tokens": "/in", "output_tokens": "/out"},
        {"kind": "stop", "where": {"/how": "well"}, "fact": "end", "outcome": "succeeded"},
        {"kind": "stop", "fact": "end", "outcome": "failed", "reason": "/why"},
    ]
    schema = record(["type"], type={"enum": ["go", "step", "stop"]})
    envelopes = {"main": {"kind": "type"}}
    folder = write_catalog(tmp_path / "mine", schema, envelopes=envelopes, facts=facts)
    calls = [{"text": "a", "tool": "marzipan"}, {"text": "b", "tool": "marzipan"}]
    events = [{"type": "go", "brain": "gpt-5"}, {"type": "step", "calls": calls, "in": 9, "out": 2}]
    for stop, outcome, reason in [
        ({"how": "well"}, "succeeded", None),
        ({"how": "badly", "why": "marzipan hit a rate limit"}, "failed", "rate limit"),
    ]:
        data = jsonl([*events, {"type": "stop", **stop}])
        for source, named in [
            (data, folder),
            (b"".join(runwire.convert(data, catalog=folder)), None),
        ]:
            new = redacted(source, named)
            assert b"marzipan" not in new
            (run,) = runwire.summarize(new, named)
            assert (run.outcome, run.reason, run.models) == (outcome, reason, ("gpt-5",))
            assert (run.tool_calls, run.input_tokens, run.output_tokens) == (2, 9, 2)
            assert run.cost_usd
    said = redacted(jsonl([{"type": "go", "task": "Fix it"}]), folder)
    assert json.loads(said) == {"type": "go", "task": "xxxxxx"}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::runwire.StreamWarning")
def test_files_that_are_summed_up_together(tmp_path):
    """A sub-agent's log is known by its place, and a resumed run by the ids in another file."""
    expected = [*outside("recordings/**/expected.json"), *outside("captures/expected.json")]
    jobs = [
        [str(file.parent / path) for path in case.get("paths", [name])]
        for file in expected
        for name, case in json.loads(file.read_bytes()).items()
    ]
    jobs.append([str(EXAMPLES / "streams")])
    for number, paths in enumerate(jobs):
        if len(paths) > 1 or Path(paths[0]).is_dir():
            command.run(paths, f"{tmp_path}/{number}/", False, None, MAX_LINE_BYTES)
            assert figures(tmp_path / str(number)) == figures(paths), paths
