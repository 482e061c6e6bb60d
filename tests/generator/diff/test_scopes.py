import pytest

import runwire
from runwire_generator.diff import diff
from tests.protocols import write_protocol
from tests.support import cli, jsonl, record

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


def test_a_scope_that_is_only_renamed_and_rewritten_is_no_change(tmp_path):
    same = BLOCK | {"order": "open (close | delta+ close)"}
    assert diff(load(tmp_path / "old", block=BLOCK), load(tmp_path / "new", part=same)) == []


def test_the_reference_shows_the_expression_and_a_diagram(tmp_path):
    load(tmp_path / "t", block=BLOCK | {"description": "<b>Text</b>"})
    cli("docs", tmp_path / "t", "--out", tmp_path / "docs")
    page = (tmp_path / "docs/t/index.md").read_text()
    assert "order: open delta* close" in page and "(0) ── open ──" in page and "<b>" not in page
