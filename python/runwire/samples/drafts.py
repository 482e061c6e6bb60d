"""Makes up the event for a move, so that it suits every scope that will see it.

A move speaks of one scope, but its event may matter to several. So it is drafted from what the move
demands, shown to each action of its kind, and drafted again with what that action demands:

    the move     a delta of part 0    {"part": 0, "item_id": "item_51c0", "delta": "Hello"}
    a `match`    of the open item     {"part": 0, "item_id": "item_9e2b", "delta": "Hello"}
    a `join`     of that part         {"part": 0, "item_id": "item_9e2b", "delta": " pass after"}

The first demand on a path stays. Whether the result breaks a rule is for the interpreter to say.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from random import Random
from typing import Any, NamedTuple

from runwire import pointers
from runwire.catalog import Catalog, Envelope
from runwire.order.instances import Instance, InstanceKey, RunInstances
from runwire.order.interpreter import actions_of
from runwire.order.tables import Action, JoinCheck, MatchCheck
from runwire.order.values import Subject, case_name, is_among, read_first, read_key, subjects_of
from runwire.pointers import FieldPath
from runwire.samples.edits import parts_of
from runwire.samples.joining import SPOILER, next_part, wants_json
from runwire.samples.kinds import KindEvents, MadeEvent
from runwire.samples.listings import listings_of
from runwire.samples.moves import NEW, Move, MoveFinder, introduces
from runwire.samples.plausible import PlausibleScalars, is_lasting
from runwire.samples.sampler import NO_VALUE
from runwire.samples.trials import TrialInterpreter, stated_value
from runwire.samples.values import Demand, Demands, ValueMaker

_MAX_DRAFTS = 10

_Indexes = Sequence[int]
"""Of the item at hand, in each array that an action goes through."""


class RunSoFar(NamedTuple):
    """The events of a run so far."""

    events: Sequence[MadeEvent]
    openers: Mapping[InstanceKey, MadeEvent]


class Drafter:
    """Makes the events of one stream."""

    def __init__(self, catalog: Catalog, envelope: Envelope, random: Random) -> None:
        self._rules, self._tables = envelope.rules, envelope.rules.tables
        self._random = random
        self._interpreter = TrialInterpreter(envelope.rules)
        actions = [action for each in self._tables.by_kind.values() for action in each]
        ruled = [
            part.field for action in actions if not self._follows(action) for part in action.key
        ]
        ruled += [test.field for action in actions for test in action.where]
        self._ruled = {tuple(pointers.split(self._tables.fields[f].pointer)) for f in ruled}
        self._kind_path = envelope.kind
        self._has_payload = envelope.payload is not None
        self.scalars = PlausibleScalars(random)
        maker = ValueMaker(random, self.scalars, self._ruled)
        self.kinds = KindEvents(catalog, envelope, maker, random)
        self.finder = MoveFinder(self._tables, self.kinds.names)
        self._lacks_key: dict[Hashable, bool] = {}
        self._listings = listings_of(self._tables)
        self._sure_actions: dict[str, list[Action]] = {}
        self._history = RunSoFar((), {})
        self._demands: dict[FieldPath, Demand] = {}
        self._fault: str | None = None
        self._is_odd = False
        """The draft breaks no rule, but no producer would write it."""
        self._spoilt_path: FieldPath | None = None

    def event(
        self,
        run: RunInstances,
        move: Move,
        demands: Demands,
        history: RunSoFar,
        fault: str | None = None,
    ) -> Any:
        """Return a valid event or `NO_VALUE`. With `fault`, the move's values try to break it."""
        self._demands, self._fault = {**self.kinds.demands(move.kind), **demands}, fault
        self._history, self._spoilt_path, is_opening = history, None, False
        if action := move.action:
            if not self._demand_move(run, move, action):
                return NO_VALUE
            is_opening = self._opens(run.instances.get((action.scope, *move.key)), action)
            others = (each for each in self.sure_actions(move.kind) if each.scope != action.scope)
            is_opening |= any(self._only_opens(other) for other in others)
        for listing in self._listings:
            if fault is None and (items := listing.items(history.events)) is not None:
                self._demands.setdefault(listing.array, Demand(among=(items,), if_declared=True))
        event = self.kinds.draft(move.kind, self._demands, is_opening=is_opening)
        for _ in range(_MAX_DRAFTS):
            if event is NO_VALUE:
                break
            if self._suits_all(run, move, event):
                is_good = not self._is_odd and self.kinds.is_clean(move.kind, event)
                return event if is_good else NO_VALUE
            event = self.kinds.redraft(move.kind, self._demands, event, is_opening=is_opening)
        return NO_VALUE

    def sure_actions(self, kind: str) -> list[Action]:
        """Return the actions that take every event of a kind, as it cannot lack their keys."""
        if kind not in self._sure_actions:
            # Without demands, a draft has no optional field that the rules read.
            event = self.kinds.draft(kind, self.kinds.demands(kind), is_opening=False)
            self._sure_actions[kind] = [
                action
                for action in actions_of(self._tables, kind)
                if not (action.where or action.each)
                and read_key(self._interpreter.readers, action.scope, action.key, (event,))
            ]
        return self._sure_actions[kind]

    def lacks_keys(self, kind: str) -> bool:
        """Tell whether a kind cannot have the key of any action that takes it."""
        return all(self.lacks_key(kind, action) for action in actions_of(self._tables, kind))

    def lacks_key(self, kind: str, action: Action) -> bool:
        """A pattern can take a kind that has no field for the key."""
        asked = kind, action.key, action.each
        if asked not in self._lacks_key:
            indexes = [0] * len(action.each)
            needed = [
                self._path(part.field, indexes) for part in action.key if not part.is_optional
            ]
            demands = self.kinds.demands(kind) | dict.fromkeys(needed, Demand())
            self._lacks_key[asked] = self.kinds.draft(kind, demands, is_opening=False) is NO_VALUE
        return self._lacks_key[asked]

    def suits(self, run: RunInstances, move: Move) -> bool:
        """Rule out, without a draft, a kind that `cases` does not allow for its opener."""
        for action in self.sure_actions(move.kind):
            key = move.key[: self._tables.scopes[action.scope].key_length]
            instance = run.instances.get((action.scope, *key))
            if instance is None or not instance.values:
                continue
            for match, opener in zip(action.matches, instance.values, strict=True):
                paths = [self._tables.fields[field].path for field in match.fields]
                if match.is_compared and match.cases and paths == [self._kind_path]:
                    allowed = _allowed_by(match, opener)
                    if isinstance(allowed, tuple) and move.kind not in allowed:
                        return False
        return True

    def _follows(self, action: Action) -> bool:
        """Tell an action that takes an array's items under a key which others have decided."""
        depths = [len(self._tables.fields[part.field].arrays) for part in action.key]
        is_optional = not self._tables.scopes[action.scope].levels["unopened"]
        return is_optional and bool(depths) and max(depths) < len(action.each)

    def _opens(self, instance: Instance | None, action: Action) -> bool:
        """Tell whether an action begins something that later events are to fill in."""
        rows = self._tables.scopes[action.scope].rows
        cell = rows[instance.state if instance else 0].cells[action.column]
        is_begun = cell.begins and not cell.rule
        return is_begun and not action.each and not rows[cell.state].is_complete

    def _only_opens(self, action: Action) -> bool:
        rows = self._tables.scopes[action.scope].rows
        cells = (row.cells[action.column] for row in rows)
        return self._opens(None, action) and all(cell.begins or cell.rule for cell in cells)

    def _demand_move(self, run: RunInstances, move: Move, action: Action) -> bool:
        key = move.key
        if self._fault in ("sequence-gap", "sequence-order"):
            key = (*key[:-1], key[-1] + (1 if self._fault == "sequence-gap" else -1))
        if not self._demand_subject(action, [0] * len(action.each), key):
            return False
        instance = run.instances.get((action.scope, *key))
        if instance is None and self._random.random() < 0.8:
            self._demand_listed_opener(move.kind)
            self._demand_missed_fields(move.kind)
        if instance and instance.values and self._fault == "mismatch":
            self._demand_mismatch(action, instance.values)
        if any(other.can_end for other in actions_of(self._tables, move.kind)):
            for other in actions_of(self._tables, move.kind):
                self._demand_listing(run, other, key if other is action else None)
        return True

    def _demand_listed_opener(self, kind: str) -> None:
        """The variants that `cases` names are those which later events can go on with.

        One is chosen more often if many kinds go with it, and the run has not had them yet.
        """
        seen = {event.kind for event in self._history.events}
        listed: dict[FieldPath, list[str]] = {}
        for action in actions_of(self._tables, kind):
            for match in action.matches:
                if not match.opener_fields:
                    continue
                path = self._path(match.opener_fields[0], [0] * len(action.each))
                if match.is_always_there and not match.cases:  # So that a later event can lack it.
                    self._demands.setdefault(path, Demand(if_declared=True))
                if match.cases:
                    for name, allowed in match.cases.items():
                        values = [allowed] if isinstance(allowed, str) else allowed
                        weight = len(values) + (0 if seen.issuperset(values) else 8)
                        listed.setdefault(path, []).extend([name] * weight)
        for path, names in listed.items():
            if names:
                chosen = self._random.choice(names)
                self._demands.setdefault(path, Demand(among=(chosen,)))

    def _demand_missed_fields(self, kind: str) -> None:
        """A scope that waits for an opener without some field is there to rule out what follows."""
        for action in actions_of(self._tables, kind):
            for field, values, is_negated in action.where:
                if values == (None,) and not is_negated and not action.each:
                    demand = Demand(never=(None,), if_declared=True)
                    self._demands.setdefault(self._path(field, []), demand)

    def _demand_mismatch(self, action: Action, openers: Sequence[Any]) -> None:
        match, opener = self._random.choice(list(zip(action.matches, openers, strict=True)))
        allowed = _allowed_by(match, opener)
        if match.is_compared and match.fields and allowed is not None:
            never = () if isinstance(allowed, str) else allowed
            path = self._path(self._random.choice(match.fields), [0] * len(action.each))
            is_left_out = match.is_always_there and not match.cases and self._random.random() < 0.5
            demand = Demand(among=(None,)) if is_left_out else Demand(never=(None, *never))
            self._demands.setdefault(path, demand)
            self._spoilt_path = path

    def _demand_listing(self, run: RunInstances, action: Action, first: object) -> None:
        """An event that ends something may need an item for each instance that waits for it."""
        if len(action.each) != 1 or action.scope == self._tables.run_scope or action.where:
            return
        distance, index = self.finder.distance, 0 if first is None else 1
        for key, instance, cell in self.finder.targets(run, action):
            if instance is None or key == first or cell.rule:
                continue
            if distance(action.scope, cell.state) == 0 < distance(action.scope, instance.state):
                self._demand_subject(action, [index], key)
                index += 1

    def _demand_subject(self, action: Action, indexes: _Indexes, key: Sequence[Any]) -> bool:
        """Demand that an action takes the event, with a key. Returns whether that can be."""
        wanted = [
            (field, Demand(never=values) if is_negated else Demand(among=values))
            for field, values, is_negated in action.where
        ]
        for (field, is_optional), part in zip(action.key, key, strict=False):
            if part is not NEW:
                wanted.append((field, Demand(among=(stated_value(part),))))
            elif not is_optional:
                wanted.append((field, Demand(is_new=True)))
        if action.each:
            item = (*self._path(action.each[-1], indexes), str(indexes[-1]))
            self._demands.setdefault(item, Demand())
        for field, demand in wanted:
            path = self._path(field, indexes)
            earlier = self._demands.setdefault(path, demand)
            if earlier.among is None and (demand.among is not None or demand.is_new):
                self._demands[path] = demand
            elif earlier.among and demand.among and not set(earlier.among) & set(demand.among):
                return False
        return True

    def _suits_all(self, run: RunInstances, move: Move, event: Any) -> bool:
        """Add the demands of each action in turn, and stop at the first that the event misses."""
        actions, self._is_odd = actions_of(self._tables, move.kind), False
        if not actions:
            return True
        run, readers = self._interpreter.begin_trial(run), self._interpreter.readers
        for action in actions:
            for subject in subjects_of(readers, action, event):
                if any(is_among(readers[f](subject), v) == no for f, v, no in action.where):
                    continue
                is_met = True
                for path, demand in self._demands_of(run, action, subject, move):
                    if self._is_free(path):
                        self._demands[path] = demand
                        value = pointers.lookup(event, pointers.join(path))
                        is_met &= demand.among is not None and is_among(value, demand.among)
                if not is_met:
                    return False
                self._interpreter.apply_to(run, action, subject, move.kind, 0)
        return True

    def _is_free(self, path: FieldPath) -> bool:
        enclosing = (self._demands.get(path[:length]) for length in range(1, len(path)))
        if any(each and len(each.among or ()) == 1 for each in enclosing):  # It is given whole.
            return False
        demand = self._demands.get(path)
        if demand is None:
            return True
        return not (demand.is_new or demand.schema) and len(demand.among or ()) != 1

    def _forbids(self, path: FieldPath, value: Any) -> bool:
        return path == self._spoilt_path and is_among(value, self._demands[path].never)

    def _demands_of(
        self, run: RunInstances, action: Action, subject: Subject, move: Move
    ) -> Iterator[tuple[FieldPath, Demand]]:
        key = read_key(self._interpreter.readers, action.scope, action.key, subject)
        if key is None or (self._follows(action) and action is not move.action):
            return
        indexes, is_meant = self._indexes(action, subject), action is move.action
        paths = [self._path(part.field, indexes) for part in action.key]
        chosen = key[1:] if is_meant else self._choose_key(run, action, key[1:], paths)
        for path, part in zip(paths, chosen, strict=False):
            yield path, Demand(is_new=True) if part is NEW else Demand(among=(stated_value(part),))
        if chosen != key[1:]:
            return
        instance = run.instances.get(key)
        rows = self._tables.scopes[action.scope].rows
        if instance and rows[instance.state].cells[action.column].begins:
            instance = None
        fault = self._fault if is_meant else None
        if instance is None and self._fault is None and not rows[0].cells[action.column].rule:
            yield from self._introductions(move.kind, action, subject, indexes)
        for match, opener in zip(
            action.matches, (instance and instance.values) or (), strict=False
        ):
            yield from self._match_demands(match, opener, subject, indexes)
        if action.join:
            yield from self._join_demands(action, action.join, instance, subject, fault)
        if instance and key in self._history.openers and fault is None:
            event = MadeEvent(move.kind, subject[0])
            yield from self._repeated(
                self._history.openers[key], event, key[0] == self._tables.run_scope
            )

    def _introductions(
        self, kind: str, opening: Action, subject: Subject, indexes: _Indexes
    ) -> Iterator[tuple[FieldPath, Demand]]:
        decided = {test.field for test in opening.where}
        for action in actions_of(self._tables, kind):
            is_sibling = (action.scope, action.each) == (opening.scope, opening.each)
            if is_sibling and opening.each and introduces(self._tables, action):
                for field, values, _ in action.where:
                    if field not in decided and self._interpreter.readers[field](subject) is None:
                        yield self._path(field, indexes), Demand(never=values)

    def _repeated(
        self, opener: MadeEvent, event: MadeEvent, is_run: bool
    ) -> Iterator[tuple[FieldPath, Demand]]:
        """No rule may say so, but an instance keeps the ids and names that it began with."""
        if opener.kind == event.kind and not is_run:  # It may well begin a sibling.
            return
        for steps, value in parts_of(opener.value):
            path = tuple(step for step in steps if isinstance(step, str))
            if not path or path != steps or path in self._ruled or not is_lasting(path[-1]):
                continue
            is_of_event = path == ("id",) and (self._has_payload or opener.kind != event.kind)
            is_of_other = path[-1] == "type" or (is_run and path[-1] in ("name", "role"))
            is_stated = pointers.field_at(event.value, path) is not None
            if is_stated and isinstance(value, str | int) and not (is_of_event or is_of_other):
                yield path, Demand(among=(value,), if_declared=True)

    def _choose_key(
        self, run: RunInstances, action: Action, stated: tuple[Any, ...], paths: list[FieldPath]
    ) -> tuple[Any, ...]:
        """Return the stated key if it breaks no rule, and else one that differs where it may."""
        targets = list(self.finder.targets(run, action))
        is_in_use = any(each.instance and each.key == stated for each in targets)
        keys = []
        for key, _, cell in targets:
            parts = list(zip(key, stated, paths, strict=False))
            if cell.rule or any(self._forbids(path, part) for part, _, path in parts):
                continue
            if key == stated or (not is_in_use and all(a in (b, NEW) for a, b, _ in parts)):
                return stated
            if all(a in (b, NEW) or self._is_free(path) for a, b, path in parts):
                keys.append(tuple(b if b is None and a is NEW else a for a, b, _ in parts))
        return self._random.choice(keys) if keys else stated

    def _match_demands(
        self, match: MatchCheck, opener: Any, subject: Subject, indexes: _Indexes
    ) -> Iterator[tuple[FieldPath, Demand]]:
        readers = self._interpreter.readers
        allowed = _allowed_by(match, opener) if match.is_compared else None
        if allowed is None:
            value = read_first(readers, match.fields, subject)
            self._is_odd |= _belongs_to_other_case(match, opener, value)
            return
        stated = [field for field in match.fields if readers[field](subject) is not None]
        paths = [self._path(field, indexes) for field in stated or match.fields[:1]]
        if self._spoilt_path in paths:
            return
        for path in paths:
            if isinstance(allowed, str):
                if stated:
                    yield path, Demand(schema=self._rules.schemas[allowed])
            elif stated:
                yield path, Demand(among=allowed)
            elif match.cases is None and opener is not None:
                yield path, Demand(among=allowed, if_declared=True)

    def _join_demands(
        self,
        action: Action,
        join: JoinCheck,
        instance: Instance | None,
        subject: Subject,
        fault: str | None,
    ) -> Iterator[tuple[FieldPath, Demand]]:
        """The whole takes in the event's own part, so it waits until a draft has that."""
        text = instance.text.getvalue() if instance and instance.text else ""
        indexes = self._indexes(action, subject)
        paths = [self._path(field, indexes) for field in join.parts]
        if any(map(self._is_free, paths)):
            value = next_part(text, self._random, is_json=wants_json(self._tables, action))
            if fault == "bad-join" and self._tables.scopes[action.scope].joined_json:
                value = SPOILER
        else:
            part = read_first(self._interpreter.readers, join.parts, subject)
            value = text + part if isinstance(part, str) else text
            if fault == "bad-join":  # A verifier must see more than a difference in length.
                value = self._random.choice([f"{value} And more.", f"{value[:-1]}#"])
            paths = [self._path(field, indexes) for field in join.equals]
        for path in paths:
            yield path, Demand(among=(value,), if_declared=True)

    def _indexes(self, action: Action, subject: Subject) -> _Indexes:
        arrays = (self._interpreter.readers[field](subject) for field in action.each)
        return [
            next(index for index, each in enumerate(array) if each is item)
            for array, item in zip(arrays, subject[1:], strict=True)
        ]

    def _path(self, field: int, indexes: _Indexes) -> FieldPath:
        arrays, last, _ = self._tables.fields[field]
        path: FieldPath = ()
        for array, index in zip(arrays, indexes, strict=False):
            path = (*path, *self._tables.fields[array].path, str(index))
        return (*path, *last)


def _allowed_by(match: MatchCheck, opener: Any) -> tuple[Any, ...] | str | None:
    """Return the values that go with an opener's, or a schema's reference. None allows any."""
    if match.cases is None:
        return (stated_value(opener),)
    return match.cases.get(case_name(opener) or "")


def _belongs_to_other_case(match: MatchCheck, opener: Any, value: Any) -> bool:
    """Tell a value that is not compared, but that `cases` has for other openers only.

    If it lists `reply.text.delta`, that also goes for `reply.text.done`.
    """
    if not isinstance(value, str):
        return False
    owners = []
    for name, allowed in (match.cases or {}).items():
        for listed in allowed if isinstance(allowed, tuple) else ():
            family = str(listed).rpartition(".")[0]
            if value == listed or ("." in family and value.startswith(f"{family}.")):
                owners.append(name)
    return bool(owners) and case_name(opener) not in owners
