"""`diff` on schemas as people write them."""

import json
import subprocess

import pytest

from tests.generator.diff.test_diff import BINDINGS, INTEGER, READERS, STREAMS, STRING, changes
from tests.support import cli, copy_catalog, edit_json, outside, record, write_json

CLOSED = {"additionalProperties": False}


def events(data, *more, **definitions):
    kinds = [record(["type", "data"], type={"const": "a"}, data=data), *more]
    return {"oneOf": [*kinds, record(["type"], type={"const": "z"})], "$defs": definitions}


def constants(*values, **notes):
    return {"oneOf": [{"const": value, "description": "d", **notes} for value in values]}


def variant(tag, **fields):
    return record(["via", *fields], via={"const": tag}, **fields)


def reference(name):
    return {"$ref": f"#/$defs/{name}"}


def when(value, **fields):
    return {"if": record(["k"], k={"const": value}), "then": record(**fields)}


@pytest.fixture
def compared(tmp_path):
    def compare(old, new):
        files = [write_json(tmp_path / f"{n}/e.json", each) for n, each in enumerate([old, new])]
        found = changes(*files)
        assert not any(change.undecided for change in found)
        return [(change.message, change.breaks) for change in found]

    return compare


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"enum": ["x", "y"]}, constants("y", "x")),
        ({"type": ["string", "null"]}, {"anyOf": [{"type": "null"}, STRING]}),
        (record(["a"], a=STRING, b=STRING), {"allOf": [record(b=STRING), record(["a"], a=STRING)]}),
        ({"oneOf": [variant("p"), variant("q")]}, {"anyOf": [variant("q"), variant("p")]}),
        (INTEGER | {"minimum": 1}, {"allOf": [INTEGER | {"minimum": 0}, {"minimum": 1.0}]}),
    ],
)
def test_another_spelling_is_no_change(compared, old, new):
    assert compared(events(old), events(new)) == []


@pytest.mark.parametrize(
    ("old", "new", "message", "breaks"),
    [
        (constants("x"), constants("x", "y"), '"data" gains the value "y"', [READERS, BINDINGS]),
        (
            {"anyOf": [{"const": "x"}, STRING]},
            {"anyOf": [{"enum": ["x", "y"]}, STRING]},
            '"data" gains the known value "y"',
            [],
        ),
        (
            {"oneOf": [variant("p")]},
            {"oneOf": [variant("p"), variant("q")]},
            'the variant "q" is added to "data"',
            [READERS, BINDINGS],
        ),
        (
            {"anyOf": [record(["p"], p={}), record(["q"], q={})]},
            {"anyOf": [record(["r"], r={}), record(["p"], p={}), record(["q"], q={})]},
            'the variant with "r" is added to "data"',
            [READERS],
        ),
        (
            {"oneOf": [variant("p", n=STRING), variant("q")]},
            {"oneOf": [variant("p", n=STRING), variant("q"), record(["n"], n=STRING)]},
            'the variant with "n" is added to "data"',
            [STREAMS, READERS],
        ),
        (
            record(a=STRING) | {"additionalProperties": True},
            record(a=STRING, b=STRING) | {"additionalProperties": True},
            'the optional field "b" is added',
            [],
        ),
        (
            record(a=STRING) | {"additionalProperties": INTEGER},
            record(a=STRING, b=STRING) | {"additionalProperties": INTEGER},
            'the optional field "b" is added',
            [STREAMS, READERS],
        ),
        ({"default": 3}, {"default": 0}, 'the default of "data" changes from 3 to 0', []),
        (STRING, STRING | {"deprecated": True}, '"data" is deprecated', []),
        (
            {"type": "array", "prefixItems": [STRING, STRING]},
            {"type": "array", "prefixItems": [STRING, STRING | {"maxLength": 2}]},
            'for item 1 of "data", maxLength 2 is added',
            [STREAMS],
        ),
        (
            record(k=STRING) | when("x", n=INTEGER),
            record(k=STRING) | when("x", n=INTEGER | {"minimum": 5}),
            'for "n", minimum 5 is added',
            [STREAMS],
        ),
        (
            {"type": "object", "patternProperties": {"^x-": STRING}},
            {"type": "object", "patternProperties": {"^x-": STRING | {"minLength": 9}}},
            'for a member of "data" that matches "^x-", minLength 9 is added',
            [STREAMS],
        ),
        (
            {"anyOf": [record(["n"], n=STRING), {"type": "object"}]},
            {"anyOf": [record(["n"], n=STRING | {"minLength": 9}), {"type": "object"}]},
            'for "n", minLength 9 is added',
            [],
        ),
    ],
)
def test_one_edit_is_named(compared, old, new, message, breaks):
    assert compared(events(old), events(new)) == [(message, breaks)]


