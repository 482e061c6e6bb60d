"""A schema's file as a catalog: drafts, YAML, API documents, kinds and manifests."""

import json
from typing import Annotated, Literal

import pydantic
import pytest

import runwire
from runwire.bindings.codec import dump
from tests.random_schemas import DRAFTS
from tests.support import cli, jsonl, record, rules, verdicts, write_json

STRING, INTEGER = {"type": "string"}, {"type": "integer"}


@pytest.fixture
def load(tmp_path):
    return lambda schema, pointer="": runwire.load_catalog(
        f"{write_json(tmp_path / 'events.json', schema)}{pointer}"
    )


def kind(name, field="type", required=(), **fields):
    return record([field, *required], **{field: {"const": name}}, **fields)


@pytest.mark.parametrize(
    ("draft", "schema", "good", "bad"),
    [
        (4, {"minimum": 1, "exclusiveMinimum": True}, 2, 1),
        (4, {"type": "integer", "const": 5}, 1, 1.0),
        (4, {"dependencies": {"a": ["b"], "c": {"required": ["d"]}}}, {"b": 1}, {"c": 1}),
        (6, {"if": True, "then": False, "contains": INTEGER}, [1], ["a"]),
        (7, {"items": [STRING], "additionalItems": INTEGER}, ["a", 1], ["a", "b"]),
        (7, {"$ref": "#/definitions/n", "minimum": 5, "definitions": {"n": INTEGER}}, 1, "a"),
        (7, {"contentMediaType": "application/json", "format": "date"}, "2026-01-02", "{}"),
        (2019, {"$ref": "#/$defs/n", "minimum": 5, "$defs": {"n": INTEGER}}, 5, 1),
        (2019, {"items": [STRING], "unevaluatedItems": False}, ["a"], ["a", 1]),
        (2020, {"items": {"$ref": "#n"}, "$defs": {"x": {"$anchor": "n", **INTEGER}}}, [1], [""]),
        (2020, {"$ref": "#/$defs/Page[é 1]", "$defs": {"Page[é 1]": INTEGER}}, 1, ""),
        (2020, {"const": "\ud800"}, "\ud800", ""),
        (2020, {"pattern": r"^{[\w-.]+}$"}, "{a-b.c}", "{a b}"),
    ],
)
def test_each_draft_has_its_own_meaning(load, draft, schema, good, bad):
    assert verdicts(load({"$schema": DRAFTS[draft], **schema}), [good, bad]) == [True, False]


@pytest.mark.parametrize(
    ("draft", "anchor", "reference"),
    [
        (2019, {"$recursiveAnchor": True}, {"$recursiveRef": "#"}),
        (2020, {"$dynamicAnchor": "node"}, {"$dynamicRef": "#node"}),
    ],
)
def test_a_dynamic_reference_leads_to_the_outermost_anchor(
    tmp_path, load, draft, anchor, reference
):
    head = {"$schema": DRAFTS[draft], **anchor}
    write_json(tmp_path / "tree.json", {**head, **record(kids={"items": reference})})
    write_json(tmp_path / "named.json", {**head, "$ref": "tree.json", "required": ["name"]})
    catalog = load(record(named={"$ref": "named.json"}, plain={"$ref": "tree.json"}))
    tree = {"name": "a", "kids": [{}]}
    assert verdicts(catalog, [{"plain": tree}, {"named": tree}]) == [True, False]


def test_a_keyword_of_an_older_draft_is_never_ignored_in_silence(tmp_path):
    file = write_json(tmp_path / "old.json", record(x={"dependencies": {"a": ["b"]}}))
    done = cli("validate", "--catalog", file, input='{"x": {"a": 1}}\n')
    [line] = done.stderr.splitlines()
    assert done.returncode == 0
    assert 'old.json#/properties/x/dependencies: "dependencies" is a keyword of draft 7' in line
    assert "dependencies: ignored-keyword" in cli("lint", file).stdout
    with pytest.warns(runwire.CatalogWarning, match="draft 7"):
        runwire.load_catalog(file)
    with pytest.raises(runwire.CatalogError, match=r"#/items: .*draft-07"):
        runwire.load_catalog(write_json(file, {"items": [STRING]}))


