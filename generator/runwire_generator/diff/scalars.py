"""Compares the strings, numbers, booleans or nulls that one value can be in two catalogs.

The list of values and the limits are two edits. If `{"enum": ["a", "bb"]}` becomes
`{"enum": ["bb"], "maxLength": 1}`, the suspect of the first is "a", and that of the second "bb".
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Literal

from runwire.bindings.plan.scalars import primitive
from runwire.documents.nodes import NOWHERE, Nodes, SchemaNode, as_node, is_deprecated
from runwire.documents.origins import Origin
from runwire.model.cases import Case
from runwire.model.schema import written_cases
from runwire.samples.sampler import Sampler
from runwire.text.wording import listed
from runwire.validation.explain.faults import one_of
from runwire_generator.diff import limits
from runwire_generator.diff.blame import subject_of
from runwire_generator.diff.changes import OLD_READERS, OLD_STREAMS
from runwire_generator.diff.comparison import Comparison
from runwire_generator.diff.graph import SchemaEdit, Suspects
from runwire_generator.diff.sameness import json_key

RefusedBy = Literal["list", "limits", "either"]
_ALL_VALUES = {"boolean": 2, "null": 1}
_MOST_NAMED = 50


class ScalarSet:
    """The cases of one JSON type, taken together: `enum` and a `oneOf` of constants are alike."""

    def __init__(self, cases: Sequence[Case], nodes: Nodes = ()) -> None:
        self.cases = cases
        self.type = "number" if any(case.type == "number" for case in cases) else cases[0].type
        self.values = {json_key(value): value for case in cases for value in case.values or ()}
        self.is_closed = all(case.is_closed_list for case in cases)
        self.unlisted = [case for case in cases if case.values is None]
        self.any_case: Nodes = (SchemaNode(NOWHERE, {"anyOf": list(map(_typed, cases))}),)
        self.nodes = nodes or self.any_case
        """Unlike `any_case`, these refuse what fits two branches of a `oneOf`."""
        if len(self.values) == _ALL_VALUES.get(self.type):
            self.values, self.is_closed, self.unlisted = {}, False, list(cases)

    @property
    def limits(self) -> list[limits.CaseLimit]:
        cases = [case for case in self.cases if not case.is_closed_list] or self.cases
        return [limit for case in cases for limit in case.limits]

    @property
    def openness(self) -> str:
        if not self.values:
            return f"any {self.type}"
        return "a closed list" if self.is_closed else "an open list"

    @property
    def deprecated(self) -> set[bytes]:
        constants = (case for case in self.cases if len(case.values or ()) == 1)
        marked = (case for case in constants if is_deprecated(case.trail[-1:]))
        return {json_key(value) for case in marked for value in case.values or ()}

    @property
    def primitive(self) -> str:
        return primitive(self.cases).name


def scalar_edits(
    comparison: Comparison, old: ScalarSet, new: ScalarSet, origin: Origin
) -> Iterator[SchemaEdit]:
    def suspects(cause: RefusedBy) -> dict[str, Suspects]:
        return {
            OLD_STREAMS: partial(refused_scalars, old, new, comparison.sampler, cause),
            OLD_READERS: partial(refused_scalars, new, old, comparison.sampler, cause),
        }

    subject = subject_of(origin)
    of_list = _list_phrases(old, new)
    of_limits = []
    if old.type != new.type:
        of_limits.append(f"{subject} changes from {old.type} to {new.type}")
    was, now = limits.differing(old.limits, new.limits, comparison.is_same)
    if was or now:
        of_limits.append(f"for {subject}, {limits.described(was, now)}")
    elif old.type == new.type == "integer" and old.primitive != new.primitive:
        of_limits.append(f"in bindings, {subject} changes from {old.primitive} to {new.primitive}")
    if of_list:
        yield SchemaEdit(
            "values-changed",
            origin,
            f"{subject} {'; '.join(of_list)}",
            suspects("list" if of_limits else "either"),
            breaks_bindings=_list_breaks_bindings(old, new),
        )
    if of_limits:
        yield SchemaEdit(
            "limits-changed" if old.type == new.type else "retyped",
            origin,
            "; ".join(of_limits),
            suspects("limits" if of_list else "either"),
            breaks_bindings=old.primitive != new.primitive,
        )
    if not (of_list or of_limits or _are_alike(comparison, old, new)):
        # The same limits and values can be dealt out to the branches in another way.
        message = f"the branches of {subject} take other values"
        yield SchemaEdit(
            "values-changed", origin, message, suspects("either"), only_if_breaking=True
        )
    for key in sorted((old.deprecated ^ new.deprecated) & old.values.keys() & new.values.keys()):
        state = "deprecated" if key in new.deprecated else "no longer deprecated"
        message = f"the value {one_of([new.values[key]])} of {subject} is {state}"
        yield SchemaEdit("deprecation-changed", origin.child(str(new.values[key])), message)


def refused_scalars(
    writer: ScalarSet, reader: ScalarSet, sampler: Sampler, cause: RefusedBy = "either"
) -> list[Any] | None:
    """Find what a reader refuses: because its list lacks it, for its limits, or for either."""

    def is_refused(value: Any) -> bool:
        is_unlisted = reader.is_closed and json_key(value) not in reader.values
        has_cause = cause in ("either", "list" if is_unlisted else "limits")
        return has_cause and not sampler.fits(reader.any_case, value)

    bounds = [limit.schema for _, limit in reader.limits]
    values = [value for case in writer.cases for value in sampler.values(case, bounds)]
    for banned in (limit.child("not") for keyword, limit in reader.limits if keyword == "not"):
        values += (value for case in written_cases((banned,)) for value in sampler.values(case))
    if found := [v for v in values if is_refused(v) and sampler.fits(writer.nodes, v)]:
        return found
    if cause not in ("either", "list" if reader.is_closed else "limits"):
        return None  # The other edit answers for the values that are not listed.
    [accepted] = reader.any_case
    is_covered = all(limits.covers(accepted, limits.outline(case)) for case in writer.unlisted)
    return None if is_covered else []


def _are_alike(comparison: Comparison, old: ScalarSet, new: ScalarSet) -> bool:
    if len(old.cases) == len(new.cases) == 1:
        return True
    return len(old.cases) == len(new.cases) and all(
        (was.type, was.values, was.is_closed_list) == (now.type, now.values, now.is_closed_list)
        and limits.differing(was.limits, now.limits, comparison.is_same) == ([], [])
        for was, now in zip(old.cases, new.cases, strict=True)
    )


def _list_phrases(old: ScalarSet, new: ScalarSet) -> list[str]:
    added = [value for key, value in new.values.items() if key not in old.values]
    removed = [value for key, value in old.values.items() if key not in new.values]
    phrases = []
    if old.openness != new.openness and (old.values or new.values):
        of_values = f" of {one_of(added, 'and')}" if added and not old.values else ""
        phrases.append(f"changes from {old.openness} to {new.openness}{of_values}")
    if old.values and new.values:
        noun = "value" if new.is_closed else "known value"
        for verb, values in (("gains", added), ("loses", removed)):
            if values:
                plural = "s" if len(values) > 1 else ""
                phrases.append(f"{verb} the {noun}{plural} {_all_of(values)}")
    return phrases


def _list_breaks_bindings(old: ScalarSet, new: ScalarSet) -> bool:
    """A closed list is an exact type, and Go and Rust have a name for each value."""
    loses_values = not old.values.keys() <= new.values.keys()
    was_constant = old.is_closed and len(old.values) == 1 and old.type == "string"
    return loses_values or was_constant or (new.is_closed and not old.is_closed)


def _typed(case: Case) -> SchemaNode:
    return SchemaNode(NOWHERE, as_node(case.flat).schema | {"type": case.type})


def _all_of(values: Sequence[Any]) -> str:
    """Each value is news to someone, so many more are named than in a finding."""
    names = [one_of([value]) for value in values[:_MOST_NAMED]]
    if len(values) > _MOST_NAMED:
        names.append(f"{len(values) - _MOST_NAMED:,} more")
    return listed(names, "and")
