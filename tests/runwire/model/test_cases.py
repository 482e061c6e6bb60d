"""The cases of a schema, taken together, allow just what the schema does."""

import os
import random

import pytest

import runwire
from runwire.documents.bundle import bundled
from runwire.documents.keywords import json_type
from runwire.documents.nodes import as_node
from runwire.model.cases import Others
from runwire.validation import format_checker
from runwire.validation.closed_form import closed_form
from tests import oracle, random_schemas
from tests.support import jsonl, record, verdicts, write_json

STRING = {"type": "string"}


def model_of(tmp_path, schema):
    return runwire.load_catalog(write_json(tmp_path / "e.json", schema)).main_envelope.events


@pytest.mark.filterwarnings("ignore::runwire.CatalogWarning")
@pytest.mark.parametrize("seed", range(int(os.environ.get("RUNWIRE_SEEDS", "60"))))
def test_no_value_is_lost_and_the_closed_form_adds_none(tmp_path, seed):
    dice = random.Random(seed)
    document = random_schemas.document(dice, 2020)
    schema = model_of(tmp_path, document)
    is_valid, is_clean = oracle.of_schema(document), oracle.of_schema(bundled(closed_form(schema)))
    tests = {
        case: oracle.of_schema(bundled(as_node(case.flat)))
        for case in schema.every_case
        if "unevaluated" not in str(document)  # It needs the unions that a case leaves out.
    }
    for value in (random_schemas.value(dice, document, document) for _ in range(40)):
        assert is_valid(value) or not is_clean(value), value
        cases = schema.by_type.get(json_type(value), ())
        fitting = [case for case in cases if case not in tests or tests[case](value)]
        assert fitting or not is_valid(value), value
        if tests and not any(case.is_exclusive for case in fitting):
            assert is_valid(value) == bool(fitting), value


@pytest.mark.filterwarnings("ignore::runwire.CatalogWarning")
@pytest.mark.parametrize("seed", range(int(os.environ.get("RUNWIRE_SEEDS", "60"))))
def test_findings_are_the_same_without_the_closed_form(tmp_path, monkeypatch, seed):
    dice = random.Random(seed)
    document = random_schemas.document(dice, dice.choice([4, 7, 2020]))
    file = write_json(tmp_path / "e.json", document)
    stream = jsonl([{}, *(random_schemas.value(dice, document, document) for _ in range(40))])
    with_it = runwire.validate(stream, file, every_occurrence=True).findings
    monkeypatch.setattr(format_checker, "_BYTES_BEFORE_CLOSING", 1 << 30)
    assert runwire.validate(stream, file, every_occurrence=True).findings == with_it


@pytest.mark.parametrize(
    ("schema", "others"),
    [
        (record(a=STRING), Others.UNKNOWN),
        (record(a=STRING) | {"patternProperties": {"^x-": STRING}}, Others.UNKNOWN),
        (record(a=STRING) | {"additionalProperties": False}, Others.FORBIDDEN),
        ({"allOf": [record(a=STRING)], "unevaluatedProperties": False}, Others.FORBIDDEN),
        (record(a=STRING) | {"additionalProperties": True}, Others.EXPECTED),
        ({"type": "object", "additionalProperties": STRING}, Others.EXPECTED),
        ({"type": "object", "required": ["a"]}, Others.EXPECTED),
    ],
)
def test_closed_open_or_a_map(tmp_path, schema, others):
    assert [case.others for case in model_of(tmp_path, schema).cases] == [others]


def rpc(*required, **fields):
    return record(["jsonrpc", *required], jsonrpc={"const": "2.0"}, **fields)


def test_a_constant_that_all_share_is_no_tag_and_no_part_of_a_name(tmp_path):
    branches = [rpc("result", result={}), rpc("error", error={})]
    file = write_json(tmp_path / "rpc.json", {"anyOf": branches})
    assert runwire.load_catalog(file).main_envelope.kind is None
    lines = ['{"jsonrpc": "2.0", "result": 1}', '{"jsonrpc": "2.0", "error": 1}']
    assert [type(e).__name__ for e in runwire.read(lines, file)] == ["ResultEvent", "ErrorEvent"]


def test_nor_is_one_with_a_usual_name(tmp_path):
    branches = [
        record(["type", "role"], type={"const": "message"}, role={"const": role}) for role in "ab"
    ]
    catalog = runwire.load_catalog(write_json(tmp_path / "e.json", {"oneOf": branches}))
    assert (catalog.main_envelope.kind, list(catalog.kinds)) == (("role",), ["a", "b"])


def test_unions_that_double_at_each_level_stay_small(tmp_path):
    definitions = {"d40": record(a=STRING)}
    for n in range(40):
        inner = {"$ref": f"#/$defs/d{n + 1}"}
        definitions[f"d{n}"] = {
            "anyOf": [inner | {"minProperties": 1}, inner | {"maxProperties": 9}]
        }
    assert len(model_of(tmp_path, {"$ref": "#/$defs/d0", "$defs": definitions}).cases) == 1


@pytest.mark.parametrize(
    "schema",
    [
        {"required": ["a"], "additionalProperties": False},
        {"required": ["a"], "properties": {"a": {"enum": []}}},
    ],
)
def test_an_object_that_nothing_fits_is_no_case(tmp_path, schema):
    file = write_json(tmp_path / "e.json", record(v=schema))
    assert verdicts(file, [{"v": {"a": 1}}, {"v": {}}, {"v": "text"}]) == [False, False, True]
