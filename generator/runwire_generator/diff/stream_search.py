"""Looks for a short stream that two sets of order rules judge differently.

Both are run side by side, by the interpreter that `validate` uses. The search goes breadth first
through streams of some outlines, and skips one that leaves both sides as a shorter one did. For
`start delta* stop` against `start delta+ stop`, it finds `start stop` among the streams of two.

If no new pair of states turns up, the rules allow the same streams of these outlines.
"""

import json
from collections import deque
from collections.abc import Container, Hashable, Sequence
from typing import NamedTuple

from runwire.catalog.rules import StreamRules
from runwire.order.instances import RunInstances
from runwire.order.interpreter import Violation, actions_of
from runwire.order.tables import LEVELS
from runwire.order.values import is_among, read_first, read_key, subjects_of
from runwire.samples.trials import TrialInterpreter, all_instances
from runwire_generator.diff.changes import OLD_READERS, OLD_STREAMS
from runwire_generator.diff.outlines import EventOutline

SEVERITY_ONLY = "severity"
"""Stands beside the two breaks, for a stream whose verdict differs short of an error."""
_ERROR = LEVELS.index("error")
_MAX_STEPS = 50_000
_MAX_STACKED = 1
_MAX_JOINED = 1


class StreamWitness(NamedTuple):
    events: list[EventOutline]
    old: Violation | None
    """The most severe finding, like `new`."""
    new: Violation | None


class SearchResult(NamedTuple):
    witnesses: dict[str, StreamWitness]
    is_exhaustive: bool


class _Verdict(NamedTuple):
    """Where one side stands after some events."""

    run: RunInstances
    worst: Violation | None = None
    can_write: bool = True
    """Its catalog has the kind of each."""

    @property
    def level(self) -> int:
        return self.worst.level if self.worst else 0

    @property
    def passes(self) -> bool:
        return self.can_write and self.level < _ERROR


class _RulesJudge(TrialInterpreter):
    def __init__(self, rules: StreamRules) -> None:
        super().__init__(rules)
        self._rules = rules

    def after(self, before: _Verdict, event: EventOutline | None) -> _Verdict:
        """Without an event, the input ends."""
        run, can_write = self.begin_trial(before.run), before.can_write
        if event is None:
            self.end(run, 0)
        else:
            self.push(run, event.kind, event.members, 0)
            can_write &= self._has(event.kind)
        found = [before.worst, *self.violations] if before.worst else self.violations
        return _Verdict(run, max(found, key=lambda each: each.level, default=None), can_write)

    def effect(self, event: EventOutline) -> Hashable:
        """Return all that the rules see of an event."""
        readers, seen = self.readers, []
        for action in actions_of(self.tables, event.kind):
            fields = [f for m in action.matches for f in (*m.fields, *m.opener_fields)]
            fields += [*action.join.parts, *action.join.equals] if action.join else []
            for subject in subjects_of(readers, action, event.members):
                if all(is_among(readers[f](subject), v) != no for f, v, no in action.where):
                    key = read_key(readers, action.scope, action.key, subject)
                    values = json.dumps([read_first(readers, [f], subject) for f in fields])
                    seen += [(key, action.column, values)] if key else []
        return self._has(event.kind), *seen

    def _has(self, kind: str) -> bool:
        return kind in self.tables.by_kind or not self._rules.lists_all_kinds


def search(
    old: StreamRules, new: StreamRules, outlines: Sequence[EventOutline], *, is_one_change: bool
) -> SearchResult:
    """With `is_one_change`, a second witness of a break could say nothing new."""
    judges = _RulesJudge(old), _RulesJudge(new)
    distinct: dict[Hashable, EventOutline] = {}
    for outline in outlines:
        distinct.setdefault(tuple(judge.effect(outline) for judge in judges), outline)

    start = _Verdict(RunInstances())
    queue: deque[tuple[list[EventOutline], _Verdict, _Verdict]] = deque([([], start, start)])
    seen: set[Hashable] = set()
    found: dict[str, StreamWitness] = {}
    steps = 0
    while queue and steps < _MAX_STEPS and not {OLD_STREAMS, OLD_READERS} <= found.keys():
        events, old_before, new_before = queue.popleft()
        if is_one_change and not _can_show_more(old_before, new_before, found):
            continue
        for outline in distinct.values():
            steps += 1
            was, now = judges[0].after(old_before, outline), judges[1].after(new_before, outline)
            state = (_summary(was), _summary(now))
            if state in seen or not (was.passes or now.passes):
                continue
            seen.add(state)
            longer = [*events, outline]
            was_at_end, now_at_end = judges[0].after(was, None), judges[1].after(now, None)
            if difference := _difference(was_at_end, now_at_end):
                witness = StreamWitness(longer, was_at_end.worst, now_at_end.worst)
                found.setdefault(difference, witness)
            if _is_small(was.run) and _is_small(now.run):
                queue.append((longer, was, now))
    return SearchResult(found, is_exhaustive=not queue)


def _can_show_more(old: _Verdict, new: _Verdict, found: Container[str]) -> bool:
    """A stream that one side has refused can still show only that side to be the stricter."""
    return (old.passes and OLD_STREAMS not in found) or (new.passes and OLD_READERS not in found)


def _difference(old: _Verdict, new: _Verdict) -> str | None:
    if old.passes and new.level == _ERROR:
        return OLD_STREAMS
    if new.passes and old.level == _ERROR:
        return OLD_READERS
    return SEVERITY_ONLY if old.passes and new.passes and old.level != new.level else None


def _is_small(run: RunInstances) -> bool:
    """Open instances of one key and joined text can grow for ever, and would show nothing new."""
    lengths = (each.text.tell() for each in all_instances(run) if each.text)
    return run.stacked <= _MAX_STACKED and max(lengths, default=0) <= _MAX_JOINED


def _summary(verdict: _Verdict) -> Hashable:
    if verdict.level == _ERROR:  # Nothing that follows can change that.
        return None
    run = verdict.run
    instances = [
        (i.key, i.state, i.silence, i.values, i.text and i.text.getvalue(), str(i.numbers))
        for i in all_instances(run)
    ]
    instances.sort(key=lambda each: str(each[0]))
    return verdict.level, verdict.can_write, run.may_lack_events, str(run.numbers), *instances
