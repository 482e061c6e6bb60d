"""Compares the limits of two objects or two arrays, and follows the conditions among them.

If `{"if": C, "then": A}` becomes `{"if": C, "then": B}`, the values for which C holds get a pair of
their own, with A on one side and B on the other. Any other change to a limit is one edit.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from runwire.documents.nodes import SchemaNode, flatten
from runwire.model.options import Case, Nodes, cases_of, without, written_cases
from runwire_generator.diff import limits
from runwire_generator.diff.blame import subject_of
from runwire_generator.diff.changes import OLD_READERS, OLD_STREAMS
from runwire_generator.diff.comparison import Comparison
from runwire_generator.diff.graph import SchemaEdit, SchemaPair, Suspects
from runwire_generator.samples.sampler import NO_VALUE

_MOST_KEYS = 200


def limit_edits(
    comparison: Comparison, pair: SchemaPair, old: Case, new: Case
) -> Iterator[SchemaEdit]:
    was, now = limits.differing(old.limits, new.limits, comparison.is_same)
    for before, after in limits.take_equal(was, now, comparison.is_same, only="if"):
        for keyword, word in (("then", "where"), ("else", "unless")):
            if keyword in before.schema or keyword in after.schema:
                outcomes = flatten([*before.children([keyword]), *after.children([keyword])])
                words = f" {word} {limits.condition(after)}"
                comparison.conditions |= dict.fromkeys(outcomes, words)
                sides = _outcome(old, before, keyword), _outcome(new, after, keyword)
                comparison.link(pair, *sides, "condition")
    if was or now:
        origin = (now or was)[0][1].origin
        message = f"for {subject_of(origin)}, {limits.described(was, now)}"
        suspects: dict[str, Suspects] = {
            OLD_STREAMS: partial(_outside_limits, comparison, old, now),
            OLD_READERS: partial(_outside_limits, comparison, new, was),
        }
        yield SchemaEdit("limits-changed", origin, message, suspects)


def _outcome(case: Case, limit: SchemaNode, keyword: str) -> Nodes:
    """Return the schemas of a case's values to which `then`, or `else`, applies."""
    names = ("then", "if") if keyword == "then" else ("else",)
    own = [limit.child(name) for name in names if name in limit.schema]
    return (*own, *_unconditional(case))


def _outside_limits(
    comparison: Comparison, writer: Case, demands: Sequence[limits.CaseLimit]
) -> list[Any] | None:
    wanted = tuple(limit for _, limit in demands if not _never_applies(writer, limit))
    if all(limits.covers(limit, limits.outline(writer)) for limit in wanted):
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


def _unconditional(case: Case) -> Nodes:
    return tuple(without(node, "if", "then", "else") for node in case.flat)


def _never_applies(writer: Case, limit: SchemaNode) -> bool:
    """A condition on a tag that the writer does not have, such as that of a new kind."""
    if "if" not in limit.schema or "else" in limit.schema:
        return False
    meeting = cases_of((limit.child("if"), *_unconditional(writer)))
    return not any(case.type == writer.type for case in meeting)
