"""Small made-up protocols, for the tests of order and framing."""

import json

import runwire
from tests.support import ROOT, jsonl, write_json

CHAT = ROOT / "tests/catalogs/chat"


def chat_run(deltas=1):
    """Return the events of a sound run of `CHAT`."""
    text = {"type": "delta", "index": 0, "delta": {"type": "text", "text": "Hi"}}
    return [
        {"type": "begin"},
        {"type": "open", "index": 0, "form": "text"},
        *[text] * deltas,
        {"type": "close", "index": 0},
        {"type": "usage", "tokens": 3},
        {"type": "end"},
    ]


def server_sent(events, *, sentinel=True):
    """Write each event in three lines, of which the second is its data."""
    text = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
    return text + ("data: [DONE]\n\n" if sentinel else "")


def write_protocol(folder, schema=None, **manifest):
    """Write a catalog with a source. By default that takes any object, with its kind in `type`."""
    write_json(folder / "events.json", schema or {"type": "object"})
    usual = {"name": "t", "version": "1", "source": "events.json"}
    if schema is None:
        usual["envelopes"] = {"main": {"kind": "type"}}
    write_json(folder / "catalog.json", usual | manifest)
    return folder


def events_of(stream):
    """Read `start open:1 close:1` as three events, of which two have an `id`."""
    events = []
    for each in stream.split() if isinstance(stream, str) else stream:
        if isinstance(each, str):
            kind, _, id = each.partition(":")
            each = {"type": kind, **({"id": int(id)} if id else {})}
        events.append(each)
    return events


def found(stream, catalog, **options):
    """Return every finding of some events as `rule@line`, in one text."""
    report = runwire.validate(jsonl(events_of(stream)), catalog, every_occurrence=True, **options)
    return " ".join(f"{finding.rule}@{finding.line}" for finding in report)
