"""Streams from elsewhere, with the verdicts of the protocols' own code."""

import json

import pytest
from jsonschema import Draft202012Validator

import runwire
from tests.agent_protocols.streams import FORMS, first_error, samples, variations
from tests.support import jsonl, outside, stream_id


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


@pytest.mark.parametrize("path", outside("outside/acp/schema-1.7.0.json"), ids=stream_id)
def test_acp_agrees_with_the_published_schema(path):
    types = json.loads(path.read_bytes())["$defs"]
    oracles = {
        each["x-method"]: Draft202012Validator({"$defs": types, "$ref": f"#/$defs/{name}"})
        for name, each in types.items()
        if "x-method" in each and not name.endswith("Response")
    }
    messages = [
        sample | {"params": params}
        for sample in samples("acp")
        if "method" in sample and oracles[sample["method"]].is_valid(sample["params"])
        for params in variations(sample["params"])
    ]
    assert len(messages) > 500
    for message in messages:
        report = runwire.validate(jsonl([message]), "acp", events_only=True)
        if oracles[message["method"]].is_valid(message["params"]):
            assert report.ok, message
        elif not report.findings:  # The SDK reads these two as absent.
            update = message["params"]["update"]
            assert None in (update["kind"], update["status"]), message
