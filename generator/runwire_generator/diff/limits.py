"""Compares what two cases demand of a value itself: its bounds, patterns and conditions.

Limits are compared one by one, wherever they are written. `{"minimum": 1}` and
`{"allOf": [{"minimum": 0}, {"minimum": 1}]}` differ in none. Whether a limit that does differ can
refuse a value is asked of the set algebra in jsonschema-rs.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from typing import Any

import jsonschema_rs
from jsonschema_rs.canonical import Containment

from runwire.documents import keywords
from runwire.documents.bundle import bundled
from runwire.documents.keywords import JsonSchema
from runwire.documents.nodes import NOWHERE, SchemaNode, allowed_values
from runwire.model.cases import Case
from runwire.text.wording import listed, shorten
from runwire.validation.explain.faults import one_of
from runwire_generator.diff.sameness import Sameness, json_key

CaseLimit = tuple[str, SchemaNode]
"""A keyword, and a schema of that keyword alone."""
_TIGHTEST = {"min": max, "exclusiveMin": max, "max": min, "exclusiveMax": min}
_LONGEST_SHOWN = 80


def differing(
    old: Sequence[CaseLimit], new: Sequence[CaseLimit], is_same: Sameness
) -> tuple[list[CaseLimit], list[CaseLimit]]:
    """Return the limits that only the old side has, and those that only the new one has."""
    was, now = _effective(old), _effective(new)
    take_equal(was, now, is_same)
    return was, now


def take_equal(
    was: list[CaseLimit], now: list[CaseLimit], is_same: Sameness, only: str | None = None
) -> list[tuple[SchemaNode, SchemaNode]]:
    """Take out of both lists the limits that are equal, or equal in one keyword."""

    @cache  # Sameness knows a node by its identity.
    def compared(limit: SchemaNode) -> SchemaNode:
        return SchemaNode(limit.origin, {only: limit.schema[only]}) if only else limit

    def is_unchanged(old: SchemaNode, new: SchemaNode) -> bool:
        return is_same((compared(old),), (compared(new),))

    found = []
    # Most limits stay where they were. Writing one out, to find where it went, is slower.
    tests: list[tuple[Callable[[SchemaNode], object], Callable[[SchemaNode, SchemaNode], bool]]] = [
        (lambda limit: limit.origin.pointer, is_unchanged),
        (lambda limit: _wire_form(compared(limit)), lambda *_: True),
    ]
    for key, are_equal in tests:
        old, new = ([each for each in side if only in (None, each[0])] for side in (was, now))
        if not (old and new):
            break
        waiting: dict[object, list[CaseLimit]] = defaultdict(list)
        for limit in new:
            waiting[limit[0], key(limit[1])].append(limit)
        taken: set[CaseLimit] = set()
        for limit in old:
            rivals = waiting.get((limit[0], key(limit[1])))
            if rivals and are_equal(limit[1], rivals[-1][1]):
                taken |= {limit, rivals[-1]}
                found.append((limit[1], rivals.pop()[1]))
        was[:], now[:] = ([each for each in side if each not in taken] for side in (was, now))
    return found


def condition(limit: SchemaNode) -> str:
    asked = {name: allowed_values([f]) for name, f in limit.child("if").fields.items()}
    if not (asked and all(asked.values())):
        return "its condition holds"
    return listed((f'"{name}" is {one_of(values or ())}' for name, values in asked.items()), "and")


def described(was: Sequence[CaseLimit], now: Sequence[CaseLimit]) -> str:
    phrases = []
    for keyword in dict.fromkeys(keyword for keyword, _ in (*was, *now)):
        before, after = (
            [_shown(k, limit) for k, limit in side if k == keyword] for side in (was, now)
        )
        name = "draft 4's rule against 1.0" if keyword == keywords.NO_FRACTION else keyword
        if keyword == "if" and not (before and after):
            asked = listed((condition(limit) for k, limit in (*was, *now) if k == "if"), "and")
            phrases.append(f"the case where {asked} is {'added' if after else 'removed'}")
        elif before and after and None not in (*before, *after):
            phrases.append(f"{name} changes from {_joined(before)} to {_joined(after)}")
        elif before and after:
            phrases.append(f'"{name}" changes what it demands')
        else:
            shown = "" if None in (*before, *after) else f" {_joined(before or after)}"
            phrases.append(f"{name}{shown} is {'added' if after else 'removed'}")
    return "; ".join(phrases)


def covers(reader: SchemaNode, writer: SchemaNode) -> bool:
    """Tell whether set algebra can show that every value of the writer's fits the reader."""

    def canonical(node: SchemaNode) -> jsonschema_rs.CanonicalSchema:
        return jsonschema_rs.canonicalize(bundled(node), validate_formats=True, offline=True)

    try:  # Every answer is truthy, even NO.
        return bool(canonical(reader).covers(canonical(writer)) == Containment.YES)
    except ValueError:
        return False


def outline(case: Case) -> SchemaNode:
    """Return a schema of what a writer writes for a case, one level deep."""
    schema: JsonSchema = {"type": case.type}
    anything = SchemaNode(NOWHERE, {})
    if limits := [limit for _, limit in case.limits]:
        schema["allOf"] = limits
    if case.type == "object":
        schema["required"] = list(case.required)
        if case.has_only_fields:
            schema["properties"] = dict.fromkeys(case.fields, anything)
            schema["additionalProperties"] = SchemaNode(NOWHERE, {"type": []})
    elif case.type == "array" and case.items.rest is None:
        schema["maxItems"] = len(case.items.prefix)
    elif case.values is not None:
        schema["enum"] = case.values
    return SchemaNode(NOWHERE, schema)


def _effective(limits: Sequence[CaseLimit]) -> list[CaseLimit]:
    """Of several bounds of one kind, only the tightest counts."""
    found = list(limits)
    for keyword in {keyword for keyword, _ in limits}:
        pick = next((f for start, f in _TIGHTEST.items() if keyword.startswith(start)), None)
        own = [limit for limit in found if limit[0] == keyword]
        if pick and len(own) > 1:
            tightest = pick(own, key=lambda limit: limit[1].schema[keyword])
            found = [limit for limit in found if limit is tightest or limit not in own]
    return [(k, limit) for k, limit in found if not _is_idle(k, limit.schema[k])]


def _is_idle(keyword: str, value: Any) -> bool:
    if keyword == "propertyNames":
        return bundled(value) in ({}, {"type": "string"})
    return not value and keyword in ("minLength", "minItems", "minProperties", "uniqueItems")


def _wire_form(limit: SchemaNode) -> tuple[bytes, ...]:
    return tuple(map(json_key, chain(*sorted(bundled(limit).items()))))


def _shown(keyword: str, limit: SchemaNode) -> str | None:
    schema = bundled(limit)
    text = json.dumps(schema.get(keyword) if len(schema) == 1 else schema, ensure_ascii=False)
    is_short = len(text) <= _LONGEST_SHOWN and keyword != keywords.NO_FRACTION
    if is_short:
        return text
    return shorten(text, 200) if keyword == "pattern" else None


def _joined(texts: Sequence[str | None]) -> str:
    return listed(filter(None, texts), "and")
