"""Shorthands for tests that sum up one run."""

import json
from dataclasses import replace

import runwire
from tests.support import jsonl


def summary(events):
    [run] = runwire.summarize(jsonl(events))
    return run


def verdict(events):
    run = summary(events)
    return run.outcome, run.reason, run.line


def tokens(run):
    return run.input_tokens, run.cached_tokens, run.output_tokens


def ending(events, **changes):
    return [*events[:-1], {**events[-1], **changes}]


def agreed_runs(stream, catalog=None, piece=1):
    """Sum up a stream, and hold a tracker, its converted stream and its traces to the result."""
    runs = runwire.summarize(stream, catalog)
    tracker = runwire.Tracker(catalog)
    for at in range(0, len(stream), piece):
        tracker.feed(stream[at : at + piece])
    tracker.close()
    assert tracker.runs() == runs

    converted = list(runwire.convert(stream, catalog=catalog))
    assert runwire.validate(converted).ok
    assert _placeless(runwire.summarize(converted)) == _placeless(runs)

    traced = [
        int(attribute["value"]["intValue"])
        for line in runwire.convert(stream, "otlp", catalog)
        for trace in json.loads(line)["resourceSpans"]
        for span in trace["scopeSpans"][0]["spans"]
        for attribute in span["attributes"]
        if span["name"].startswith("chat") and attribute["key"] == "gen_ai.usage.input_tokens"
    ]
    assert sum(traced) == sum(run.input_tokens or 0 for run in runs)
    return runs


def _placeless(runs):
    return [replace(run, line=0, catalog="") for run in runs]


def what_calls_did(stream, catalog=None):
    rows = runwire.summarize_rows("calls", stream, catalog, content=True)
    return [(row.tool, row.category, row.command, row.paths, row.exit_code) for row in rows]
