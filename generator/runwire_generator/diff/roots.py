"""Chooses the pairs of whole events that a comparison starts from.

Each kind that both catalogs have is a root, with the schema narrowed to that kind. So are the
branches without a tag. Narrowing hides that a catch-all, or a kind whose tag is optional, may fit a
kind's events as well, so each such overlap gets a root of its own.
"""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from typing import Any

from runwire.catalog import Catalog, Envelope
from runwire.documents import keywords
from runwire.documents.nodes import (
    NOTHING,
    Nodes,
    SchemaNode,
    changed,
    examples_of,
    flatten,
    reachable,
)
from runwire.model.cases import Case
from runwire.model.schema import written_cases
from runwire.pointers import FieldPath
from runwire.samples import events
from runwire_generator.diff import overlaps
from runwire_generator.diff.changes import OLD_READERS, OLD_STREAMS
from runwire_generator.diff.comparison import SAME_VALUE, Comparison
from runwire_generator.diff.graph import EventRoot, SchemaPair

_MOST_UNIONS = 2


def have_like_kinds(old: Catalog, new: Catalog) -> bool:
    """Otherwise kinds cannot be paired by name, and whole events are compared."""
    if not (old.has_source and new.has_source):
        return True
    tag = old.main_envelope.kind
    if tag != new.main_envelope.kind:
        return False
    are_single = len(old.kinds) == len(new.kinds) == 1
    return bool(tag) or not (are_single or old.kinds.keys().isdisjoint(new.kinds))


def event_roots(old: Catalog, new: Catalog, comparison: Comparison) -> dict[SchemaPair, EventRoot]:
    found: dict[SchemaPair, EventRoot] = {}

    def add(was: Nodes, now: Nodes, root: EventRoot) -> SchemaPair:
        pair = comparison.pair(was, now)
        earlier = found[pair].kinds if pair in found else ()
        found[pair] = root._replace(kinds=(*earlier, *root.kinds))
        return pair

    if not have_like_kinds(old, new):
        add((old.main_envelope.schema,), (new.main_envelope.schema,), EventRoot((), ""))
        return found
    shared_kinds = [kind for kind in old.kinds if kind in new.kinds]
    for before, after in _envelope_pairs(old, new):
        for kind in shared_kinds:
            examples = {
                OLD_STREAMS: _examples(old, before, kind),
                OLD_READERS: _examples(new, after, kind),
            }
            was, now = old.event(before, kind), new.event(after, kind)
            pair = add(was, now, EventRoot((kind,), after.name, examples))
            if old.conventions and new.conventions and after.body:
                was, now = old.kinds[kind].nodes, new.kinds[kind].nodes
                comparison.link(pair, was, now, "convention", after.body[-1])
        was, now = _untagged(old, before), _untagged(new, after)
        if (was, now) != (NOTHING, NOTHING):
            add(was, now, EventRoot((), after.name))
    for name in old.documents.keys() & new.documents.keys():
        add((old.documents[name].schema,), (new.documents[name].schema,), EventRoot((), name))
    found.update(_hidden_overlaps(old, new, comparison, OLD_STREAMS))
    found.update(_hidden_overlaps(new, old, comparison, OLD_READERS))
    return found


def cases_outside_roots(catalog: Catalog) -> list[Case]:
    """Return what a tagged branch allows beside its kinds: other types, or unlisted tags."""
    envelope = catalog.main_envelope
    if not (catalog.has_source and envelope.kind):
        return []
    tagged = _pruned(
        envelope.schema, lambda branches: [b for b in branches if b not in envelope.untagged]
    )
    return list(_without_kind((tagged,), envelope.kind, _MOST_UNIONS))


def _without_kind(nodes: Nodes, path: FieldPath, depth: int) -> Iterator[Case]:
    for case in written_cases(nodes):
        if case.type == "object" and _lists_its_tags(case, path):
            continue
        union = next((limit for keyword, limit in case.limits if keyword in keywords.UNIONS), None)
        if union is None or depth == 0:
            yield case
            continue
        for branch in union.children():  # The tags may be in a union that stays a limit.
            inner = _without_kind((branch, *case.apart_from(union)), path, depth - 1)
            yield from (each for each in inner if each.type == case.type)


