"""A schema for each construct, with values that must be kept and faults that must be refused."""

import json
from typing import Any, NamedTuple

from runwire_generator.conformance.cases import ConformanceCase
from tests.support import record, write_catalog, write_json

STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


def tagged(tag, *required, **fields):
    return record(["via", *required], via={"const": tag}, **fields)


def closed(schema):
    return {**schema, "additionalProperties": False}


def nested(value, depth, wrap):
    return nested(wrap(value), depth - 1, wrap) if depth else value


class Construct(NamedTuple):
    schema: dict
    kept: list[tuple[Any, str]]
    """Each value, with the name of the Python class that it must get."""
    refused: list[tuple[Any, str]] = ()
    """Each value, with the pointer of its fault."""


DEFINITIONS = {
    "Disk": tagged("disk", "path", path=STRING),
    "Net": record(["via", "url"], via={"enum": ["ftp", "ssh"]}, url=STRING),
    "Ask": tagged("ask", "user", user=STRING),
    "Poll": tagged("ask", "team", team=STRING),
    "Odd": {**record(["via"], via=STRING), "not": record(["via"], via={"enum": ["disk", "ask"]})},
    "Any": record(["via"], via=STRING),
    "Tacit": record(["n"], via={"const": "tacit", "default": "tacit"}, n=INTEGER),
    "Cat": record(["pet"], pet=STRING, lives=INTEGER),
    "Dog": record(["pet"], pet=STRING, tricks=INTEGER),
    **{f"Wide{n}": record(**dict.fromkeys("abcdefgh", ref(f"Wide{n + 1}"))) for n in range(7)},
    "Wide7": record(a=STRING),
    "Small": closed(record(["id"], id=INTEGER)),
    "Large": closed(record(["id"], id=INTEGER, size=INTEGER, unit=STRING)),
    "Warm": record(["hue"], hue={"enum": ["red", "orange"]}),
    "Cold": record(["hue"], hue={"enum": ["blue", "teal"]}),
    "Yes": record(["ok", "v"], ok={"const": True}, v=STRING),
    "No": record(["ok", "v"], ok={"const": False}, v=INTEGER),
    # Each level fails only after all that is below it has been read.
    "Left": record(["z"], next=ref("Chain"), z=STRING),
    "Right": record(["z"], next=ref("Chain"), z=INTEGER),
    "Chain": {"anyOf": [ref("Left"), ref("Right")]},
    "Lists": {
        "anyOf": [{"type": "array", "prefixItems": [ref("Lists"), t]} for t in (STRING, INTEGER)]
    },
    "Rose": {"type": "array", "items": ref("Rose")},
    "Self": record(["Option"], Option=record(Vec=ref("Self")), type=STRING, self=STRING, l=STRING),
    "Error": record(json=STRING, copy=STRING, model_dump=STRING, MarshalJSON=STRING),
}
DISK, SSH = {"via": "disk", "path": "p"}, {"via": "ssh", "url": "u"}

