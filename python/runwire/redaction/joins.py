"""Keeps the `join` of a scope as true, or as false, as it was.

The interpreter of the order rules says which parts belong together. Their replacements are joined
beside them, and a whole that equalled the parts gets that. One that did not is made to differ.
"""

from io import StringIO
from typing import Any

from runwire import pointers
from runwire.catalog.catalog import run_id
from runwire.input.formats import Format
from runwire.order.instances import Instance, InstanceKey, RunInstances
from runwire.order.interpreter import Interpreter, Violation, actions_of
from runwire.order.tables import SENTINEL, Action, JoinCheck
from runwire.order.values import Subject, json_reader, subjects_of
from runwire.redaction.demands import may_join_json
from runwire.redaction.json_text import JsonText
from runwire.redaction.knowledge import Settled
from runwire.redaction.places import Places
from runwire.redaction.pseudonyms import mask


class _JoinedText(StringIO):
    """The parts so far, with their replacements."""

    def __init__(self) -> None:
        super().__init__(newline="")
        self.replaced = StringIO(newline="")
        self.json: JsonText | None = None


class Joins(Interpreter):
    """Is shown the events of one stream, and settles their parts and wholes."""

    def __init__(self, format: Format, places: Places) -> None:
        tables = format.envelope.rules.tables
        super().__init__(tables, list(map(json_reader, tables.fields)), str, lambda *_: None)
        self._format, self._places = format, places
        self._field_places = [places.root.at(field.pointer) for field in tables.fields]
        self._runs: dict[object, RunInstances] = {}
        self._latest: dict[object, object] = {}
        """By channel, the run of its latest event."""
        self._latest_json: dict[tuple[RunInstances, int], tuple[InstanceKey, JsonText]] = {}
        """By run and scope."""
        self._settled: dict[tuple[int, int], tuple[Any, Settled]] = {}
        self._action: Action
        """The one that is being applied."""

    def mark(self, event: Any, channel: bytes, *, is_sentinel: bool = False) -> None:
        catalog, envelope = self._format
        stated = run_id(pointers.field_at(event, envelope.rules.run))
        key = self._latest[channel] = stated or self._latest.get(channel, channel)
        run = self._runs.get(key) or self._runs.setdefault(key, RunInstances())
        kind = SENTINEL if is_sentinel else catalog.kind_of(envelope, event)
        subjects: dict[tuple[int, ...], list[Subject]] = {(): [(event,)]}
        for action in actions_of(self.tables, kind):
            if action.each not in subjects:  # Many actions go through the same array.
                subjects[action.each] = subjects_of(self._readers, action, event)
            self._action = action
            for subject in subjects[action.each]:
                self.apply_to(run, action, subject, kind, 0)
        for (_, field), (holder, settled) in self._settled.items():
            *way, last = self.tables.fields[field].path
            parent = holder
            for step in way:
                parent = parent[int(step) if isinstance(parent, list) else step]
            parent[int(last) if isinstance(parent, list) else last] = settled
        self._settled.clear()

    def report(self, violation: Violation) -> None:
        """Faults are for `validate` to find."""

    def _join(
        self,
        run: RunInstances,
        instance: Instance,
        join: JoinCheck,
        subject: Subject,
        kind: str | None,
        line: int,
    ) -> None:
        if part := self._first_string(join.parts, subject):
            instance.text = joined = instance.text or _JoinedText()
            assert isinstance(joined, _JoinedText)
            if not joined.closed:
                if not joined.tell():
                    joined.json = self._json_for(run, instance, part[1])
                self._add(joined, *part, subject)
                self.add_part(instance, part[1], kind, line)
        if (whole := self._first_string(join.equals, subject)) and instance.text:
            assert isinstance(instance.text, _JoinedText)
            if not instance.text.closed:
                self._compare(instance.text, *whole, subject)

    def _first_string(self, fields: tuple[int, ...], subject: Subject) -> tuple[int, str] | None:
        for field in fields:
            if (value := self._readers[field](subject)) is not None:
                is_member = bool(self.tables.fields[field].path)
                return (field, value) if is_member and isinstance(value, str) else None
        return None

    def _json_for(self, run: RunInstances, instance: Instance, first_part: str) -> JsonText | None:
        """Return what redacts an instance's text, if that is JSON."""
        scope = self._action.scope
        key, latest = self._latest_json.get((run, scope), (None, None))
        if key == instance.key and instance.values is None:  # It comes late, after the end.
            return latest
        may_be_json = first_part.startswith("{") and may_join_json(self.tables, self._action)
        if not (may_be_json or self.tables.scopes[scope].joined_json):
            return None
        new = JsonText(self._places.anywhere)
        self._latest_json[run, scope] = instance.key, new
        return new

    def _add(self, joined: _JoinedText, field: int, part: str, subject: Subject) -> None:
        new = joined.json.feed(part) if joined.json else mask(part)
        if part and not new and not self._field_places[field].takes_empty:
            new = "x"  # This is inside a string.
        joined.replaced.write(self._settle_as(field, subject, part, new))

    def _compare(self, joined: _JoinedText, field: int, whole: str, subject: Subject) -> None:
        new = joined.replaced.getvalue()
        if whole != joined.getvalue():
            own = self._field_places[field].replace(whole)
            new = own if own != new else own[:-1] + "y"
        self._settle_as(field, subject, whole, new)

    def _settle_as(self, field: int, subject: Subject, old: str, new: str) -> str:
        """Several scopes can join one part. The first decides, and the event changes after all."""
        holder = subject[len(self.tables.fields[field].arrays)]
        settled = Settled(self._field_places[field].fitted(old, new))
        _, first = self._settled.setdefault((id(holder), field), (holder, settled))
        return str(first.replacement)
