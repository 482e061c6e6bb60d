"""Compares the strings, numbers, booleans or nulls that one place allows in two catalogs."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from runwire.bindings.plan.scalars import primitive_name
from runwire.documents.nodes import SchemaNode
from runwire.documents.origins import Origin
from runwire.model.options import NOWHERE, Case, Nodes, as_node, is_deprecated, written_cases
from runwire.text.wording import listed
from runwire.validation.explain.faults import one_of
from runwire_generator.diff import limits
from runwire_generator.diff.changes import OLD_READERS, OLD_STREAMS
from runwire_generator.diff.graph import SchemaEdit, Suspects
from runwire_generator.diff.sameness import Sameness, json_key
from runwire_generator.samples.sampler import Sampler


class ScalarSet:
    """The cases of one JSON type, taken together: `enum` and a `oneOf` of constants are alike."""

    def __init__(self, cases: Sequence[Case], nodes: Nodes = ()) -> None:
        self.cases = cases
        self.type = "number" if any(o.type == "number" for o in cases) else cases[0].type
        self.values = {json_key(value): value for o in cases for value in o.values or ()}
        self.is_closed = all(case.is_closed_list for case in cases)
        self.unlisted = [case for case in cases if case.values is None]
        self.accepted = SchemaNode(NOWHERE, {"anyOf": [_typed(case) for case in cases]})
        self.nodes = nodes or (self.accepted,)
        """It also refuses what fits two branches of a `oneOf`."""
        if self.type in ("boolean", "null") and len(self.values) == 1 + (self.type == "boolean"):
            self.values, self.is_closed, self.unlisted = {}, False, list(cases)

    @property
    def limits(self) -> list[limits.Limit]:
        cases = [o for o in self.cases if not o.is_closed_list] or self.cases
        return [limit for case in cases for limit in case.limits]

    @property
    def openness(self) -> str:
        if not self.values:
            return f"any {self.type}"
        return "a closed list" if self.is_closed else "an open list"

    @property
    def deprecated(self) -> set[bytes]:
        marked = (o for o in self.cases if o.trail and len(o.values or ()) == 1)
        return {json_key(v) for o in marked if is_deprecated(o.trail[-1:]) for v in o.values or ()}

    @property
    def primitive(self) -> str:
        return primitive_name(self.type, {k: limit.schema[k] for k, limit in self.limits})


def scalar_edits(
    old: ScalarSet,
    new: ScalarSet,
    subject: str,
    origin: Origin,
    sampler: Sampler,
    is_same: Sameness,
) -> Iterator[SchemaEdit]:
    def suspects(are_of_list: bool | None) -> dict[str, Suspects]:
        return {
            OLD_STREAMS: partial(leaks, old, new, sampler, are_of_list),
            OLD_READERS: partial(leaks, new, old, sampler, are_of_list),
        }

    phrases = []
    added = [v for key, v in new.values.items() if key not in old.values]
    removed = [v for key, v in old.values.items() if key not in new.values]
    if old.openness != new.openness and (old.values or new.values):
        of_values = f" of {one_of(added, 'and')}" if added and not old.values else ""
        phrases.append(f"changes from {old.openness} to {new.openness}{of_values}")
    if old.values and new.values:
        word = "value" if new.is_closed else "known value"
        for verb, values in (("gains", added), ("loses", removed)):
            plural = "s" * (len(values) > 1)
            phrases += [f"{verb} the {word}{plural} {_all_of(values)}"] if values else []
    was, now = limits.differing(old.limits, new.limits, is_same)
    is_retyped = old.type != new.type
    has_limits = bool(was or now or is_retyped)
    if phrases:
        # A closed list is an exact type, and Go and Rust have a name for each value.
        was_constant = old.is_closed and len(old.values) == 1 and old.type == "string"
        breaks = bool(removed) or was_constant or (new.is_closed and not old.is_closed)
        message = f"{subject} {'; '.join(phrases)}"
        yield SchemaEdit("values-changed", origin, message, suspects(has_limits or None), breaks)
    if has_limits:
        type_phrase = [f"{subject} changes from {old.type} to {new.type}"] * is_retyped
        limit_phrase = [f"for {subject}, {limits.described(was, now)}"] if was or now else []
        yield SchemaEdit(
            "retyped" if is_retyped else "limits-changed",
            origin,
            "; ".join(type_phrase + limit_phrase),
            suspects(False if phrases else None),
            old.primitive != new.primitive,
        )
    if not (phrases or has_limits) and len(old.cases) != len(new.cases):
        message = f"the branches of {subject} overlap, so that some values fit two"
        yield SchemaEdit("variants-overlap", origin, message, suspects(None), needs_witness=True)
    for key in sorted((old.deprecated ^ new.deprecated) & old.values.keys() & new.values.keys()):
        state = "deprecated" if key in new.deprecated else "no longer deprecated"
        message = f"the value {one_of([new.values[key]])} of {subject} is {state}"
        yield SchemaEdit("deprecation-changed", origin.child(str(new.values[key])), message)


def leaks(
    writer: ScalarSet, reader: ScalarSet, sampler: Sampler, are_of_list: bool | None = None
) -> list[Any] | None:
    """Find what a reader refuses: because its list lacks it, for another cause, or for either."""

    def is_refused(value: Any) -> bool:
        is_unlisted = reader.is_closed and json_key(value) not in reader.values
        return are_of_list in (None, is_unlisted) and not sampler.fits(reader.nodes, value)

    bounds = [limit.schema for _, limit in reader.limits]
    values = [value for case in writer.cases for value in sampler.values(case, bounds)]
    for banned in (limit.child("not") for keyword, limit in reader.limits if keyword == "not"):
        values += (value for case in written_cases((banned,)) for value in sampler.values(case))
    found = [value for value in values if is_refused(value) and sampler.fits(writer.nodes, value)]
    if found or are_of_list not in (None, reader.is_closed):
        return found or None
    is_covered = all(limits.covers(reader.accepted, limits.outline(o)) for o in writer.unlisted)
    return None if is_covered else []


def _typed(case: Case) -> SchemaNode:
    return SchemaNode(NOWHERE, as_node(case.flat).schema | {"type": case.type})


def _all_of(values: Sequence[Any]) -> str:
    """Each value is news to someone, so many more are named than in a finding."""
    chunks = [one_of([value]) for value in values[:50]]
    more = [f"{len(values) - 50:,} more"] if values[50:] else []
    return listed(chunks + more, "and")
