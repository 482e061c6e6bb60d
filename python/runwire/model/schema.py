"""A schema as the model sees it: all the nodes that apply at one place, as cases."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from runwire.documents import keywords
from runwire.documents.nodes import ANYTHING, Nodes, SchemaNode, note, per_node
from runwire.lazy import cached_property
from runwire.model import tags
from runwire.model.cases import Case
from runwire.model.splitting import split
from runwire.model.structural import structure_of
from runwire.model.tags import Tag
from runwire.pointers import FieldPath


class Schema:
    """Get one from `Schema.of`. Each is made once, and works its parts out on first use."""

    def __init__(self, nodes: Nodes, tag_paths: tuple[FieldPath, ...]) -> None:
        self.nodes = nodes
        self._tag_paths = tag_paths

    @staticmethod
    def of(nodes: Sequence[SchemaNode], tag_paths: tuple[FieldPath, ...] = ()) -> "Schema":
        """`tag_paths` are tags that are known already, as a manifest names them."""
        given = tuple(nodes) or (ANYTHING,)
        # Not in a node that all catalogs share, which would keep this one alive.
        home = next((node for node in given if node.origin.file), given[0])
        return _interned(home, given, tag_paths)

    @cached_property
    def cases(self) -> list[Case]:
        """One for each type that is meant: `{"properties": ...}` has only the object."""
        found = split(structure_of(self.nodes))
        nodes = self.nodes
        return [case if case.given == nodes else replace(case, given=nodes) for case in found]

    @cached_property
    def every_case(self) -> list[Case]:
        """Also the types that pass only because no `type` is stated, and none called `any`."""
        found: list[Case] = []
        for _, group in groupby(self.cases, key=lambda case: (case.turns, case.common)):
            found += _with_every_type(list(group))
        return found

    @cached_property
    def by_type(self) -> dict[str, list[Case]]:
        """`every_case`, by the narrowest type of a value that may fit it."""
        return by_type(self.every_case)

    @cached_property
    def tag(self) -> Tag | None:
        """What tells its objects apart, if it has several and something does."""
        return tags.tag_of(self.by_type.get("object", []), self._tag_paths)

    @cached_property
    def convention(self) -> "Schema | None":
        """The same, but with what a value is only expected to fit, as a payload may be."""
        holder = note(self.nodes, keywords.CONVENTION)
        if holder is None or holder.schema[keywords.CONVENTION] in self.nodes:
            return None
        return Schema.of((*self.nodes, holder.schema[keywords.CONVENTION]))


@per_node
def _interned(_: SchemaNode, nodes: Nodes, tag_paths: tuple[FieldPath, ...]) -> Schema:
    return Schema(nodes, tag_paths)


def _with_every_type(siblings: list[Case]) -> Iterator[Case]:
    """Take cases that took the same turns."""
    loose = next((case for case in siblings if case.is_implied or case.type == "any"), None)
    if loose is None:
        yield from siblings
        return
    is_any = all(case.type == "any" and case.is_implied for case in siblings)
    has_no_object = any(case.type == "any" and not case.is_implied for case in siblings)
    for type in keywords.TYPES:
        if type == "object" and has_no_object:  # Its schemas contradict each other.
            continue
        meant = [case for case in siblings if case.type == type]
        yield from meant
        if type != "integer" and not any(case.is_implied for case in meant):
            yield replace(loose, type=type, is_meant=is_any, is_any=is_any)


def by_type(cases: Sequence[Case]) -> dict[str, list[Case]]:
    found: dict[str, list[Case]] = {}
    for case in cases:
        found.setdefault(case.type, []).append(case)
        if case.type == "number":
            found.setdefault("integer", []).append(case)
    return found


def all_values(cases: Sequence[Case]) -> list[Any]:
    """Return every value of some cases, if each is a closed list or null. Else return none."""
    values: list[Any] = []
    for case in cases:
        if case.type == "null":
            values.append(None)
        elif case.is_closed_list:
            values += case.values or ()
        else:
            return []
    return values


def cases_of(nodes: Nodes) -> list[Case]:
    return Schema.of(nodes).every_case


def written_cases(nodes: Nodes) -> list[Case]:
    """Return the cases that a writer who keeps to the schema uses."""
    return [case for case in cases_of(nodes) if case.is_meant and not case.is_unknown]
