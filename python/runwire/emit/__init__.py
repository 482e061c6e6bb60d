"""Writes streams: an emitter for each core format, and the sinks that take their events."""

from runwire.emit.agent_code import AgentCodeEmitter
from runwire.emit.bus import Bus
from runwire.emit.file_sink import FileSink
from runwire.emit.productize import Journal, Streamer
from runwire.emit.runtime_events import RuntimeEmitter, new_event_id, new_session_id, new_turn_id
from runwire.emit.sequencer import Sequencer
from runwire.emit.sinks import Entry, FanOut, MemorySink, Sink, StreamSink
from runwire.emit.subscription import Subscription
from runwire.errors import EmitError, SinkError

__all__ = [
    "AgentCodeEmitter",
    "Bus",
    "EmitError",
    "Entry",
    "FanOut",
    "FileSink",
    "Journal",
    "MemorySink",
    "RuntimeEmitter",
    "Sequencer",
    "Sink",
    "SinkError",
    "StreamSink",
    "Streamer",
    "Subscription",
    "new_event_id",
    "new_session_id",
    "new_turn_id",
]
