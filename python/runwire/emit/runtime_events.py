"""Writes the envelope of go-runtime-events."""

import secrets
from dataclasses import replace

from runwire.bindings.codec import ABSENT, Record
from runwire.emit.core import Clock, Emitter, kind_and_payload
from runwire.emit.sequencer import Sequencer
from runwire.emit.sinks import Sink
from runwire.events.runtime_events import Event, Process, Source


def new_event_id() -> str:
    """Return a random id for an event."""
    return f"evt_{secrets.token_hex(16)}"


def new_session_id() -> str:
    """Return a random id for a session."""
    return f"ses_{secrets.token_hex(16)}"


def new_turn_id() -> str:
    """Return a random id for a turn."""
    return f"turn_{secrets.token_hex(16)}"


class RuntimeEmitter:
    """Writes one session. Safe to share between threads."""

    def __init__(
        self,
        sink: Sink,
        *,
        session_id: str | None = None,
        app: str | None = None,
        source: Source | None = None,
        process: Process | None = None,
        sequencer: Sequencer | None = None,
        clock: Clock | None = None,
    ) -> None:
        self.session_id = session_id or new_session_id()
        self._app = app
        self._source = source or Source(channel="stdio")
        self._process = replace(process) if process else Process()
        self._core = Emitter(
            "runtime-events", sink, run=self.session_id, clock=clock, sequencer=sequencer
        )

    def emit(
        self,
        what: Record | str,
        payload: object = ABSENT,
        *,
        source: Source | None = None,
        id: str | None = None,
        turn_id: str | None = None,
        parent_id: str | None = None,
        raw_offset: int | None = None,
        process: Process | None = None,
    ) -> Event:
        """Write a payload class, or any kind with any JSON payload or none, and return the event.

        `source` and `process` replace the emitter's own for this event.
        """
        kind, body = kind_and_payload(what, payload)
        members = {
            "id": id or new_event_id(),
            "kind": kind,
            "app": self._app or ABSENT,
            "turn_id": turn_id or ABSENT,
            "parent_id": parent_id or ABSENT,
            "raw_offset": ABSENT if raw_offset is None else raw_offset,
            "source": source or self._source,
            "process": process or self._process,
            "payload": body,
        }
        event: Event = self._core.write(members)
        return event

    def set_process(self, process: Process) -> None:
        """Replace the `process` of later events."""
        with self._core.sequencer.lock:
            self._process = replace(process)

    def set_provider_session_id(self, provider_session_id: str) -> None:
        """Put the agent's own id for the session into the `process` of later events."""
        with self._core.sequencer.lock:
            self._process = replace(self._process, provider_session_id=provider_session_id)
