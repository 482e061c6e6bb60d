"""Holds a stream of decoded events to the order rules of its catalog."""

from collections.abc import Mapping
from typing import Any, Generic

from runwire.order.tables import SENTINEL
from runwire.sdk.checking import EnvelopeChecker, OrderFinding
from runwire.sdk.protocol import EventProtocol, EventT, find_kind


class StreamVerifier(Generic[EventT]):
    """Checks one stream. A generated subclass names the protocol."""

    protocol: EventProtocol[EventT]

    def __init__(self, *, one_way: bool = False) -> None:
        """`one_way` is for one direction of a connection, and leaves out the duplex scopes."""
        self._findings: list[OrderFinding] = []
        self._checkers = [
            EnvelopeChecker(self.protocol, index, self._findings, one_way=one_way)
            for index in range(len(self.protocol.envelopes))
        ]
        self._latest = 0
        """The index of the latest event's envelope."""
        self._position = 0
        self._has_ended = False

    def push(self, event: EventT | Mapping[str, Any]) -> list[OrderFinding]:
        """Take the next event, decoded or parsed, and return the rules that it breaks."""
        if self._has_ended:
            raise ValueError("the stream has ended")
        decoded = self.protocol.event_from(event)
        self._latest = self.protocol.envelope_index(decoded)
        self._position += 1
        checker = self._checkers[self._latest]
        checker.take(decoded, find_kind(checker.envelope.kinds, decoded), self._position)
        return self._taken()

    def end(self, *, sentinel: bool = False) -> list[OrderFinding]:
        """Close the stream, and return what it lacks. `sentinel` says that it ended with one."""
        if self._has_ended:
            return []
        self._has_ended = True
        latest = self._checkers[self._latest]
        if sentinel and SENTINEL in latest.tables.by_kind:
            latest.take({}, SENTINEL, self._position + 1)
        for checker in self._checkers:
            checker.finish()
        return sorted(self._taken(), key=lambda finding: finding.position)

    def due_number(self, event: EventT) -> int | None:
        """Return the sequence number that an event should have next, if it is numbered."""
        checker = self._checkers[self.protocol.envelope_index(event)]
        return checker.due_number(event, find_kind(checker.envelope.kinds, event))

    def undo(self, earlier: "StreamVerifier[EventT]") -> None:
        """Take back the latest `push` or `end`, given a verifier that has had all but that."""
        for checker, other in zip(self._checkers, earlier._checkers, strict=True):
            checker.restore(other, all_runs=self._has_ended)
        self._latest, self._position = earlier._latest, earlier._position
        self._has_ended = False

    def _taken(self) -> list[OrderFinding]:
        findings = self._findings.copy()
        self._findings.clear()
        return findings
