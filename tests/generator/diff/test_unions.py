"""`diff` on unions: branches that overlap, and kinds that come and go."""

import pytest

from runwire.catalog import load_catalog
from runwire_generator.diff import diff
from tests.generator.diff.test_diff import BINDINGS, INTEGER, READERS, STREAMS, STRING, changes
from tests.support import record, write_catalog, write_json

A, B = record(["a"], a=STRING), record(["b"], b=STRING)
OPEN = {"x-extensible": True}


def kind(tag, **fields):
    return record(["type"], type={"const": tag}, **fields)


def kinds(tags, *others, keyword="oneOf"):
    return {keyword: [*map(kind, tags), *others]}


def files(folder, *schemas):
    return [write_json(folder / f"{n}/e.json", each) for n, each in enumerate(schemas)]


def wire_breaks(*paths):
    found = changes(*paths)
    assert not any(change.undecided for change in found)
    return {whom for change in found for whom in change.breaks} - {BINDINGS}


def one_of(*branches):
    return {"oneOf": list(branches)}


def below(number):
    return INTEGER | {"maximum": number}


@pytest.mark.parametrize(
    ("apart", "overlapping"),
    [
        ({"anyOf": [STRING, {"enum": ["x"]}]}, one_of(STRING, {"enum": ["x"]})),
        ({"anyOf": [record(a=STRING), B]}, one_of(record(a=STRING), B)),
        (one_of(A, B), one_of(A, B, A)),
        (one_of(A, B), one_of(record(a=STRING), B)),
        (one_of(below(0), INTEGER | {"minimum": 5}), one_of(below(5), INTEGER | {"minimum": 5})),
        (one_of(STRING, INTEGER), one_of(STRING, INTEGER, {"minLength": 1})),
        (kinds("pq"), kinds("pq", record(["type"], type=STRING))),
    ],
)
@pytest.mark.parametrize("is_nested", [False, True])
def test_a_value_that_fits_two_branches(tmp_path, apart, overlapping, is_nested):
    schemas = [record(["x"], x=each) if is_nested else each for each in (apart, overlapping)]
    old, new = files(tmp_path, *schemas)
    assert any(STREAMS in change.witnesses for change in changes(old, new))
    assert any(READERS in change.witnesses for change in changes(new, old))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (kinds("pq", keyword="anyOf"), kinds("pq")),
        (one_of(kind("p"), kind("q")), one_of(kind("p", n=STRING), kind("q"))),
        (one_of(A, B), one_of(record(["a"], a=STRING, n=STRING), B)),
        (one_of(record(a=STRING), B), one_of(record(a=STRING, n=STRING), B)),
        (
            one_of(record(["type"], type={"enum": ["p", "q"]}), kind("r")),
            one_of(kind("p"), kind("q"), kind("r")),
        ),
    ],
)
def test_branches_that_stay_apart_break_nothing(tmp_path, old, new):
    assert wire_breaks(*files(tmp_path, record(x=old), record(x=new))) == set()


@pytest.mark.slow
def test_unions_too_wide_to_multiply_out_stay_exact(tmp_path):
    def schema(**fields):
        def union(tag, **fields):
            return one_of(*(record([tag], **{tag: {"const": n}}, **fields) for n in range(46)))

        return record(x={"allOf": [union("s"), union("t", **fields)]})

    versions = schema(n=STRING), schema(n=STRING, m=STRING), schema(n=STRING | {"minLength": 9})
    first, grown, tighter = files(tmp_path, *versions)
    assert wire_breaks(first, grown) == set()
    assert wire_breaks(first, tighter) == {STREAMS}


CONDITION = {"if": A, "then": record(n=STRING)}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (A | CONDITION, A | CONDITION | {"additionalProperties": False}),
        (A | CONDITION, record(["a"], a=STRING, n=INTEGER) | CONDITION),
        ({"allOf": [A, B]}, {"allOf": [A | {"unevaluatedProperties": False}, B]}),
    ],
)
def test_fields_that_conditions_and_scopes_hide(tmp_path, old, new):
    assert any(STREAMS in change.witnesses for change in changes(*files(tmp_path, old, new)))


def test_an_event_that_is_tagged_in_only_one_of_two_unions(tmp_path):
    def schema(field):
        first = one_of(kind("p", m=field), kind("q"), {"type": "null"})
        return first | {"anyOf": [kind("p", m={"const": 7}), kind("q"), A]}

    old, new = schema(INTEGER), schema(INTEGER | {"minimum": 5})
    assert any(STREAMS in change.witnesses for change in changes(*files(tmp_path, old, new)))


def test_a_new_kind_breaks_readers_of_a_closed_union(tmp_path):
    paths = files(tmp_path, kinds("pq"), kinds("pqr"))
    [change] = changes(*paths)
    assert (change.id, change.witnesses) == ("kind-added:r", {READERS: {"type": "r"}})
    assert all(word in change.why for word in ("x-extensible", "kinds/", "--lenient-readers"))
    [change] = diff(*map(load_catalog, paths), lenient_readers=True)
    assert not change.breaks and "--lenient-readers" in change.why


@pytest.mark.parametrize(
    ("catch_all", "notes", "breaks"),
    [
        ([], OPEN, set()),
        ([record(["type"], type=STRING)], {}, set()),
        ([record(["type", "raw"], type=STRING, raw=STRING)], {}, {READERS}),
    ],
)
def test_a_new_kind_in_an_open_union(tmp_path, catch_all, notes, breaks):
    schemas = (kinds(tags, *catch_all, keyword="anyOf") | notes for tags in ("pq", "pqr"))
    assert wire_breaks(*files(tmp_path, *schemas)) == breaks


def test_a_new_kind_in_a_folder_is_safe(tmp_path):
    folders = [write_catalog(tmp_path / tags, dict.fromkeys(tags, A)) for tags in ("p", "pq")]
    assert [(change.id, change.breaks) for change in changes(*folders)] == [("kind-added:q", [])]
