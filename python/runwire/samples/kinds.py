"""Makes up single events of a catalog's kinds, and says whether `validate` would object to one."""

from random import Random
from typing import Any

from runwire import pointers
from runwire.catalog import Catalog, Envelope
from runwire.catalog.catalog import kind_tags
from runwire.documents.nodes import Nodes
from runwire.order.scopes import SENTINEL
from runwire.pointers import FieldPath
from runwire.samples.events import example_events
from runwire.samples.plausible import changes_with_time, is_id, is_lasting
from runwire.samples.sampler import NO_VALUE
from runwire.samples.values import ANY_VALUE, Demand, Demands, ValueMaker
from runwire.validation.explain.explainer import Explainer


class KindEvents:
    """The events of one envelope."""

    def __init__(
        self, catalog: Catalog, envelope: Envelope, maker: ValueMaker, random: Random
    ) -> None:
        self._catalog, self._envelope = catalog, envelope
        self._maker, self._random = maker, random
        self._faults_of = Explainer().check_of(envelope.events)
        self._nodes: dict[str, Nodes] = {}
        self._examples: dict[str, list[Any]] = {}
        self.has_payload = envelope.payload is not None
        rules = envelope.rules
        named = () if rules.lists_all_kinds else rules.kinds
        self.names = [kind for kind in named or catalog.kinds if kind != SENTINEL]
        """Where a schema takes any kind, those that its rules name."""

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

    def draft(self, kind: str, demands: Demands, template: Any, *, is_opening: bool) -> Any:
        """Return an event after one of the kind's examples and a template, or else `NO_VALUE`."""
        if kind not in self._examples:
            is_listed = kind in self._catalog.kinds
            examples = example_events(self._catalog, self._envelope, kind) if is_listed else []
            self._examples[kind] = [self._as_template(example) for example in examples]
        if self._examples[kind] and self._random.random() < 0.8:
            template = _merged(self._random.choice(self._examples[kind]), template)
        event = self._maker.make(self._nodes_of(kind), demands, template, is_opening=is_opening)
        return self._with_tag_first(event)

    def redraft(self, kind: str, demands: Demands, event: Any, *, is_opening: bool) -> Any:
        """Change as little of an event as further demands need."""
        for path, demand in demands.items():
            if demand.schema or demand.is_new:
                _blank(event, path, only_containers=True)
        nodes = self._nodes_of(kind)
        event = self._maker.make(nodes, demands, event, is_opening=is_opening, has_all_fields=True)
        return self._with_tag_first(event)

    def is_clean(self, kind: str, event: Any) -> bool:
        """Tell whether an event is valid, of this kind, and free of drift."""
        if not self._maker.sampler.fits((self._envelope.schema,), event) or self._faults_of(event):
            return False
        return self._catalog.kind_of(self._envelope, event) == kind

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
        return _without_ids_and_times(example)

    def _with_tag_first(self, event: Any) -> Any:
        path = self._envelope.kind
        if event is NO_VALUE or not (path and isinstance(event, dict) and path[0] in event):
            return event
        return {path[0]: None, **event}


def identity_of(opener: Any, has_payload: bool = False) -> Any:
    """Return what later events of an instance repeat of its first, such as ids and names."""
    if not isinstance(opener, dict):
        return ANY_VALUE
    kept = {}
    for name, member in opener.items():
        if isinstance(member, dict):
            kept[name] = identity_of(member)
        elif is_lasting(name) and member is not None and not has_payload:
            kept[name] = member  # Beside a payload, an id is that of the event itself.
    return {name: member for name, member in kept.items() if member != {}}


def _without_ids_and_times(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_ids_and_times(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        name: ANY_VALUE
        if isinstance(member, str | int | float) and (is_id(name) or changes_with_time(name))
        else _without_ids_and_times(member)
        for name, member in value.items()
    }


def _merged(base: Any, over: Any) -> Any:
    if isinstance(base, dict) and isinstance(over, dict):
        return base | {name: _merged(base.get(name), member) for name, member in over.items()}
    return base if over is ANY_VALUE else over


def _blank(event: Any, path: FieldPath, only_containers: bool) -> None:
    holder = pointers.lookup(event, pointers.join(path[:-1]))
    if isinstance(holder, dict) and isinstance(holder.get(path[-1]), dict | list):
        holder[path[-1]] = ANY_VALUE
