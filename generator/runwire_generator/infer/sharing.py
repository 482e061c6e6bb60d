"""Finds the fields that the users of a shared schema already have.

    Base   {"meta": {"properties": {"u": ...}}}
    A      Base, and {"meta": {"properties": {"v": a string}}}
    B      Base

An event of B with `"meta": {"v": 1}` adds `v` to Base. As an integer there, it would refuse valid
events of A, so it is written without a type.
"""

from collections import defaultdict
from collections.abc import Iterator

from runwire.catalog import Catalog
from runwire.documents.nodes import Nodes, SchemaNode, flatten
from runwire.documents.origins import Origin
from runwire.model.cases import Case
from runwire.model.schema import Schema

_MOST_SCHEMAS = 20_000
"""Mergers of recursive types can be exponentially many."""


def names_in_use(catalog: Catalog) -> dict[Origin, set[str]]:
    """Return, by schema, the fields of every object that it helps to describe."""
    found: dict[Origin, set[str]] = defaultdict(set)
    pending = [envelope.events for envelope in catalog.envelopes.values()]
    seen: set[frozenset[SchemaNode]] = set()
    for schema in pending:
        for case in (schema.convention or schema).cases:
            if case.type == "object":
                for node in case.flat:
                    found[node.origin].update(case.fields, case.conditional_fields)
            for nodes in _inside(case):
                key = frozenset(node for node in flatten(nodes) if node.schema)
                if key not in seen and len(seen) < _MOST_SCHEMAS:
                    seen.add(key)
                    pending.append(Schema.of(nodes))
    return found


def _inside(case: Case) -> Iterator[Nodes]:
    if case.type == "object":
        yield from (*case.fields.values(), *case.conditional_fields.values())
        yield from (*case.patterns.values(), case.rest)
    elif case.type == "array":
        yield from map(case.item, range(len(case.items.prefix) + 1))
