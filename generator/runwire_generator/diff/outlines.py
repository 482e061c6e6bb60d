"""Makes the events from which `diff` builds streams: outlines, with only what the rules read.

For the selector `{kind: delta, where: {/channel: [text]}}` in a scope with the key `/id`, they are
`{"type": "delta", "channel": "text", "id": 1}` and the same with the id 2. A scope that compares
or joins values gets further outlines, each with one such value.
"""

import copy
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from runwire.catalog import Catalog, Envelope
from runwire.order.compiler import kinds_taken, resolve
from runwire.order.scopes import SENTINEL, Condition, OrderScope, Selector

_OTHER = "other"
"""A value that a rule is unlikely to list."""
_PARTS = ("a", "[")
"""One that can never become JSON, and one that is only cut short."""


class EventOutline(NamedTuple):
    kind: str
    members: Any


def outlines(
    catalog: Catalog, envelope: Envelope, scope: OrderScope, *, only_usual: bool = False
) -> Iterator[EventOutline]:
    """Yield events that a scope takes, the plainest of each selector first."""
    first = scope.first_number
    ids = (1, 2) if first is None else (first, first + 1)
    for selector in scope.selectors:
        for kind in kinds_taken(scope, selector, envelope.rules.tables.by_kind):
            if kind == SENTINEL:
                yield EventOutline(kind, SENTINEL)
                continue
            tagged: dict[str, Any] = {}
            for path, tag in catalog.tags(envelope, kind).items():
                _put(tagged, (path,), tag)
            for settings in islice(_settings(scope, selector, ids), 1 if only_usual else None):
                members = copy.deepcopy(tagged)
                item: dict[str, Any] = {"": {}} if selector.each else {}
                for pointer, value in (item | settings).items():
                    if value is not None and (paths := resolve(pointer, selector.each)):
                        _put(members, paths, value)
                yield EventOutline(kind, members)


def _settings(
    scope: OrderScope, selector: Selector, ids: tuple[int, int]
) -> Iterator[dict[str, Any]]:
    """Yield values by pointer: the usual ones, and then those with one thing changed."""
    usual: dict[str, Any] = {part.pointer: ids[0] for part in selector.key}
    usual |= {each.pointer: _allowed(each)[0] for each in selector.where}
    yield usual
    changes: list[tuple[str, Any]] = [(part.pointer, ids[1]) for part in selector.key]
    changes += [(each.pointer, value) for each in selector.where for value in _allowed(each)[1:]]
    for match in scope.matches:
        listed = [
            v for case in (match.cases or {}).values() if isinstance(case, tuple) for v in case
        ]
        changes += [(p, value) for p in match.opener for value in match.cases or (1,)]
        changes += [(p, value) for p in match.field for value in (*listed, _OTHER)]
    if join := scope.join:
        changes += [(pointer, part) for pointer in join.parts for part in _PARTS]
        changes += [(pointer, "b") for pointer in join.equals]
    for pointer, value in dict.fromkeys(changes):
        yield {**usual, pointer: value}


def _allowed(condition: Condition) -> list[Any]:
    if condition.is_negated:
        return [value for value in (_OTHER, None) if value not in condition.values] or [0]
    return list(condition.values) or [None]


def _put(members: dict[str, Any], paths: tuple[tuple[str, ...], ...], value: Any) -> None:
    """Set a value, unless another is in its way. Each path but the last leads to an array."""
    steps: list[str | int] = [*paths[0]]
    for path in paths[1:]:
        steps += [0, *path]
    holder: Any = members
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        inner = copy.copy(value) if following is None else [] if following == 0 else {}
        if isinstance(holder, dict) and isinstance(step, str):
            holder = holder.setdefault(step, inner)
        elif isinstance(holder, list) and step == 0:
            holder[:] = holder or [inner]
            holder = holder[0]
        else:
            return
