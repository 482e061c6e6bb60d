"""Finds the arrays in which an event lists what was streamed before it, as a final object does.

A scope shows one by its keys. If one selector has the key `/item/type`, and another goes through
`/output` with the key `/type`, then `/output` lists the objects that came at `/item`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from runwire import pointers
from runwire.order.tables import OrderTables
from runwire.pointers import FieldPath
from runwire.samples.kinds import MadeEvent


class Listing(NamedTuple):
    """An array, and where its items stand in the events that stream them."""

    array: FieldPath
    streamed_at: FieldPath

    def items(self, events: Sequence[MadeEvent]) -> list[Any] | None:
        """Return the last version of each object, or None if they have no ids to tell them by."""
        found = (pointers.field_at(event.value, self.streamed_at) for event in events)
        objects = [each for each in found if isinstance(each, dict)]
        if not all(isinstance(each.get("id"), str | int) for each in objects):
            return None
        return list({each["id"]: each for each in objects}.values())


def listings_of(tables: OrderTables) -> list[Listing]:
    keyed = [action for actions in tables.by_kind.values() for action in actions if action.key]
    found = []
    for listing in keyed:
        if len(listing.each) != 1 or listing.where:
            continue
        inner = tables.fields[listing.key[0].field].path
        for other in keyed:
            path = tables.fields[other.key[0].field].path
            is_streaming = other.scope == listing.scope and not other.each
            if is_streaming and len(path) > len(inner) > 0 and path[-len(inner) :] == inner:
                found.append(Listing(tables.fields[listing.each[0]].path, path[: -len(inner)]))
    return list(dict.fromkeys(found))
