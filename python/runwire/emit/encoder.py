"""Checks an event against its schema, and turns it into an entry for the sinks."""

import re
from functools import cache
from typing import Any

import msgspec

from runwire.bindings import codec
from runwire.bindings.reading import event_reader
from runwire.catalog import Catalog, load_catalog
from runwire.emit.sinks import Entry
from runwire.errors import EmitError
from runwire.input import syntax
from runwire.input.blocks import MAX_LINE_BYTES
from runwire.pointers import FieldPath
from runwire.validation.event_checks import EventChecks
from runwire.validation.explain.faults import Fault

_MAY_BE_WHOLE_FLOAT = re.compile(rb"\.0[,}\]]")


class Encoder:
    """Checks and encodes the events of one catalog's main envelope."""

    def __init__(self, catalog: Catalog) -> None:
        self.envelope = envelope = catalog.main_envelope
        self._checks = EventChecks(catalog, envelope)
        self._is_valid = self._checks.is_valid
        self._read = event_reader(catalog)
        self._kind_field = top_level(envelope.kind) or ""
        self._loose_payload = top_level(envelope.payload) if catalog.conventions else None

    def entry(self, members: dict[str, Any]) -> Entry:
        """Raises `EmitError`."""
        kind = members[self._kind_field]
        try:
            line = codec.dump(members)
        except (TypeError, ValueError, OverflowError, RecursionError) as error:
            raise EmitError(f"{kind}: cannot be encoded: {error}") from None
        try:
            is_valid = len(line) <= MAX_LINE_BYTES and self._is_valid(line)
            event = self._read(parsed := msgspec.json.decode(line)) if is_valid else None
        except ValueError as error:
            raise EmitError(f"{kind}: {self._cause(line) or error}") from None
        if not is_valid:
            raise EmitError(f"{kind}: {self._cause(line)}")
        body = members.get(self._loose_payload) if self._loose_payload else None
        if isinstance(body, codec.Record):
            self._hold_to_conventions(getattr(body, "KIND", kind), parsed)
        if b"e+" in line or _MAY_BE_WHOLE_FLOAT.search(line):
            # The standard takes 12.0 for an integer, but Go does not. The typed event has 12.
            typed = codec.members(event)
            line = codec.dump({name: typed[name] for name in members})
        rules = self.envelope.rules
        return Entry(event, line + b"\n", kind, kind in rules.starts, kind in rules.ends)

    def _hold_to_conventions(self, kind: str, event: Any) -> None:
        """Any payload is valid, but whoever passes a payload class means to follow it."""
        faults = self._checks.faults({**event, self._kind_field: kind}, is_valid=True)
        if broken := [fault for fault in faults if fault.rule == "payload-convention"]:
            raise EmitError(f"{kind}: {_listed(broken)}")

    def _cause(self, line: bytes) -> str:
        if len(line) > MAX_LINE_BYTES:
            return f"the event is longer than {MAX_LINE_BYTES:,} bytes"
        try:
            found = syntax.object_line(line)
        except syntax.BadLine as bad:
            return bad.message
        if found and found.had_lone_surrogate:
            return "a string holds half a surrogate pair, which UTF-8 cannot encode"
        return _listed(self._checks.errors(line, syntax.parse(line)))


@cache
def encoder(catalog: str) -> Encoder:
    return Encoder(load_catalog(catalog))


def top_level(path: FieldPath | None) -> str | None:
    """Every format that has an emitter stamps top-level fields."""
    return path[0] if path else None


def _listed(faults: list[Fault]) -> str:
    return "; ".join(f"{fault.pointer}: {fault.message}" for fault in faults)
