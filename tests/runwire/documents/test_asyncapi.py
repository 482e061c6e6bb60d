"""The dialects and ids of AsyncAPI payloads, and the traits of messages."""

import json

import pytest

import runwire
from runwire.bindings.codec import dump
from tests.random_schemas import DRAFTS
from tests.support import cli, jsonl, record, verdicts, write_json

pytestmark = pytest.mark.filterwarnings("error")

INTEGER = {"type": "integer"}
OPENAPI = "application/vnd.oai.openapi;version=3.0.0"
AVRO = "application/vnd.apache.avro;version=1.9.0"
LATEST = "application/schema+json;version=draft-2020-12"
V2, V3 = "2.6.0", "3.0.0"
both_versions = pytest.mark.parametrize("version", [V2, V3])


def api(folder, version, messages, /, **components):
    if version == V3:
        channels = {"c": {"messages": messages}}
    else:
        channels = {name: {"publish": {"message": each}} for name, each in messages.items()}
    document = {"asyncapi": version, "channels": channels, "components": components}
    return write_json(folder / "api.json", document)


def message(version, schema, schema_format=None):
    if schema_format is None:
        return {"payload": schema}
    if version == V3:
        return {"payload": {"schemaFormat": schema_format, "schema": schema}}
    return {"schemaFormat": schema_format, "payload": schema}


def tagged(name, **fields):
    return record(["type"], type={"enum": [name]}, **fields)


def placed(folder, version, where, schema, schema_format):
    """Write a document with one message, whose schema is in one of the places it can be in."""
    reference = {
        "component": "#/components/schemas/S",
        "file": "s.json",
        "part of a file": "all.json#/things/S",
    }
    if where == "file":
        write_json(folder / "s.json", schema)
    if where == "part of a file":
        write_json(folder / "all.json", {"things": {"S": schema}})
    payload = {"$ref": reference[where]} if where in reference else schema
    written = message(version, payload, schema_format)
    if where == "message file":
        write_json(folder / "messages.json", {"M": written})
        written = {"$ref": "messages.json#/M"}
    schemas = {"S": schema} if where == "component" else {}
    return api(folder, version, {"m": written}, schemas=schemas)


@both_versions
@pytest.mark.parametrize("where", ["inline", "component", "file", "part of a file", "message file"])
@pytest.mark.parametrize(
    ("schema_format", "schema", "good", "bad"),
    [
        (OPENAPI, {"minimum": 0, "exclusiveMinimum": True}, 1, 0),
        (OPENAPI, {**INTEGER, "nullable": True}, None, ""),
        (OPENAPI, record("ab", a={"readOnly": True}), {"b": 1}, {"a": 1}),
        ("application/vnd.oai.openapi+json;version=3.1.0", {"prefixItems": [INTEGER]}, [1], [""]),
        ("application/schema+yaml; version=draft-04", INTEGER, 1, 1.0),
        (LATEST, {"unevaluatedProperties": False}, {}, {"a": 1}),
        (LATEST, {"items": {"$ref": "#n"}, "$defs": {"n": {"$anchor": "n", **INTEGER}}}, [1], [""]),
        (None, {"$schema": DRAFTS[2020], "unevaluatedProperties": False}, {}, {"a": 1}),
        (LATEST, {"$schema": DRAFTS[4], "maximum": 1, "exclusiveMaximum": True}, 0, 1),
        (None, {"$id": "urn:m", "$ref": "#/definitions/n", "definitions": {"n": INTEGER}}, 1, ""),
    ],
)
def test_a_payload_keeps_its_dialect_and_id(
    tmp_path, version, where, schema_format, schema, good, bad
):
    file = placed(tmp_path, version, where, schema, schema_format)
    assert verdicts(file, [good, bad]) == [True, False]


@both_versions
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("reference", ["#/components/schemas/N", "n.json"])
def test_each_message_reads_a_shared_schema_in_its_own_dialect(tmp_path, version, order, reference):
    shared = record(n={**INTEGER, "nullable": True})
    write_json(tmp_path / "n.json", shared)
    messages = [
        (name, message(version, tagged(name, v={"$ref": reference}), schema_format))
        for name, schema_format in (("a", OPENAPI), ("b", None))
    ]
    file = api(tmp_path, version, dict(messages[::order]), schemas={"N": shared})
    with pytest.warns(runwire.CatalogWarning, match='"nullable" .* ignored in AsyncAPI'):
        catalog = runwire.load_catalog(file)
    good = [{"type": "a", "v": {"n": None}}, {"type": "b", "v": {"n": 1}}]
    assert verdicts(catalog, [*good, {"type": "b", "v": {"n": None}}]) == [True, True, False]
    assert [json.loads(dump(event)) for event in runwire.read(jsonl(good), catalog)] == good


