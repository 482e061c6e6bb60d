"""Redacts parsed events, in place."""

import os
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from typing import Any

import msgspec

from runwire import pointers
from runwire.catalog import Catalog
from runwire.input.detection import Router
from runwire.input.formats import Format, candidates
from runwire.order.tables import SENTINEL
from runwire.redaction.json_text import JsonText
from runwire.redaction.knowledge import Rewrite, Settled
from runwire.redaction.places import Place, Places
from runwire.redaction.pseudonyms import KEY_BYTES, Pseudonyms

_split = lru_cache(maxsize=256)(pointers.split)


class Job:
    """What the streams that are redacted together share, so that their ids still match."""

    def __init__(self) -> None:
        self.pseudonyms = Pseudonyms(os.urandom(KEY_BYTES))  # The key is never stored.
        self._places: dict[Format | None, Places] = {}

    def places(self, format: Format | None) -> Places:
        if format not in self._places:
            self._places[format] = Places(format, self.pseudonyms)
        return self._places[format]


class EventRedactor:
    """Takes the events of one format in one stream, in their order. It is their `Marker` too."""

    def __init__(self, job: Job, format: Format | None) -> None:
        self._job = job
        self.places = job.places(format)
        self._root, self._mark = self.places.root, self.places.knowledge.mark
        self._joins = None
        if format and any(scope.join for scope in format.envelope.rules.scopes):
            from runwire.redaction.joins import Joins

            self._joins = Joins(format, self.places)
        self._json_texts: dict[Hashable, JsonText] = {}
        self._routers: dict[Catalog, Router] = {}
        self._inner: dict[Format, EventRedactor] = {}

    def redact(self, events: list[Any], channel: bytes = b"") -> list[Any]:
        if self._joins:
            for event in events:
                self._joins.mark(event, channel)
        if mark := self._mark:
            for event in events:
                if type(event) is dict:
                    mark(event, self)
        _array(events, self._root)
        return events

    def take_sentinel(self, channel: bytes) -> None:
        if self._joins and self._joins.tables.by_kind.get(SENTINEL):
            self._joins.mark(None, channel, is_sentinel=True)

    def rewrite(self, event: Any, pointer: str, how: Rewrite) -> None:
        for holder, key, place in _found(event, _split(pointer), self._root):
            if type(text := holder[key]) is str and not place.keeps(text):
                holder[key] = Settled(place.fitted(text, how(text, self._job.pseudonyms)))

    def continue_json(self, event: Any, pointer: str, key: Hashable) -> None:
        if key not in self._json_texts:
            self._json_texts[key] = JsonText(self.places.anywhere)
        self.rewrite(event, pointer, lambda piece, _: self._json_texts[key].feed(piece))

    def end_json(self, key: Hashable) -> None:
        self._json_texts.pop(key, None)

    def nested(self, event: Any, pointer: str, catalog: Catalog) -> None:
        if catalog not in self._routers:
            main = Format(catalog, catalog.main_envelope)
            self._routers[catalog] = Router(candidates(catalog), main)
        for holder, key, _ in _found(event, _split(pointer), self._root):
            if type(holder[key]) is dict:
                format = self._routers[catalog].route(msgspec.json.encode(holder[key]))
                if format not in self._inner:
                    self._inner[format] = EventRedactor(self._job, format)
                holder[key] = Settled(self._inner[format].redact([holder[key]])[0])


def _found(value: Any, steps: list[str], place: Place) -> Iterator[tuple[Any, Any, Place]]:
    """Yield each value at a pointer as its holder, its key or index there, and its place."""
    step, *rest = steps
    keys: list[Any] = []
    if step == "*" and type(value) is list:
        keys, place = list(range(len(value))), place.item
    elif type(value) is list and step.isdecimal() and int(step) < len(value):
        keys, place = [int(step)], place.item
    elif type(value) is dict and step in value:
        keys, place = [step], place.member(step)[1]
    for key in keys:
        yield from _found(value[key], rest, place) if rest else [(value, key, place)]


def _object(value: dict[str, Any], place: Place) -> None:
    """This is where `redact` spends its time."""
    if "logprob" in value or "0" in value:
        _mask_codes(value, place)
    members, has_other_keys = place.members, False
    for key, old in value.items():
        try:
            inner = members[key]
        except KeyError:
            inner, has_other_keys = place.member(key)[1], True
        if type(old) is str:
            value[key] = inner.known.get(old) or inner.replace(old)
        elif type(old) is dict:
            if old:
                _object(old, inner)
        elif type(old) is list:
            _array(old, inner.item)
        elif type(old) is Settled:
            value[key] = old.replacement
    if has_other_keys:
        renamed = {place.member(key)[0]: new for key, new in value.items()}
        value.clear()
        value.update(renamed)


def _mask_codes(value: dict[str, Any], place: Place) -> None:
    """Mask the number of a token, and bytes as JavaScript writes them: `{"0": 72, "1": 105}`."""
    keys: Iterable[str] = ("id", "token_id") if "logprob" in value else ()
    if "0" in value and place.spells_text(list(value.values())):
        keys = list(value)
    for key in keys:
        if type(value.get(key)) is int:
            value[key] = place.member(key)[1].mask_number(value[key])


def _array(items: list[Any], place: Place) -> None:
    if items and type(items[0]) is int and place.spells_text(items):
        items[:] = map(place.mask_number, items)
    for index, old in enumerate(items):
        if type(old) is dict:
            _object(old, place)
        elif type(old) is str:
            items[index] = place.known.get(old) or place.replace(old)
        elif type(old) is list:
            _array(old, place.item)
        elif type(old) is Settled:
            items[index] = old.replacement
