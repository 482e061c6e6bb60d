"""Writes the events of an agent protocol in both forms, and finds the first error in them."""

import json

import runwire
from tests.support import jsonl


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
