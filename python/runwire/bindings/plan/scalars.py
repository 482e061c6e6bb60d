"""Gives one type to the cases of a scalar, and reads the comments of a schema."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from runwire.bindings.plan.declarations import Doc, Primitive, Value
from runwire.documents.keywords import UNSIGNED_FORMATS
from runwire.documents.nodes import SchemaNode, listed_values
from runwire.model.cases import Case

_INT64 = range(-(2**63), 2**63)
_UINT64 = range(2**64)
_EXACT_EVERYWHERE = range(-(2**53) + 1, 2**53)


def doc_of(given: Iterable[SchemaNode]) -> Doc:
    """Take each note from the first schema that has it."""
    notes = {key: value for node in reversed(list(given)) for key, value in node.schema.items()}
    text = notes.get("description")
    default = json.dumps(notes["default"], ensure_ascii=False) if "default" in notes else None
    return Doc(text if isinstance(text, str) else "", default, notes.get("deprecated") is True)


def _primitive_name(type: str, limits: Mapping[str, Any]) -> str:
    if type == "string" and limits.get("format") == "date-time":
        return "timestamp"
    return "unsigned" if type == "integer" and _is_unsigned(limits) else type


def _is_unsigned(limits: Mapping[str, Any]) -> bool:
    """Tell whether an integer is never negative, and may be too large for an int64."""
    lowest, highest = (0, _UINT64[-1]) if limits.get("format") in UNSIGNED_FORMATS else (-1, 0)
    return bool(limits.get("minimum", lowest) >= 0 and limits.get("maximum", highest) > _INT64[-1])


def _name_for_large_constants(cases: Sequence[Case]) -> str | None:
    """Name a type that holds the listed integers, if an int64 does not."""
    listed = [listed_values(each.type_nodes, each.type) for each in cases]
    integers = [int(value) for own, _ in listed for value in own]
    if all(value in _INT64 for value in integers):
        return None
    takes_no_others = all(is_closed for _, is_closed in listed)
    is_unsigned = takes_no_others and all(value in _UINT64 for value in integers)
    if is_unsigned:
        return "unsigned"
    is_exact = all(abs(value) <= sys.float_info.max and float(value) == value for value in integers)
    return "number" if is_exact else "json"


def primitive(cases: Sequence[Case]) -> Primitive:
    type = "number" if any(a.type == "number" for a in cases) else cases[0].type
    names = {
        _primitive_name(type, {k: v for node in each.type_nodes for k, v in node.schema.items()})
        for each in cases
    }
    if type == "integer" and names != {"unsigned"} and (wider := _name_for_large_constants(cases)):
        return Primitive(wider)
    found, is_open = values(cases)
    only = found[0].value if len(found) == 1 and not is_open else None
    return Primitive(
        names.pop() if len(names) == 1 else type, only if isinstance(only, int) else None
    )


def values(cases: Sequence[Case]) -> tuple[list[Value], bool]:
    """Return the strings, integers or booleans that are listed, and whether others are valid."""
    found: dict[Any, Value] = {}
    is_open = False
    for each in cases:
        own, is_closed = listed_values(each.type_nodes, each.type)
        own = [int(value) if each.type == "integer" else value for value in own]
        is_huge = each.type == "integer" and any(v not in _EXACT_EVERYWHERE for v in own)
        if each.type == "number" or is_huge:
            return [], True
        is_open |= not is_closed
        notes = (
            [*each.inline_trail[-1:], *each.type_nodes] if len(own) == 1 and len(cases) > 1 else []
        )
        for value in own:
            found.setdefault(value, _value(value, notes))
    return list(found.values()), is_open


def _value(value: str | int, notes: Sequence[SchemaNode]) -> Value:
    own = notes[0].schema if notes else {}
    title = own.get("title") if isinstance(own.get("title"), str) else None
    label = own.get("x-name") or (title if isinstance(value, int) else None) or str(value)
    doc = doc_of(notes[:2] if notes and notes[0].conjuncts else notes[:1])
    return Value(value, label, Doc(doc.text or title or "", None, doc.is_deprecated))
