"""Compares what two schemas of whole events allow besides their kinds."""

from collections.abc import Iterator

from jsonschema_rs.canonical import Containment
from msgspec.structs import replace

from runwire.catalog import Catalog
from runwire.catalog.bundle import bundled
from runwire.catalog.keywords import Schema
from runwire.catalog.parts import Part
from runwire_generator.diff.changes import BINDINGS, OLD_READERS, OLD_STREAMS, Change
from runwire_generator.diff.verdicts import containment


def aligned(old: Catalog, new: Catalog) -> Catalog:
    """Return the new catalog. A lone kind that is only named after its file keeps its old name."""
    if any(c.main_envelope.kind or len(c.kinds) != 1 for c in (old, new)):
        return new
    [name], [kind], envelope = old.kinds, new.kinds.values(), new.main_envelope
    envelope = replace(envelope, records={name: envelope.records[kind.name]})
    return replace(new, kinds={name: replace(kind, name=name)}, envelopes={envelope.name: envelope})


def root_changes(old: Catalog, new: Catalog) -> Iterator[Change]:
    before, after = old.main_envelope, new.main_envelope
    was, now = _untagged(old), _untagged(new)
    if was != now:
        directions = {OLD_STREAMS: (now, was), OLD_READERS: (was, now)}
        breaks = [
            whom for whom, pair in directions.items() if containment(*pair) != Containment.YES
        ]
        yield Change("untagged-changed:events", "the branches without a tag change", breaks=breaks)
    if before.kind and after.kind and before.takes_unknown_kinds != after.takes_unknown_kinds:
        if after.takes_unknown_kinds:
            yield Change("union-opened:events", "an unknown kind is now valid")
        else:
            yield Change("union-closed:events", "an unknown kind is an error", breaks=[BINDINGS])


def _untagged(catalog: Catalog) -> Schema:
    envelope = catalog.main_envelope
    are_kinds = not all(kind.is_tagged for kind in catalog.kinds.values())  # As messages are.
    branches = [] if are_kinds else list(envelope.untagged)
    return bundled(Part(envelope.schema.origin, {"anyOf": branches} if branches else {"type": []}))
