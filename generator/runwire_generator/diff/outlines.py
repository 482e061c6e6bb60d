"""Makes the events from which `diff` builds streams: outlines, with only what the rules read.

For the selector `{kind: delta, where: {/channel: [text]}}` in a scope with the key `/id`, they are
`{"type": "delta", "channel": "text", "id": 1}` and the same with the id 2 and, if the schema
allows that, with none. A scope that compares or joins values gets further outlines, each with one
such value.
"""

import copy
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice, product
from typing import Any, NamedTuple

from runwire.catalog import Catalog, Envelope
from runwire.documents.nodes import SchemaNode
from runwire.model.schema import Schema
from runwire.order.compiler import kinds_taken, resolve
from runwire.order.scopes import SENTINEL, Condition, OrderScope, Selector
from runwire.pointers import FieldPath

_OTHER = "other"
"""A value that a rule is unlikely to list."""
_PARTS = ("a", "[")
"""One that can never become JSON, and one that is only cut short."""
_MAX_KEYS = 12


class EventOutline(NamedTuple):
    kind: str
    members: Any


def outlines(
    catalog: Catalog,
    envelope: Envelope,
    scope: OrderScope,
    key_counts: Mapping[str, int],
    *,
    only_usual: bool = False,
) -> Iterator[EventOutline]:
    """Yield events that a scope takes, the plainest of each selector first.

    `key_counts` says, by scope, how many different keys it gets in one parent.
    """
    ids = _ids(scope, {each.name: each for each in envelope.rules.scopes}, key_counts)
    for selector in scope.selectors:
        for kind in kinds_taken(scope, selector, envelope.rules.tables.by_kind):
            if kind == SENTINEL:
                yield EventOutline(kind, SENTINEL)
                continue
            tagged: dict[str, Any] = {}
            for path, tag in catalog.tags(envelope, kind).items():
                _put(tagged, (path,), tag)
            can_lack = partial(_can_lack_pointer, catalog.event(envelope, kind), selector)
            compared = (p for m in scope.matches if not m.cases for p in (*m.field, *m.opener))
            required = {pointer: 1 for pointer in compared if not can_lack(pointer)}
            settings = [required | each for each in _with_each_key(selector, ids)]
            if not only_usual:
                # An event without a part of its key is skipped, or not, and that can be the change.
                keyless = [{part.pointer: None} for part in selector.key if can_lack(part.pointer)]
                settings += [settings[0] | each for each in (*_changes(scope, selector), *keyless)]
            for setting in settings:
                members = copy.deepcopy(tagged)
                item: dict[str, Any] = {"": {}} if selector.each else {}
                for pointer, value in (item | setting).items():
                    if value is not None and (paths := resolve(pointer, selector.each)):
                        _put(members, paths, value)
                yield EventOutline(kind, members)


def _ids(
    scope: OrderScope, scopes: Mapping[str, OrderScope], counts: Mapping[str, int]
) -> list[range]:
    """Return the values for each part of a scope's key. The first parts are its parent's."""
    ids = _ids(scopes[scope.parent], scopes, counts) if scope.parent else []
    length = max((len(selector.key) for selector in scope.selectors), default=len(scope.key))
    ids += [range(1, 1 + counts.get(scope.name, 1))] * (length - len(ids))
    if ids and scope.first_number is not None:
        ids[-1] = range(scope.first_number, scope.first_number + len(ids[-1]))
    return ids


def _with_each_key(selector: Selector, ids: list[range]) -> list[dict[str, Any]]:
    """Return the usual values by pointer, once for each key."""
    conditions = {each.pointer: _allowed(each)[0] for each in selector.where}
    pointers = [part.pointer for part in selector.key]
    keys = islice(product(*ids[: len(pointers)]), _MAX_KEYS)
    return [dict(zip(pointers, key, strict=True)) | conditions for key in keys]


def _can_lack_pointer(event: Sequence[SchemaNode], selector: Selector, pointer: str) -> bool:
    paths = resolve(pointer, selector.each)
    return paths is None or _can_lack(event, paths)


def _can_lack(nodes: Sequence[SchemaNode], paths: Sequence[FieldPath]) -> bool:
    """Tell whether a value can be absent or null. Each path but the last leads to an array."""
    by_type, (path, *inner) = Schema.of(nodes).by_type, paths
    if not path and inner:
        arrays = by_type.get("array", ())
        return not arrays or any(_can_lack(case.item(0), inner) for case in arrays)
    if not inner and "null" in by_type:
        return True
    return bool(path) and any(
        (path[0] not in case.required and not inner)
        or _can_lack(case.member(path[0]), [path[1:], *inner])
        for case in by_type.get("object", ())
    )


def _changes(scope: OrderScope, selector: Selector) -> list[dict[str, Any]]:
    """Return other values that the rules tell apart, by their pointers."""
    changes = [(each.pointer, value) for each in selector.where for value in _allowed(each)[1:]]
    for match in scope.matches:
        listed = [
            v for case in (match.cases or {}).values() if isinstance(case, tuple) for v in case
        ]
        changes += [(p, value) for p in match.opener for value in match.cases or (1,)]
        changes += [(p, value) for p in match.field for value in (*listed, _OTHER)]
    together = []
    if join := scope.join:
        together = [{part: "a", whole: "a"} for part in join.parts for whole in join.equals]
        changes += [(pointer, part) for pointer in join.parts for part in _PARTS]
        changes += [(pointer, "b") for pointer in join.equals]
    return [{pointer: value} for pointer, value in dict.fromkeys(changes)] + together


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
