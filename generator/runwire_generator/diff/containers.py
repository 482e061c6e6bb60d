"""Compares two objects or two arrays: their fields, items and limits."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from runwire.bindings.plan import naming
from runwire.bindings.plan.field_names import field_wish
from runwire.documents.nodes import SchemaNode, allowed_types, flatten
from runwire.documents.origins import Origin
from runwire.model import members
from runwire.model.options import NOTHING, Case, Nodes, cases_of, without, written_cases
from runwire_generator.diff import limits
from runwire_generator.diff.changes import OLD_READERS, OLD_STREAMS, ON_THE_WIRE
from runwire_generator.diff.comparison import Comparison
from runwire_generator.diff.graph import SchemaEdit, SchemaPair, Suspects
from runwire_generator.samples.sampler import NO_VALUE

_MOST_KEYS = 200
_CLOSED = (
    "the object is closed, so a reader refuses unknown fields; "
    "--lenient-readers judges as if readers ignored them"
)


class ContainerComparer:
    def __init__(self, comparison: Comparison, pair: SchemaPair, subject: str) -> None:
        assert isinstance(pair.old, Case)
        assert isinstance(pair.new, Case)
        self._comparison, self._pair, self._subject = comparison, pair, subject
        self._old, self._new = pair.old, pair.new

    def edits(self) -> Iterator[SchemaEdit]:
        old, new = self._old, self._new
        yield from self._limits()
        if old.type == "array":
            yield from self._items()
            return
        for name in {**old.fields, **new.fields}:
            was, now = old.fields.get(name), new.fields.get(name)
            is_alike = (name in old.required) == (name in new.required)
            if was is None or now is None or not (is_alike and self._comparison.is_same(was, now)):
                yield from self._field(name)
        yield from self._renamed_fields()
        yield from self._other_members()

    def _both(self, find: Callable[..., Any], *arguments: Any) -> dict[str, Suspects]:
        return {whom: partial(find, *self._pair.sides(whom), *arguments) for whom in ON_THE_WIRE}

    def _field(self, name: str) -> Iterator[SchemaEdit]:
        old, new = self._old, self._new
        was, now = _declared(old, name), _declared(new, name)
        edit = partial(SchemaEdit, origin=self._origin_of(name), field=name)
        if (was is None) != (now is None):
            what, owner, other = ("added", new, old) if was is None else ("removed", old, new)
            adjective = "required" if name in owner.required else "optional"
            whom = OLD_READERS if was is None else OLD_STREAMS
            yield edit(
                f"field-{what}",
                message=f'the {adjective} field "{name}" is {what}',
                suspects=self._both(self._one_sided, name),
                breaks_bindings=now is None,
                why=(whom, _CLOSED) if other.is_closed and name not in other.fields else None,
            )
        elif was is not None and now is not None:
            if (name in old.required) != (name in new.required):
                what, owner = ("required", new) if name in new.required else ("optional", old)
                condition = self._condition_that_requires(owner, name)
                yield edit(
                    f"field-{what}",
                    message=f'the field "{name}" becomes {what}{condition}',
                    suspects=self._both(self._left_out, name),
                    breaks_bindings=not condition,
                )
            self._comparison.link(self._pair, was, now, "field", name)

    def _origin_of(self, name: str) -> Origin:
        """Return where a field is declared, or was. One that is only required has no schema."""
        nodes = _declared(self._new, name) or _declared(self._old, name)
        return nodes[0].origin if nodes else self._new.origin.child("properties", name)

    def _condition_that_requires(self, case: Case, name: str) -> str:
        stating = (node for node in case.flat if name in node.schema.get("required", ()))
        conditions = [self._comparison.conditions.get(node, "") for node in stating]
        return conditions[0] if all(conditions) else ""

    def _renamed_fields(self) -> Iterator[SchemaEdit]:
        """An `x-name` renames a field, and so does a new one with a better claim to its name."""
        before, after = _attributes(self._old), _attributes(self._new)
        for name, attribute in after.items():
            if before.get(name, attribute) != attribute:
                origin = self._origin_of(name)
                message = f"{before[name]} is renamed to {attribute}"
                yield SchemaEdit("renamed", origin, message, breaks_bindings=True, field=name)

    def _left_out(self, writer: Case, reader: Case, name: str) -> list[Any] | None:
        if name not in reader.required or name in writer.required:
            return None
        return [value for value in self._comparison.some(writer) if name not in value]

    def _one_sided(self, writer: Case, reader: Case, name: str) -> list[Any] | None:
        """A writer writes only what it declares: as a field, by a pattern, or as a map."""
        lacking = self._left_out(writer, reader, name)
        nodes = writer.member(name)
        is_written = name in writer.fields or writer.is_map or _is_patterned(writer, name)
        is_ignored = self._comparison.is_lenient and reader.is_closed and name not in reader.fields
        if (
            not is_written
            or is_ignored
            or self._comparison.reads(nodes, reader.member(name), writer is self._old)
        ):
            return lacking
        return [*(lacking or ()), *self._with(writer, name, nodes, reader.member(name))]

    def _with(self, writer: Case, name: str, nodes: Nodes, reader: Nodes) -> Iterator[Any]:
        for value in self._comparison.refused(nodes, reader):
            yield from ({**base, name: value} for base in self._comparison.some(writer))

    def _other_members(self) -> Iterator[SchemaEdit]:
        old, new, comparison = self._old, self._new, self._comparison
        for pattern in {**old.patterns, **new.patterns}:
            if pattern in old.patterns and pattern in new.patterns:
                comparison.link(
                    self._pair, old.patterns[pattern], new.patterns[pattern], "key", pattern
                )
                continue
            what = "added" if pattern in new.patterns else "removed"
            origin = (new.patterns.get(pattern) or old.patterns[pattern])[0].origin
            message = f'in {self._subject}, the members that match "{pattern}" are {what}'
            suspects = self._both(self._unnamed, pattern)
            yield SchemaEdit(f"pattern-{what}", origin, message, suspects, breaks_bindings=True)
        if old.is_map and new.is_map:
            comparison.link(self._pair, old.rest, new.rest, "key")
            if bool(old.fields) != bool(new.fields):
                shapes = ["a map", "an object with fields"][:: 1 if new.fields else -1]
                message = f"{self._subject} changes from {' to '.join(shapes)}"
                yield SchemaEdit("retyped", new.origin, message, breaks_bindings=True)
        elif _others(old) != _others(new):
            message = f"{self._subject} took {_others(old)}, and now takes {_others(new)}"
            is_retyped = old.is_map or new.is_map
            yield SchemaEdit(
                "limits-changed", new.origin, message, self._both(self._unnamed, None), is_retyped
            )

    def _unnamed(self, writer: Case, reader: Case, pattern: str | None) -> list[Any] | None:
        """Find the trouble with members that a pattern matches or, for None, that none does."""
        if pattern in writer.patterns:
            sources, read = [writer.patterns[pattern]], reader.rest
        elif pattern is None:
            sources, read = [writer.rest] * writer.is_map, reader.rest
        else:
            sources = [*writer.patterns.values(), *[writer.rest] * writer.is_map]
            read = reader.patterns[pattern]
        is_ignored = self._comparison.is_lenient and read is reader.rest and reader.is_closed
        if is_ignored or all(
            self._comparison.reads(nodes, read, writer is self._old) for nodes in sources
        ):
            return None
        keys = [
            *self._comparison.sampler.keys(writer, 3),
            *self._comparison.sampler.keys(reader, 9),
        ]
        usable = (key for key in keys if writer.is_map or _is_patterned(writer, key))
        return [
            v for k in usable for v in self._with(writer, k, writer.member(k), reader.member(k))
        ]

    def _items(self) -> Iterator[SchemaEdit]:
        old, new = self._old, self._new
        lengths = len(old.items.prefix), len(new.items.prefix)
        for index in range(max(lengths) + 1):
            was, now = old.item(index), new.item(index)
            if NOTHING not in (was, now):
                self._comparison.link(self._pair, was, now, "item", index if any(lengths) else "")
        if (before := _length(old)) != (after := _length(new)):
            message = f"{self._subject} changes from {before} to {after}"
            yield SchemaEdit("retyped", new.origin, message, self._both(self._too_long), True)

    def _too_long(self, writer: Case, reader: Case) -> list[Any] | None:
        most = len(reader.items.prefix)
        if reader.items.rest is not None or writer.item(most) is NOTHING:
            return None
        values = self._comparison.sampler.values(writer, [{"maxItems": most}])
        return [value for value in values if len(value) > most]

    def _limits(self) -> Iterator[SchemaEdit]:
        was, now = limits.differing(self._old.limits, self._new.limits, self._comparison.is_same)
        for old, new in limits.twins(was, now, self._comparison.is_same, only="if"):
            self._ways(old, new)
        if was or now:
            message = f"for {self._subject}, {limits.described(was, now)}"
            suspects: dict[str, Suspects] = {
                OLD_STREAMS: partial(self._beyond, self._old, now),
                OLD_READERS: partial(self._beyond, self._new, was),
            }
            yield SchemaEdit("limits-changed", (now or was)[0][1].origin, message, suspects)

    def _ways(self, old: SchemaNode, new: SchemaNode) -> None:
        """Compare what follows from a condition that has stayed as it was."""
        for keyword in {"then", "else"}.intersection([*old.schema, *new.schema]):
            wanted = ("if", "then") if keyword == "then" else ("else",)
            was, now = (
                (*[*limit.children(wanted)][::-1], *_unconditional(case))
                for case, limit in ((self._old, old), (self._new, new))
            )
            words = f" {'where' if keyword == 'then' else 'unless'} {limits.condition(new)}"
            following = flatten([*old.children([keyword]), *new.children([keyword])])
            self._comparison.conditions |= dict.fromkeys(following, words)
            self._comparison.link(self._pair, was, now, "condition")

    def _beyond(self, writer: Case, demands: list[limits.Limit]) -> list[Any] | None:
        wanted = tuple(limit for _, limit in demands if not _never_applies(writer, limit))
        if all(limits.covers(limit, limits.outline(writer)) for limit in wanted):
            return None
        sampler = self._comparison.sampler
        values = [*sampler.values(writer, [limit.schema for limit in wanted])]
        # What sets off a condition, or breaks a ban, is seldom in the plainest values.
        for hint in (child for limit in wanted for child in limit.children(("if", "not"))):
            cases = [
                each for each in written_cases((hint, *writer.flat)) if each.type == writer.type
            ]
            values += (value for each in cases for value in self._comparison.some(each))
        if any("propertyNames" in limit.schema for limit in wanted):
            for key in sampler.keys(writer, _MOST_KEYS):
                if (member := sampler.one(writer.member(key))) is not NO_VALUE:
                    values += ({**base, key: member} for base in self._comparison.some(writer))
        return [
            value for value in values if value is not NO_VALUE and not sampler.fits(wanted, value)
        ]


def _declared(case: Case, name: str) -> Nodes | None:
    """A field whose schema is `false` is forbidden, and no field."""
    nodes = case.fields.get(name)
    return nodes if nodes is not None and allowed_types(nodes) else None


def _is_patterned(case: Case, name: str) -> bool:
    return any(node in case.member(name) for nodes in case.patterns.values() for node in nodes)


def _attributes(case: Case) -> dict[str, str]:
    nodes = {name: nodes for name in case.fields if (nodes := _declared(case, name)) is not None}
    wishes = [
        field_wish(name, members.given_name(nodes), naming.python_field)
        for name, nodes in nodes.items()
    ]
    return dict(zip(nodes, naming.settled(wishes, joint="_"), strict=True))


def _others(case: Case) -> str:
    if case.is_map:
        types = dict.fromkeys(
            "any" if each.is_any else each.type for each in written_cases(case.rest)
        )
        return "any members" if "any" in types else f"{' or '.join(types)} members of any name"
    return "only its own fields" if case.is_closed else "its fields and undeclared ones"


def _length(case: Case) -> str:
    prefix, _, rest = case.items
    more = "" if rest is None else " and more"
    return f"a tuple of {len(prefix)}{more}" if prefix or rest is None else "a list"


def _unconditional(case: Case) -> Nodes:
    return tuple(without(node, "if", "then", "else") for node in case.flat)


def _never_applies(writer: Case, limit: SchemaNode) -> bool:
    """A condition on a tag that the writer does not have, such as that of a new kind."""
    if "if" not in limit.schema or "else" in limit.schema:
        return False
    return not any(
        each.type == writer.type for each in cases_of((limit.child("if"), *_unconditional(writer)))
    )