def _lists_its_tags(case: Case, path: FieldPath) -> bool:
    inner = written_cases(case.member(path[0]))
    if len(path) == 1:
        return all(each.values is not None and each.type != "null" for each in inner)
    return all(each.type == "object" and _lists_its_tags(each, path[1:]) for each in inner)


def _hidden_overlaps(
    writer: Catalog, reader: Catalog, comparison: Comparison, whom: str
) -> Iterator[tuple[SchemaPair, EventRoot]]:
    written, read = (writer.main_envelope.schema,), (reader.main_envelope.schema,)
    # The branches that runwire makes for a folder never overlap.
    if not reader.has_source or not comparison.one_ofs(read):
        return
    if comparison.is_unchanged(written, read, whom):
        return
    finder = overlaps.OverlapFinder(comparison, written, read, whom)
    mine, theirs = writer.main_envelope, reader.main_envelope
    has_catch_all = bool(theirs.untagged) or theirs.takes_unknown_kinds
    is_told_by_tag = not (has_catch_all or mine.may_lack_tag)
    for kind in [None] if is_told_by_tag else [*writer.kinds, None]:
        cases = written_cases(_narrowed(writer, kind))
        found = finder.of(cases if kind else [*cases, *cases_outside_roots(writer)])
        if not found:
            continue
        narrowed = reachable(_narrowed(reader, kind), SAME_VALUE)
        seen = {branch.origin for node in narrowed for branch in node.branches("oneOf")}
        pair = SchemaPair((), (), is_compared=True)
        for each in found:
            if not all(branch.origin in seen for branch in each.branches):
                suspects = partial(overlaps.suspects_of, [each])
                pair.edits.append(overlaps.overlap_edit(each.union, whom, suspects))
        yield pair, EventRoot((kind,) if kind else (), "")


def _narrowed(catalog: Catalog, kind: str | None) -> Nodes:
    if kind is None:
        return _untagged(catalog, catalog.main_envelope)
    if kind not in catalog.kinds:
        return NOTHING
    return catalog.event(catalog.main_envelope, kind)


def _envelope_pairs(old: Catalog, new: Catalog) -> list[tuple[Envelope, Envelope]]:
    if old.has_source or new.has_source:
        return [(old.main_envelope, new.main_envelope)]
    shared = [name for name in old.envelopes if name in new.envelopes]
    return [(old.envelopes[name], new.envelopes[name]) for name in shared]


def _examples(catalog: Catalog, envelope: Envelope, kind: str) -> list[Any]:
    """An envelope's example reads better than made-up values."""
    is_shown = not catalog.has_source and envelope.body and examples_of(envelope.written)
    return [events.wrap(catalog, envelope, kind, {})] if is_shown else []


def _untagged(catalog: Catalog, envelope: Envelope) -> Nodes:
    are_kinds = not all(kind.is_tagged for kind in catalog.kinds.values())  # As messages are.
    return NOTHING if are_kinds or not envelope.untagged else untagged_nodes(envelope)


@lru_cache(maxsize=4)
def untagged_nodes(envelope: Envelope) -> Nodes:
    """Return the schema with only the branches that have no tag, and what stands beside them."""
    untagged = set(envelope.untagged)

    def leading(branches: list[SchemaNode]) -> list[SchemaNode]:
        return [b for b in branches if not untagged.isdisjoint(reachable([b], SAME_VALUE))]

    for node in reachable([envelope.schema], SAME_VALUE):
        beside = [each.branches(k) for each in flatten([node]) for k in keywords.UNIONS]
        if len([branches for branches in beside if leading(branches)]) > 1:
            # An event can take a tagged branch of one union, and an untagged one of the other.
            return (envelope.schema,)
    return (_pruned(envelope.schema, lambda branches: leading(branches) or branches),)


def _pruned(schema: SchemaNode, keep: Callable[[list[SchemaNode]], list[SchemaNode]]) -> SchemaNode:
    """Return a schema with only some branches of each of its unions."""

    @cache
    def prune(node: SchemaNode) -> SchemaNode:
        kept = {k: keep(node.branches(k)) for k in keywords.UNIONS if k in node.schema}
        if any(branches != node.branches(keyword) for keyword, branches in kept.items()):
            node = SchemaNode(
                node.origin, node.schema | {k: b or [*NOTHING] for k, b in kept.items()}
            )
        return changed(node, prune, SAME_VALUE)

    return prune(schema)
