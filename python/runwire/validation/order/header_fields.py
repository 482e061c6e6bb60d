"""Gives the interpreter the fields that it reads, and decodes no more of an event than that.

A header is a struct with only those fields, at any depth. Two things cannot be read from one: an
item of an array by its index, and an object that `match` needs whole while something else reads a
field inside it. Rules that ask for either get whole events instead.
"""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import msgspec

from runwire import pointers
from runwire.catalog import Catalog, Envelope
from runwire.input import syntax
from runwire.input.headers import HeaderLayout
from runwire.lazy import cached_property
from runwire.model.unions import tag_name
from runwire.order.tables import FieldRef, OrderTables
from runwire.order.values import FieldReader, Subject, json_reader
from runwire.pointers import FieldPath

_stated_kind = attrgetter("kind")
_members_of = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class HeaderFields:
    """The decoder of one envelope's headers, which have a `kind`, a `run` and a `number`."""

    def __init__(self, catalog: Catalog, envelope: Envelope, tables: OrderTables) -> None:
        self._catalog, self._envelope = catalog, envelope
        has_one_kind = envelope.kind is None and len(envelope.kinds) == 1
        self._only_kind = next(iter(envelope.kinds)) if has_one_kind else None
        self._keyed = [(kind.key, name) for name, kind in catalog.kinds.items() if kind.key]
        rules = envelope.rules
        number = rules.sequence.field if rules.sequence else None
        fixed = {"kind": envelope.kind, "run": rules.run, "number": number}
        counted = [tuple(pointers.split(counter.pointer)) for counter in rules.counters]
        others = [*filter(None, fixed.values()), *counted, *catalog.splits.values()]

        self.attributes: list[str] | None = None
        """For each field of the tables, the way to it from a header or an item, if it has one."""
        self.decoder: msgspec.json.Decoder[Any] | _WholeEventDecoder
        getter: Callable[[FieldPath], Callable[[Any], Any]]
        layout = HeaderLayout(**fixed)
        if _needs_whole_events(tables, others):
            self.readers = [_whole_event_reader(field) for field in tables.fields]
            getter = _whole_event_getter
        else:
            self.attributes = [_attributes(layout, tables, field) for field in tables.fields]
            self.readers = list(map(_attribute_reader, tables.fields, self.attributes))
            getter = layout.getter
        self.counters = list(map(getter, counted))
        self.tails = {head: getter(field) for head, field in catalog.splits.items()}
        """For each kind that is split, the getter of the field that splits it."""

        if self.attributes is None:
            self.decoder = _WholeEventDecoder(envelope.kind, rules.run, number)
        else:
            self.decoder = layout.decoder()

    def kind_of(self, header: Any) -> Any:
        kind = header.kind
        if isinstance(kind, str) and kind in self.tails:
            return f"{kind}/{self.tails[kind](header)}"
        return kind

    def name_kinds(self, headers: list[Any], block: bytes) -> None:
        """Do `name_kind` for a block of JSON Lines. Nearly always each states its kind as text."""
        if (only := self._only_kind) is not None:
            for header in headers:
                header.kind = only
        elif not self._are_kinds_text and set(map(type, map(_stated_kind, headers))) != {str}:
            for header, text in zip(headers, syntax.lines_of(block), strict=True):
                self.name_kind(header, text)

    def name_kind(self, header: Any, text: bytes) -> None:
        """Put in a header what `Catalog.kind_of` finds before a split, parsing little for it."""
        if type(header.kind) is str:
            return
        header.kind = self._only_kind or tag_name(header.kind)
        if header.kind is None and self._envelope.may_lack_tag:
            if self._keyed:
                header.kind = _kind_by_key(self._keyed, text)
            else:
                header.kind = self._catalog.kind_of(self._envelope, syntax.parse(text))

    @cached_property
    def _are_kinds_text(self) -> bool:
        """Whether the schema sees to it that every valid event states its kind, as a string."""
        tag, kinds = self._envelope.events.tag, self._catalog.kinds.values()
        is_text = tag and not tag.catch_alls and all(kind.tag is None for kind in kinds)
        return bool(is_text) and not self._envelope.may_lack_tag


def _kind_by_key(keyed: list[tuple[str, str]], text: bytes) -> str | None:
    try:
        members = _members_of(text)
    except msgspec.ValidationError:  # It is no object.
        return None
    for key, kind in keyed:
        if key in members:
            return kind
    return None


def _attributes(layout: HeaderLayout, tables: OrderTables, field: FieldRef) -> str:
    for array in field.arrays:
        layout = layout.items(pointers.join(tables.fields[array].path))
    return layout.path(pointers.join(field.path))


def _attribute_reader(field: FieldRef, attributes: str) -> FieldReader:
    get, depth = attrgetter(attributes), len(field.arrays)

    def read(subject: Subject) -> Any:
        try:
            return get(subject[depth])
        except AttributeError:  # Something on the way is no object.
            return None

    return read


def _needs_whole_events(tables: OrderTables, other_paths: list[FieldPath]) -> bool:
    paths = [tuple(pointers.split(field.pointer)) for field in tables.fields]
    if any(step.isdecimal() for path in paths for step in path):
        return True
    actions = [action for actions in tables.by_kind.values() for action in actions]
    actions += [action for _, action in tables.by_pattern]
    matches = (match for action in actions for match in action.matches)
    compared = {paths[field] for m in matches for field in (*m.fields, *m.opener_fields)}
    enclosing = {path[:length] for path in paths + other_paths for length in range(len(path))}
    return not compared.isdisjoint(enclosing)


class _WholeEvent(msgspec.Struct, gc=False):
    kind: Any
    run: Any
    number: Any
    members: Any


class _WholeEventDecoder:
    def __init__(
        self, kind: FieldPath | None, run: FieldPath | None, number: FieldPath | None
    ) -> None:
        self._paths = kind, run, number
        self._decoder = msgspec.json.Decoder(dict, float_hook=float)

    def decode(self, text: bytes) -> _WholeEvent:
        return self._header(self._decoder.decode(text))

    def decode_lines(self, block: bytes) -> list[_WholeEvent]:
        return list(map(self._header, self._decoder.decode_lines(block)))

    def _header(self, event: Any) -> _WholeEvent:
        kind, run, number = (pointers.field_at(event, path) for path in self._paths)
        return _WholeEvent(kind, run, number, event)


def _whole_event_reader(field: FieldRef) -> FieldReader:
    read = json_reader(field)
    return read if field.arrays else lambda subject: read((subject[0].members,))


def _whole_event_getter(path: FieldPath) -> Callable[[Any], Any]:
    return lambda header: pointers.field_at(header.members, path)
