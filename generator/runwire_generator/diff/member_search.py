"""Finds the objects that a writer writes and a reader may refuse, because of one member.

Each public method gives suspects, or None if there are none. Say that a map of strings gains the
field `n`, an integer. An old writer may have written `n`, so `one_sided("n")` gives
`[{"n": "text"}]`. Had the old object listed its fields, it would give None.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from runwire.documents.nodes import Nodes, allowed_types, reachable
from runwire.model.cases import Case
from runwire_generator.diff import limits, members
from runwire_generator.diff.comparison import Comparison
from runwire_generator.diff.graph import SchemaPair
from runwire_generator.diff.members import UnevaluatedRule

_DECLARING = frozenset(
    ["properties", "patternProperties", "required", "additionalProperties", "unevaluatedProperties"]
)


class MemberSearch:
    """Searches one pair of object cases, for one break."""

    def __init__(self, comparison: Comparison, pair: SchemaPair, whom: str) -> None:
        self._comparison, self._pair, self._whom = comparison, pair, whom
        self._writer: Case
        self._reader: Case
        self._writer, self._reader = pair.sides(whom)

    def left_out(self, name: str) -> list[Any] | None:
        """Look for objects without a field that the reader requires."""
        if name not in self._reader.required or name in self._writer.required:
            return None
        return [value for value in self._comparison.some(self._writer) if name not in value]

    def one_sided(self, name: str) -> list[Any] | None:
        """Look at a field that only one side has."""
        if self._is_ignored(name):
            return self.left_out(name)
        return _joined([self.left_out(name), self._refused(name, self._reader.member(name))])

    def unnamed(self, pattern: str | None) -> list[Any] | None:
        """Look at the members that a pattern matches or, for None, that none does."""
        writer, reader = self._writer, self._reader
        of_map = [writer.rest] if writer.is_map else []
        if pattern in writer.patterns:
            ways, read = [writer.patterns[pattern]], reader.rest
        elif pattern is None:
            ways, read = of_map, reader.rest
        else:
            ways, read = [*writer.patterns.values(), *of_map], reader.patterns[pattern]
        if self._comparison.is_lenient and read is reader.rest and reader.is_closed:
            return None
        return None if all(self._reads(way, read) for way in ways) else self._with_made_up_keys()

    def unseen(self) -> list[Any] | None:
        """Look at the members that comparing fields does not see, which `members` describes."""
        conditional = members.conditional_names(self._writer)
        found = [self._conditional(name) for name in conditional]
        for rule in members.unevaluated_rules(self._reader):
            for name in {**self._writer.fields, **conditional}:
                if not self._is_lifted((rule.schema,)) and self._is_newly_unevaluated(rule, name):
                    found.append(self._refused(name, (rule.schema,)))
        for way, read in self._unnamed_demands():
            if not (self._is_lifted(read) or self._reads(way, read)):
                return _joined([*found, self._with_made_up_keys()])
        return _joined(found)

    def _reads(self, way: Nodes, read: Nodes) -> bool:
        return self._comparison.reads(way, read, self._whom)

    def _is_unchanged(self, own: Nodes, read: Nodes) -> bool:
        return self._comparison.is_unchanged(own, read, self._whom)

    def _is_ignored(self, name: str) -> bool:
        reader = self._reader
        return self._comparison.is_lenient and reader.is_closed and name not in reader.fields

    def _is_lifted(self, read: Nodes) -> bool:
        """A lenient reader does not refuse members for being unknown."""
        return self._comparison.is_lenient and not allowed_types(read)

    def _refused(self, name: str, read: Nodes) -> list[Any] | None:
        return _joined(
            self._refused_as(name, w, read) for w in members.written_as(self._writer, name)
        )

    def _refused_as(self, name: str, way: Nodes, read: Nodes) -> list[Any] | None:
        if self._reads(way, read):
            return None
        bases = list(self._comparison.some(self._writer))
        return [{**b, name: value} for value in self._comparison.refused(way, read) for b in bases]

    def _with_made_up_keys(self) -> list[Any]:
        sampler = self._comparison.sampler
        keys = [*sampler.keys(self._writer, 3), *sampler.keys(self._reader, 9)]
        return _joined(self._refused(key, self._reader.member(key)) for key in keys) or []

    def _conditional(self, name: str) -> list[Any] | None:
        """Look at a member that a condition of the writer's declares."""
        writer, reader = self._writer, self._reader
        if (name in writer.fields) != (name in reader.fields) or self._is_ignored(name):
            return None
        own, read = members.demanded(writer, name), members.demanded(reader, name)
        if self._is_unchanged(own, read):
            return None
        found = []
        for way in members.written_as(writer, name):
            added = way[len(own) :]
            # A field has edits of its own. They miss only the members that a condition adds to it.
            if name in writer.fields and not (_declares_members(added) and self._reads(own, read)):
                continue
            # What the writer holds a value to is said on both sides, where it needs no comparing.
            found.append(self._refused_as(name, way, (*read, *added)))
        return _joined(found)

    def _is_newly_unevaluated(self, rule: UnevaluatedRule, name: str | None) -> bool:
        """Tell whether a rule can apply to a member that the writer does not hold to the same."""
        if rule.evaluating(rule.always, name) or self._has_same_rule(rule):
            return False
        if name in self._writer.fields and rule.schema in self._reader.member(name):
            return False  # The edit that adds or removes the field says so.
        for own in members.unevaluated_rules(self._writer):
            is_same_schema = self._is_unchanged((own.schema,), (rule.schema,))
            if not is_same_schema or own.evaluating(own.always, name):
                continue
            mine, theirs = (each.evaluating(each.sometimes, name) for each in (own, rule))
            if not mine or (self._is_unchanged(mine, theirs) and self._has_same_limits()):
                return False
        return True

    def _has_same_rule(self, rule: UnevaluatedRule) -> bool:
        rules = members.unevaluated_rules(self._writer)
        return any(self._is_unchanged((own.owner,), (rule.owner,)) for own in rules)

    def _has_same_limits(self) -> bool:
        old, new = self._pair.old, self._pair.new
        assert isinstance(old, Case)
        assert isinstance(new, Case)
        return limits.differing(old.limits, new.limits, self._comparison.is_same) == ([], [])

    def _unnamed_demands(self) -> Iterator[tuple[Nodes, Nodes]]:
        """Yield how the writer writes members that have no name, and what the reader demands."""
        writer, reader = self._writer, self._reader
        conditional = members.unnamed_conditional(writer)
        for pattern, read in (*reader.patterns.items(), (None, reader.rest)):
            own = writer.rest if pattern is None else writer.patterns.get(pattern, ())
            is_ruled_out = not allowed_types(own) and not any(
                rule.schema in own for rule in members.unevaluated_rules(writer)
            )
            if not (is_ruled_out or self._is_unchanged(own, read)):
                yield from ((way, read) for way in conditional)
        for rule in members.unevaluated_rules(reader):
            if rule.evaluating(rule.always, None) or self._has_same_rule(rule):
                continue
            seen = {p for node in rule.always for p in node.schema.get("patternProperties", ())}
            ways = [way for p, way in writer.patterns.items() if p in reader.patterns.keys() - seen]
            if self._is_newly_unevaluated(rule, None):
                ways += conditional
                if writer.is_map and rule.schema not in reader.rest:
                    ways.append(writer.rest)
            yield from ((way, (rule.schema,)) for way in ways)


def _declares_members(nodes: Nodes) -> bool:
    return any(not _DECLARING.isdisjoint(node.schema) for node in reachable(nodes))


def _joined(searches: Iterable[list[Any] | None]) -> list[Any] | None:
    found = [values for values in searches if values is not None]
    return [value for values in found for value in values] if found else None
