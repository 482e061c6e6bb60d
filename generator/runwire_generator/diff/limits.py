"""Compares what two options demand of a value itself: its bounds, patterns and conditions."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import jsonschema_rs
from jsonschema_rs.canonical import Containment

from runwire.catalog import keywords
from runwire.catalog.bundle import bundled
from runwire.catalog.keywords import Schema
from runwire.catalog.parts import Part
from runwire.wording import listed, shorten
from runwire_generator.diff.sameness import Sameness, as_json
from runwire_generator.options import NOWHERE, Option

Limit = tuple[str, Part]
_TIGHTEST = {"min": max, "exclusiveMin": max, "max": min, "exclusiveMax": min}
_LONGEST_SHOWN = 80


def differing(
    old: Sequence[Limit], new: Sequence[Limit], is_same: Sameness
) -> tuple[list[Limit], list[Limit]]:
    """Return the limits that only the old side has, and those that only the new one has."""
    was, now = _effective(old), _effective(new)
    for limit in list(was):
        twin = next((each for each in now if _are_equal(limit, each, is_same)), None)
        if twin:
            was.remove(limit)
            now.remove(twin)
    return was, now


def described(was: Sequence[Limit], now: Sequence[Limit]) -> str:
    phrases = []
    for keyword in dict.fromkeys(keyword for keyword, _ in (*was, *now)):
        before, after = (
            [_shown(k, limit) for k, limit in side if k == keyword] for side in (was, now)
        )
        name = "draft 4's rule against 1.0" if keyword == keywords.NO_FRACTION else keyword
        if before and after and None not in (*before, *after):
            phrases.append(f"{name} changes from {_joined(before)} to {_joined(after)}")
        elif before and after:
            phrases.append(f'"{name}" changes what it demands')
        else:
            shown = "" if None in (*before, *after) else f" {_joined(before or after)}"
            phrases.append(f"{name}{shown} is {'added' if after else 'removed'}")
    return "; ".join(phrases)


def covers(reader: Part, writer: Part) -> bool:
    """Tell whether set algebra can show that every value of the writer's fits the reader."""

    def canonical(part: Part) -> jsonschema_rs.CanonicalSchema:
        return jsonschema_rs.canonicalize(bundled(part), validate_formats=True, offline=True)

    try:  # Every answer is truthy, even NO.
        return bool(canonical(reader).covers(canonical(writer)) == Containment.YES)
    except ValueError:
        return False


def outline(option: Option) -> Part:
    """Return a schema of what a writer writes for an option, one level deep."""
    schema: Schema = {"type": option.type}
    anything = Part(NOWHERE, {})
    if limits := [limit for _, limit in option.limits]:
        schema["allOf"] = limits
    if option.type == "object":
        schema["required"] = list(option.required)
        is_conditional = any(keyword in keywords.IN_PLACE for keyword, _ in option.limits)
        if not (option.is_map or option.patterns or is_conditional):
            schema["properties"] = dict.fromkeys(option.fields, anything)
            schema["additionalProperties"] = Part(NOWHERE, {"type": []})
    elif option.type == "array" and option.items.rest is None:
        schema["maxItems"] = len(option.items.prefix)
    elif option.values is not None:
        schema["enum"] = option.values
    return Part(NOWHERE, schema)


def _effective(limits: Sequence[Limit]) -> list[Limit]:
    """Of several bounds of one kind, only the tightest counts."""
    found = list(limits)
    for keyword in {keyword for keyword, _ in limits}:
        pick = next((f for start, f in _TIGHTEST.items() if keyword.startswith(start)), None)
        own = [limit for limit in found if limit[0] == keyword]
        if pick and own[1:]:
            tightest = pick(own, key=lambda limit: limit[1].schema[keyword])
            found = [limit for limit in found if limit is tightest or limit not in own]
    return [(k, limit) for k, limit in found if not _is_idle(k, limit.schema[k])]


def _is_idle(keyword: str, value: Any) -> bool:
    return not value and keyword in ("minLength", "minItems", "minProperties", "uniqueItems")


def _are_equal(old: Limit, new: Limit, is_same: Sameness) -> bool:
    if old[0] != new[0]:
        return False
    return is_same((old[1],), (new[1],)) or _wire_form(old[1]) == _wire_form(new[1])


def _wire_form(part: Part) -> bytes:
    if "wire form" not in part.memo:
        part.memo["wire form"] = as_json(bundled(part))
    return bytes(part.memo["wire form"])


def _shown(keyword: str, limit: Part) -> str | None:
    schema = bundled(limit)
    text = json.dumps(schema.get(keyword) if len(schema) == 1 else schema, ensure_ascii=False)
    is_short = len(text) <= _LONGEST_SHOWN and keyword != keywords.NO_FRACTION
    return text if is_short else shorten(text, 200) if keyword == "pattern" else None


def _joined(texts: Sequence[str | None]) -> str:
    return listed(_stated(texts), "and")


def _stated(texts: Sequence[str | None]) -> Iterator[str]:
    return (text for text in texts if text)