def test_a_file_of_definitions_alone_says_that_it_checks_nothing(load):
    with pytest.warns(
        runwire.CatalogWarning, match=r"demands nothing.*#/\$defs/Event, #/\$defs/Id"
    ):
        load({"$defs": {"Id": STRING, "Event": record()}})


def test_yaml_is_read_as_version_1_2(tmp_path):
    file = tmp_path / "events.yml"
    file.write_text(
        "\ufeff# A comment.\nx-base: &base {type: object, required: [on]}\n<<: *base\nproperties:\n"
        "  on: {enum: [on, no, 2026-01-02, 12:30, 010, 1e3, '7', ~]}\n  200: {type: 'null'}\n"
    )
    allowed = ["on", "no", "2026-01-02", "12:30", 10, 1000, "7", None]
    events = [{"on": value} for value in (*allowed, True, 8, 7)] + [{"on": 10, "200": 1}, {}]
    assert verdicts(file, events) == [True] * len(allowed) + [False] * 5


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.json", '{"type": "object",}', "a.json: not JSON: .* line 1"),
        ("a.json", "[1]", "a.json: is no schema"),
        ("a.json", '{"$schema": "http://json-schema.org/draft-03/schema#"}', r"#/\$schema"),
        ("a.json", '{"oneOf": [{"items": {"type": "text"}}]}', "a.json#/oneOf/0/items/type"),
        ("a.json", '{"patternProperties": {"(": {}}}', "not a regular expression"),
        ("a.json", '{"$ref": "#/$defs/Evnt", "$defs": {"Event": {}}}', 'did you mean "Event"'),
        ("a.json", '{"allOf": [{"$ref": "#"}]}', "reference cycle"),
        ("a.json", '{"maximum": 1e999}', "a.json"),
        ("a.json", '{"not":' * 2000 + "{}" + "}" * 2000, "a.json"),
        ("a.yaml", "a: [", "a.yaml: not YAML: .* line"),
        ("a.yaml", "a: &a [*a]", "contains itself"),
        ("a.yaml", "a: 1\n---\nb: 2", "expected one document"),
        ("a.yaml", "[" * 300 + "]" * 300, "levels deep"),
        (
            "a.yaml",
            "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)).replace("*a0", "1"),
            "aliases stand for",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_file_is_refused_with_its_place(tmp_path, name, text, words):
    (tmp_path / name).write_text(text)
    with pytest.raises(runwire.CatalogError, match=words):
        runwire.validate(b"{}\n", tmp_path / name)


A, B = kind("a", size=INTEGER), kind("b")


def nested(name):
    return record(["context"], context=kind(name))


@pytest.mark.parametrize(
    ("schema", "kinds"),
    [
        ({"anyOf": [A, B, {"type": "null"}]}, "a b"),
        ({"$ref": "#/$defs/u", "$defs": {"u": {"oneOf": [{"allOf": [A]}, B]}}}, "a b"),
        ({"oneOf": [{"oneOf": [A, B]}, record(type={"enum": ["c", "d"]})]}, "a b c d"),
        ({"anyOf": [{"oneOf": [A, B]}, {"type": "null"}]}, "a b"),
        ({"allOf": [record(id=STRING), {"oneOf": [A, B]}]}, "a b"),
        ({"oneOf": [nested("a"), nested("b")]}, "a b"),
        ({"oneOf": [kind(1, "op"), kind(2, "op")]}, "1 2"),
        ({"oneOf": [kind("a", v={"const": "1"}), kind("b", v={"const": "1"})]}, "a b"),
        (
            {
                "oneOf": [
                    kind("x", "uri", type={"const": "a"}),
                    kind("y", "uri", type={"const": "b"}),
                ]
            },
            "a b",
        ),
        ({"oneOf": [A, kind("s", sub={"const": "x"}), kind("s", sub={"const": "y"})]}, "a s"),
        ({"anyOf": [A, B, record(type=STRING)]}, "a b"),
        ({"anyOf": [A, B, record(["error"], error=STRING)]}, "a b"),
        (A, "a"),
        (record(type={"enum": ["a", "b"]}), "events"),
        ({"oneOf": [record(["x"]), record(["y"])]}, "events"),
    ],
)
def test_kinds_are_the_tags_of_the_root_union(load, schema, kinds):
    assert sorted(load(schema).kinds) == kinds.split()


@pytest.mark.parametrize("make", [kind, nested, lambda name: record(type={"const": name})])
def test_an_unknown_kind_is_an_error_unless_the_union_is_extensible(load, make):
    union = {"oneOf": [make("job.started"), make("job.ended")]}
    event = {"type": "job.startd", "context": {"type": "job.startd"}}
    for extra, severity in (({}, "error"), ({"x-extensible": True}, "note")):
        [finding] = runwire.validate(jsonl([event]), load(union | extra))
        assert (finding.rule, finding.severity) == ("unknown-kind", severity)
        assert finding.message == 'unknown kind "job.startd"; did you mean "job.started"?'


def test_a_catch_all_takes_any_kind_and_drift_is_noted_in_the_others(load):
    catalog = load({"anyOf": [A, record(["type", "id"], type=STRING, id=STRING)]})
    events = [{"type": "new", "id": "1"}, {"type": "a", "sise": 1}, {"type": "new"}]
    found = [(f.line, f.rule, f.pointer) for f in runwire.validate(jsonl(events), catalog)]
    assert found == [(2, "unknown-field", "/sise"), (3, "schema", "/id")]


class Started(pydantic.BaseModel):
    type: Literal["started"] = "started"
    span: tuple[int, str]


class Ended(pydantic.BaseModel):
    type: Literal["ended", "stopped"]
    children: list["Ended"] = []


def test_pydantic_models_are_validated_and_read(load):
    adapter = pydantic.TypeAdapter(Annotated[Started | Ended, pydantic.Field(discriminator="type")])
    catalog = load(adapter.json_schema())
    events = [{"span": [1, "a"]}, {"type": "stopped", "children": [{"type": "ended"}]}]
    assert list(catalog.kinds) == ["started", "ended", "stopped"]
    assert rules(runwire.validate(jsonl(events), catalog, require=["started", "stopped"])) == []
    read = list(runwire.read(jsonl(events), catalog))
    assert [type(event).__name__ for event in read] == ["Started", "Ended"]
    assert (read[0].span, read[1].children[0].type) == ((1, "a"), "ended")
    assert [json.loads(dump(event)) for event in read] == events


def openapi(version, **schemas):
    return {"openapi": version, "info": {"version": "2"}, "components": {"schemas": schemas}}


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({**STRING, "nullable": True}, None, 1),
        ({**STRING, "nullable": False}, "", None),
        ({**STRING, "nullable": True, "enum": ["a"]}, "a", None),
        ({"allOf": [{"$ref": "#/components/schemas/Id"}], "nullable": True}, None, "no uuid"),
        ({**INTEGER, "maximum": 1, "exclusiveMaximum": True}, 0.0, 1),
    ],
)
def test_openapi_3_0(load, schema, good, bad):
    document = openapi(
        "3.0.3", Event=record(v=schema), Id={**STRING, "format": "uuid"}, Idle={"$ref": "no"}
    )
    catalog = load(document, "#/components/schemas/Event")
    assert verdicts(catalog, [{"v": good}, {"v": bad}]) == [True, False]


