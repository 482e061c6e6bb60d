"""Writes the JSON output of agent-code."""

import sys
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal, TextIO, TypeVar

from runwire.bindings import codec
from runwire.emit.core import Emitter, Members
from runwire.emit.encoder import encoder
from runwire.emit.sinks import Sink, StreamSink
from runwire.errors import EmitError
from runwire.events import agent_code as events
from runwire.events.agent_code_notification import Event as Notification
from runwire.text.escaping import printable

NotificationType = Literal["budget_limit", "budget_warning", "context_full"]
NotificationCallback = Callable[[Notification], object]
E = TypeVar("E", bound=events.Event)

_TITLES = {
    "budget_limit": "Budget limit",
    "budget_warning": "Budget warning",
    "context_full": "Context nearly full",
}


class AgentCodeEmitter:
    """Writes a session, by default to standard output. Safe to share between threads.

    `emit` takes any event class, and replaces its turn by the current one. The methods named
    after the types are short for that.
    """

    def __init__(
        self,
        sink: Sink | None = None,
        *,
        stderr: TextIO | None = None,
        on_notification: NotificationCallback | None = None,
    ) -> None:
        self._core = Emitter(
            "agent-code", sink or StreamSink(sys.stdout), on_written=self._take_note
        )
        self._stderr = stderr or sys.stderr
        self._callbacks: list[tuple[NotificationCallback, str | None]] = []
        """Each with the only type that it takes, or None if it takes all."""
        if on_notification is not None:
            self.on_notification(on_notification)
        self._session_id = ""
        self._turn = 0

    @property
    def turn(self) -> int:
        return self._turn

    def emit(self, event: E) -> E:
        members = codec.members(event)
        if "type" not in members:
            raise EmitError(f"expected an agent-code event, got {type(event).__name__}")
        written: E = self._core.write(members, partial(self._turn_of, event, "turn" in members))
        return written

    def session_start(
        self, session_id: str, model: str, **details: Any
    ) -> events.SessionStartEvent:
        """`details` are `cwd`, `os`, `arch`, `agent_version` and, if not now, `timestamp`."""
        details.setdefault("timestamp", codec.Timestamp(datetime.now(UTC).isoformat()))
        return self.emit(events.SessionStartEvent(session_id=session_id, model=model, **details))

    def turn_start(self) -> events.TurnStartEvent:
        members = codec.members(events.TurnStartEvent(turn=0))
        written: events.TurnStartEvent = self._core.write(members, lambda: {"turn": self._turn + 1})
        return written

    def text_delta(self, content: str) -> events.TextDeltaEvent:
        return self.emit(events.TextDeltaEvent(content=content, turn=0))

    def thinking(self, content: str) -> events.ThinkingEvent:
        return self.emit(events.ThinkingEvent(content=content, turn=0))

    def tool_call(self, tool: str, input: codec.Json) -> events.ToolCallEvent:
        return self.emit(events.ToolCallEvent(tool=tool, input=input, turn=0))

    def tool_result(
        self, tool: str, output: str, *, is_error: bool = False
    ) -> events.ToolResultEvent:
        return self.emit(
            events.ToolResultEvent(tool=tool, output=output, is_error=is_error, turn=0)
        )

    def permission_denied(self, tool: str, reason: str) -> events.PermissionDeniedEvent:
        return self.emit(events.PermissionDeniedEvent(tool=tool, reason=reason, turn=0))

    def turn_complete(
        self, input_tokens: int, output_tokens: int, cost_usd: float
    ) -> events.TurnCompleteEvent:
        return self.emit(
            events.TurnCompleteEvent(
                turn=0, input_tokens=input_tokens, output_tokens=output_tokens, cost_usd=cost_usd
            )
        )

    def error(self, message: str) -> events.ErrorEvent:
        return self.emit(events.ErrorEvent(message=message, turn=0))

    def warning(self, message: str, notify: NotificationType | None = None) -> events.WarningEvent:
        """Write a warning. With `notify`, the notification callbacks then get its hook context."""
        if notify is not None and notify not in _TITLES:
            raise EmitError(f"warning: notify must be one of {', '.join(_TITLES)}")
        event = self.emit(events.WarningEvent(message=message, turn=0))
        if notify and self._callbacks:
            self.notify(notify, message, title=_TITLES[notify])
        return event

    def notify(
        self, notification_type: str, message: str, title: str | None = None
    ) -> Notification:
        """Give a hook context to the callbacks that take its type. Nothing is written."""
        context = {
            "message": message,
            "notification_type": _checked_type("notify", notification_type),
            "session_id": self._session_id,
            "title": title,
        }
        # The schema says nothing of a type that it does not list.
        if not isinstance(message, str) or not isinstance(title, str | None):
            raise EmitError("notify: the message must be a string, and the title a string or None")
        notification: Notification = encoder("agent-code-notification").entry(context).event
        for callback, wanted in tuple(self._callbacks):  # Outside the lock: a hook may be slow.
            if wanted in (None, notification_type):
                callback(notification)
        return notification

    def on_notification(
        self, callback: NotificationCallback, notification_type: str | None = None
    ) -> None:
        """Add a callback for the notifications of one type, or for all."""
        if not callable(callback):
            raise EmitError(f"on_notification: expected a callback, got {type(callback).__name__}")
        if notification_type is not None:
            _checked_type("on_notification", notification_type)
        self._callbacks.append((callback, notification_type))

    def compact(self, freed_tokens: int) -> events.CompactEvent:
        return self.emit(events.CompactEvent(freed_tokens=freed_tokens, turn=0))

    def session_end(self, total_cost_usd: float, exit_code: int = 0) -> events.SessionEndEvent:
        return self.emit(
            events.SessionEndEvent(turns=0, total_cost_usd=total_cost_usd, exit_code=exit_code)
        )

    def _turn_of(self, event: events.Event, has_turn: bool) -> Members:
        if isinstance(event, events.TurnStartEvent):
            if isinstance(event.turn, int | float) and event.turn <= self._turn:
                raise EmitError(f"turn_start: turn {event.turn} cannot follow {self._turn}")
            return {}
        if isinstance(event, events.SessionEndEvent):
            return {"turns": self._turn}
        return {"turn": self._turn} if has_turn else {}

    def _take_note(self, event: events.Event) -> None:
        match event:
            case events.SessionStartEvent():
                self._session_id, self._turn = event.session_id, 0
            case events.TurnStartEvent():
                self._turn = event.turn
            case events.WarningEvent():
                print(printable(event.message), file=self._stderr, flush=True)
            case events.CompactEvent():
                line = f"compacted: freed ~{event.freed_tokens} tokens"
                print(line, file=self._stderr, flush=True)


def _checked_type(method: str, notification_type: object) -> str:
    if not isinstance(notification_type, str) or not notification_type:
        raise EmitError(f"{method}: notification_type must be a string that is not empty")
    return notification_type