def test_a_new_kind_that_shares_a_type_is_one_change(compared):
    source = {"oneOf": [variant("p"), variant("q")]}
    added = record(["type"], type={"const": "b"}, data={"allOf": [reference("S")]})
    old, new = events(reference("S"), S=source), events(reference("S"), added, S=source)
    assert compared(old, new) == [("the kind b is added", [READERS])]


def test_only_what_is_gone_is_called_renamed(compared):
    fields = record(x=reference("A"), y=reference("A"))
    other = record(x=reference("B"), y=reference("A"))
    assert compared(events(fields, A=STRING), events(other, A=STRING, B=STRING)) == [
        ('"x" has the type B in place of A', [])
    ]
    assert compared(events(reference("A"), A=record()), events(reference("B"), B=record())) == [
        ("A is renamed to B", [BINDINGS])
    ]


def test_shared_types_are_compared_once(compared):
    def chain(last):
        links = {
            f"T{n}": record(a=reference(f"T{n + 1}"), b=reference(f"T{n + 1}")) for n in range(60)
        }
        return events(reference("T0"), **links, T60=record(v=last))

    assert compared(chain(STRING), chain(STRING | {"minLength": 9})) == [
        ('for "v", minLength 9 is added', [STREAMS])
    ]


def test_closed_objects_and_the_breaks_that_count(tmp_path):
    old = write_json(tmp_path / "old.json", events(record(a=STRING) | CLOSED))
    new = write_json(tmp_path / "new.json", events(record(a=STRING, b=STRING) | CLOSED))
    done = cli("diff", old, new)
    assert done.returncode == 1 and "closed" in done.stdout and "--lenient-readers" in done.stdout
    assert cli("diff", old, new, "--lenient-readers").stdout.endswith("1 change, 0 breaking\n")
    assert cli("diff", old, new, "--fail-on", "old-streams,bindings").returncode == 0
    assert cli("diff", old, new, "--fail-on", "old-readers").returncode == 1
    assert cli("diff", old, new, "--fail-on", "readers").returncode == 2


@pytest.fixture
def commit(tmp_path):
    def commit(tag):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        steps = ["init", "-q"], ["add", "."], [*identity, "commit", "--allow-empty", "-qm", "m"]
        for command in (*steps, ["tag", tag]):
            subprocess.run(["git", *command], cwd=tmp_path, check=True)

    return commit


def test_several_revisions_catch_a_field_that_comes_back(tmp_path, commit):
    commit("v0")
    for tag, fields in (("v1", {"n": STRING}), ("v2", {}), ("v3", {"n": INTEGER})):
        write_json(tmp_path / "api/e.json", events(record(**fields)))
        commit(tag)

    def against(*tags):
        options = [word for tag in tags for word in ("--against", tag)]
        return cli("diff", "api/e.json", *options, "--format", "json", cwd=tmp_path)

    assert (against("v0").returncode, against("v2").returncode) == (0, 0)
    done = against("v2", "v1")
    first = json.loads(done.stdout)["changes"][0]
    assert (done.returncode, first["against"], first["breaks"][0]) == (1, ["v1"], STREAMS)


def test_a_revision_that_read_other_folders_or_lacked_the_pointer(tmp_path, commit):
    write_json(tmp_path / "common/n.json", INTEGER)
    write_json(tmp_path / "api/e.json", record(n={"$ref": "../common/n.json"}))
    commit("v1")
    write_json(tmp_path / "api/e.json", record(n=INTEGER) | {"$defs": {"New": record()}})
    for name in ("api/e.json", "api/e.json#/$defs/New"):
        assert cli("diff", name, "--against", "v1", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        (
            "new.json",
            '{"required": [],\n"properties": {"a": [{}],\n\n"n": {"type": "integer"}}}',
            4,
        ),
        ("new.yaml", "required: []\nproperties:\n  a: {}\n  # n:\n  n:\n    type: integer\n", 5),
    ],
)
def test_annotations_are_at_the_line(tmp_path, name, text, line):
    write_json(tmp_path / "old.json", {"properties": {"a": {}, "n": STRING}})
    (tmp_path / name).write_text(text.replace("[{}]", "{}"))
    done = cli("diff", "old.json", name, "--format", "github", cwd=tmp_path)
    assert done.stdout.startswith(f"::error file={name},line={line},title=retyped%3Anew")


