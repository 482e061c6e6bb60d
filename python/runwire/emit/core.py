"""What all emitters share: stamping what the envelope declares, validating, and writing."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any, TypeAlias

import msgspec

from runwire.bindings import codec
from runwire.bindings.reading import event_reader
from runwire.catalog import Catalog, load_catalog
from runwire.emit.file_sink import FileSink, NothingWritten
from runwire.emit.sequencer import Sequencer
from runwire.emit.sinks import Entry, FanOut, Sink
from runwire.errors import EmitError
from runwire.input import syntax
from runwire.input.blocks import MAX_LINE_BYTES
from runwire.pointers import FieldPath
from runwire.validation.events import EventChecks

Clock: TypeAlias = Callable[[], datetime]


class Encoder:
    """Turns the members of an event into an entry, or refuses them."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.envelope = envelope = catalog.main_envelope
        self._checks = EventChecks(catalog, envelope)
        self._is_valid = self._checks.is_valid
        self._read = event_reader(catalog)
        self._kind_field = _top_level(envelope.kind) or ""

    def entry(self, members: dict[str, Any]) -> Entry:
        kind = members[self._kind_field]
        try:
            line = codec.dump(members)
        except (TypeError, ValueError, RecursionError) as error:
            raise EmitError(f"{kind}: cannot be encoded: {error}") from None
        try:
            is_valid = len(line) <= MAX_LINE_BYTES and self._is_valid(line)
            event = self._read(msgspec.json.decode(line)) if is_valid else None
        except ValueError as error:
            raise EmitError(f"{kind}: {self._cause(line) or error}") from None
        if not is_valid:
            raise EmitError(f"{kind}: {self._cause(line)}")
        life = self.envelope.rules.lifecycle
        return Entry(event, line + b"\n", kind, kind in life.start, kind in life.end)

    def _cause(self, line: bytes) -> str:
        if len(line) > MAX_LINE_BYTES:
            return f"the event is longer than {MAX_LINE_BYTES:,} bytes"
        try:
            found = syntax.object_line(line)
        except syntax.BadLine as bad:
            return bad.message
        if found and found.had_lone_surrogate:
            return "a string holds half a surrogate pair, which UTF-8 cannot encode"
        errors = self._checks.errors(line, syntax.parse(line))
        return "; ".join(f"{fault.pointer}: {fault.message}" for fault in errors)


@cache
def encoder(catalog: str) -> Encoder:
    return Encoder(load_catalog(catalog))


class Emitter:
    """Writes events of one run to a sink, in the order of their numbers."""

    def __init__(
        self,
        catalog: str,
        sink: Sink,
        *,
        run: str = "",
        clock: Clock | None = None,
        sequencer: Sequencer | None = None,
    ) -> None:
        self._encoder = encoder(catalog)
        self._sink = sink
        self._run = run
        self._clock = clock or partial(datetime.now, UTC)
        envelope = self._encoder.envelope
        rules, declared = envelope.rules, envelope.record.fields
        run_field = _top_level(rules.run)
        number_field = _top_level(rules.sequence.field) if rules.sequence else None
        self._number_field = number_field if number_field in declared else None
        self._time_field = _top_level(envelope.time)

        # Every field has its place from the start, so lines keep the envelope's order.
        self._blank: dict[str, Any] = dict.fromkeys(declared, codec.ABSENT)
        if envelope.version:
            self._blank[envelope.version.field] = envelope.version.current
        if run_field and run_field in declared:
            self._blank[run_field] = run

        files = list(_file_sinks(sink))
        self._sequencer = sequencer or (files[0].sequencer if files else Sequencer())
        self.lock = self._sequencer.lock
        for file in files:
            if run_field and self._number_field:
                file.recall(run_field, self._number_field)
                self._sequencer.resume(run, file.sequencer.last(run))

    def write(self, members: dict[str, Any]) -> Any:
        """Stamp and write an event, and return it. Members that are ABSENT are left out."""
        stamped = self._blank | members
        with self.lock:
            number = self._sequencer.last(self._run) + 1
            if self._number_field:
                stamped[self._number_field] = number
            if self._time_field:
                stamped[self._time_field] = codec.Timestamp.of(self._clock())
            entry = self._encoder.entry({k: v for k, v in stamped.items() if v is not codec.ABSENT})
            self._sequencer.next(self._run)
            try:
                self._sink(entry)
            except NothingWritten:
                if isinstance(self._sink, FileSink):
                    self._sequencer.give_back(self._run, number)
                raise
        return entry.event


def kind_and_payload(what: codec.Record | str, payload: object) -> tuple[str, object]:
    """Take either a payload class, which knows its kind, or a kind and any payload."""
    if isinstance(what, str):
        return what, payload
    if not hasattr(what, "KIND") or payload is not codec.ABSENT:
        name = type(what).__name__
        raise EmitError(f"expected a payload class alone, or a kind and a payload; got {name}")
    return what.KIND, what


def _top_level(path: FieldPath | None) -> str | None:
    """Every format that has an emitter stamps top-level fields."""
    return path[0] if path else None


def _file_sinks(sink: Sink) -> Iterator[FileSink]:
    if isinstance(sink, FileSink):
        yield sink
    elif isinstance(sink, FanOut):
        for inner in sink.sinks:
            yield from _file_sinks(inner)
