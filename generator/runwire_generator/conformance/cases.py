"""Derives the cases from a catalog: its examples, and each of them with one thing changed."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from runwire import pointers
from runwire.catalog import Catalog, Envelope, event_schema
from runwire.documents.keywords import json_type
from runwire.documents.nodes import NOWHERE, Nodes, SchemaNode
from runwire.documents.validators import value_validator
from runwire.model import members, unions
from runwire.model.cases import Case
from runwire.model.schema import Schema
from runwire.samples.edits import REMOVED, Steps, replaced
from runwire.samples.events import example_events, made_up_event, wrap
from runwire.samples.sampler import NO_VALUE, Sampler
from runwire.samples.scalars import TIME
from runwire.samples.wire import compact
from runwire.text.wording import shorten
from runwire.validation.explain.choosing import Chooser
from runwire_generator.conformance.runner import first_difference

UNKNOWN = "x_unlisted"
_ONE_OF_EACH_TYPE: list[Any] = ["text", 1, 0.5, True, [], {}, None]
_AWKWARD_TEXT = 'caf\u00e9 \U0001f600 "\\/\n\t\u0000\u2028<&>'
_AWKWARD_VALUE = {"null": None, "list": [1, 0.1, 1e-7, False, [], {}], "__proto__": _AWKWARD_TEXT}


Expected = Literal["kept", "refused", "kept or refused"]


class ConformanceCase(NamedTuple):
    """One line for a decoder, and what it must do with it."""

    name: str
    line: str
    expected: Expected
    pointer: str = ""
    """What a refusal must name."""

    @property
    def lines(self) -> Sequence[str]:
        return (self.line,)

    def problem(self, answers: Sequence[str]) -> str | None:
        verdict, _, rest = answers[0].partition(" ")
        if verdict == "error":
            if self.expected == "kept":
                return f"refused a valid event: {shorten(rest, 200)}"
            return None if self.pointer in rest else f"the refusal does not name {self.pointer}"
        if verdict != "ok":
            return f'expected "ok JSON" or "error MESSAGE", got: {shorten(answers[0], 60)}'
        if self.expected == "refused":
            return "accepted an invalid event"
        try:
            difference = first_difference(json.loads(self.line), json.loads(rest))
        except (ValueError, RecursionError):
            return 'what follows "ok" is not JSON'
        return None if difference is None else f"the event came back changed at {difference or '/'}"


class _Change(NamedTuple):
    what: str
    path: Steps
    value: Any
    is_fault: bool = False
    if_valid: Expected = "kept"


_Placed = tuple[object, _Change]
"""A change, with the place in the catalog that it tests."""


def cases(catalog: Catalog) -> list[ConformanceCase]:
    found = [case for envelope in catalog.envelopes.values() for case in _cases(catalog, envelope)]
    broken = {"cut off": '{"a": [1', "an array": "[]", "two objects": "{}{}", "no kind": "{}"}
    if "array" in catalog.main_envelope.schema.types:
        del broken["an array"]
    if catalog.main_envelope.may_lack_tag:
        del broken["no kind"]
    return [
        *found,
        *(
            ConformanceCase(f"a line that is {name}", line, "refused")
            for name, line in broken.items()
        ),
    ]


def _cases(catalog: Catalog, envelope: Envelope) -> Iterator[ConformanceCase]:
    is_valid = value_validator(event_schema(catalog, envelope)).is_valid
    prefix = f"{envelope.name} " if len(catalog.envelopes) > 1 else ""
    tried: set[object] = set()
    last_valid, sampler, chooser = None, Sampler(), Chooser()
    for kind in [*catalog.kinds, *(f"{head}/{UNKNOWN}" for head in catalog.splits), UNKNOWN]:
        schema = (
            Schema.of(catalog.event(envelope, kind)) if kind in catalog.kinds else envelope.events
        )
        is_union = kind in catalog.kinds and len(schema.by_type.get("object", ())) > 1
        for event in filter(is_valid, _events(catalog, envelope, kind, sampler)):
            last_valid = event if event and isinstance(event, dict) else last_valid
            yield ConformanceCase(f"{prefix}{kind}", compact(event), "kept")
            case = chooser.choose(schema, event).case
            if case is None:
                continue
            for owner, change in _inside(sampler, case, event, ()):
                key = (owner, change.what, change.path[-1:])
                if key in tried:
                    continue
                changed = replaced(event, change.path, change.value)
                name = f"{prefix}{kind} with {change.what} at {pointers.join(change.path)}"
                if is_valid(changed):
                    tried.add(key)
                    yield ConformanceCase(name, compact(changed), change.if_valid)
                elif change.is_fault:
                    tried.add(key)
                    yield ConformanceCase(
                        name, compact(changed), *_refusal(catalog, envelope, change.path, is_union)
                    )
    if last_valid:
        opening = f'{compact(last_valid)[:-1]},"{UNKNOWN}":'
        yield ConformanceCase(
            f"{prefix}a huge integer", opening + f"{2**64 + 1}}}", "kept or refused"
        )
        yield ConformanceCase(f"{prefix}a number that overflows", opening + "1e999}", "refused")
        yield ConformanceCase(f"{prefix}NaN", opening + "NaN}", "refused")


def _events(catalog: Catalog, envelope: Envelope, kind: str, sampler: Sampler) -> list[Any]:
    if kind not in catalog.kinds:
        return [wrap(catalog, envelope, kind, _AWKWARD_VALUE)]
    full = made_up_event(catalog, envelope, kind, sampler, full=True)
    examples = example_events(catalog, envelope, kind)
    return examples if full is NO_VALUE else [*examples, full]


def _refusal(
    catalog: Catalog, envelope: Envelope, path: Steps, is_union: bool
) -> tuple[Expected, str]:
    """Say what a decoder must do about a fault at a path, and which pointer it must name."""
    # A faulty event may fit another class but for a range or a list, which decoders leave alone.
    has_catch_all = bool(envelope.events.tag and envelope.events.tag.catch_alls)
    has_no_tag = catalog.has_source and not envelope.kind and len(catalog.kinds) > 1
    has_rivals = is_union or has_catch_all or has_no_tag or bool(envelope.untagged)
    telling = {*(envelope.kind or ())[:1], *(kind.key for kind in catalog.kinds.values())}
    if has_rivals or (envelope.may_lack_tag and path[0] in telling):
        return "kept or refused", ""
    # Without its kind, nothing says which envelope an event was meant for.
    lacks_envelope = len(catalog.envelopes) > 1 and path == envelope.kind
    return "refused", "" if lacks_envelope else pointers.join(path)


def _changes(sampler: Sampler, nodes: Nodes, value: Any, path: Steps) -> Iterator[_Placed]:
    """Yield changes to a value and to all inside it."""
    schema = Schema.of(nodes)
    changes: list[_Change] = []
    if schema.convention:
        schema = schema.convention
    else:
        changes.append(_Change("null", path, None, is_fault="null" not in schema.by_type))
        wrong = [each for each in _ONE_OF_EACH_TYPE if json_type(each) not in schema.by_type]
        changes += [_Change("a wrong type", path, each, is_fault=True) for each in wrong[:1]]
    types = sorted({case.type for case in schema.cases} - {"any"})
    if len(types) > 1:
        typed = ((*schema.nodes, SchemaNode(NOWHERE, {"type": name})) for name in types)
        others = [v for each in typed if (v := sampler.one(each, full=True)) is not NO_VALUE]
        changes += [_Change(f"the type {json_type(other)}", path, other) for other in others]
    if isinstance(value, dict) and (tag := schema.tag) and len(tag.path) == 1:
        changes.append(
            _Change("an unknown variant", path, {tag.path[0]: UNKNOWN, **_AWKWARD_VALUE})
        )
        for name, cases in tag.listed.items():
            if (other := sampler.of(cases[0], full=True)) is not NO_VALUE:
                changes.append(_Change(f"the variant {name}", path, other))
    yield from ((_origin_of(schema.nodes), change) for change in changes)
    if case := _only_case(schema, value):
        yield from _inside(sampler, case, value, path)


def _only_case(schema: Schema, value: Any) -> Case | None:
    """Among rivals, a faulty value may well decode as another."""
    cases = schema.by_type.get(json_type(value), [])
    if isinstance(value, dict) and schema.tag:
        stated = pointers.field_at(value, schema.tag.path)
        name = unions.tag_name(stated)
        is_sure = name in schema.tag.listed and not schema.tag.rivals(stated)
        cases = schema.tag.listed[name] if name is not None and is_sure else []
    return cases[0] if len(cases) == 1 and cases[0].is_meant and not cases[0].is_any else None


def _inside(sampler: Sampler, case: Case, value: Any, path: Steps) -> Iterator[_Placed]:
    changes: list[_Change] = []
    inner: list[tuple[Nodes, Any, str | int]] = []
    if isinstance(value, dict):
        changes.append(_Change("an unknown field", (*path, UNKNOWN), _AWKWARD_VALUE))
        for name, member in value.items():
            removal = _Change("nothing", (*path, name), REMOVED, name in case.required)
            yield (_origin_of(case.member(name)[:1]), removal.is_fault), removal
            if (nodes := _typed_member(case, name)) is not None:
                inner.append((nodes, member, name))
    elif isinstance(value, list):
        changes.append(_Change("an empty array", path, []))
        inner = [(case.item(index), item, index) for index, item in enumerate(value)]
    else:
        changes += _scalar_changes(case, value, path)
    yield from ((_origin_of(case.flat), change) for change in changes)
    # Not every language can type each place of a tuple whose length varies.
    is_loose = isinstance(value, list) and _varies_in_length(case)
    for nodes, member, step in inner:
        nodes = nodes or (SchemaNode(case.origin, {}),)
        for place, change in _changes(sampler, nodes, member, (*path, step)):
            yield place, change._replace(is_fault=False) if is_loose else change


def _varies_in_length(array: Case) -> bool:
    prefix, least, rest = array.items
    return bool(prefix) and (least < len(prefix) or rest is not None)


def _typed_member(record: Case, name: str) -> Nodes | None:
    """Decoders keep a member that does not fit a pattern's or a condition's schema."""
    if field := record.typed_fields.get(name):
        return None if field.is_conditional else (*field.nodes,)
    return None if record.patterns else (*members.typed_rest(record.shaping),)


def _origin_of(nodes: Sequence[SchemaNode]) -> object:
    return tuple(node.origin for node in nodes)


def _scalar_changes(case: Case, value: Any, path: Steps) -> Iterator[_Change]:
    is_constant = case.is_closed_list and len(case.values or ()) == 1
    if case.type == "string" and not is_constant:
        if any(limit.schema.get("format") == "date-time" for _, limit in case.limits):
            yield _Change("nanoseconds", path, TIME)
        else:
            yield _Change("an unknown value" if case.values else "odd text", path, _AWKWARD_TEXT)
        yield _Change("no text", path, "")
    elif case.type == "integer" and isinstance(value, int):
        yield _Change("a fraction", path, value + 0.5, is_fault=True)
        yield _Change("zero", path, 0)
        yield _Change("a whole double", path, float(value))
        yield _Change("a huge integer", path, 2**53 + 1, if_valid="kept or refused")
    elif case.type == "boolean":
        yield _Change("false", path, False)