def test_openapi_without_a_pointer_lists_the_likely_ones(load):
    document = openapi("3.1.0", Pet=A, Chunk=B, LogEvent={"oneOf": [A, B]})
    streamed = {"text/event-stream": {"schema": {"$ref": "#/components/schemas/Chunk"}}}
    document["paths"] = {"/": {"post": {"requestBody": {"content": streamed}}}}
    with pytest.raises(runwire.CatalogError, match=r"schemas/Chunk, \S+/LogEvent, \S+/Pet$"):
        load(document)


def message(name):
    return {"$ref": f"#/components/messages/{name}"}


@pytest.mark.parametrize("is_tagged", [True, False])
@pytest.mark.parametrize("version", ["2.6.0", "3.0.0"])
def test_the_messages_of_asyncapi_are_the_kinds(load, version, is_tagged):
    payloads = [record(["size"], size=INTEGER), record(["id"], id={"format": "uuid"})]
    for name, payload in zip("ab", payloads, strict=True):
        payload["properties"] |= {"type": {"const": name}} if is_tagged else {}
    channel = {"subscribe": {"message": {"oneOf": [message("a"), message("b")]}}}
    if version == "3.0.0":
        channel = {"messages": {"first": message("a"), "second": message("b")}}
        payloads[0] = {
            "schemaFormat": "application/schema+json;version=draft-07",
            "schema": payloads[0],
        }
    messages = {n: {"payload": p, "summary": n * 3} for n, p in zip("ab", payloads, strict=True)}
    catalog = load(
        {"asyncapi": version, "channels": {"c": channel}, "components": {"messages": messages}}
    )
    assert {name: kind.description for name, kind in catalog.kinds.items()} == {
        "a": "aaa",
        "b": "bbb",
    }
    events = [{"type": "a", "size": 1}, {"type": "b", "id": "1"}]
    report = runwire.validate(jsonl(events), catalog, require="a", ignore="unknown-field")
    assert [(finding.line, finding.pointer) for finding in report] == [(2, "/id")]


