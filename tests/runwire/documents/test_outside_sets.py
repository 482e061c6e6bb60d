"""Runs over the public suites and real schemas under RUNWIRE_CORPUS."""

import json

import pytest

import runwire
from runwire.bindings.codec import dump
from runwire.catalog import event_schema
from runwire_generator.targets import docs
from runwire_generator.targets.docs.titles import folder_of
from tests import oracle
from tests.random_schemas import DRAFTS
from tests.support import outside, stream_id, verdicts, write_json

DIALECTS = {f"draft{number}": uri for number, uri in DRAFTS.items()}


@pytest.mark.filterwarnings("ignore::runwire.CatalogWarning")
@pytest.mark.parametrize("file", outside("outside/json-schema-test-suite/*/*.json"), ids=stream_id)
def test_official_suite(tmp_path, file):
    for case in json.loads(file.read_bytes()):
        schema = case["schema"]
        if file.parent.name in DIALECTS and isinstance(schema, dict):
            schema = {"$schema": DIALECTS[file.parent.name], **schema}
        try:
            catalog = runwire.load_catalog(write_json(tmp_path / "schema.json", schema))
        except runwire.CatalogError as error:  # Only for want of the suite's remote files.
            assert "localhost:1234" in json.dumps(schema) and "put a copy" in str(error)
            continue
        found = verdicts(catalog, [test["data"] for test in case["tests"]])
        assert found == [test["valid"] for test in case["tests"]], case["description"]


def lines(path):
    return path.read_bytes().splitlines() if path.exists() else []


def real_schemas():
    files = [*outside("schemas/*/schema.json"), *outside("outside/schemastore/*/schema.json")]
    pointers = {"openapi": "#/components/schemas/Event"}
    found = [(file, pointers.get(file.parent.name, "")) for file in files]
    return found + [(f, "#/$defs/SessionUpdate") for f in outside("outside/acp/schema-1.7.0.json")]


@pytest.mark.parametrize(("file", "pointer"), real_schemas(), ids=stream_id)
def test_real_schema(file, pointer):
    catalog = runwire.load_catalog(f"{file}{pointer}")
    if kinds := lines(file.with_name("kinds.txt")):
        assert sorted(catalog.kinds) == [kind.decode() for kind in kinds]
    good, bad = lines(file.with_name("good.jsonl")), lines(file.with_name("bad.jsonl"))
    expected = [True] * len(good) + [False] * len(bad)
    assert verdicts(catalog, good + bad) == expected
    printed = oracle.of_schema(event_schema(catalog))
    assert all(printed(json.loads(line)) for line in good)
    assert [json.loads(dump(e)) for e in runwire.read(good, catalog)] == [*map(json.loads, good)]
    overview = docs.render([catalog])[f"{folder_of(catalog)}/index.md"]
    assert all(kind in overview for kind in catalog.kinds)
