"""Writes the events of an agent protocol in both forms, and finds the first error in them."""

import json

import runwire
from tests.support import ROOT, jsonl


def server_sent(events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode()


FORMS = {"lines": jsonl, "server-sent": server_sent}


def first_error(catalog, events, write=jsonl):
    """Return the index of the event that brings the first error, as a client would meet it."""
    checker = runwire.Checker(catalog)
    for index, event in enumerate(events):
        if any(finding.severity == "error" for finding in checker.feed(write([event]))):
            return index
    return None


def findings(stream, **options):
    """Return every finding of a stream whose catalog is detected, as `severity rule@line`."""
    report = runwire.validate(stream, every_occurrence=True, **options)
    return ", ".join(f"{each.severity} {each.rule}@{each.line}" for each in report)


def samples(catalog):
    """Return an event of every kind."""
    path = ROOT / f"tests/conformance/kinds/{catalog}.jsonl"
    return list(map(json.loads, path.read_bytes().splitlines()))


def variations(value):
    """Yield a value with each place in it left out, or holding something else."""
    if isinstance(value, dict):
        for name, member in value.items():
            yield {other: each for other, each in value.items() if other != name}
            yield from ({**value, name: each} for each in variations(member))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from ([*value[:index], each, *value[index + 1 :]] for each in variations(item))
    yield from (None, True, -1, 0.5, "other", [], {})
