"""Collects converted events, so that all that are ready can be encoded in one call.

A Codex script shows what it does only as it runs. So that its `agent.tool_use` can say that, the
event is held back until the script's result, and all later events with it:

    ToolCall      exec              agent.tool_use         held, and then: edit, src/a.py
    CallDetail    edit src/a.py     runwire.passthrough    held
    ToolResult                      agent.tool_result
"""

from collections import deque

from msgspec import json

from runwire.agents.export.call_payloads import OpenCall

_MOST_HELD = 200
"""A script that has no result after as many events is waited for no longer."""
_encode_lines = json.Encoder().encode_lines


class Outbox:
    """Has the events that have not been written, in order."""

    def __init__(self) -> None:
        self.events: list[object] = []
        self.held: deque[tuple[int, OpenCall]] = deque()
        """The calls that are waited for, each with the number of events before its own."""
        self._written = 0

    def hold_next(self, call: OpenCall) -> None:
        self.held.append((self._written + len(self.events), call))

    def release(self, most_held: int = _MOST_HELD) -> None:
        """Wait no longer for the first calls, if they are complete or hold too much back."""
        while self.held:
            before, call = self.held[0]
            if call.is_held and self._written + len(self.events) - before <= most_held:
                return
            self.held.popleft()
            call.release()

    def take_ready(self) -> bytes:
        """Return the lines up to the first that is held."""
        count = self.held[0][0] - self._written if self.held else len(self.events)
        lines = _encode_lines(self.events[:count])
        del self.events[:count]
        self._written += count
        return lines

    def take_all(self) -> bytes:
        self.release(most_held=0)
        return self.take_ready()
