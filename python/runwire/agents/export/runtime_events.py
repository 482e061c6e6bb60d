"""Writes the facts of any stream in the runtime-events envelope."""

from collections.abc import Hashable, Iterable, Iterator

from msgspec import Raw

from runwire.agents.export.ids import Ids
from runwire.agents.export.outbox import Outbox
from runwire.agents.export.session_writer import Conversion, SessionWriter
from runwire.agents.producers import COMMON
from runwire.agents.producers.base import Detail
from runwire.agents.reading.carried_facts import facts_to_carry
from runwire.agents.reading.files import FileReader, LegReader
from runwire.agents.reading.intake import Entries, Intake
from runwire.agents.reading.ledger import Leg
from runwire.agents.reading.run_reader import ReaderStep
from runwire.agents.usage.families import age_of
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.settlement import settle
from runwire.errors import RunwireError
from runwire.input.batches import Item


class RuntimeEvents:
    """The exporter for `runtime-events`. It writes each run as one session."""

    def __init__(self, intake: Intake, prices: Prices) -> None:
        self._intake = intake
        self._reader = LegReader(intake, Detail.TRACE)
        self._reader.compacts = True
        self._ids, self._outbox = Ids(), Outbox()
        self._conversion = Conversion(self._ids, self._outbox, prices)
        self._sessions: dict[Hashable, SessionWriter] = {}
        self._files = self._empty_files = 0
        self._has_steps = self._has_origin = False
        """Whether the file at hand has had any."""
        self._lost_before_runs = 0
        """Its damaged lines that no run can take, and so no step will show."""

    def lines(self, path: str, items: Iterator[Item]) -> Iterator[bytes]:
        self._has_steps = self._has_origin = False
        file = FileReader(self._reader, path)
        try:
            for each in self._intake.entries(path, self._ids.begin_file(items)):
                if isinstance(each, Entries):
                    self._conversion.facts = facts_to_carry(each.events.format.catalog)
                elif not self._has_steps:
                    self._lost_before_runs += 1
                self._write(file.take([each]))
                yield self._outbox.take_ready()
            self._write(file.finish())
        except RunwireError:  # What came before a damaged line is still converted.
            yield self._outbox.take_all()
            raise
        self._files += 1
        if not self._has_steps:
            self._empty_files += 1
            self._write_leading_damage()
        yield self._outbox.take_all()

    def finish(self) -> Iterator[bytes]:
        """Settle the runs as a summary does: any file can continue, repeat or fork another."""
        legs = [leg for leg in self._reader.legs if leg.catalog != COMMON]
        settled = settle(legs, self._conversion.prices)
        logs = [key for key in settled if self._sessions[key].leg.has_ids]
        for key in sorted(logs, key=lambda key: age_of(settled[key].legs)):
            self._sessions[key].close(settled[key])
            yield self._outbox.take_ready()
        for key, session in self._sessions.items():
            if key not in settled:
                session.take_back_usage()
            elif not session.leg.has_ids:
                session.correct(settled[key])
        # Among other files, one without events would leave no trace, and so pass a gate.
        if self._files > 1:
            for _ in range(self._empty_files):
                self._remark({"empty_file": True})
        yield self._outbox.take_ready()

    def _write(self, steps: Iterable[ReaderStep]) -> None:
        outbox, absorb, leg, session = self._outbox, self._ids.absorb, None, None
        for step in steps:
            if step.leg is not leg:
                leg = step.leg
                if not self._has_steps:
                    self._has_steps = True
                    self._write_leading_damage()
                session = None if leg.catalog == COMMON else self._session_of(leg)
            if session is None:
                self._pass_on(step)
            else:
                absorb(step.text)
                session.write(step, not self._has_origin)
                if step.text:
                    self._has_origin = True
            if outbox.held:
                outbox.release()

    def _pass_on(self, step: ReaderStep) -> None:
        """It is in the common envelope already."""
        if step.text:
            self._outbox.events.append(Raw(step.original.strip()))
        elif step.is_lost:
            self._remark({"lost_event": True})

    def _session_of(self, leg: Leg) -> SessionWriter:
        if (session := self._sessions.get(key := leg.run_key)) is None:
            session = self._sessions[key] = SessionWriter(leg, self._conversion)
        return session

    def _write_leading_damage(self) -> None:
        """`starts_file` keeps it from being laid to the last run of the file before."""
        for _ in range(self._lost_before_runs):
            self._remark({"lost_event": True, "starts_file": True})
        self._lost_before_runs = 0

    def _remark(self, payload: dict[str, object]) -> None:
        """It has a session of its own, and so takes no number of a session that passes through."""
        SessionWriter(Leg(path="", part=0, catalog=COMMON), self._conversion).remark(payload)