CONSTRUCTS = {
    "tags": Construct(
        {"oneOf": [ref("Disk"), {"oneOf": [ref("Net"), ref("Ask"), ref("Poll")]}, ref("Tacit")]},
        [
            (DISK, "Disk"),
            (SSH, "Net"),
            ({"via": "ask", "team": "t"}, "Poll"),
            ({"n": 1}, "Tacit"),
            ({"via": "tacit", "n": 1}, "Tacit"),
            ({"via": "new"}, "UnknownTagsEventData"),
        ],
        [({"via": "ftp"}, "/url"), ({"via": "ask", "team": 1}, "/team")],
    ),
    "all other tags": Construct(
        {"anyOf": [ref("Odd"), ref("Disk"), ref("Ask")]},
        [(DISK, "Disk"), (SSH, "Odd")],
        [({"via": "disk"}, "/path")],
    ),
    "any tag": Construct(
        {"anyOf": [ref("Disk"), ref("Ask"), ref("Any")]},
        [(DISK, "Disk"), (SSH, "Any"), ({"via": "disk"}, "Any")],
    ),
    "second tag": Construct(
        {"oneOf": [ref("Disk"), *(tagged("sys", "sub", sub={"const": name}) for name in "ab")]},
        [
            ({"via": "sys", "sub": "b"}, "SecondTagEventDataSysB"),
            ({"via": "sys", "sub": "new"}, "UnknownSecondTagEventDataSys"),
        ],
        [({"via": "sys"}, "/sub")],
    ),
    "mapping": Construct(
        {
            "anyOf": [ref("Cat"), ref("Dog")],
            "discriminator": {"propertyName": "pet", "mapping": {"dog": "#/$defs/Dog"}},
        },
        [({"pet": "dog"}, "Dog"), ({"pet": "Cat"}, "Cat"), ({"pet": "new"}, "Cat")],
    ),
    "large numbers": Construct(
        {"type": "array", "items": {"type": "number"}}, [([10**16, 1e300, 2**70], "list")]
    ),
    "boolean tag": Construct(
        {"oneOf": [ref("Yes"), ref("No")]},
        [({"ok": True, "v": "x"}, "Yes"), ({"ok": False, "v": 1}, "No")],
        [({"ok": False, "v": "x"}, "/v")],
    ),
    "closed objects": Construct(
        {"anyOf": [ref("Small"), ref("Large"), STRING]},
        [
            ({"id": 1}, "Small"),
            ({"id": 1, "size": 2}, "Large"),
            ({"id": 1, "size": 2, "new": 3}, "Large"),
            ("x", "str"),
        ],
        [({"id": "1"}, "/id"), (1, "")],
    ),
    "closed lists": Construct(
        {
            "anyOf": [
                {"type": "array", "items": ref("Warm")},
                {"type": "array", "items": ref("Cold")},
            ]
        },
        [([{"hue": "teal"}], "Cold"), ([{"hue": "red"}], "Warm"), ([{"hue": "new"}], "Warm")],
        [([{}], "/0/hue")],
    ),
    "deep objects": Construct(
        ref("Chain"),
        [(nested({"z": 1}, 60, lambda inner: {"next": inner, "z": 1}), "Right")],
        [(nested({}, 60, lambda inner: {"next": inner, "z": 1}), "/next" * 60)],
    ),
    "deep arrays": Construct(ref("Lists"), [(nested([], 40, lambda inner: [inner, 1]), "tuple")]),
    "recursive alias": Construct(ref("Rose"), [([[], [[]]], "list")], [([[1]], "/0/0")]),
    "pair": Construct(
        {"type": "array", "prefixItems": [INTEGER, STRING], "minItems": 2, "items": False},
        [([1, "a"], "tuple")],
        [([1], ""), ([1, "a", 2], ""), ([1, 2], "/1")],
    ),
    "open tuple": Construct(
        {"type": "array", "prefixItems": [STRING, {"type": ["integer", "null"]}], "items": INTEGER},
        [([], "tuple"), (["a"], "tuple"), (["a", None], "tuple"), (["a", None, 1, 2], "tuple")],
    ),
    "conditions": Construct(
        {
            **record(mode=STRING),
            "title": "Guarded",
            "if": record(["mode"], mode={"const": "slow"}),
            "then": record(["delay"], delay=INTEGER),
            "dependentSchemas": {"mode": record(note=STRING)},
        },
        [
            ({"mode": "slow", "delay": 1, "note": "n"}, "Guarded"),
            ({"delay": "soon", "note": None}, "Guarded"),
        ],
    ),
    "fields and map": Construct(
        {**record(name=STRING), "title": "Counts", "additionalProperties": INTEGER},
        [({"name": "n", "a": 1}, "Counts")],
        [({"a": "1"}, "/a")],
    ),
    "patterns": Construct(
        {"type": "object", "patternProperties": {"^x-": ref("Small"), "^y-": STRING}},
        [({"x-a": {"id": 1}, "y-a": "s", "z": [None]}, "dict")],
    ),
    "no type": Construct(
        {"title": "Vague", "properties": {"a": INTEGER}},
        [({"a": 1}, "Vague"), ("text", "str"), (None, "NoneType")],
        [({"a": "1"}, "/a")],
    ),
    "merged": Construct(
        {
            "title": "Both",
            "allOf": [record(at=record(x=INTEGER)), record(at=record(["y"], y=INTEGER))],
        },
        [({"at": {"x": 1, "y": 2}}, "Both")],
        [({"at": {"x": 1}}, "/at/y"), ({"at": {"x": "1", "y": 2}}, "/at/x")],
    ),
    "shared widely": Construct(ref("Wide0"), [({"a": {"b": {}}}, "Wide0")]),
    "wrapped": Construct({"description": "Wrapped.", "allOf": [ref("Disk")]}, [(DISK, "Disk")]),
    "constants": Construct(
        {
            "oneOf": [
                {"const": -1, "title": "Gone"},
                {"const": 2},
                {"const": "Self", "deprecated": True},
            ]
        },
        [(-1, "int"), (3, "int"), ("Self", "str"), ("new", "str")],
        [(True, "")],
    ),
    "rivals": Construct(
        {
            "title": "Rivals",
            **record(**dict.fromkeys(["x-y", "x_y", "xY", "+1", "-1", "", "*"], INTEGER)),
        },
        [({"x-y": 1, "x_y": 2, "xY": 3, "+1": 4, "-1": 5, "": 6, "*": 7}, "Rivals")],
    ),
    "reserved": Construct(
        {"anyOf": [ref("Self"), ref("Error")]},
        [
            ({"Option": {"Vec": {"Option": {}}}, "type": "t", "self": "s", "l": "l"}, "Self"),
            ({"json": "j", "copy": "c", "model_dump": "m", "MarshalJSON": "m"}, "Error"),
        ],
    ),
}


