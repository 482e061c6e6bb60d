"""A stream that detection would refuse is read under a named catalog, with a warning."""

import json

import pytest

import runwire
from tests.support import cli, copy_catalog, edit_json, example, jsonl

IMITATION = [
    {"type": "system", "subtype": "init", "session_id": "s", "apiKeySource": "login"},
    {"type": "result", "subtype": "success", "session_id": "s", "is_error": False},
]
OLD_CODEX = [
    {"type": "thread.started", "thread_id": "t"},
    {"type": "item.completed", "item": {"item_type": "reasoning"}},
]
FORMS = {
    "lines": jsonl,
    "array": lambda events: json.dumps(events).encode(),
    "indented": lambda events: "".join(json.dumps(e, indent=2) + "\n" for e in events).encode(),
    "after noise": lambda events: b"starting\n" * 5000 + jsonl(events),
    "no last newline": lambda events: jsonl(events).rstrip(),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("catalog", "events", "words"),
    [
        ("claude-code", IMITATION, "imitation"),
        ("codex", OLD_CODEX, "before 0.44"),
        ("codex-session", OLD_CODEX, "before 0.44"),
    ],
)
def test_a_named_catalog_warns_once_and_reads_on(catalog, events, words, form):
    with pytest.warns(runwire.StreamWarning, match=words) as caught:
        report = runwire.validate(FORMS[form](events), catalog)
    assert (len(caught), report.catalog, report.events) == (1, catalog, 2)


def test_the_warning_goes_to_standard_error():
    done = cli("summary", "--catalog", "claude-code", "-", input=jsonl(IMITATION).decode())
    assert done.returncode == 0
    assert 'read as "claude-code", but it looks like another' in done.stderr


@pytest.mark.filterwarnings("error::runwire.StreamWarning")
@pytest.mark.parametrize("name", ["agent-code", "claude-code", "codex", "gemini-cli", "productize"])
def test_the_real_format_gets_none(name):
    assert runwire.validate(jsonl(example(name)), name).ok


@pytest.mark.filterwarnings("error::runwire.StreamWarning")
def test_a_catalog_of_ones_own_goes_by_its_own_lookalikes(tmp_path):
    folder = copy_catalog("codex", tmp_path / "mine")
    with pytest.warns(runwire.StreamWarning, match="before"):
        runwire.validate(jsonl(OLD_CODEX), folder)
    edit_json(folder / "catalog.json", lambda manifest: manifest.pop("lookalikes"))
    runwire.validate(jsonl(OLD_CODEX), folder)