def test_lint_reads_a_schema_as_its_payload_does(tmp_path):
    file = placed(tmp_path, V2, "component", {**INTEGER, "nullable": True}, OPENAPI)
    assert "ignored-keyword" not in cli("lint", file).stdout


@both_versions
def test_a_payload_reaches_components_and_other_payloads_from_under_its_id(tmp_path, version):
    fields = {"x": {"$ref": "urn:b"}, "y": {"$ref": "#/components/schemas/N"}}
    other = message(version, {"$id": "urn:b", **INTEGER, "nullable": True}, OPENAPI)
    messages = {"a": message(version, {"$id": "urn:a", **record(**fields)})}
    file = api(tmp_path, version, messages, schemas={"N": INTEGER}, messages={"b": other})
    assert verdicts(file, [{"x": None, "y": 1}, {"x": ""}, {"y": ""}]) == [True, False, False]


def test_a_multi_format_component(tmp_path):
    schemas = {
        "N": {"schemaFormat": OPENAPI, "schema": {**INTEGER, "nullable": True}},
        "Alias": {"$ref": "#/components/schemas/N"},
        "Bare": {"schema": INTEGER},
        "Unused": {"schemaFormat": AVRO, "schema": {"type": "record"}},
    }
    fields = {name: {"$ref": f"#/components/schemas/{name}"} for name in ("Alias", "Bare")}
    file = api(tmp_path, V3, {"m": {"payload": record(**fields)}}, schemas=schemas)
    assert verdicts(file, [{"Alias": None}, {"Alias": ""}, {"Bare": ""}]) == [True, False, False]
    alone = runwire.load_catalog(f"{file}#/components/schemas/N")
    assert list(alone.kinds) == ["N"]
    assert verdicts(alone, [None, ""]) == [True, False]
    with pytest.raises(runwire.CatalogError, match=r"Unused/schemaFormat: .* is not JSON Schema"):
        runwire.load_catalog(f"{file}#/components/schemas/Unused")


def test_a_broken_message_matters_only_if_it_is_used(tmp_path):
    broken = {"avro": message(V3, {}, AVRO), "lost": {"$ref": "gone.json"}}
    file = api(tmp_path, V3, {**broken, "m": {"payload": INTEGER}})
    assert verdicts(f"{file}#/channels/c/messages/m", [1, ""]) == [True, False]


@pytest.mark.parametrize(("version", "name"), [(V2, "second"), (V3, "own")])
def test_traits_win_in_version_2_and_the_message_in_version_3(tmp_path, version, name):
    write_json(tmp_path / "trait.json", {"name": "second", "summary": "Later."})
    traits = [{"name": "first", "summary": "Earlier."}, {"$ref": "#/components/messageTraits/T"}]
    written = {"name": "own", "payload": record(), "traits": traits}
    file = api(tmp_path, version, {"m": written}, messageTraits={"T": {"$ref": "trait.json"}})
    kinds = runwire.load_catalog(file).kinds
    assert {key: kind.description for key, kind in kinds.items()} == {name: "Later."}


def test_a_trait_gives_the_format_and_its_null_removes_a_field(tmp_path):
    traits = [{"schemaFormat": OPENAPI, "name": None}]
    written = {"name": "own", "payload": {**INTEGER, "nullable": True}, "traits": traits}
    catalog = runwire.load_catalog(api(tmp_path, V2, {"m": written}))
    assert list(catalog.kinds) == ["m"]
    assert verdicts(catalog, [None, ""]) == [True, False]


@pytest.mark.parametrize(
    ("traits", "words"),
    [
        ({"name": "a"}, "traits: must be a list"),
        ([1], "traits/0: must be a trait"),
        ([{"$ref": "#/channels/m/publish/message/traits/0"}], "reference cycle"),
        ([{"schemaFormat": AVRO}], "traits/0/schemaFormat: .* is not JSON Schema"),
    ],
)
def test_a_broken_trait_is_refused_with_its_place(tmp_path, traits, words):
    with pytest.raises(runwire.CatalogError, match=words):
        runwire.load_catalog(api(tmp_path, V2, {"m": {"payload": {}, "traits": traits}}))
