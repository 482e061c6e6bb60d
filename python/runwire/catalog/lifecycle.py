"""Lowers `lifecycle` and `pairs`, which older catalogs have in place of scopes.

A pair becomes the scope `open inside* close`. It is no child of the run, as a task may outlive its
run. A lifecycle is looser than any expression, so it becomes the rows of the run directly:

    state     start          early                    late                     end
    before    during         during, missing-start    before                   ended
    during    during         during                   during                   ended
    ended     during, anew   ended                    after-end, every time    ended

Early kinds are those that must follow a start, and late ones those that must not follow an end.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from runwire.catalog.selectors import read_key, read_selectors, read_severities, with_origins
from runwire.documents.origins import Origin
from runwire.order.expressions import Automaton, automaton_of
from runwire.order.scopes import OrderScope, Selector
from runwire.order.tables import Cell, StateRow

_BEFORE, _DURING, _ENDED = range(3)


def lowered_scopes(
    stream: Mapping[str, Any], origin: Origin, envelope: str, kinds: Collection[str]
) -> tuple[OrderScope, ...]:
    lifecycle, pairs = stream.get("lifecycle", {}), stream.get("pairs", {})
    scopes = []
    if "start" in lifecycle or "end" in lifecycle:
        scopes.append(_run(lifecycle, origin.child("lifecycle"), envelope, kinds))
    # An end forgets what is open, unless that has to be closed.
    forgotten = [n for n, p in pairs.items() if "unclosed" not in read_severities(p, envelope)]
    parents = {}
    if "end" in lifecycle and forgotten:
        end = Selector(origin.child("lifecycle", "end"), tuple(lifecycle["end"]))
        scopes.append(_until_the_end(forgotten, end, taken=pairs))
        parents = dict.fromkeys(forgotten, scopes[-1].name)
    for name, pair in pairs.items():
        scopes.append(_pair(name, pair, origin.child("pairs", name), envelope, parents.get(name)))
    return tuple(scopes)


def lifecycle_kinds(stream: Mapping[str, Any], origin: Origin) -> Iterator[tuple[str, Origin]]:
    """Yield each kind that a lifecycle names, with its place."""
    for role in ("start", "inside", "end", "trailing"):
        kinds = stream.get("lifecycle", {}).get(role, ())
        yield from with_origins(kinds, origin.child("lifecycle", role))


def _run(
    lifecycle: Mapping[str, Any], origin: Origin, envelope: str, kinds: Collection[str]
) -> OrderScope:
    start, end = tuple(lifecycle.get("start", ())), tuple(lifecycle.get("end", ()))
    may_follow_end = (*start, *lifecycle.get("trailing", ()))
    early = [kind for kind in lifecycle.get("inside", kinds) if start and kind not in start]
    late = [kind for kind in kinds if end and kind not in may_follow_end]
    columns = {"start": start, "early": tuple(early), "late": tuple(late), "end": end}
    begin, stay = Cell(_DURING, begins=True), Cell(_DURING)
    guess = Cell(_DURING, "missing-start", begins=True)
    too_late = Cell(_ENDED, "after-end", repeats=True)
    before = (begin, guess, Cell(_BEFORE), Cell(_ENDED, begins=True))
    during = (stay, stay, stay, Cell(_ENDED))
    ended = (begin, Cell(_ENDED), too_late, Cell(_ENDED))
    rows = (
        StateRow(before, start, is_complete=not end, has_ended=False, is_final=False),
        StateRow(during, end, is_complete=not end, has_ended=False, is_final=False),
        StateRow(ended, (), is_complete=True, has_ended=bool(end), is_final=False),
    )
    return OrderScope(
        name="run",
        origin=origin,
        severities=read_severities(lifecycle, envelope),
        events={name: (Selector(origin, each),) if each else () for name, each in columns.items()},
        order=rows,
        is_run=True,
    )


def _until_the_end(children: list[str], end: Selector, taken: Collection[str]) -> OrderScope:
    """Return a parent that reports nothing, and only forgets its children."""
    name, last = _unique("until the end", taken), _unique("end", taken)
    moves = {**dict.fromkeys(children, _DURING), last: _ENDED}
    return OrderScope(
        name=name,
        origin=end.origin,
        severities={},
        events={last: (end,)},
        order=Automaton((moves, moves, {}), frozenset({_ENDED}), tuple(moves)),
    )


def _pair(
    name: str, pair: Mapping[str, Any], origin: Origin, envelope: str, parent: str | None
) -> OrderScope:
    key, severities = read_key(pair.get("key", ())), read_severities(pair, envelope)
    expression = "open inside*" if "inside" in pair else "open"
    if "close" in pair or "unclosed" in severities:
        expression += " close"
    order = automaton_of(expression)
    return OrderScope(
        name=name,
        origin=origin,
        severities=severities,
        events={r: read_selectors(pair.get(r, ()), origin.child(r), key) for r in order.names},
        order=order,
        order_text=expression,
        parent=parent,
        key=key,
        overlaps="close" in pair,
    )


def _unique(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name
