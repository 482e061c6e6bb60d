"""The rows of the ledger for calls and notices. That of a request is the fact itself."""

from datetime import datetime
from typing import TypeAlias

from msgspec import Struct

from runwire.agents.facts import Request
from runwire.agents.figures import FigureSet
from runwire.agents.moments import JITTER, milliseconds_between
from runwire.agents.reading.call_content import CallContent


class CallItem(Struct, array_like=True, gc=False):
    """A tool call, with its result if that has come."""

    id: str
    at: datetime | None
    tool: str | None
    """None where only its result was seen."""
    line: int = 0
    ended_line: int = 0
    has_ended: bool = False
    has_failed: bool = False
    ended_at: datetime | None = None
    is_unsure: bool = False
    """Its result may be that of another call of the same tool, made with it."""
    content: CallContent | None = None
    """Only where the user asks for it. Such a ledger is never cached."""

    @property
    def duration_ms(self) -> int | None:
        if self.at and self.ended_at and self.at - self.ended_at <= JITTER:
            return milliseconds_between(self.at, self.ended_at)
        return None

    def outdates(self, other: "CallItem") -> bool:
        return self.has_ended >= other.has_ended


class NoticeItem(Struct, array_like=True, gc=False):
    """What only adds to a figure: a denial, a warning, a compaction or a stated duration."""

    id: str
    at: datetime | None
    figure: FigureSet
    amount: int | float = 1
    line: int = 0

    def outdates(self, other: "NoticeItem") -> bool:
        return True


Row: TypeAlias = Request | CallItem | NoticeItem
