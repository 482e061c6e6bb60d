"""Writes Productize journals, and streams them in its three output modes."""

import sys
import threading
from typing import Literal, Self, TextIO, get_args

from runwire.bindings import codec
from runwire.catalog import load_catalog
from runwire.catalog.projection import Projection, projection
from runwire.emit.bus import Bus
from runwire.emit.core import Clock, Emitter, kind_and_payload
from runwire.emit.interruptions import soon, this_thread
from runwire.emit.sequencer import Sequencer
from runwire.emit.sinks import Entry, Sink, StreamSink
from runwire.events.productize import FullEvent
from runwire.lazy import cached_property

Mode = Literal["text", "json", "raw-json"]


class Journal:
    """Writes one run in the full envelope. Safe to share between threads."""

    def __init__(
        self,
        sink: Sink,
        run_id: str,
        *,
        sequencer: Sequencer | None = None,
        clock: Clock | None = None,
    ) -> None:
        self.run_id = run_id
        self._core = Emitter("productize", sink, run=run_id, clock=clock, sequencer=sequencer)

    def emit(self, what: codec.Record | str, payload: object = codec.ABSENT) -> FullEvent:
        """Write a payload class, or a kind and its payload, and return the event."""
        kind, body = kind_and_payload(what, payload)
        event: FullEvent = self._core.write(
            {"kind": kind, "payload": {} if body is codec.ABSENT else body}
        )
        return event


class Streamer:
    """Prints a journal's events from a bus, on a thread of its own.

    `text` prints none, `json` prints the lean stream, and `raw-json` prints whole envelopes. Once
    the bus closes, it waits up to `wait` seconds for a terminal event, then ends quietly.
    """

    def __init__(
        self,
        bus: Bus,
        mode: Mode = "json",
        out: TextIO | None = None,
        *,
        wait: float = 5.0,
        capacity: int = 65_536,
    ) -> None:
        if mode not in get_args(Mode):
            raise ValueError(f"mode must be one of {', '.join(get_args(Mode))}, not {mode!r}")
        self._mode = mode
        self._catalog = load_catalog("productize")
        self._out = StreamSink(out or sys.stdout)
        self._failure: Exception | None = None
        self._subscription = bus.subscribe(capacity, wait=wait)
        self._thread = threading.Thread(target=self._run, name="runwire streamer", daemon=True)
        self._thread.start()

    @property
    def dropped(self) -> int:
        """How many events were lost because the output fell `capacity` events behind."""
        return self._subscription.dropped

    def join(self) -> None:
        """Wait until the streamer has ended, and raise the error that stopped it, if any."""
        if this_thread.promised is None:
            self._join()
        else:  # It may be waiting for the very event that this call interrupts.
            soon(self._join)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        soon(self._subscription.wind_down)
        self.join()

    def _join(self) -> None:
        self._thread.join()
        if self._failure:
            raise self._failure

    def _run(self) -> None:
        with self._subscription:
            try:
                for entry in self._subscription:
                    self._print(entry)
            except Exception as error:
                self._failure = error

    @cached_property
    def _to_lean(self) -> Projection:
        return projection(self._catalog.envelopes["full"], self._catalog.envelopes["lean"])

    def _print(self, entry: Entry) -> None:
        if self._mode == "raw-json":
            self._out(entry)
        elif self._mode == "json" and (event := self._to_lean(entry.kind, codec.parse(entry.line))):
            self._out.write(codec.dump(event) + b"\n")
