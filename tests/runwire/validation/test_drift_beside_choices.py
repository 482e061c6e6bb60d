"""Drift where a condition, or the order of a union, says which object a value is."""

import json

import pytest

import runwire
from runwire_generator.infer.extend import extend
from tests.support import jsonl, record, write_json

STRING = {"type": "string"}


def when(kind, **fields):
    return {"if": record(type={"const": kind}), "then": record(data=record(**fields))}


HEAD = record(["type"], type=STRING, data={"type": "object"})
LAYOUTS = {
    "allOf": HEAD | {"allOf": [when("a", ax=STRING), when("b", bx=STRING)]},
    "else": HEAD | when("a", ax=STRING) | {"else": when("b", bx=STRING)},
}


def notes(events, catalog):
    return [(f.line, f.pointer) for f in runwire.validate(jsonl(events), catalog)]


@pytest.mark.parametrize("padding", [0, 3000])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_condition_that_applies_decides(tmp_path, layout, padding):
    catalog = write_json(tmp_path / "e.json", LAYOUTS[layout])
    events = [{"type": "a", "data": {"ax": "x"}}] * padding + [
        {"type": "b", "data": {"bx": "x"}},
        {"type": "c", "data": {"free": 1}},
        {"type": "a", "data": {"bx": "x"}},
    ]
    assert notes(events, catalog) == [(padding + 3, "/data/bx")]


def test_infer_adds_such_a_field_under_its_condition(tmp_path):
    catalog = runwire.load_catalog(write_json(tmp_path / "e.json", LAYOUTS["allOf"]))
    (tmp_path / "s.jsonl").write_bytes(jsonl([{"type": "b", "data": {"new": 1}}]))
    extend(catalog, [str(tmp_path / "s.jsonl")], tmp_path / "out.json", pytest.fail)
    a, b = json.loads((tmp_path / "out.json").read_text())["allOf"]
    assert list(b["then"]["properties"]["data"]["properties"]) == ["bx", "new"]
    assert a == when("a", ax=STRING)


@pytest.mark.parametrize("padding", [0, 3000])
def test_a_map_after_a_record_hides_no_drift(tmp_path, padding):
    text = record(["text"], text=STRING)
    catalog = write_json(tmp_path / "e.json", record(u={"anyOf": [text, {"type": "object"}]}))
    events = [{"u": {"text": "hello"}}] * padding + [
        {"u": {"a": 1}},
        {"u": {"text": "", "txet": 1}},
    ]
    assert notes(events, catalog) == [(padding + 2, "/u/txet")]


def test_infer_breaks_no_kind_that_has_the_field_beside_a_shared_base(tmp_path):
    def kind(name, **fields):
        return {
            "allOf": [{"$ref": "#/$defs/Base"}, record(["type"], type={"const": name}, **fields)]
        }

    kinds = [kind("a", meta=record(v=STRING)), kind("b")]
    schema = {"oneOf": kinds, "$defs": {"Base": record(meta=record(u=STRING))}}
    catalog = runwire.load_catalog(write_json(tmp_path / "e.json", schema))
    new, old = {"type": "b", "meta": {"v": 1, "w": 1}}, {"type": "a", "meta": {"v": "x"}}
    (tmp_path / "s.jsonl").write_bytes(jsonl([new]))
    extend(catalog, [str(tmp_path / "s.jsonl")], tmp_path / "out.json", pytest.fail)
    wrong = {"type": "b", "meta": {"w": "x"}}
    assert notes([new, old, wrong], tmp_path / "out.json") == [(3, "/meta/w")]


def test_the_version_of_a_lone_object_is_no_kind(tmp_path):
    call = record(["jsonrpc"], jsonrpc={"const": "2.0"}, method=STRING)
    schema = {"anyOf": [call, {"type": "array", "items": call}]}
    assert list(runwire.load_catalog(write_json(tmp_path / "call.json", schema)).kinds) == ["call"]
