"""Decodes the events of one format: their envelopes and, for a producer, the fields that it reads.

A producer's structs become one tagged union, so that a block is decoded in a single call. For
Codex, whose envelope has its run in `thread_id`, that is:

    class _(CodexItemEvent, tag_field="type", tag="item.started"):     a kind that is read
        kind = "item.started"
        envelope_run: Any = field(default=None, name="thread_id")
    class _(Fields, tag_field="type", tag="item.updated"):             one that is not
        ...

Where the union cannot take a block, as a line has no tag or a fault, the headers are decoded first.
"""

from collections.abc import Callable
from contextlib import suppress
from operator import attrgetter
from typing import Any, Union

from msgspec import Struct, ValidationError, defstruct, field, json

from runwire import pointers
from runwire.agents.producers.base import Fields, Producer
from runwire.agents.reading.event_times import EventTimes
from runwire.catalog.catalog import split_head
from runwire.input import syntax
from runwire.input.batches import Events
from runwire.input.formats import Format
from runwire.input.headers import HeaderLayout
from runwire.model.unions import tag_name

_MAX_NEW_KINDS = 50


class NoEvent(Exception):
    """A line is an object, but no event can be made of it. Has a pointer and a message."""


class RefusedEvent(Struct):
    """An event with a fault in a field that its producer cannot do without."""

    kind: str
    envelope_run: Any
    envelope_time: Any
    refusal: str


class HeaderDecoder:
    """Gives each event's `kind`, `envelope_run` and `envelope_time`."""

    def __init__(self, format: Format, finds_times: bool = False) -> None:
        """With `finds_times`, times outside the envelope are found too."""
        self._catalog, self._envelope = catalog, envelope = format
        self._version = version = envelope.version
        self._paths = {
            "envelope_run": envelope.rules.run,
            "envelope_time": envelope.time,
            "envelope_version": (version.field,) if version else None,
        }
        layout = HeaderLayout(kind=envelope.kind, **self._paths)
        self._tails = {head: layout.getter(field) for head, field in catalog.splits.items()}
        self._times = EventTimes(catalog, layout) if finds_times else None
        self._headers = layout.decoder()

    def decode_lines(self, block: bytes) -> list[Any]:
        """Decode a block as far as one call can. `together` does the rest."""
        return self._headers.decode_lines(block)

    def together(self, events: Events) -> list[Any] | None:
        """Return some events, or None if any needs `decode`."""
        try:
            decoded = events.decoded or list(map(self._headers.decode, events.texts))
        except ValidationError:
            return None
        if not self._are_current(decoded):
            return None
        if set(map(type, map(attrgetter("kind"), decoded))) != {str}:
            if not self._envelope.may_lack_tag:
                return None
            for header, text in zip(decoded, events.texts, strict=True):
                if type(header.kind) is not str:
                    header.kind = self._other_kind(header, text)
        if self._tails:
            for header in [each for each in decoded if each.kind in self._tails]:
                self._add_tail(header)
        return decoded

    def decode(self, text: bytes) -> Any:
        """Return an event, or None for an object that is none, such as a line of a JSON log."""
        try:
            header = self._headers.decode(text)
        except ValidationError:  # It is no object, or has a number too large to hold.
            value = syntax.parse(text)
            header = self._headers.decode(json.encode(value if isinstance(value, dict) else {}))
        if self._version and (refusal := self._version.refusal(header.envelope_version)):
            raise NoEvent(pointers.join([self._version.field]), refusal)
        if type(header.kind) is not str:
            header.kind = self._other_kind(header, text)
        if header.kind in self._tails:
            self._add_tail(header)
        return None if header.kind is None else header

    def runs_of(self, events: list[Any]) -> list[Any]:
        return self._column("envelope_run", events)

    def times_of(self, events: list[Any]) -> list[Any]:
        stamped = self._column("envelope_time", events)
        return self._times.of(events, stamped) if self._times else stamped

    def _column(self, name: str, events: list[Any]) -> list[Any]:
        return list(map(attrgetter(name), events)) if self._paths[name] else [None] * len(events)

    def _are_current(self, events: list[Any]) -> bool:
        if self._version is None:
            return True
        return self._column("envelope_version", events).count(self._version.current) == len(events)

    def _add_tail(self, header: Any) -> None:
        """A second tag splits some kinds, as in `system/init`."""
        if isinstance(tail := self._tails[header.kind](header), str):
            header.kind += f"/{tail}"

    def _other_kind(self, header: Any, text: bytes) -> str | None:
        envelope = self._envelope
        if tag_name(header.kind) in envelope.kinds:
            return tag_name(header.kind)
        if envelope.may_lack_tag:
            return self._catalog.kind_of(envelope, syntax.parse(text)) or ""
        if header.kind is None and header.envelope_run is None:
            return None
        raise NoEvent(pointers.join(envelope.kind or ()), "the kind is missing, or is no string")


