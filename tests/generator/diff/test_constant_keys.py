"""A constant part of a key. The oracle is `validate`, on every short stream of valid events."""

import json
from itertools import product

import pytest

import runwire
from runwire_generator.diff import diff
from tests.protocols import write_protocol
from tests.support import copy_catalog, jsonl, record

STREAMS, READERS = "old-streams", "old-readers"
ABSENT = object()
ONE = {"const": "one"}


def kind(name, v=ONE, *, is_required=True):
    required = ["type", "id", *["v"] * is_required]
    return record(required, type={"const": name}, id={"type": "integer"}, v=v)


def block(key, **more):
    return {"block": {"key": key, "order": "open close", **more}}


def nested(outer, inner):
    child = {"in": "block", "key": inner, "order": "delta"}
    return block(outer, order="open part close") | {"part": child}


def inheriting(key, inherited):
    match = {"field": "/w", "inherit": {"scope": "block", "key": inherited}, "required": True}
    return block(key, match="/id", order="open+") | {"user": {"order": "delta+", "match": match}}


def load(folder, kinds, scopes):
    return runwire.load_catalog(write_protocol(folder, {"anyOf": kinds}, stream={"scopes": scopes}))


def true_breaks(old, new, values):
    def passes(events, catalog, **options):
        return runwire.validate(jsonl(events), catalog, **options).ok

    events = [
        {"type": name, "id": id, **({} if v is ABSENT else {"v": v})}
        for name, id, v in product(old.kinds, (0, 1), values)
    ]
    events = [event for event in events if passes([event], old, events_only=True)]
    assert {event["type"] for event in events} == set(old.kinds)
    streams = (each for n in (1, 2, 3) for each in product(events, repeat=n))
    verdicts = {(passes(each, old), passes(each, new)) for each in streams}
    return {STREAMS if was else READERS for was, now in verdicts if was != now}


def breaks(old, new):
    return {whom for change in diff(old, new) for whom in change.breaks}


def both(v, **options):
    return [kind("open", v, **options), kind("close", v, **options)]


THREE = [*both(ONE), kind("delta")]
ONLY_ONE = {name: {"kind": name, "where": {"/v": ["one"]}} for name in ("open", "close")}


@pytest.mark.parametrize(
    ("kinds", "was", "now"),
    [
        (both(ONE), block("/id"), block(["/id", "/v"])),
        (both(ONE), block("/id"), block(["/v?", "/id"])),
        (both(ONE), block(["/v", "/id"]), block(["/id", "/v"])),
        (both(ONE), {"block": {"order": "open close"}}, block("/v")),
        (both({"enum": [7]}), block("/id", once=True), block(["/id", "/v"], once=True)),
        (both({"const": True}), block("/id", **{"from": 0}), block(["/v", "/id"], **{"from": 0})),
        (both({"type": "null"}), block("/id"), block(["/id", "/v?"])),
        (both({"type": "string"}), *(block(k, events=ONLY_ONE) for k in ("/id", ["/id", "/v"]))),
        (THREE, nested("/id", "/id"), nested(["/v", "/id"], ["/v", "/id"])),
        (THREE, nested("/id", "/id"), nested("/id", ["/id", "/type"])),
        (THREE, inheriting("/id", "/id"), inheriting(["/id", "/v"], ["/id", "/v"])),
    ],
)
def test_a_constant_part_is_no_change(tmp_path, kinds, was, now):
    old, new = load(tmp_path / "old", kinds, was), load(tmp_path / "new", kinds, now)
    assert true_breaks(old, new, ["one", 7, True, None]) == set()
    assert diff(old, new) == diff(new, old) == []


