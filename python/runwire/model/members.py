"""What the schemas of an object say of its members, and those of an array of its items."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from runwire.documents import keywords, parts
from runwire.documents.parts import Part
from runwire.model import unions
from runwire.model.structural import is_shaping

REST_KEYWORDS = ("additionalProperties", "patternProperties")
GATHERED = "x-runwire-gathered"
"""Marks a union of what several conditions say of one field."""
_CONDITIONAL = ("then", "else", "dependentSchemas")
_MATCH_ANY_KEY = ("", ".*", "^.*", "^")


class Field(NamedTuple):
    parts: Sequence[Part]
    required: bool
    is_conditional: bool = False


class Items(NamedTuple):
    prefix: list[list[Part]]
    least: int
    rest: list[Part] | None
    """None if there can be no further items."""


def fields(flat: Sequence[Part], decided: Collection[tuple[Part, str]] = ()) -> dict[str, Field]:
    """Return the fields of an object. A union that is not `decided` counts as a condition."""
    required = parts.required_names(flat)
    names = parts.declared_names(flat) | required
    found = {name: Field(parts.field_parts(flat, name), name in required) for name in names}
    added: dict[str, list[Part]] = {}
    owners: dict[str, Part] = {}
    for owner in flat:
        for condition in _conditions(owner, decided):
            for name, part in condition.fields.items():
                if part.types and (name not in found or _fills_in(part, found[name])):
                    added.setdefault(name, []).append(part)
                    owners.setdefault(name, owner)
    for name, declared in added.items():
        known = found.get(name)
        union = _any_of(owners[name], name, declared, or_anything=known is not None)
        if known:
            found[name] = known._replace(parts=[*known.parts, union])
        else:
            found[name] = Field([union, *parts.rest_parts(flat)], False, is_conditional=True)
    return found


def given_name(field: Sequence[Part]) -> str | None:
    """Return the `x-name` of a field. At the root of a file, one names a class instead."""
    return field[0].schema.get("x-name") if field and field[0].origin.pointer else None


def _conditions(owner: Part, decided: Collection[tuple[Part, str]]) -> list[Part]:
    starts = list(owner.children(_CONDITIONAL))
    for union in unions.unions_in([owner]):
        starts += () if union in decided else unions.object_branches(*union)
    return parts.reachable(starts, keywords.ADDING)


def _fills_in(conditional: Part, field: Field) -> bool:
    """Tell whether a condition gives fields to an object that has none otherwise."""
    has_fields = any(part.fields for part in parts.flatten([conditional]))
    return has_fields and not any(map(is_shaping, field.parts))


def _any_of(owner: Part, name: str, declared: list[Part], *, or_anything: bool) -> Part:
    """Return one part for the same branches each time, or a recursive type would never close."""
    if not declared[1:] and not or_anything:
        return declared[0]
    origin = owner.origin.child("properties", name)
    branches = [*declared, *[Part(origin, {})] * or_anything]
    new = Part(origin, {"anyOf": branches, GATHERED: True})
    union: Part = owner.memo.setdefault((GATHERED, or_anything, *declared), new)
    return union


def rest(flat: Sequence[Part]) -> list[Part]:
    """Return the parts that apply to every member which is no field."""
    found = parts.rest_parts(flat)
    found += [patterned_rest(part) for part in flat if "patternProperties" in part.schema]
    return found or _unevaluated(flat, "unevaluatedProperties")


def patterned_rest(part: Part) -> Part:
    """Any of the patterns' schemas may apply to a member, as not every language can match keys."""
    if "rest" not in part.memo:
        origin, patterns = part.origin.child("patternProperties"), part.schema["patternProperties"]
        branches = [*patterns.values()]
        if patterns.keys().isdisjoint(_MATCH_ANY_KEY):
            branches.append(part.schema.get("additionalProperties", Part(origin, {})))
        part.memo["rest"] = Part(origin, {"anyOf": branches})
    found: Part = part.memo["rest"]
    return found


def _unevaluated(flat: Sequence[Part], keyword: str) -> list[Part]:
    """Return what applies to the rest, unless it depends on the value what is evaluated."""
    limits = [part.child(keyword) for part in flat if keyword in part.schema]
    varying = ("if", "dependentSchemas", "contains", *keywords.UNIONS)
    return [] if limits[1:] or any(k in part.schema for part in flat for k in varying) else limits


def is_closed(flat: Sequence[Part]) -> bool:
    """Tell whether an object can have no member but its fields."""
    limits = rest(flat)
    if not limits and not any("if" in part.schema for part in flat):
        limits = [
            part.child(k) for part in flat for k in part.schema if k == "unevaluatedProperties"
        ]
    return not parts.allowed_types(limits)


def items(flat: Sequence[Part]) -> Items:
    def at(index: int) -> list[Part]:
        lists = (
            part.branches("prefixItems")[index:] or [*part.children(["items"])] for part in flat
        )
        return [each[0] for each in lists if each]

    length = max((len(part.branches("prefixItems")) for part in flat), default=0)
    most = min(
        (part.schema["maxItems"] for part in flat if "maxItems" in part.schema), default=None
    )
    prefix: list[list[Part]] = []
    while len(prefix) < length and len(prefix) != most and parts.allowed_types(at(len(prefix))):
        prefix.append(at(len(prefix)))
    further = at(len(prefix)) or _unevaluated(flat, "unevaluatedItems")
    least = int(max((part.schema.get("minItems", 0) for part in flat), default=0))
    is_full = len(prefix) == most or not parts.allowed_types(further)
    return Items(prefix, min(least, len(prefix)), None if is_full else further)
