"""Holds the catalogs to the protocols' own packages, which `.ci/run` installs."""

import json
import os
import subprocess
from pathlib import Path
from random import Random

import pytest

import runwire
from tests.agent_protocols import random_streams
from tests.agent_protocols.streams import first_error, samples, variations
from tests.support import ROOT, jsonl, require, verdicts

pytestmark = pytest.mark.slow

PACKAGES = ROOT / "build/node"
STREAMS = 5000
NESTED = json.loads(Path(__file__).with_name("nested_events.json").read_bytes())
"""Events with the optional fields and inner types that the samples of kinds leave out."""


def judged(judge, cases):
    if not (PACKAGES / "node_modules/@ag-ui/client").is_dir():
        stop = pytest.fail if os.environ.get("RUNWIRE_REQUIRE_TOOLS") else pytest.skip
        stop("the clients are not installed: see `npm install` in .ci/run")
    command = [require("node"), Path(__file__).with_name("clients.mjs"), judge, PACKAGES]
    done = subprocess.run(command, input=jsonl(cases), capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return list(map(json.loads, done.stdout.splitlines()))


@pytest.mark.parametrize(
    ("catalog", "make"), [("ag-ui", random_streams.ag_ui), ("ai-sdk", random_streams.ai_sdk)]
)
def test_the_first_error_is_where_the_client_fails(catalog, make):
    random = Random(1)
    streams = [make(random) for _ in range(STREAMS)]
    refused = judged(f"{catalog} order", streams)
    assert STREAMS / 5 < refused.count(None) < STREAMS * 4 / 5
    for events, expected in zip(streams, refused, strict=True):
        assert first_error(catalog, events) == expected, events
        report = runwire.validate(jsonl(events), None if expected is None else catalog)
        assert (report.catalog, report.ok) == (catalog, expected is None), events


@pytest.mark.parametrize("catalog", ["ag-ui", "ai-sdk"])
def test_an_event_is_invalid_if_the_client_refuses_it(catalog):
    events = [
        event
        for sample in [*samples(catalog), *NESTED[catalog]]
        for event in (sample, *variations(sample))
        if isinstance(event, dict) and event.get("type") == sample["type"]
    ]
    both = zip(events, verdicts(catalog, events), judged(f"{catalog} event", events), strict=True)
    assert [event for event, ours, theirs in both if ours != theirs] == []


def made_up(catalog, seed, rule=None):
    stream = runwire.sample(catalog, seed=seed, format="jsonl", break_rule=rule)
    events = list(map(json.loads, stream.splitlines()))
    # The reader throws the text of an `error` chunk, which is no objection to the stream.
    return [event for event in events if (catalog, event["type"]) != ("ai-sdk", "error")]


@pytest.mark.parametrize("catalog", ["ag-ui", "ai-sdk"])
def test_the_client_accepts_our_samples(catalog):
    streams = [made_up(catalog, seed) for seed in range(20)]
    assert judged(f"{catalog} order", streams) == [None] * len(streams)
    events = [event for stream in streams for event in stream]
    both = zip(events, judged(f"{catalog} event", events), strict=True)
    assert [event for event, is_accepted in both if not is_accepted] == []


@pytest.mark.parametrize(
    ("catalog", "rules"),
    [
        ("ag-ui", "missing-start after-end unopened unclosed already-open reused mismatch"),
        ("ai-sdk", "unopened"),
    ],
)
def test_the_client_refuses_a_broken_sample_at_its_fault(catalog, rules):
    streams = [made_up(catalog, seed, rule) for rule in rules.split() for seed in range(3)]
    # `verifyEvents` never sees chunks and the older thinking events, which are translated first.
    scopes = [runwire.validate(jsonl(events), catalog).findings[0].scope for events in streams]
    both = zip(streams, scopes, strict=True)
    streams = [events for events, scope in both if not scope.startswith(("series", "thinking"))]
    refused = judged(f"{catalog} order", streams)
    assert len(refused) > len(scopes) / 2 and None not in refused
    assert refused == [first_error(catalog, events) for events in streams]