@pytest.mark.parametrize(
    ("kinds", "was", "now"),
    [
        (both(ONE, is_required=False), block("/id"), block(["/id", "/v"])),
        (both(ONE, is_required=False), block("/id"), block(["/id", "/v?"])),
        (both({"enum": ["one", None]}), block("/id"), block(["/id", "/v"])),
        (both({"enum": [1, True]}), block("/id"), block(["/id", "/v"])),
        (both({"type": "null"}), block("/id"), block(["/id", "/v"])),
        (both({"const": []}), block("/id"), block(["/id", "/v"])),
        ([kind("open"), kind("close", {"const": 1})], block("/id"), block(["/id", "/v"])),
        (both(ONE), block("/id"), block(["/id", "/type"])),
        (both(ONE), block("/id", **{"from": 0}), block(["/id", "/v"], **{"from": 0})),
        (both(ONE), block("/id"), block(["/id", "/v"], order="open close?")),
        (
            both(ONE),
            block("/id"),
            block(["/id", "/v"], events={"close": {"kind": "close", "key": "/id"}}),
        ),
        (
            [*both(ONE), kind("delta", {"const": 1})],
            nested("/id", "/id"),
            nested(["/v", "/id"], ["/v", "/id"]),
        ),
        (
            [*both(ONE), kind("delta", {"const": 1})],
            inheriting("/id", "/id"),
            inheriting(["/id", "/v"], ["/id", "/v"]),
        ),
        (
            [*both(ONE), record(["type"], type={"type": "string"}, v=ONE, id={"const": 0})],
            block("/id"),
            block(["/id", "/v"]),
        ),
    ],
)
def test_a_part_that_only_seems_constant_still_breaks(tmp_path, kinds, was, now):
    old, new = load(tmp_path / "old", kinds, was), load(tmp_path / "new", kinds, now)
    expected = true_breaks(old, new, ["one", 1, True, None, [], ABSENT])
    assert expected and expected <= breaks(old, new)


def test_another_edit_beside_a_constant_part_breaks_only_whom_it_does(tmp_path):
    old = load(tmp_path / "old", both(ONE), block("/id"))
    new = load(tmp_path / "new", both(ONE), block(["/v", "/id"], once=True))
    [change] = diff(old, new)
    assert change.breaks == [STREAMS]
    stream = jsonl(change.witnesses[STREAMS])
    assert runwire.validate(stream, old).ok and not runwire.validate(stream, new).ok


def test_a_key_is_unchanged_if_only_the_schema_lets_its_part_vary(tmp_path):
    old = load(tmp_path / "old", both(ONE), block(["/v", "/id"]))
    new = load(tmp_path / "new", both({"enum": ["one", "two"]}), block(["/v", "/id"]))
    assert [change.id for change in diff(old, new) if change.id.startswith("rule-")] == []


@pytest.mark.parametrize(("pointer", "changes"), [("/v", 0), ("../meta/v", 0), ("../v", 1)])
def test_a_constant_is_found_in_items_and_around_them(tmp_path, pointer, changes):
    items = {"type": "array", "items": record(["id", "v"], id={}, v=ONE)}
    fields = {"items": items, "meta": record(["v"], v=ONE), "v": {}}
    kinds = [record(["type", *fields], type={"const": n}, **fields) for n in ("open", "close")]
    events = {name: {"kind": name, "each": "/items"} for name in ("open", "close")}
    old = load(tmp_path / "old", kinds, block("/id", events=events))
    new = load(tmp_path / "new", kinds, block(["/id", pointer], events=events))
    assert len(diff(old, new)) == changes


def test_the_version_of_json_rpc_adds_nothing_to_the_id_of_a_request(tmp_path):
    path = copy_catalog("acp", tmp_path / "acp") / "catalog.json"
    manifest = json.loads(path.read_text())
    manifest["stream"]["scopes"]["request"]["key"] = ["/jsonrpc", "/id"]
    path.write_text(json.dumps(manifest))
    assert diff(runwire.load_catalog("acp"), runwire.load_catalog(path.parent)) == []


def test_a_renamed_scope_hides_no_change_of_what_it_inherits(tmp_path):
    kinds = [*both(ONE), kind("delta", {"const": 1})]
    was, now = inheriting("/id", "/id"), inheriting("/id", "/v")
    now["heir"] = now.pop("user")
    old, new = load(tmp_path / "old", kinds, was), load(tmp_path / "new", kinds, now)
    expected = true_breaks(old, new, ["one", 1, True, None, [], ABSENT])
    assert expected and expected <= breaks(old, new)
