"""Which class a value gets, and what classes and fields are called."""

import dataclasses
import itertools
import json

import pytest

import runwire
from runwire.bindings.plan.planner import plan_bindings
from tests.generator.targets import constructs
from tests.generator.targets.constructs import INTEGER, STRING, ref, tagged
from tests.support import record, write_catalog, write_json


@pytest.fixture
def names(tmp_path):
    count = itertools.count()

    def of(schema):
        catalog = runwire.load_catalog(write_json(tmp_path / str(next(count)) / "log.json", schema))
        return {
            declaration.name: declaration for declaration in plan_bindings(catalog).declarations
        }

    return of


@pytest.fixture
def read(tmp_path):
    def one(schema, value):
        return next(runwire.read([json.dumps(value)], write_json(tmp_path / "log.json", schema)))

    return one


def kind(name, **fields):
    return record(["type"], type={"const": name}, **fields)


def test_each_value_gets_its_class(tmp_path):
    catalog = runwire.load_catalog(write_json(tmp_path / "c.json", constructs.schema()))
    for name, construct in constructs.CONSTRUCTS.items():
        for value, expected in construct.kept:
            data = next(runwire.read([constructs.line(name, value)], catalog)).data
            first = data[0] if name == "closed lists" else data
            assert type(first).__name__ == expected, name


def test_a_conditional_field_is_optional_and_a_misfit_is_extra(read):
    schema = constructs.CONSTRUCTS["conditions"].schema
    event = read(schema, {"delay": "soon", "note": "n"})
    assert (event.delay, event.note, event.extra) == (None, "n", {"delay": "soon"})


@pytest.mark.parametrize("cases", ["b", "ab", "ba"])
def test_conditions_type_a_field_that_is_free_otherwise(read, cases):
    rules = [
        {"if": record(op={"const": c}), "then": record(data=record([c], **{c: INTEGER}))}
        for c in cases
    ]
    schema = {**record(op=STRING, data={}), "allOf": rules}
    assert type(read(schema, {"op": "b", "data": {"b": 1}}).data).__name__ == "LogBData"
    assert read(schema, {"op": "c", "data": [1]}).data == [1]


@pytest.mark.parametrize("step", [1, -1])
def test_variants_that_differ_only_deep_down_keep_their_names(read, step):
    schema = record(v={"anyOf": [record(["x"], x=each) for each in (STRING, INTEGER)][::step]})
    assert [type(read(schema, {"v": {"x": x}}).v).__name__ for x in (1, "")] == ["LogVX", "LogVX2"]


def test_no_default_is_filled_in(read):
    event = read(record(n={**INTEGER, "default": 3}, t={"const": "t", "default": "t"}), {})
    assert (event.n, event.t, type(event)().t) == (None, None, "t")


@pytest.mark.parametrize("step", [1, -1])
def test_rival_fields_are_settled_in_any_order(read, step):
    expected = {"x_y": "x_y", "x-y": "x_minus_y", "+1": "plus_1", "-1": "minus_1", "@id": "at_id"}
    expected |= {"id": "id", "kind": "kind_2", "sort": "kind"}
    fields = dict.fromkeys([*expected][::step], STRING) | {"sort": {**STRING, "x-name": "kind"}}
    event = dataclasses.asdict(read(record(**fields), {wire: wire for wire in fields}))
    assert event == {"extra": {}, **{name: wire for wire, name in expected.items()}}


def test_definitions_and_titles_give_names(names):
    shapes = [{**tagged("c"), "title": "Circle"}, tagged("square")]
    fields = {"shape": {"oneOf": shapes}, "where": {**record(), "title": "Where"}}
    fields["long"] = {**record(), "title": "The settings that apply to it."}
    schema = {"oneOf": [ref("drawn"), kind("x.y")], "$defs": {"drawn": kind("a", **fields)}}
    assert set(names(schema)) == {
        *("Drawn", "AEvent", "XYEvent", "UnknownEvent", "Event", "DrawnWhere", "DrawnLong"),
        *("DrawnShape", "Circle", "DrawnShapeSquare", "UnknownDrawnShape"),
    }


@pytest.mark.parametrize("step", [1, -1])
def test_adding_a_kind_renames_nothing(names, step):
    user = {**record(name=STRING), "title": "Person"}
    definitions = {
        "Base": record(meta=record(a=STRING), source=ref("Source")),
        "Source": {"oneOf": [tagged("disk", at=record(x=INTEGER)), tagged("net")]},
    }
    old = [{"allOf": [ref("Base"), kind("job.done", by=user)]}, kind("job.seen")]
    new = [
        {"allOf": [ref("Base"), kind("a", meta=record(b=STRING), by=user)]},
        kind("job_done", first=ref("Source"), at={"$ref": "#/$defs/Source/oneOf/0/properties/at"}),
    ]
    before = names({"oneOf": old, "$defs": definitions})
    after = names({"oneOf": (old + new)[::step], "$defs": definitions})
    assert {"BaseMeta", "SourceDisk", "SourceDiskAt", "Person", "JobDoneEvent"} <= before.keys()

    def outline(declaration):
        return [(m.wire, m.constant) for m in getattr(declaration, "members", ())]

    assert {n: outline(after[n]) for n in before} == {n: outline(d) for n, d in before.items()}


def test_a_name_that_one_target_reserves_stays_in_the_others(tmp_path):
    catalog = runwire.load_catalog(write_catalog(tmp_path, {}, {"result": record(a=STRING)}))
    plans = plan_bindings(catalog), plan_bindings(catalog, reserved=["Result"])
    assert [plan.types[0].name for plan in plans] == ["Result", "ResultType"]


def test_many_unions_on_one_object_are_not_multiplied_out(read):
    unions = [
        {"oneOf": [record([f"{side}{n}"], **{f"{side}{n}": INTEGER}) for side in "ab"]}
        for n in range(40)
    ]
    event = read({"allOf": unions}, {f"a{n}": n for n in range(40)})
    assert (event.a0, event.a39, event.b39, event.extra) == (0, 39, None, {})


@pytest.mark.slow
def test_merging_recursive_types_comes_to_an_end(tmp_path):
    def state(n):
        return record(a=ref(f"s{(n + 1) % 30}"), b=ref(f"s{n * 7 % 31 % 30}"), c=ref(f"s{n ^ 1}"))

    schema = {
        "allOf": [ref(f"s{n}") for n in (0, 1, 2, 5, 11, 17)],
        "$defs": {f"s{n}": state(n) for n in range(30)},
    }
    plan = plan_bindings(runwire.load_catalog(write_json(tmp_path / "s.json", schema)))
    assert {remark.rule for remark in plan.remarks} == {"not-bindable"}


def test_a_long_chain_of_types_needs_no_stack(names):
    chain = {
        f"t{n}": record(next={"type": "array", "items": ref(f"t{n + 1}")}) for n in range(2000)
    }
    assert "T2000" in names({**ref("t0"), "$defs": chain | {"t2000": STRING}})


def test_a_flat_kind_can_be_a_field_and_demand_the_fields_of_its_envelope(tmp_path):
    closed = {**record(["type"], n=INTEGER), "additionalProperties": False}
    kinds = {"a": closed, "b": record(n=STRING), "c": record(b={"$ref": "b.json"})}
    lines = ['{"type": "a", "n": 1}', '{"type": "b"}', '{"type": "c", "b": {}}']
    a, b, c = runwire.read(lines, write_catalog(tmp_path, kinds))
    assert (a.n, type(b).__name__, type(c.b).__name__) == (1, "BEvent", "B")
