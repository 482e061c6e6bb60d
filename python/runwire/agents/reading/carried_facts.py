"""Lets a converted stream be read without the user's catalog that it was converted with.

The first origin of each session has the catalog's `facts` beside it, and each origin has its kind.
That is enough for a catalog that stands in for the real one. Its events are the origins, each with
its kind, time and run put in front, so that it needs none of the real schemas:

    {"time": T, "session_id": S, "payload": {"origin": {"ev": "say"}, "origin_kind": "say"}}
    {"runwire:kind": "say", "runwire:time": T, "runwire:run": S, "ev": "say"}
"""

from functools import lru_cache
from typing import Any

import msgspec

from runwire.agents.producers import interpretable
from runwire.catalog import Catalog
from runwire.catalog.loader import load_from_memory
from runwire.errors import CatalogError
from runwire.input.formats import Format

_KIND, _TIME, _RUN = "runwire:kind", "runwire:time", "runwire:run"
_UNREAD = "runwire:unread"
"""Stands for every kind that no entry takes."""


@lru_cache(maxsize=32)
def facts_to_carry(catalog: Catalog) -> msgspec.Raw | None:
    """Every reader has the built-in catalogs."""
    if catalog.is_built_in or not catalog.facts:
        return None
    return msgspec.Raw(msgspec.json.encode([rule.as_entry() for rule in catalog.facts]))


@lru_cache(maxsize=32)
def stand_in(name: str, carried: bytes) -> Format | None:
    """Return the format of some facts, or None if they are not as `convert` writes them."""
    try:
        entries = msgspec.json.decode(carried, type=list[dict[str, Any]])
        kinds = msgspec.convert([entry.get("kind") for entry in entries], list[list[str]])
        manifest = {
            "name": name,
            "version": "",
            "envelopes": {"main": {"kind": _KIND, "time": _TIME}},
            "stream": {"run": _RUN},
            "facts": entries,
        }
        tags = sorted({_UNREAD}.union(*kinds))
        schema = {"type": "object", "required": [_KIND], "properties": {_KIND: {"enum": tags}}}
        catalog = interpretable(load_from_memory(manifest, schema))
    except (msgspec.DecodeError, RecursionError, CatalogError):
        return None
    return Format(catalog, catalog.main_envelope) if catalog else None


def as_event_of(format: Format, origin: bytes, kind: object, time: object, run: object) -> bytes:
    """Write an origin as an event of a stand-in."""
    is_read = isinstance(kind, str) and kind in format.envelope.kinds
    front = msgspec.json.encode({_KIND: kind if is_read else _UNREAD, _TIME: time, _RUN: run})
    members = origin[1:].lstrip()
    return front if members == b"}" else b"%b,%b" % (front[:-1], members)
