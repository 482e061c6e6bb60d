"""Streams from elsewhere, with the verdicts of the protocols' own code."""

import json

import pytest

import runwire
from tests.agent_protocols.streams import FORMS, first_error
from tests.support import outside, stream_id


@pytest.mark.parametrize("write", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("path", outside("protocols/order/*.jsonl"), ids=stream_id)
def test_the_first_error_is_where_the_client_fails(path, write):
    for case in map(json.loads, path.read_bytes().splitlines()):
        name, events, expected = case["name"], case["events"], case["first_error"]
        assert first_error(path.stem, events, write) == expected, name
        report = runwire.validate(write(events))
        assert (report.catalog, report.ok) == (path.stem, expected is None), name
        assert not [each for each in report if each.rule.startswith("unknown-")], name


@pytest.mark.parametrize("write", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("path", outside("protocols/acp/*.*json*"), ids=stream_id)
def test_acp(path, write):
    messages = list(map(json.loads, path.read_bytes().splitlines()))
    report = runwire.validate(write(messages), one_way=path.suffix == ".ndjson")
    assert report.catalog == "acp"
    assert {each.severity for each in report} == ({"error"} if "bad-" in path.name else set())
