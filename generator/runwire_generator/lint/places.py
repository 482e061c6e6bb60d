"""Follows the pointers of a manifest through its schemas."""

from collections.abc import Iterator, Sequence

from runwire import pointers
from runwire.documents.nodes import Nodes
from runwire.model.cases import Case, Others
from runwire.model.schema import Schema
from runwire.order.compiler import resolve
from runwire.order.scopes import Selector


def kind_groups(selector: Selector, kinds: Sequence[str]) -> dict[str, list[str]]:
    """A kind that is named exactly must have each field. Of the others, one is enough."""
    groups = {kind: [kind] for kind in kinds if kind in selector.kinds}
    if others := [kind for kind in kinds if kind not in groups]:
        groups["what it selects"] = others
    return groups


def from_event(selector: Selector, pointer: str) -> str | None:
    """Write a pointer from the top of the event, by way of the first item of each array."""
    paths = resolve(pointer, selector.each)
    return None if paths is None else "/0".join(map(pointers.join, paths))


def places_at(starts: Sequence[Nodes], pointer: str) -> list[Nodes]:
    """Return each place to which a pointer leads in one of some schemas."""
    places = dict.fromkeys(starts)
    for token in pointers.split(pointer):
        found = (_inside(case, token) for case in cases_at(list(places)))
        places = dict.fromkeys(nodes for nodes in found if nodes is not None)
    return list(places)


def cases_at(places: Sequence[Nodes]) -> Iterator[Case]:
    for schema in map(Schema.of, places):
        yield from (case for case in (schema.convention or schema).cases if not case.is_unknown)


def _inside(case: Case, token: str) -> Nodes | None:
    if case.type == "any":
        return ()
    if case.type == "array":
        return case.item(int(token)) if token.isdecimal() else None
    if case.type != "object":
        return None
    is_map = case.others is Others.EXPECTED and not case.fields
    return case.member(token) if is_map or case.declares(token) else None
