"""Shorthands for tests that sum up one run."""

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
