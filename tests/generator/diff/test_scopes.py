import json

import pytest

import runwire
from runwire_generator.diff import diff
from tests.protocols import write_protocol
from tests.support import cli, copy_catalog, jsonl, record

TEXT = {"type": "string"}
KINDS = ("open", "delta", "close", "error")
SCHEMA = {
    "oneOf": [
        record(["type", "id", "n", "at"], type={"const": kind}, id=TEXT, n={}, at=TEXT, text=TEXT)
        for kind in KINDS
    ]
}
BLOCK = {"key": "/id", "order": "open delta* close"}
STREAMS, READERS = "old-streams", "old-readers"


def load(folder, **scopes):
    stream = {"sequence": {"field": "n", "from": 0}, "scopes": scopes}
    return runwire.load_catalog(write_protocol(folder, SCHEMA, stream=stream))


@pytest.mark.parametrize(
    ("more", "breaks"),
    [
        ({"order": "open delta+ close"}, [STREAMS]),
        ({"order": "open delta* close?"}, [READERS]),
        ({"order": "open close delta*"}, [STREAMS, READERS]),
        ({"once": True}, [STREAMS]),
        ({"match": "/text"}, [STREAMS]),
        ({"join": {"parts": "/text", "json": "prefix"}}, [STREAMS]),
        ({"report": {"unclosed": "warning"}}, [READERS]),
    ],
)
def test_a_break_comes_with_a_stream_that_shows_it(tmp_path, more, breaks):
    old, new = load(tmp_path / "old", block=BLOCK), load(tmp_path / "new", block=BLOCK | more)
    [change] = diff(old, new)
    assert change.breaks == list(change.witnesses) == breaks
    for whom, events in change.witnesses.items():
        verdicts = [runwire.validate(jsonl(events), each).ok for each in (old, new)]
        assert verdicts == [whom == STREAMS, whom == READERS] and len(events) <= 4


@pytest.mark.parametrize("numbering", [{"from": 0}, {"once": True}])
@pytest.mark.parametrize(
    ("was", "now", "breaks"),
    [
        ("start block* stop", "start block? stop", [STREAMS]),
        ("start block block stop", "start block block block? stop", [READERS]),
        ("start block block stop", "start block block stop stop", [STREAMS, READERS]),
    ],
)
def test_a_break_that_needs_several_keys_is_found(tmp_path, numbering, was, now, breaks):
    block = {"in": "run", "key": "/id", "order": "open close", **numbering}
    old, new = (
        write_protocol(tmp_path / name, stream={"scopes": {"run": {"order": o}, "block": block}})
        for name, o in (("old", was), ("new", now))
    )
    [change] = diff(runwire.load_catalog(old), runwire.load_catalog(new))
    assert change.breaks == list(change.witnesses) == breaks


@pytest.mark.parametrize(("key", "changes"), [("/id", 0), ("/text", 1)])
def test_a_key_that_becomes_optional_matters_if_an_event_can_lack_it(tmp_path, key, changes):
    old = load(tmp_path / "old", block=BLOCK | {"key": key})
    new = load(tmp_path / "new", block=BLOCK | {"key": f"{key}?"})
    assert [change.breaks for change in diff(old, new)] == [[STREAMS]] * changes


def test_a_part_that_is_no_longer_excepted_breaks_the_whole_beside_it(tmp_path):
    join = {"parts": "/text", "equals": "/at"}
    old = load(tmp_path / "old", block=BLOCK | {"join": join | {"except": "close"}})
    [change] = diff(old, load(tmp_path / "new", block=BLOCK | {"join": join}))
    assert STREAMS in change.breaks


@pytest.mark.parametrize(("field", "changes"), [("/at", 0), ("/text", 1)])
def test_requiring_a_match_matters_if_an_event_can_lack_its_field(tmp_path, field, changes):
    old = load(tmp_path / "old", block=BLOCK | {"match": field})
    new = load(tmp_path / "new", block=BLOCK | {"match": {"field": field, "required": True}})
    assert [change.breaks for change in diff(old, new)] == [[STREAMS]] * changes


def test_a_scope_that_is_only_renamed_and_rewritten_is_no_change(tmp_path):
    same = BLOCK | {"order": "open (close | delta+ close)"}
    assert diff(load(tmp_path / "old", block=BLOCK), load(tmp_path / "new", part=same)) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "scope", "undecided"),
    [("anthropic-messages", "block", []), ("openai-responses", "item", [READERS])],
)
def test_a_large_scope_that_gets_stricter_has_a_witness(tmp_path, name, scope, undecided):
    path = copy_catalog(name, tmp_path / name) / "catalog.json"
    manifest = json.loads(path.read_text())
    written = manifest["stream"]["scopes"][scope]
    written["order"] = written["order"].replace("*", "+", 1)
    path.write_text(json.dumps(manifest))
    old, new = runwire.load_catalog(name), runwire.load_catalog(path.parent)
    [change] = diff(old, new)
    assert set(change.undecided) <= set(undecided)
    stream = jsonl(change.witnesses[STREAMS])  # It may have only the fields that the rules read.
    verdicts = [runwire.validate(stream, each, ignore=["schema"]).ok for each in (old, new)]
    assert verdicts == [True, False]


def test_the_reference_shows_the_expression_and_a_diagram(tmp_path):
    load(tmp_path / "t", block=BLOCK | {"description": "<b>Text</b>"})
    cli("docs", tmp_path / "t", "--out", tmp_path / "docs")
    page = (tmp_path / "docs/t/index.md").read_text()
    assert "order: open delta* close" in page and "(0) ── open ──" in page and "<b>" not in page
