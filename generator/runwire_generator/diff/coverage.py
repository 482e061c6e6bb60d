"""Tells whether a reader takes all that a writer writes for one case, or none of it.

Both answers are proofs: False only means that it could not be shown. A `oneOf` is read as an
`anyOf` here, and `overlaps` looks for the values that fit two of its branches.
"""

from runwire.documents.nodes import Nodes
from runwire.model.cases import Case
from runwire.model.schema import cases_of, written_cases
from runwire_generator.diff import members
from runwire_generator.diff.comparison import Comparison
from runwire_generator.diff.scalars import ScalarSet, refused_scalars

CONTAINER_TYPES = ("object", "array")
_MOST_PAIRS = 100
_MOST_WAYS = 10


def is_taken(
    comparison: Comparison, writer: Case, reader: Nodes, whom: str, ignoring: Case | None = None
) -> bool:
    """Tell whether one of a reader's cases takes whatever a writer writes for this one."""
    rivals = [c for c in cases_of(reader) if c is not ignoring and not are_apart(writer, c)]
    if not rivals:
        return False
    if any(each.is_any and not each.limits for each in rivals):
        return True
    if writer.type in CONTAINER_TYPES:
        return any(comparison.reads(writer, each, whom) for each in rivals)
    return refused_scalars(ScalarSet([writer]), ScalarSet(rivals), comparison.sampler) is None


def are_apart(writer: Case, reader: Case, depth: int = 3) -> bool:
    """Tell whether no value that a writer writes for one case fits another."""
    if writer.type != reader.type and {writer.type, reader.type} != {"integer", "number"}:
        return True
    if writer.type != "object":
        if writer.values is None or not reader.is_closed_list:
            return False
        return not any(value in (reader.values or ()) for value in writer.values)
    if writer.has_only_fields and not reader.required.keys() <= writer.fields.keys():
        return True
    if depth == 0:
        return False
    present = [*writer.required, *reader.required]
    for name in sorted(present, key=lambda name: name not in writer.constants):
        ways = members.written_as(writer, name)
        if len(ways) > _MOST_WAYS:  # What holds for all of them must do.
            mine = cases_of(members.demanded(writer, name))
        else:
            mine = [case for way in ways for case in written_cases(way)]
        theirs = cases_of(members.demanded(reader, name))
        if len(mine) * len(theirs) <= _MOST_PAIRS and all(
            are_apart(own, other, depth - 1) for own in mine for other in theirs
        ):
            return True
    return False
