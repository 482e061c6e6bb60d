"""Compares the limits of two objects or two arrays, and follows the conditions among them.

If `{"if": C, "then": A}` becomes `{"if": C, "then": B}`, the values for which C holds get a pair of
their own, with A on one side and B on the other. A union that stays a limit is followed in the same
way, branch by branch. Any other change to a limit is one edit.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from runwire.documents import keywords
from runwire.documents.nodes import (
    NOTHING,
    NOWHERE,
    Nodes,
    SchemaNode,
    as_node,
    flatten,
    reachable,
    without,
)
from runwire.model.cases import Case
from runwire.model.schema import cases_of, written_cases
from runwire.samples.sampler import NO_VALUE
from runwire_generator.diff import limits
from runwire_generator.diff.blame import subject_of
from runwire_generator.diff.changes import OLD_READERS, OLD_STREAMS
from runwire_generator.diff.comparison import SAME_VALUE, Comparison
from runwire_generator.diff.coverage import CONTAINER_TYPES, is_taken
from runwire_generator.diff.graph import SchemaEdit, SchemaPair, Suspects

_MOST_KEYS = 200
_FOLLOWED = ("if", "then", "else", *keywords.UNIONS)
_OF_TYPE = {name: SchemaNode(NOWHERE, {"type": name}) for name in CONTAINER_TYPES}


def limit_edits(
    comparison: Comparison, pair: SchemaPair, old: Case, new: Case
) -> Iterator[SchemaEdit]:
    was, now = limits.differing(old.limits, new.limits, comparison.is_same)
    for before, after in limits.take_equal(was, now, comparison.is_same, only="if"):
        _link_outcomes(comparison, pair, before, after)
    for before, after in _take_unions(was, now):
        yield from _branch_edits(comparison, pair, before, after)
    if was or now:
        origin = (now or was)[0][1].origin
        message = f"for {subject_of(origin)}, {limits.described(was, now)}"
        suspects: dict[str, Suspects] = {
            OLD_STREAMS: partial(_outside_limits, comparison, old, now, OLD_STREAMS),
            OLD_READERS: partial(_outside_limits, comparison, new, was, OLD_READERS),
        }
        yield SchemaEdit("limits-changed", origin, message, suspects)


def _link_outcomes(
    comparison: Comparison, pair: SchemaPair, old: SchemaNode, new: SchemaNode
) -> None:
    old_base, new_base = _bases(pair, old, new)
    for names, word in ((("then", "if"), "where"), (("else",), "unless")):
        outcomes = [*old.children(names[:1]), *new.children(names[:1])]
        if outcomes:
            words = f" {word} {limits.condition(new)}"
            comparison.conditions |= dict.fromkeys(flatten(outcomes), words)
            was, now = ([side.child(n) for n in names if n in side.schema] for side in (old, new))
            comparison.link(pair, (*was, *old_base), (*now, *new_base), "condition")


def _take_unions(
    was: list[limits.CaseLimit], now: list[limits.CaseLimit]
) -> Iterator[tuple[SchemaNode, SchemaNode]]:
    """Take out of both lists each union of variants that has stayed where it was."""
    for old in list(was):
        for new in now:
            is_in_place = old[1].origin.pointer == new[1].origin.pointer
            if is_in_place and _has_variants(*old) and _has_variants(*new):
                was.remove(old)
                now.remove(new)
                yield old[1], new[1]
                break


def _has_variants(keyword: str, limit: SchemaNode) -> bool:
    """A union that only requires fields, as in "one of these two", has none."""
    inside = reachable([limit], SAME_VALUE) if keyword in keywords.UNIONS else []
    return any(node.fields or "items" in node.schema for node in inside)


def _branch_edits(
    comparison: Comparison, pair: SchemaPair, old: SchemaNode, new: SchemaNode
) -> Iterator[SchemaEdit]:
    """Compare a union as if it were an `anyOf`. `overlaps` answers for the rest."""
    old_base, new_base = _bases(pair, old, new)
    removed, added = list(old.children()), list(new.children())
    before, after = ([(b, *old_base) for b in removed], [(b, *new_base) for b in added])
    for are_partners in (lambda a, b: comparison.is_same((a,), (b,)), _have_same_tags):
        for was in list(removed):
            if now := next((each for each in added if are_partners(was, each)), None):
                removed.remove(was)
                added.remove(now)
                if not comparison.is_same((was,), (now,)):
                    comparison.link(pair, (was, *old_base), (now, *new_base), "condition")
    for what, whom, branches, base, readers in (
        ("removed", OLD_STREAMS, removed, old_base, after),
        ("added", OLD_READERS, added, new_base, before),
    ):
        for branch in branches:
            if cases := written_cases((branch, *base)):
                message = f"for {subject_of(new.origin)}, a variant is {what}"
                suspects = {whom: partial(_untaken, comparison, cases, readers, whom)}
                is_removed = what == "removed"
                yield SchemaEdit(f"variant-{what}", branch.origin, message, suspects, is_removed)


def _have_same_tags(old: SchemaNode, new: SchemaNode) -> bool:
    """Branches without tags go together if they stand in the same place."""
    was, now = (
        {
            item
            for case in cases_of((branch,))
            for item in case.constants.items()
            if len(item[1]) == 1
        }
        for branch in (old, new)
    )
    return was == now and (bool(was) or old.origin.pointer == new.origin.pointer)


def _untaken(
    comparison: Comparison, cases: list[Case], readers: list[Nodes], whom: str
) -> list[Any] | None:
    left = [c for c in cases if not any(is_taken(comparison, c, each, whom) for each in readers)]
    return [value for case in left for value in comparison.some(case)] if left else None


def _bases(pair: SchemaPair, *followed: SchemaNode) -> list[Nodes]:
    """Return the schemas of both cases without conditions and unions, which would multiply.

    A writer may still write the fields that those declare, so they stay on under an `if` that never
    holds.
    """
    cases: tuple[Case, Case] = pair.sides(OLD_STREAMS)
    others = [
        limit
        for case in cases
        for keyword, limit in case.limits
        if keyword in _FOLLOWED and limit not in followed
    ]
    shared = [_OF_TYPE[cases[0].type]]
    if others:
        shared.append(SchemaNode(NOWHERE, {"if": NOTHING[0], "then": as_node(others)}))
    return [(*(without(node, *_FOLLOWED) for node in case.flat), *shared) for case in cases]


def _outside_limits(
    comparison: Comparison, writer: Case, demands: Sequence[limits.CaseLimit], whom: str
) -> list[Any] | None:
    wanted = tuple(limit for _, limit in demands if not _never_applies(writer, limit))
    if all(_always_meets(comparison, writer, limit, whom) for limit in wanted):
        return None
    sampler = comparison.sampler
    values = list(sampler.values(writer, [limit.schema for limit in wanted]))
    # What sets off a condition, or breaks a ban, is seldom in the plainest values.
    for hint in (child for limit in wanted for child in limit.children(("if", "not"))):
        for case in written_cases((hint, *writer.flat)):
            if case.type == writer.type:
                values += comparison.some(case)
    if any("propertyNames" in limit.schema for limit in wanted):
        for key in sampler.keys(writer, _MOST_KEYS):
            if (member := sampler.one(writer.member(key))) is not NO_VALUE:
                values += ({**base, key: member} for base in comparison.some(writer))
    return [value for value in values if value is not NO_VALUE and not sampler.fits(wanted, value)]


def _always_meets(comparison: Comparison, writer: Case, limit: SchemaNode, whom: str) -> bool:
    if limits.covers(limit, limits.outline(writer)):
        return True
    branches = limit.children(keywords.UNIONS)
    return any(is_taken(comparison, writer, (branch,), whom) for branch in branches)


def _unconditional(case: Case) -> Nodes:
    return tuple(without(node, "if", "then", "else") for node in case.flat)


def _never_applies(writer: Case, limit: SchemaNode) -> bool:
    """A condition on a tag that the writer does not have, such as that of a new kind."""
    if "if" not in limit.schema or "else" in limit.schema:
        return False
    meeting = cases_of((limit.child("if"), *_unconditional(writer)))
    return not any(case.type == writer.type for case in meeting)
