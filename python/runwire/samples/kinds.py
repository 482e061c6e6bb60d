"""Makes up single events of a catalog's kinds, and says whether `validate` would object to one."""

import json
from functools import lru_cache
from random import Random
from typing import Any, NamedTuple

from runwire import pointers
from runwire.catalog import Catalog, Envelope
from runwire.catalog.catalog import kind_tags
from runwire.documents.nodes import Nodes
from runwire.order.scopes import SENTINEL
from runwire.pointers import FieldPath
from runwire.samples.edits import parts_of, replaced
from runwire.samples.events import example_events
from runwire.samples.plausible import PlausibleScalars
from runwire.samples.sampler import NO_VALUE
from runwire.samples.values import ANY_VALUE, Demand, Demands, IfListed, ValueMaker
from runwire.validation.event_checks import EventChecks


class MadeEvent(NamedTuple):
    """One event of a sample. The sentinel has the kind `[DONE]`, and no value."""

    kind: str
    value: Any


def lone_event(catalog: Catalog, kind: str) -> Any:
    """Return a made-up event of a kind, which is the same each time, or else `NO_VALUE`."""
    random = Random(kind)
    events = KindEvents(
        catalog, catalog.main_envelope, ValueMaker(random, PlausibleScalars(random)), random
    )
    drafts = (events.draft(kind, events.demands(kind), is_opening=False) for _ in range(4))
    return next((e for e in drafts if e is not NO_VALUE and events.is_clean(kind, e)), NO_VALUE)


class KindEvents:
    """The events of one envelope."""

    def __init__(
        self, catalog: Catalog, envelope: Envelope, maker: ValueMaker, random: Random
    ) -> None:
        self._catalog, self._envelope = catalog, envelope
        self._maker, self._random = maker, random
        self._checks = _checks_of(catalog, envelope)
        self._nodes: dict[str, Nodes] = {}
        self._examples: dict[str, list[Any]] = {}
        rules = envelope.rules
        named = () if rules.lists_all_kinds else rules.kinds
        self.names = (
            [kind for kind in named if kind != SENTINEL] or list(catalog.kinds) or ["event"]
        )
        """Where a schema takes any kind, those that its rules name, or else a made-up one."""

    def demands(self, kind: str) -> dict[FieldPath, Demand]:
        """Return what makes an event one of a kind, in the current version."""
        catalog, envelope = self._catalog, self._envelope
        known = catalog.kinds.get(kind)
        tags = catalog.tags(envelope, kind) if known else kind_tags(envelope.kind, {}, kind)
        demands = {path: Demand(among=(tag,)) for path, tag in tags.items()}
        if known and known.key:
            demands[known.key,] = Demand()
        if envelope.body:
            demands[envelope.body] = Demand(if_declared=True)
        if version := envelope.version:
            demands[version.field,] = Demand(among=(version.current,), if_declared=True)
        if envelope.time:
            demands[envelope.time] = Demand(if_declared=True)
        return demands

    def draft(self, kind: str, demands: Demands, *, is_opening: bool) -> Any:
        """Return an event, mostly in the shape of an example of its kind, or else `NO_VALUE`."""
        if kind not in self._examples:
            is_listed = kind in self._catalog.kinds
            examples = example_events(self._catalog, self._envelope, kind) if is_listed else []
            self._examples[kind] = [self._as_template(example) for example in examples]
        template = ANY_VALUE
        if self._examples[kind] and self._random.random() < 0.7:
            template = self._random.choice(self._examples[kind])
        event = self._maker.make(self._nodes_of(kind), demands, template, is_opening=is_opening)
        return self._with_tag_first(event)

    def redraft(self, kind: str, demands: Demands, event: Any, *, is_opening: bool) -> Any:
        """Change as little of an event as further demands need."""
        for path, part in list(parts_of(event)):
            demand = demands.get(tuple(map(str, path)))
            if demand and (demand.schema or demand.is_new) and isinstance(part, dict | list):
                event = replaced(event, path, ANY_VALUE)
                break
        nodes = self._nodes_of(kind)
        event = self._maker.make(nodes, demands, event, is_opening=is_opening, has_all_fields=True)
        return self._with_tag_first(event)

    def is_clean(self, kind: str, event: Any) -> bool:
        """Tell whether an event is valid, of this kind, and free of drift."""
        if not self._checks.is_valid(json.dumps(event).encode()):
            return False
        if self._checks.faults(event, is_valid=True):
            return False
        found = self._catalog.kind_of(self._envelope, event)
        return found == kind or (found is None and len(self.names) == 1)

    def _nodes_of(self, kind: str) -> Nodes:
        if kind not in self._nodes:
            is_listed = kind in self._catalog.kinds
            envelope = self._envelope
            nodes = self._catalog.event(envelope, kind) if is_listed else (envelope.schema,)
            self._nodes[kind] = nodes
        return self._nodes[kind]

    def _as_template(self, example: Any) -> Any:
        """Only the body of an example is its author's; `example_events` made up the rest."""
        if body := self._envelope.body:
            example = pointers.with_field({}, body, pointers.field_at(example, body))
        return _shape_of(example)

    def _with_tag_first(self, event: Any) -> Any:
        path = self._envelope.kind
        if event is NO_VALUE or not (path and isinstance(event, dict) and path[0] in event):
            return event
        return {path[0]: None, **event}


@lru_cache(maxsize=8)
def _checks_of(catalog: Catalog, envelope: Envelope) -> EventChecks:
    return EventChecks(catalog, envelope)


def _shape_of(value: Any) -> Any:
    """Keep an example's fields and listed values. Its other values would repeat in every event."""
    if isinstance(value, list):
        return [_shape_of(item) for item in value]
    if isinstance(value, dict):
        return {name: _shape_of(member) for name, member in value.items()}
    if isinstance(value, str):
        return IfListed(value)
    return value if value is None or isinstance(value, bool) else ANY_VALUE