def schema():
    kinds = [
        record(["type", "data"], type={"const": n}, data=c.schema) for n, c in CONSTRUCTS.items()
    ]
    return {"oneOf": kinds, "$defs": DEFINITIONS}


def line(name, value):
    return json.dumps({"type": name, "data": value})


def _kept(*values):
    return [ConformanceCase("kept", json.dumps(value), "kept") for value in values]


def suites(folder):
    """Return the cases of each catalog: one with every construct, and some odd at their root."""
    found = []
    for name, construct in CONSTRUCTS.items():
        found += [ConformanceCase(name, line(name, value), "kept") for value, _ in construct.kept]
        found += [
            ConformanceCase(name, line(name, v), "refused", f"/data{at}")
            for v, at in construct.refused
        ]
    by_head = [
        record(["head"], head=record(["op"], op={"const": n}), body=t)
        for n, t in enumerate([STRING, INTEGER])
    ]
    roots = {
        "array": ({"type": "array", "items": ref("Disk")}, _kept([DISK], [])),
        "mixed": ({"anyOf": [ref("Disk"), STRING, {"type": "null"}]}, _kept(DISK, "s", None)),
        "recursive": (record(twin={"$ref": "#"}), _kept({"twin": {"twin": {}}})),
        "nested": (
            {"oneOf": by_head},
            [
                *_kept({"head": {"op": 1}, "body": 1}, {"head": {"op": 7}, "body": []}),
                ConformanceCase("fault", '{"head": {"op": 0}, "body": 1}', "refused", "/body"),
                ConformanceCase("no kind", '{"head": {}}', "refused", "/head/op"),
            ],
        ),
    }
    files = {
        write_json(folder / f"{n}.json", {**s, "$defs": DEFINITIONS}): c
        for n, (s, c) in roots.items()
    }
    flat = write_catalog(
        folder / "flat", {"a": {"oneOf": [DEFINITIONS["Disk"], DEFINITIONS["Net"]]}}
    )
    return {
        write_json(folder / "constructs.json", schema()): found,
        flat: _kept({"type": "a", **DISK}, {"type": "a", **SSH}, {"type": "b"}),
        **files,
    }
