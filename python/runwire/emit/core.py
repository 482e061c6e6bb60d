"""What all emitters share: stamping what the envelope declares, and writing in order.

A write holds the sequencer's lock while it numbers an event, checks it and hands it to the sink. If
it fails before any sink has let the event out, the number is given back, and so leaves no gap.

A signal handler or a sink may emit in the middle of a write (see `interruptions`). If the two
writes share no sequencer and no sink, the second goes ahead at once. Otherwise its event is checked
now, so that the caller gets any error, and is written when the first is done.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import fields
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeAlias

from runwire.bindings import codec
from runwire.emit import forks
from runwire.emit.bus import Bus
from runwire.emit.encoder import encoder, top_level
from runwire.emit.file_sink import FileSink
from runwire.emit.interruptions import this_thread, undisturbed
from runwire.emit.sequencer import Sequencer
from runwire.emit.sinks import Entry, FanOut, MemorySink, Sink, StreamSink
from runwire.errors import EmitError, SinkError

Clock: TypeAlias = Callable[[], datetime]
Members: TypeAlias = dict[str, Any]
Stamp: TypeAlias = Callable[[], Members]
"""Gives members that depend on what has been written. No other event comes between."""

_COUNT_DELIVERIES = (Bus, FileSink, MemorySink, StreamSink)
"""These say when they let an event out. Any other sink counts as having done so once called."""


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
        on_written: Callable[[Any], object] | None = None,
    ) -> None:
        self._encoder = encoder(catalog)
        self._sink = sink
        self._run = run
        self._clock = clock or partial(datetime.now, UTC)
        self._on_written = on_written
        self._is_inherited = False
        envelope = self._encoder.envelope
        rules, declared = envelope.rules, envelope.shared.fields
        run_field = top_level(rules.run)
        number_field = top_level(rules.sequence.field) if rules.sequence else None
        self._number_field = number_field if number_field in declared else None
        self._time_field = top_level(envelope.time)

        # Every field has its place from the start, so lines keep the envelope's order.
        self._blank: Members = dict.fromkeys(declared, codec.ABSENT)
        if envelope.version:
            self._blank[envelope.version.field] = envelope.version.current
        if run_field and run_field in declared:
            self._blank[run_field] = run

        leaves = list(_leaves(sink))
        self._has_users_sink = any(type(leaf) not in _COUNT_DELIVERIES for leaf in leaves)
        files = [leaf for leaf in leaves if isinstance(leaf, FileSink)]
        self.sequencer = sequencer or (files[0].sequencer if files else Sequencer())
        # Streams and users' sinks may all lead to one place, so they count as one thing.
        own: list[Any] = [
            leaf if type(leaf) in (Bus, FileSink, MemorySink) else None for leaf in leaves
        ]
        self._needs: dict[Hashable, int] = dict.fromkeys([self.sequencer, *own], 0)
        """What a write uses, in the form of `this_thread.promised`."""
        for file in files:
            if run_field and self._number_field:
                file.recall(run_field, self._number_field)
                self.sequencer.resume(run, file.sequencer.last(run))
        forks.watch(self)

    def write(self, members: Members, stamp: Stamp = dict) -> Any:
        """Stamp and write an event, and return it. Members that are ABSENT are left out."""
        if self._is_inherited:
            raise SinkError("a forked child would repeat its parent's numbers: make a new emitter")
        if (promised := this_thread.promised) is not None:
            if promised and promised.keys().isdisjoint(self._needs):
                return self._write_in_between(members, stamp, promised)
            return self._put_off(members, stamp, promised)
        with self.sequencer.lock:
            number = self.sequencer.last(self._run) + 1
            promised = {**self._needs, (self.sequencer, self._run): number}
            return undisturbed(partial(self._write, members, stamp), promised)

    def after_fork(self) -> None:
        self._is_inherited = self._number_field is not None

    def _entry(self, members: Members, stamp: Stamp, number: int) -> Entry:
        stamped = self._blank | members | stamp()
        if self._number_field:
            stamped[self._number_field] = number
        if self._time_field:
            stamped[self._time_field] = codec.Timestamp.of(self._clock())
        return self._encoder.entry({k: v for k, v in stamped.items() if v is not codec.ABSENT})

    def _write(self, members: Members, stamp: Stamp) -> Any:
        number = self.sequencer.last(self._run) + 1
        entry = self._entry(members, stamp, number)
        deliveries = this_thread.deliveries
        try:
            self.sequencer.next(self._run)
            this_thread.deliveries += self._has_users_sink
            self._sink(entry)
        except BaseException:
            if this_thread.deliveries == deliveries:
                self.sequencer.give_back(self._run, number)
            raise
        finally:
            if self._on_written and this_thread.deliveries != deliveries:
                self._on_written(entry.event)
        return entry.event

    def _write_in_between(
        self, members: Members, stamp: Stamp, promised: dict[Hashable, int]
    ) -> Any:
        """Write at once, as the write that this call interrupts uses nothing that this one does."""
        deliveries = this_thread.deliveries
        try:
            promised.update(self._needs)
            with self.sequencer.lock:
                return self._write(members, stamp)
        finally:
            this_thread.deliveries = deliveries
            if not this_thread.waiting:
                for need in self._needs:
                    del promised[need]

    def _put_off(self, members: Members, stamp: Stamp, promised: dict[Hashable, int]) -> Any:
        """Check an event now, and write it after the one that this call interrupts."""
        count = (self.sequencer, self._run)
        number = max(promised.get(count, 0), self.sequencer.last(self._run)) + 1
        draft = self._entry(members, stamp, number)

        def write() -> None:
            with self.sequencer.lock:
                written = self._write(codec.parse(draft.line), stamp)
            for field in fields(written):
                setattr(draft.event, field.name, getattr(written, field.name))

        promised.update({**self._needs, count: number})
        this_thread.waiting.append(write)
        return draft.event


def kind_and_payload(what: codec.Record | str, payload: object) -> tuple[str, object]:
    """Take either a payload class, which knows its kind, or a kind and any payload."""
    if isinstance(what, str):
        return what, payload
    if not hasattr(what, "KIND") or payload is not codec.ABSENT:
        name = type(what).__name__
        raise EmitError(f"expected a payload class alone, or a kind and a payload; got {name}")
    return what.KIND, what


def _leaves(sink: Sink) -> Iterator[Sink]:
    if isinstance(sink, FanOut):
        for inner in sink.sinks:
            yield from _leaves(inner)
    else:
        yield sink
