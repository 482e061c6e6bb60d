"""Compares two objects or two arrays: their fields, their other members and their items.

A writer writes only what it declares. So when `{"properties": {"a": A}}` gains the optional field
`b`, old streams have no `b` to be refused, and old readers refuse it only if the object is closed.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from runwire.bindings.plan import naming
from runwire.bindings.plan.field_names import field_wish
from runwire.documents.nodes import NOTHING, Nodes, SchemaNode, allowed_types
from runwire.documents.origins import Origin
from runwire.lazy import cached_property
from runwire.model.cases import Case
from runwire.model.members import given_name
from runwire.model.schema import written_cases
from runwire_generator.diff import members
from runwire_generator.diff.blame import edited_origin, subject_of
from runwire_generator.diff.changes import OLD_READERS, OLD_STREAMS, ON_THE_WIRE
from runwire_generator.diff.comparison import Comparison
from runwire_generator.diff.conditions import limit_edits
from runwire_generator.diff.graph import SchemaEdit, SchemaPair, Suspects
from runwire_generator.diff.member_search import MemberSearch

_CLOSED = (
    "the object is closed, so a reader refuses unknown fields; "
    "--lenient-readers judges as if readers ignored them"
)
_OF_OTHER_MEMBERS = ("additionalProperties", "unevaluatedProperties")
_OF_LENGTH = ("prefixItems", "items", "maxItems", "unevaluatedItems")


class _CaseComparer:
    """What comparing objects and comparing arrays have in common."""

    def __init__(self, comparison: Comparison, pair: SchemaPair) -> None:
        assert isinstance(pair.old, Case)
        assert isinstance(pair.new, Case)
        self._comparison, self._pair = comparison, pair
        self._old, self._new = pair.old, pair.new

    def _edited_origin(self, *among: str) -> Origin:
        return edited_origin(self._old.flat, self._new.flat, self._new.origin, among)


class ArrayComparer(_CaseComparer):
    """Compares two cases of type array."""

    def edits(self) -> Iterator[SchemaEdit]:
        old, new = self._old, self._new
        yield from limit_edits(self._comparison, self._pair, old, new)
        longest = max(len(old.items.prefix), len(new.items.prefix))
        for index in range(longest + 1):
            was, now = old.item(index), new.item(index)
            if NOTHING not in (was, now):
                self._comparison.link(self._pair, was, now, "item", index if longest else "")
        before, after = _length(old), _length(new)
        if before != after:
            origin = self._edited_origin(*_OF_LENGTH)
            message = f"{subject_of(origin)} changes from {before} to {after}"
            suspects: dict[str, Suspects] = {
                whom: partial(self._too_long, *self._pair.sides(whom)) for whom in ON_THE_WIRE
            }
            yield SchemaEdit("retyped", origin, message, suspects, breaks_bindings=True)

    def _too_long(self, writer: Case, reader: Case) -> list[Any] | None:
        most = len(reader.items.prefix)
        if reader.items.rest is not None or writer.item(most) is NOTHING:
            return None
        values = self._comparison.sampler.values(writer, [{"maxItems": most}])
        return [value for value in values if len(value) > most]


class ObjectComparer(_CaseComparer):
    """Compares two cases of type object."""

    def edits(self) -> Iterator[SchemaEdit]:
        old, new = self._old, self._new
        yield from limit_edits(self._comparison, self._pair, old, new)
        for name in {**old.fields, **new.fields}:
            was, now = old.fields.get(name), new.fields.get(name)
            is_alike = (name in old.required) == (name in new.required)
            if was is None or now is None or not (is_alike and self._comparison.is_same(was, now)):
                yield from self._field(name)
        yield from self._renamed_fields()
        yield from self._patterns()
        yield from self._other_members()
        if any(members.conditional_schemas(c) or members.unevaluated_rules(c) for c in (old, new)):
            yield self._rest_edit._replace(
                suspects=self._both(MemberSearch.unseen),
                breaks_bindings=False,
                only_if_breaking=True,
            )

    def _both(self, find: Callable[..., Any], *arguments: Any) -> dict[str, Suspects]:
        """Search with a method of `MemberSearch`, in each direction."""
        return {
            whom: partial(find, MemberSearch(self._comparison, self._pair, whom), *arguments)
            for whom in ON_THE_WIRE
        }

    def _field(self, name: str) -> Iterator[SchemaEdit]:
        old, new = self._old, self._new
        was, now = _declared(old, name), _declared(new, name)
        if was is not None and now is not None:
            if (name in old.required) != (name in new.required):
                yield self._required_or_optional(name)
            self._comparison.link(self._pair, was, now, "field", name)
        elif was is not None or now is not None:
            yield self._added_or_removed(name, is_added=was is None)
        elif (name in old.fields) != (name in new.fields):
            # A field that is forbidden is no field, but a map may have had such a member.
            when = "now" if name in new.fields else "no longer"
            message = f'the field "{name}" is {when} forbidden'
            suspects = self._both(MemberSearch.one_sided, name)
            origin = (new.fields.get(name) or old.fields[name])[0].origin
            yield SchemaEdit(
                "limits-changed", origin, message, suspects, field=name, only_if_breaking=True
            )

    def _added_or_removed(self, name: str, *, is_added: bool) -> SchemaEdit:
        owner, other = (self._new, self._old) if is_added else (self._old, self._new)
        suspects = self._both(MemberSearch.one_sided, name)
        if _is_shut_out(other, name):
            return self._rest_edit._replace(suspects=suspects, breaks_bindings=not is_added)
        what, whom = ("added", OLD_READERS) if is_added else ("removed", OLD_STREAMS)
        adjective = "required" if name in owner.required else "optional"
        return SchemaEdit(
            f"field-{what}",
            self._origin_of(name),
            f'the {adjective} field "{name}" is {what}',
            suspects,
            breaks_bindings=not is_added,
            field=name,
            notes={whom: _CLOSED} if other.is_closed and name not in other.fields else {},
        )

    def _required_or_optional(self, name: str) -> SchemaEdit:
        is_required = name in self._new.required
        what, owner = ("required", self._new) if is_required else ("optional", self._old)
        requiring = [node for node in owner.flat if name in node.schema.get("required", ())]
        conditions = [self._comparison.conditions.get(node, "") for node in requiring]
        condition = conditions[0] if all(conditions) else ""
        origin = self._origin_of(name)
        if not condition and self._is_required_by_base(owner, name, requiring[0]):
            origin = self._in_new(requiring[0].origin).child("properties", name)
        return SchemaEdit(
            f"field-{what}",
            origin,
            f'the field "{name}" becomes {what}{condition}',
            self._both(MemberSearch.left_out, name),
            breaks_bindings=not condition,
            field=name,
        )

    def _is_required_by_base(self, case: Case, name: str, requiring: SchemaNode) -> bool:
        """A base may require a field that each kind declares, or declares again."""
        return any(name in node.fields and node is not requiring for node in case.flat)

    def _in_new(self, origin: Origin) -> Origin:
        """The two versions of a schema can be files of different names."""
        own = [node.origin for node in self._new.flat]
        if origin in own:
            return origin
        return next((each for each in own if each.pointer == origin.pointer), origin)

    def _origin_of(self, name: str) -> Origin:
        """Return where a field is declared, or was. One that is only required has no schema."""
        if nodes := _declared(self._new, name) or _declared(self._old, name):
            return nodes[0].origin
        requiring = (
            node.origin
            for node in (*self._new.flat, *self._old.flat)
            if name in node.schema.get("required", ())
        )
        return next(requiring, self._new.origin).child("properties", name)

    def _renamed_fields(self) -> Iterator[SchemaEdit]:
        """An `x-name` renames a field, and so does a new one with a better claim to its name."""
        before, after = _attributes(self._old), _attributes(self._new)
        for name, attribute in after.items():
            if before.get(name, attribute) != attribute:
                origin = self._origin_of(name)
                message = f"{before[name]} is renamed to {attribute}"
                yield SchemaEdit("renamed", origin, message, breaks_bindings=True, field=name)

    def _patterns(self) -> Iterator[SchemaEdit]:
        old, new = self._old.patterns, self._new.patterns
        for pattern in {**old, **new}:
            if pattern in old and pattern in new:
                self._comparison.link(self._pair, old[pattern], new[pattern], "key", pattern)
                continue
            what = "added" if pattern in new else "removed"
            origin = (new.get(pattern) or old[pattern])[0].origin
            owner = Origin(origin.file, origin.pointer.rpartition("/patternProperties/")[0])
            message = f'in {subject_of(owner)}, the members that match "{pattern}" are {what}'
            suspects = self._both(MemberSearch.unnamed, pattern)
            yield SchemaEdit(f"pattern-{what}", origin, message, suspects, breaks_bindings=True)

    def _other_members(self) -> Iterator[SchemaEdit]:
        old, new = self._old, self._new
        if old.is_map and new.is_map:
            self._comparison.link(self._pair, old.rest, new.rest, "key")
            if bool(old.fields) != bool(new.fields):
                origin = self._edited_origin("properties", "required")
                message = f"{subject_of(origin)} changes from {_form(old)} to {_form(new)}"
                yield SchemaEdit("retyped", origin, message, breaks_bindings=True)
        elif _others(old) != _others(new):
            yield self._rest_edit

    @cached_property
    def _rest_edit(self) -> SchemaEdit:
        """The edit to what the object takes beyond the fields that its schema names."""
        old, new = self._old, self._new
        origin = self._edited_origin(*_OF_OTHER_MEMBERS)
        if _others(old) == _others(new):
            message = f"{subject_of(origin)} changes which members it refuses"
        else:
            message = f"{subject_of(origin)} took {_others(old)}, and now takes {_others(new)}"
        suspects = self._both(MemberSearch.unnamed, None)
        is_retyped = old.is_map or new.is_map
        return SchemaEdit("limits-changed", origin, message, suspects, breaks_bindings=is_retyped)


def _declared(case: Case, name: str) -> Nodes | None:
    """A field whose schema is `false` is forbidden, and no field."""
    nodes = case.fields.get(name)
    return nodes if nodes is not None and allowed_types(nodes) else None


def _is_shut_out(case: Case, name: str) -> bool:
    """Tell whether one schema declares a field, and another is closed and does not."""
    declared = [node.fields[name] for node in case.flat if name in node.fields]
    return bool(declared and allowed_types(declared)) and case.is_closed


def _attributes(case: Case) -> dict[str, str]:
    """Return the name that each field has in Python."""
    fields = {name: nodes for name in case.fields if (nodes := _declared(case, name)) is not None}
    preferred = [
        field_wish(n, given_name(nodes), naming.python_field) for n, nodes in fields.items()
    ]
    return dict(zip(fields, naming.settled(preferred, joint="_"), strict=True))


def _others(case: Case) -> str:
    if not case.is_map:
        return "only its own fields" if case.is_closed else "its fields and undeclared ones"
    types = dict.fromkeys("any" if c.is_any else c.type for c in written_cases(case.rest))
    return "any members" if "any" in types else f"{' or '.join(types)} members of any name"


def _form(case: Case) -> str:
    return "an object with fields" if case.fields else "a map"


def _length(case: Case) -> str:
    prefix, _, rest = case.items
    if rest is None:
        return f"a tuple of {len(prefix)}"
    return f"a tuple of {len(prefix)} and more" if prefix else "a list"