def test_asyncapi_in_avro_is_refused_by_name(load):
    avro = {"schemaFormat": "application/vnd.apache.avro", "payload": {"type": "record"}}
    with pytest.raises(runwire.CatalogError, match=r"m/schemaFormat: .*avro.* is not JSON Schema"):
        load({"asyncapi": "2.6.0", "components": {"messages": {"m": avro}}})


@pytest.mark.parametrize("has_source", [True, False])
def test_a_manifest_adds_stream_rules_by_pointer(tmp_path, has_source):
    meta = record(type=STRING, run=STRING, n=INTEGER, at=STRING)
    outer = record(meta=meta, body=record(data={"type": "object"}))
    payloads = {"start": record(size=INTEGER), "end": record()}
    entry = {"kind": "/meta/type", "payload": "/body/data", "time": "/meta/at"}
    stream = {
        "run": "/meta/run",
        "sequence": {"field": "/meta/n", "report": {"sequence-gap": "error"}},
        "lifecycle": {"start": ["start"], "end": ["end"], "report": {"missing-end": "error"}},
    }
    manifest = {"name": "t", "version": "1", "envelopes": {"e": entry}, "stream": stream}
    if has_source:
        branches = [record(meta=kind(n), body=record(data=p)) for n, p in payloads.items()]
        write_json(tmp_path / "api.json", {"$defs": {"E": {**outer, "oneOf": branches}}})
        manifest["source"] = "../api.json#/$defs/E"
    else:
        write_json(tmp_path / "c/envelope.json", outer)
        for name, payload in payloads.items():
            write_json(tmp_path / f"c/kinds/{name}.json", payload)
    folder = write_json(tmp_path / "c/catalog.json", manifest).parent

    def event(type, run, n, **data):
        meta = {"type": type, "run": run, "n": n, "at": "2026-01-02T03:04:05Z"}
        return {"meta": meta, "body": {"data": data}}

    events = [event("start", "a", 1, size=3), event("start", "b", 1), event("end", "a", 3)]
    found = [(f.line, f.rule, f.pointer) for f in runwire.validate(jsonl(events), folder)]
    assert found == [(2, "missing-end", ""), (3, "sequence-gap", "/meta/n")]
    [finding] = runwire.validate(jsonl([event("start", "a", 1, size="")]), folder, events_only=True)
    assert (finding.pointer, finding.kind) == ("/body/data/size", "start")
    assert next(runwire.read(jsonl(events), folder)).body.data.size == 3
    cloud = json.loads(next(runwire.convert(jsonl(events), "cloudevents", folder)))
    assert (cloud["source"], cloud["type"], cloud["time"][:4]) == (
        "/t/a",
        "runwire.t.start",
        "2026",
    )
    assert "bad-rule" not in cli("lint", folder).stdout


