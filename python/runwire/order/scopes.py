"""Scopes as a catalog states them, with every short form written out."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from runwire import pointers
from runwire.documents.origins import Origin
from runwire.order.expressions import Automaton
from runwire.order.tables import SENTINEL as SENTINEL
from runwire.order.tables import JsonDemand, JsonScalar, StateRow
from runwire.order.values import is_among

Severity: TypeAlias = Literal["error", "warning", "note"]
Severities: TypeAlias = Mapping[str, Severity]
"""The severity of each rule that is switched on, by rule id."""

SCOPE_RULES = (
    "missing-start",
    "missing-end",
    "after-end",
    "unopened",
    "unclosed",
    "already-open",
    "reused",
    "out-of-order",
    "sequence-gap",
    "sequence-order",
    "mismatch",
    "bad-join",
)


class Condition(Struct, frozen=True):
    """One entry of a selector's `where`."""

    pointer: str
    values: tuple[JsonScalar, ...]
    is_negated: bool = False


class KeyPointer(Struct, frozen=True):
    pointer: str
    is_optional: bool = False


class Selector(Struct, frozen=True):
    """Picks events or, with `each`, items of an array in them."""

    origin: Origin
    kinds: tuple[str, ...]
    """Kinds and patterns. Without any, it takes all events."""
    where: tuple[Condition, ...] = ()
    key: tuple[KeyPointer, ...] = ()
    each: str | None = None

    def conditions_hold(self, event: Any) -> bool:
        return all(
            is_among(pointers.lookup(event, each.pointer), each.values) != each.is_negated
            for each in self.where
        )


class MatchRule(Struct, frozen=True):
    """A comparison of later events with the opening one."""

    origin: Origin
    field: tuple[str, ...]
    opener: tuple[str, ...]
    cases: Mapping[str, tuple[JsonScalar, ...] | str] | None
    excepted: tuple[str, ...]
    inherited_scope: str | None
    inherited_key: tuple[KeyPointer, ...]
    is_required: bool
    """An event without the field is compared too, as if it had null."""


class JoinRule(Struct, frozen=True):
    """Strings that add up to one text."""

    parts: tuple[str, ...]
    equals: tuple[str, ...]
    json: JsonDemand | None
    excepted: tuple[str, ...] = ()


class OrderScope(Struct, frozen=True, kw_only=True):
    """Something that begins, goes on and ends. It has one instance for each value of its key."""

    name: str
    origin: Origin
    severities: Severities
    events: Mapping[str, tuple[Selector, ...]]
    """By name: first the entries of `events`, then the kinds that the expressions name."""
    order: Automaton | tuple[StateRow, ...]
    """A `lifecycle` has no expression, and gives its rows. Their columns are its `events`."""
    abort: Automaton | None = None
    order_text: str = ""
    abort_text: str = ""
    description: str = ""
    words: Mapping[str, str] = {}
    """What findings call some names, in place of their kinds."""
    is_run: bool = False
    parent: str | None = None
    key: tuple[KeyPointer, ...] = ()
    leading: tuple[str, ...] = ()
    trailing: tuple[str, ...] = ()
    first_number: int | None = None
    is_once: bool = False
    overlaps: bool = False
    is_duplex: bool = False
    matches: tuple[MatchRule, ...] = ()
    join: JoinRule | None = None

    @property
    def selectors(self) -> list[Selector]:
        return [selector for named in self.events.values() for selector in named]
