"""Reads the `facts` of a manifest that has passed its schema, and refuses what cannot work."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any, NoReturn

from runwire.catalog.fact_rules import (
    FACTS,
    REQUIRED,
    Constant,
    FactRule,
    Member,
    MemberType,
    Pointers,
)
from runwire.catalog.scope_reader import refuse_rule
from runwire.catalog.selectors import as_tuple, read_selectors
from runwire.documents.files import Files
from runwire.documents.origins import Origin
from runwire.order.compiler import resolve
from runwire.order.scopes import Selector
from runwire.order.values import fits_any
from runwire.text.wording import listed, shorten, suggestion

_OF_SELECTOR = ("kind", "where", "each")
_POINTER = re.compile(r'(\.\.(/\.\.)*)?(/[^/"\\\x00-\x1f]*)+')
_REASON = re.compile(r"[A-Za-z][A-Za-z0-9 _-]{0,39}")
"""A reason goes into summaries, which quote no free text."""
_TYPE_NAMES = {str: "string", int: "integer", float: "number", bool: "boolean"}


def kinds_named_by_facts(manifest: Mapping[str, Any]) -> list[str]:
    """Return them for a schema that lists no kinds."""
    kinds = (
        kind for entry in manifest.get("facts", ()) for kind in as_tuple(entry.get("kind", ()))
    )
    return [kind for kind in kinds if "*" not in kind]


class FactReader:
    """Holds each entry to the facts that there are, and to the catalog's kinds."""

    def __init__(self, files: Files, kinds: Collection[str]) -> None:
        self._files, self._kinds = files, kinds

    def read(self, manifest: Mapping[str, Any]) -> tuple[FactRule, ...]:
        origin = self._files.manifest.child("facts")
        if "facts" in manifest and "producer" in manifest:
            self._refuse(origin, 'does not go with a "producer", which has facts of its own')
        entries = enumerate(manifest.get("facts", ()))
        return tuple(self._rule(entry, origin.child(index)) for index, entry in entries)

    def _rule(self, entry: Mapping[str, Any], origin: Origin) -> FactRule:
        fact = entry["fact"]
        if fact not in FACTS:
            hint = suggestion(fact, FACTS) or f"; expected {_one_of(FACTS)}"
            self._refuse(origin.child("fact"), f"there is no fact {_shown(fact)}{hint}")
        (selector,) = read_selectors(entry, origin)
        members = {}
        for name, written in entry.items():
            if name in FACTS[fact]:
                members[name] = self._member(FACTS[fact][name], written, origin.child(name))
            elif name not in ("fact", *_OF_SELECTOR):
                message = f"{fact} has no member {_shown(name)}{_members_hint(fact, name)}"
                self._refuse(origin.child(name), message)
        if fact in REQUIRED and REQUIRED[fact] not in members:
            self._refuse(origin, f'{fact} needs "{REQUIRED[fact]}"')
        reason = members.get("reason")
        if isinstance(reason, Constant) and not _REASON.fullmatch(str(reason.value)):
            message = "must be a pointer, or a few plain words of at most 40 characters"
            self._refuse(origin.child("reason"), message)
        rule = FactRule(selector, self._kinds_taken(selector), fact, members)
        for pointer in rule.pointers:
            if resolve(pointer, selector.each) is None:
                self._refuse(origin, f'{pointer} goes up further than "each" goes down')
        return rule

    def _kinds_taken(self, selector: Selector) -> tuple[str, ...]:
        taken: list[str] = []
        for written in selector.kinds:
            fitting = [written] if written in self._kinds else []
            if "*" in written and not fitting:
                fitting = [kind for kind in self._kinds if fits_any([written], kind)]
            if not fitting:
                hint = suggestion(written, self._kinds)
                message = f"there is no kind {_shown(written)}{hint}"
                self._refuse(selector.origin.child("kind"), message)
            taken += fitting
        return tuple(dict.fromkeys(taken if selector.kinds else self._kinds))

    def _member(self, expected: MemberType, written: Any, origin: Origin) -> Member:
        if isinstance(written, list):
            if len(written) > 1 and not expected.takes_list:
                self._refuse(origin, "takes one pointer: only counts and paths can have a list")
            return Pointers(tuple(written))
        if isinstance(written, str) and written.startswith(("/", "../")):
            if not _POINTER.fullmatch(written):
                self._refuse(origin, f"{_shown(written)} is no pointer that runwire can follow")
            return Pointers((written,))
        value = written["const"] if isinstance(written, dict) else written
        if expected.choices and value not in expected.choices:
            hint = suggestion(str(value), expected.choices)
            self._refuse(origin, f"{_shown(value)} is not one of {_one_of(expected.choices)}{hint}")
        if expected.takes_constant and _TYPE_NAMES[type(value)] in (expected.json_types or ()):
            return Constant(value)
        if isinstance(value, str):
            hint = f"; did you mean {_shown(f'/{value}')}?"
            self._refuse(origin, f"{_shown(value)} is no JSON pointer{hint}")
        constant = f" or {expected.description}" if expected.takes_constant else ""
        self._refuse(origin, f"must be a JSON pointer{constant}, not {_shown(value)}")

    def _refuse(self, origin: Origin, message: str) -> NoReturn:
        refuse_rule(self._files, origin, message)


def _members_hint(fact: str, name: str) -> str:
    members = FACTS[fact]
    longer = [member for member in members if name in member.split("_")]
    if len(longer) == 1:  # `input` is too far from `input_tokens` for a suggestion.
        return f'; did you mean "{longer[0]}"?'
    has = f"; it has {listed(map(_shown, members), 'and')}" if members else ""
    return suggestion(name, [*members, *_OF_SELECTOR]) or has


def _one_of(names: Collection[str]) -> str:
    return listed(map(_shown, names))


def _shown(value: Any) -> str:
    return shorten(json.dumps(value, ensure_ascii=False), 60)