def test_a_source_needs_no_envelope_and_can_have_any_kinds(tmp_path):
    life = {"start": ["a"], "end": ["b"], "report": {"missing-end": "error"}}
    manifest = {"name": "t", "version": "1", "source": "e.json", "stream": {"lifecycle": life}}
    for schema, more in (
        ({"oneOf": [A, B]}, {}),
        (record(type=STRING), {"envelopes": {"e": {"kind": "type"}}}),
    ):
        write_json(tmp_path / "e.json", schema)
        write_json(tmp_path / "catalog.json", manifest | more)
        events = [{"type": "a"}, {"type": "b"}, {"type": "a"}]
        assert rules(runwire.validate(jsonl(events), tmp_path)) == [("missing-end", 3)]


def test_asyncapi_messages_without_the_tag_are_kinds_and_unused_ones_are_not(tmp_path):
    messages = {
        "up": {"payload": record(["type"], type={"const": "up"})},
        "down": {"payload": record(["type"], type={"const": "down"})},
        "ping": {"payload": record(["ping"], ping={"type": "integer"})},
    }
    channel = {"$ref": "#/channels/c"}
    document = {
        "asyncapi": "3.0.0",
        "channels": {"c": {"messages": messages}},
        "operations": {
            "all": {"action": "send", "channel": channel},
            "one": {"action": "send", "messages": [{"$ref": "#/channels/c/messages/up"}]},
        },
        "components": {"messages": {"Old": {"payload": {"type": "object"}}}},
    }
    path = write_json(tmp_path / "api.json", document)
    assert list(runwire.load_catalog(path).kinds) == ["up", "down", "ping"]
    assert list(runwire.load_catalog(f"{path}#/operations/all").kinds) == ["up", "down", "ping"]
    assert list(runwire.load_catalog(f"{path}#/operations/one").kinds) == ["up"]
    assert verdicts(path, [{"ping": 1}, {"ping": "1"}, {}]) == [True, False, False]
    assert runwire.validate(b'{"ping": 1}', path, require=["ping"]).findings == []


def test_asyncapi_with_openapi_payloads_has_nullable(tmp_path):
    message = {
        "schemaFormat": "application/vnd.oai.openapi;version=3.0.0",
        "payload": record(x={"type": "string", "nullable": True}),
    }
    document = {"asyncapi": "2.6.0", "channels": {"c": {"publish": {"message": message}}}}
    path = write_json(tmp_path / "api.json", document)
    assert verdicts(path, [{"x": None}, {"x": 1}]) == [True, False]


def test_a_branch_that_nothing_fits_is_not_the_nearest(tmp_path):
    path = write_json(tmp_path / "e.json", record(o={"anyOf": [{"not": {}}, {"type": "string"}]}))
    assert [f.message for f in runwire.validate(b'{"o": 1}', path)] == [
        "expected a string, got an integer"
    ]


def test_a_kind_is_named_after_its_file_even_if_that_looks_like_a_pointer_escape(tmp_path):
    path = write_json(tmp_path / "EVENTS~1.json", record(x=STRING))
    assert list(runwire.load_catalog(path).kinds) == ["EVENTS~1"]
