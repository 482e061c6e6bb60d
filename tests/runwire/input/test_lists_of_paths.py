import inspect
import json

import pytest

import runwire
from tests.support import EXAMPLES, example

PATHS = [EXAMPLES / f"streams/{name}.jsonl" for name in ("claude-code", "codex")]
FORMS = {
    "paths": lambda: PATHS,
    "strings": lambda: [str(path) for path in PATHS],
    "mixed": lambda: (str(PATHS[0]), PATHS[1]),
    "set": lambda: set(PATHS),
    "iterator": lambda: (path for path in PATHS),
}
EVENTS = len(example("claude-code")) + len(example("codex"))


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_function_takes_them(form):
    assert [run.catalog for run in runwire.summarize(form())] == ["claude-code", "codex"]
    assert runwire.summarize_by("agent", form()).total.runs == 2
    assert len(runwire.summarize_rows("calls", form())) == 4
    assert len(list(runwire.read(form()))) == runwire.validate(form()).events == EVENTS
    assert runwire.answer(form()) == runwire.answer(PATHS[1])
    converted = map(json.loads, runwire.convert(form()))
    assert sum("origin" in event["payload"] for event in converted) == EVENTS


def test_a_list_can_have_folders():
    runs = runwire.summarize([EXAMPLES / "claude-home", PATHS[1]], cache=False)
    assert {run.catalog for run in runs} == {"claude-code-session", "codex"}


def test_a_missing_file_is_named():
    with pytest.raises(runwire.SourceError, match=r"nowhere\.jsonl: No such file"):
        runwire.summarize([str(PATHS[0]), "nowhere.jsonl"])


@pytest.mark.parametrize(
    "lines",
    [["error: cannot open settings.json"], [str(PATHS[0]), "done"], [str(PATHS[0]) + "\n"]],
)
def test_what_a_program_printed_stays_lines(lines):
    report = runwire.validate(lines, "codex")
    assert report.events == 0 and "not-json" in {finding.rule for finding in report}


def test_only_one_file_can_be_followed():
    with pytest.raises(runwire.RunwireError, match="only one file"):
        runwire.read(PATHS, follow=True)


def test_parsed_events_are_no_source():
    with pytest.raises(TypeError, match="lines or paths, not dict"):
        runwire.summarize(example("codex"))


def test_catalog_is_a_keyword_wherever_there_is_a_source():
    public = [getattr(runwire, name) for name in runwire.__all__]
    signatures = [inspect.signature(each) for each in public if inspect.isfunction(each)]
    with_source = [each.parameters for each in signatures if "source" in each.parameters]
    assert len(with_source) >= 8
    assert all(each["catalog"].kind != inspect.Parameter.POSITIONAL_ONLY for each in with_source)