class FieldDecoder(HeaderDecoder):
    """Gives the same and, for each kind that a producer reads, its struct."""

    def __init__(self, format: Format, producer: type[Producer]) -> None:
        super().__init__(format)
        self._producer = producer
        self._structs: dict[str, Any] = {}
        self._undecided: set[type] = set()
        """The structs that stand for an event whose second tag decides what it is decoded into."""
        self._decoders: dict[str, Callable[[bytes], Any]] = {}
        tag, paths = self._envelope.kind or (), filter(None, self._paths.values())
        self._tag = tag[0] if len(tag) == 1 and not producer.NEEDS_HEADER else None
        self._is_flat = all(len(path) == 1 for path in paths)
        self._heads = set(map(self._head, self._envelope.kinds))
        """The tags of the union. Those that the catalog lacks are added as they come."""
        self._most_heads = len(self._heads) + _MAX_NEW_KINDS
        self._union = self._new_union()

    def decode_lines(self, block: bytes) -> list[Any]:
        if self._union:
            with suppress(ValidationError):
                return self._union.decode_lines(block)
        return super().decode_lines(block)

    def together(self, events: Events) -> list[Any] | None:
        if not (decoded := events.decoded):
            return None
        if not isinstance(decoded[0], Fields):
            headers = super().together(events)
            return headers and list(map(self._with_fields, headers, events.texts))
        if not self._are_current(decoded):
            return None
        if self._tails and not self._undecided.isdisjoint(map(type, decoded)):
            for index in [n for n, each in enumerate(decoded) if type(each) in self._undecided]:
                decoded[index] = self._decode_by_header(events.texts[index])
        return decoded

    def decode(self, text: bytes) -> Any:
        if self._union:
            try:
                event = self._union.decode(text)
                if type(event) not in self._undecided and self._are_current([event]):
                    return event
            except ValidationError:
                pass
        return self._decode_by_header(text)

    def _decode_by_header(self, text: bytes) -> Any:
        header = super().decode(text)
        return header and self._with_fields(header, text)

    def _with_fields(self, header: Any, text: bytes) -> Any:
        if self._producer.struct_of(header.kind) is None:
            self._learn(header.kind)
            return header
        kind = header.kind if header.kind in self._producer.EVENTS else self._head(header.kind)
        if kind not in self._decoders:
            self._decoders[kind] = json.Decoder(self._struct(kind)).decode
        try:
            try:
                event = self._decoders[kind](text)
            except ValidationError:  # A number that is too large to hold need not lose the event.
                event = self._decoders[kind](json.encode(syntax.parse(text)))
        except ValidationError as error:
            message = f"the {header.kind} event cannot be read: {error}"
            return RefusedEvent(header.kind, header.envelope_run, header.envelope_time, message)
        if not self._is_flat:
            for attribute in filter(self._paths.get, ("envelope_run", "envelope_time")):
                setattr(event, attribute, getattr(header, attribute))
        return event

    def _learn(self, kind: str) -> None:
        """Producers gain kinds all the time, and one of those must not slow every block."""
        if kind and self._head(kind) not in self._heads and len(self._heads) < self._most_heads:
            self._heads.add(self._head(kind))
            self._union = self._new_union()

    def _new_union(self) -> json.Decoder[Any] | None:
        if not (self._tag and self._is_flat):
            return None
        return json.Decoder(Union[tuple(map(self._struct, sorted(self._heads)))])  # noqa: UP007

    def _struct(self, kind: str) -> Any:
        if kind in self._structs:
            return self._structs[kind]
        base = self._producer.EVENTS.get(kind, Fields)
        own = dict(zip(base.__struct_encode_fields__, base.__struct_fields__, strict=True))
        fields: list[Any] = []
        namespace: dict[str, Any] = {"kind": kind}
        for attribute, path in self._paths.items():
            if path is None:
                continue
            if len(path) == 1 and path[0] in own:  # A struct can have a member only once.
                namespace[attribute] = getattr(base, own[path[0]])
            else:
                name = path[0] if len(path) == 1 else f"runwire: {attribute}"
                fields.append((attribute, Any, field(default=None, name=name)))
        self._structs[kind] = struct = defstruct(
            base.__name__,
            fields,
            bases=(base,),
            namespace=namespace,
            tag_field=self._tag,
            tag=self._head(kind) if self._tag else None,
            kw_only=True,
        )
        if base is Fields and kind in self._tails:
            self._undecided.add(struct)
        return struct

    def _head(self, kind: str) -> str:
        """Return the first tag of a kind, which can have slashes of its own."""
        return split_head(self._catalog.splits, kind) or kind