@pytest.mark.parametrize("folder", outside("outside/acp"))
def test_two_versions_of_the_agent_client_protocol(folder):
    old, new = (f"{folder}/schema-1.{n}.0.json#/$defs/SessionUpdate" for n in (0, 7))
    assert [(change.message, change.breaks) for change in changes(old, new)] == [
        ('the variant "boolean" is added to SessionConfigOption', [READERS, BINDINGS]),
        ('"category" gains the known value "model_config"', []),
    ]


def mapped(**tags):
    base = record(["type"], type=STRING)
    definitions = {name: {"allOf": [base, record([name], **{name: STRING})]} for name in tags}
    mapping = {tag: f"#/$defs/{name}" for name, tag in tags.items()}
    return {
        "oneOf": list(map(reference, tags)),
        "discriminator": {"propertyName": "type", "mapping": mapping},
        "$defs": definitions,
    }


def test_a_discriminator_gives_tags_and_kinds(compared):
    def in_a_field(union):
        return record(part=union) | {"$defs": union.pop("$defs")}

    assert compared(in_a_field(mapped(A="a", B="b")), in_a_field(mapped(A="aa", B="b"))) == [
        ('the discriminator gives A "aa" in place of "a"', [BINDINGS])
    ]
    assert compared(mapped(A="a", B="b"), mapped(A="aa", B="b")) == [
        ("the kind a is removed", [BINDINGS]),
        ("the kind aa is added", []),
    ]
    assert compared(mapped(A="a", B="b"), mapped(A="a", B="b", C="c")) == [
        ("the kind c is added", [READERS])
    ]


def requiring(*names):
    fields = record(["k"], k={"enum": ["m", "n"]}, u=STRING, v=STRING)
    return fields | {"if": record(k={"const": "m"}), "then": {"required": list(names)}}


MAP = {"type": "object", "additionalProperties": STRING}


@pytest.mark.parametrize(
    ("old", "new", "message", "breaks"),
    [
        (
            record(userId=STRING),
            record(userId=STRING, user_id=INTEGER),
            "user_id is renamed to user_id_2",
            [BINDINGS],
        ),
        (
            MAP,
            MAP | record(n=STRING),
            '"data" changes from a map to an object with fields',
            [BINDINGS],
        ),
        (
            constants("x", "y"),
            {"enum": ["x", "y"]},
            "the alias AEventData is no longer generated",
            [BINDINGS],
        ),
        (
            requiring("u"),
            requiring("u", "v"),
            'the field "v" becomes required where "k" is "m"',
            [STREAMS],
        ),
        (
            STRING,
            STRING | {"not": {"const": "root"}},
            'for "data", not {"const": "root"} is added',
            [STREAMS],
        ),
        (
            MAP | {"propertyNames": {"enum": ["a"]}},
            MAP | {"propertyNames": {"enum": ["a", "b"]}},
            'for "data", propertyNames changes from {"enum": ["a"]} to {"enum": ["a", "b"]}',
            [READERS],
        ),
    ],
)
def test_changes_that_are_easy_to_miss(compared, old, new, message, breaks):
    assert (message, breaks) in compared(events(old), events(new))


def test_messages_are_named_by_their_keys_and_not_by_their_order(compared):
    def document(*names):
        messages = {name: {"payload": record([name], **{name: STRING})} for name in names}
        return {"asyncapi": "3.0.0", "channels": {"c": {"messages": messages}}}

    assert compared(document("up", "down"), document("down", "up")) == []
    assert compared(document("up"), document("down", "up")) == [
        ("the kind down is added", [READERS])
    ]


def test_a_union_at_the_top_of_a_kind_is_compared(compared):
    def schema(type):
        kind = record(["type"], type={"const": "b"})
        return events(STRING, kind | {"oneOf": [record(["x"], x=type), record(["y"], y=STRING)]})

    assert compared(schema(STRING), schema(INTEGER)) == [
        ('"x" changes from string to integer', [STREAMS, READERS, BINDINGS])
    ]


def test_a_kind_with_a_second_tag_is_compared(tmp_path):
    edited = copy_catalog("claude-code", tmp_path / "new")
    edit_json(
        edited / "kinds/system/api_retry.json",
        lambda kind: kind["properties"]["max_retries"].update(type="string"),
    )
    [change] = changes("claude-code", edited)
    assert (change.kinds, change.breaks) == (["system/api_retry"], [STREAMS, READERS, BINDINGS])
