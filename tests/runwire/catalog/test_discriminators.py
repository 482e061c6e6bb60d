"""A `discriminator` gives kinds and variants, and changes no verdict."""

import pytest

import runwire
from runwire_generator.infer.extend import extend
from tests.support import jsonl, record, verdicts, write_json

STRING = {"type": "string"}
PICKUP = {"step": "pickup", "depot": "north"}
BOTH = {"step": "handover", "depot": "north", "signer": "A"}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def child(parent, field):
    return {"allOf": [ref(parent), record([field], **{field: STRING})]}


@pytest.fixture(params=["3.0.3", "3.1.0"])
def api(tmp_path, request):
    def api(root, tag=STRING, **changes):
        mapping = {"pickup": ref("Pickup")["$ref"], "handover": "Handover", "gone": "Nowhere"}
        stated = {"discriminator": {"propertyName": "step", "mapping": mapping}}
        schemas = {
            "Scan": record(["step"], step=tag) | stated,
            "Pickup": child("Scan", "depot"),
            "Handover": child("Scan", "signer"),
            "Feed": {"anyOf": [ref("Pickup"), ref("Handover")]},
            "Stated": {"anyOf": [ref("Pickup"), ref("Handover")], **stated},
            "Parcel": record(
                last={"allOf": [ref("Scan")]}, all={"type": "array", "items": ref("Scan")}
            ),
            **changes,
        }
        document = {"openapi": request.param, "components": {"schemas": schemas}}
        return f"{write_json(tmp_path / 'api.json', document)}#/components/schemas/{root}"

    return api


def classes(events, catalog):
    return [type(event).__name__ for event in runwire.read(jsonl(events), catalog)]


@pytest.mark.parametrize("root", ["Scan", "Feed", "Stated"])
@pytest.mark.parametrize("tag", [STRING, {"type": "string", "enum": ["pickup", "handover"]}])
def test_the_mapping_gives_kinds_classes_and_drift(api, root, tag):
    catalog = runwire.load_catalog(api(root, tag))
    assert list(catalog.kinds) == ["pickup", "handover"]
    assert classes([PICKUP, BOTH], catalog) == ["Pickup", "Handover"]
    found = [(f.rule, f.pointer, f.kind) for f in runwire.validate(jsonl([PICKUP, BOTH]), catalog)]
    assert found == [("unknown-field", "/depot", "handover")]


@pytest.mark.parametrize(("root", "expected"), [("Scan", [1, 1, 1, 0]), ("Feed", [0, 1, 1, 0])])
def test_no_verdict_changes_and_every_valid_event_is_read(api, root, expected):
    events = [
        {"step": "pickup"},
        {"step": "other", "depot": ""},
        {"step": "pickup", "signer": ""},
        {},
    ]
    assert verdicts(api(root), events) == list(map(bool, expected))
    valid = [event for event, is_valid in zip(events, expected, strict=True) if is_valid]
    assert "Record" not in classes(valid, api(root))


def test_a_field_that_refers_to_the_parent_has_its_children(api):
    [parcel] = runwire.read(jsonl([{"last": BOTH, "all": [PICKUP, {"step": "x"}]}]), api("Parcel"))
    found = [type(each).__name__ for each in (parcel.last, *parcel.all)]
    assert found == ["Handover", "Pickup", "Scan"]


def test_a_child_that_is_not_mapped_goes_by_its_name(api):
    catalog = api("Scan", Express=child("Pickup", "courier"))
    assert list(runwire.load_catalog(catalog).kinds) == ["pickup", "handover", "Express"]
    assert classes([PICKUP | {"step": "Express", "courier": ""}], catalog) == ["Express"]


def test_a_child_by_itself_is_one_class(api):
    assert classes([BOTH], api("Pickup")) == ["Pickup"]


@pytest.mark.parametrize("root", ["Scan", "Feed", "Stated"])
def test_a_child_that_requires_a_read_only_field_is_still_a_kind(api, root):
    stamped = record(["depot", "stamp"], depot=STRING, stamp=STRING | {"readOnly": True})
    catalog = runwire.load_catalog(api(root, Pickup={"allOf": [ref("Scan"), stamped]}))
    assert list(catalog.kinds) == ["pickup", "handover"]
    assert classes([PICKUP | {"stamp": "x"}, BOTH], catalog) == ["Pickup", "Handover"]


@pytest.mark.parametrize("api", ["3.0.3"], indirect=True)
@pytest.mark.parametrize("root", ["Feed", "Stated"])
def test_a_child_can_make_a_field_of_its_parent_read_only(api, root):
    mapping = {"pickup": "Pickup", "handover": "Handover"}
    scan = record(["step", "stamp"], step=STRING, stamp=STRING)
    scan["discriminator"] = {"propertyName": "step", "mapping": mapping}
    marking = record(["depot"], depot=STRING, stamp={"readOnly": True})
    catalog = runwire.load_catalog(api(root, Scan=scan, Pickup={"allOf": [ref("Scan"), marking]}))
    assert list(catalog.kinds) == ["pickup", "handover"]
    assert classes([PICKUP, BOTH | {"stamp": "x"}], catalog) == ["Pickup", "Handover"]
    assert verdicts(catalog, [PICKUP, {"step": "handover", "signer": "A"}]) == [True, False]


@pytest.mark.parametrize("tag", [STRING, {"type": "string", "enum": ["pickup", "handover"]}])
def test_infer_adds_a_child_and_keeps_the_others(api, tmp_path, tag):
    new = {"step": "return", "cause": "x"}
    (tmp_path / "s.jsonl").write_bytes(jsonl([new]))
    catalog = runwire.load_catalog(api("Feed", tag))
    extend(catalog, [str(tmp_path / "s.jsonl")], tmp_path / "out.json", pytest.fail)
    extended = runwire.load_catalog(f"{tmp_path}/out.json#/components/schemas/Feed")
    assert list(extended.kinds) == ["pickup", "handover", "return"]
    assert list(runwire.validate(jsonl([PICKUP, new]), extended)) == []
