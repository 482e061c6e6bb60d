"""One fault gives one finding, at its field and in plain words, under any keyword."""

import pytest

import runwire
from tests.support import jsonl, record, write_json

STRING, INTEGER = {"type": "string"}, {"type": "integer"}
SECRET = "please fix the billing bug for Ada"
EITHER_FIELD = [{"required": ["path"]}, {"required": ["url"]}]
QUERY, LOOKUP = record(["query"], query=STRING, limit=INTEGER), record(["key"], key=STRING)
CONDITIONAL = {"if": record(["ok"], ok={"const": False}), "then": record(["why"], why=STRING)}


def variant(tags, **fields):
    return record(fields, via={"enum": tags}, **fields)


CASES = [
    ({"oneOf": [{"const": "a"}, {"const": "b"}]}, "c", "", 'got "c", expected "a" or "b"'),
    (
        {"anyOf": [{"const": "a"}, {"enum": ["b", 1]}]},
        SECRET,
        "",
        'got (text withheld), expected "a", "b" or 1',
    ),
    ({"enum": [1, False, "x"]}, True, "", 'got true, expected "x", 1 or false'),
    ({"oneOf": EITHER_FIELD}, {}, "", 'must have exactly one of the fields "path" or "url"'),
    ({"anyOf": EITHER_FIELD}, {}, "", 'must have at least one of the fields "path" or "url"'),
    (
        {"oneOf": EITHER_FIELD},
        {"path": 1, "url": 1},
        "",
        'has the fields "path" and "url", but may have only one of them',
    ),
    (
        {"oneOf": [{"type": "number"}, INTEGER]},
        1,
        "",
        "fits 2 of its alternatives, but must fit exactly one",
    ),
    ({"anyOf": [QUERY, LOOKUP]}, {"limit": 1}, "/query", 'the required field "query" is missing'),
    ({"anyOf": [QUERY, LOOKUP]}, {"key": 1}, "/key", "expected a string, got an integer"),
    ({"anyOf": [QUERY, LOOKUP, STRING]}, 1, "", "expected a string or an object, got an integer"),
    (
        {"anyOf": [record(a=QUERY), record(a=LOOKUP)]},
        {"a": {"key": 1}},
        "/a/key",
        "expected a string, got an integer",
    ),
    (
        {"anyOf": [{"items": STRING}, {"items": LOOKUP}]},
        [{"key": ""}, {}],
        "/1/key",
        'the required field "key" is missing',
    ),
    (
        {"oneOf": [variant(["a", "b"], n=INTEGER), variant(["c"], s=STRING)]},
        {"via": "b"},
        "/n",
        'the required field "n" is missing',
    ),
    (
        {"oneOf": [variant(["a", "b"], n=INTEGER), variant(["c"])]},
        {"via": "d"},
        "/via",
        'got "d", expected "a", "b" or "c"',
    ),
    (CONDITIONAL, {"ok": False, "why": 1}, "/why", "expected a string, got an integer"),
    ({"not": {"required": ["old"]}}, {"old": 1}, "/old", 'the field "old" is not allowed'),
    ({"not": {"enum": ["a"]}}, "a", "", 'must not be "a"'),
    (
        {"dependentRequired": {"a": ["b"]}},
        {"a": 1},
        "/b",
        'the required field "b" is missing, which "a" needs',
    ),
    ({"prefixItems": [STRING], "items": False}, ["", 1], "", "must have at most 1 item"),
    (
        {"prefixItems": [STRING, LOOKUP]},
        ["", {"key": 1}],
        "/1/key",
        "expected a string, got an integer",
    ),
    ({"patternProperties": {"^p": STRING}}, {SECRET: 1}, "/*", "expected a string, got an integer"),
    (
        {"propertyNames": {"maxLength": 2}},
        {SECRET: 1},
        "/*",
        "the field name (text withheld) is not allowed: it must have a length of at most 2",
    ),
    (
        {"anyOf": [QUERY, LOOKUP], "unevaluatedProperties": False},
        {"key": "", SECRET: 1},
        "/*",
        "the field (text withheld) is not allowed",
    ),
    ({"pattern": "^[0-9]", "format": "date"}, SECRET, "", "is not a valid date"),
    (record(**{"+1": INTEGER}), {"+1": SECRET}, "/+1", "expected an integer, got a string"),
]


@pytest.mark.parametrize(("schema", "value", "pointer", "message"), CASES)
def test_one_finding_in_plain_words(tmp_path, schema, value, pointer, message):
    file = write_json(tmp_path / "events.json", record(v=schema))
    report = runwire.validate(jsonl([{"v": value}]), file)
    assert [(f.pointer, f.message) for f in report] == [(f"/v{pointer}", message)]


def test_a_fault_at_the_bottom_of_a_recursive_union_is_found(tmp_path):
    inner = {"$ref": "#"}
    branches = [record(["not"], **{"not": inner}), record(["all"], all=inner), LOOKUP]
    file = write_json(tmp_path / "events.json", {"anyOf": branches})
    for depth, pointer in ((30, "/not" * 30 + "/key"), (125, None)):
        value = {"key": 1}
        for _ in range(depth):
            value = {"not": value}
        [finding] = runwire.validate(jsonl([value]), file)
        assert finding.severity == "error" and pointer in (None, finding.pointer)
