"""Reads the parts that scopes, pairs and filters share: selectors, keys and severities."""

from collections.abc import Mapping
from typing import Any

from runwire.documents.origins import Origin
from runwire.order.scopes import Condition, KeyPointer, Selector, Severities


def as_tuple(written: Any) -> tuple[Any, ...]:
    """Wherever a list is allowed, one item may stand alone."""
    return tuple(written) if isinstance(written, list | tuple) else (written,)


def with_origins(written: Any, origin: Origin) -> list[tuple[Any, Origin]]:
    """The same, with the place of each item."""
    if isinstance(written, list | tuple):
        return [(item, origin.child(index)) for index, item in enumerate(written)]
    return [(written, origin)]


def read_key(written: Any) -> tuple[KeyPointer, ...]:
    return tuple(
        KeyPointer(text.removesuffix("?"), text.endswith("?")) for text in as_tuple(written)
    )


def read_selectors(
    written: Any, origin: Origin, key: tuple[KeyPointer, ...] = ()
) -> tuple[Selector, ...]:
    """A bare kind is short for a selector with nothing else. `key` is for those without one."""
    selectors = []
    for item, place in with_origins(written, origin):
        entry: dict[str, Any] = {"kind": item} if isinstance(item, str) else item
        selector = Selector(
            origin=place,
            kinds=as_tuple(entry.get("kind", ())),
            where=tuple(_condition(*each) for each in entry.get("where", {}).items()),
            key=read_key(entry["key"]) if "key" in entry else key,
            each=entry.get("each"),
        )
        selectors.append(selector)
    return tuple(selectors)


def read_severities(
    rule: Mapping[str, Any], envelope: str, defaults: Mapping[str, str] | None = None
) -> Severities:
    chosen: dict[str, Any] = dict(defaults or {})
    for name, severity in rule.get("report", {}).items():
        chosen[name] = (
            severity.get(envelope, chosen.get(name)) if isinstance(severity, dict) else severity
        )
    return {name: severity for name, severity in chosen.items() if severity not in (None, "none")}


def _condition(pointer: str, values: Any) -> Condition:
    is_negated = isinstance(values, dict)
    return Condition(pointer, as_tuple(values["not"] if is_negated else values), is_negated)
