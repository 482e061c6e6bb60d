"""Finds the edits at one pair: to its types, its variants, its names and its annotations.

The cases of both sides are grouped by JSON type. `scalars` compares the scalars of a type all
together. Objects and arrays are paired by `matching`, and each pair becomes a pair of its own, for
`containers`. An edit does not say whom it breaks, but only how to find suspects: where `minimum`
rises from 0 to 1, the suspect for old streams is 0.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from runwire import pointers
from runwire.bindings.plan.outline import mapped_tags
from runwire.documents.nodes import SchemaNode, flatten, referent
from runwire.documents.origins import Origin
from runwire.model import unions
from runwire.model.options import NOWHERE, Case, Nodes, cases_of, is_deprecated, note, written_cases
from runwire.model.structural import type_source
from runwire.text.wording import shorten
from runwire.validation.explain.faults import one_of
from runwire_generator.diff.changes import OLD_READERS, OLD_STREAMS, ON_THE_WIRE
from runwire_generator.diff.comparison import Comparison
from runwire_generator.diff.containers import ContainerComparer
from runwire_generator.diff.graph import SchemaEdit, SchemaPair, Suspects
from runwire_generator.diff.matching import CaseMatching, UnpairedVariant, are_apart
from runwire_generator.diff.sameness import json_key
from runwire_generator.diff.scalars import ScalarSet, leaks, scalar_edits

_CONTAINERS = ("object", "array")
_EVENT = "the event"
_WORDS = {"items": "an item", "additionalProperties": "a member", "then": "", "else": ""}


def edits_at(comparison: Comparison, pair: SchemaPair) -> Iterator[SchemaEdit]:
    if isinstance(pair.new, Case):
        return ContainerComparer(comparison, pair, subject_of(pair.new.origin)).edits()
    return _ValueComparer(comparison, pair).edits()


def subject_of(origin: Origin) -> str:
    """Name a schema by the field or the definition that it is written in."""
    tokens = pointers.split(origin.pointer)
    while tokens:
        if tokens[-2:-1] == ["patternProperties"]:
            above = subject_of(Origin(origin.file, pointers.join(tokens[:-2])))
            return f'a member of {above} that matches "{tokens[-1]}"'
        if tokens[-2:-1] == ["properties"]:
            return f'"{tokens[-1]}"'
        if len(tokens) > 1 and tokens[-2] in ("$defs", "definitions", "schemas"):
            return tokens[-1]
        last = tokens.pop()
        if word := _WORDS.get(last) or (tokens[-1:] == ["prefixItems"] and f"item {last}"):
            return f"{word} of {subject_of(Origin(origin.file, pointers.join(tokens)))}"
    return origin.stem if origin.file.startswith(("types/", "../")) else _EVENT


def is_taken(
    comparison: Comparison, writer: Case, reader: Nodes, whom: str, but: object = None
) -> bool:
    """Tell whether one of a reader's cases takes whatever a writer writes for this one."""
    rivals = [each for each in cases_of(reader) if each is not but and not are_apart(writer, each)]
    if any(each.is_any and not each.limits for each in rivals):
        return True
    if writer.type not in _CONTAINERS:
        return (
            bool(rivals)
            and leaks(ScalarSet([writer]), ScalarSet(rivals), comparison.sampler) is None
        )
    return any(comparison.reads(writer, each, whom == OLD_STREAMS) for each in rivals)


class _ValueComparer:
    def __init__(self, comparison: Comparison, pair: SchemaPair) -> None:
        assert not isinstance(pair.old, Case)
        assert not isinstance(pair.new, Case)
        self._comparison, self._pair = comparison, pair
        self._old, self._new = pair.old, pair.new
        was, now = (_target(nodes) for nodes in (pair.old, pair.new))
        own = next((p.origin for p in (*pair.new, *pair.old) if p.origin != NOWHERE), NOWHERE)
        # Where only the reference changed, the type that it led to is not to blame.
        is_same_type = was and now and _identity(was) == _identity(now)
        self._origin = now if now and is_same_type else own
        self._subject = subject_of(self._origin)

    def edits(self) -> Iterator[SchemaEdit]:
        yield from self._annotations()
        old, new = _by_type(self._old), _by_type(self._new)
        before, after = _types(self._old), _types(self._new)
        if old.keys() != new.keys() or "any" in {*before} ^ {*after}:
            message = f"{self._subject} changes from {' or '.join(before)} to {' or '.join(after)}"
            suspects = self._both(self._of_other_types, "any" in (*before, *after))
            if not (old and new) and self._subject == _EVENT:
                message = f"an event can {'now' if new else 'no longer'} be without a kind"
            elif not (old and new):
                verb = f"can {'now' if new else 'no longer'} be"
                message = f"{self._subject} {verb} {' or '.join(after if new else before)}"
            yield SchemaEdit("retyped", self._origin, message, suspects, breaks_bindings=bool(old))
            if "any" in (*before, *after):
                return
        else:
            yield from self._names(self._old, self._new)
            yield from self._implied()
        for type in [type for type in old if type in new]:
            if type in _CONTAINERS:
                yield from self._variants(CaseMatching(old[type], new[type]))
            else:
                was, now = ScalarSet(old[type], self._old), ScalarSet(new[type], self._new)
                sampler, is_same = self._comparison.sampler, self._comparison.is_same
                yield from scalar_edits(was, now, self._subject, self._origin, sampler, is_same)

    def _both(self, find: Any, *arguments: Any) -> dict[str, Suspects]:
        return {whom: partial(find, whom, *arguments) for whom in ON_THE_WIRE}

    def _of_other_types(self, whom: str, is_all: bool) -> list[Any] | None:
        writer, reader = self._pair.sides(whom)
        shared = () if is_all else _by_type(reader)
        others = [o for type, each in _by_type(writer).items() if type not in shared for o in each]
        if (found := self._untaken(whom, others)) is not None or not is_all:
            return found
        return list(self._comparison.refused(writer, reader)) or None  # A `oneOf` may overlap now.

    def _untaken(self, whom: str, cases: Sequence[Case]) -> list[Any] | None:
        comparison, reader = self._comparison, self._pair.sides(whom)[1]
        left = [each for each in cases if not is_taken(comparison, each, reader, whom)]
        found = [
            v
            for each in left
            for v in (*comparison.some(each), *comparison.refused((*each.flat,), reader))
        ]
        return found if left else None

    def _implied(self) -> Iterator[SchemaEdit]:
        """A schema with `properties` and no `type` lets every other type by."""
        was, now = (all(o.is_meant for o in cases_of(nodes)) for nodes in (self._old, self._new))
        if was != now:
            message = f"{self._subject} {'now' if now else 'no longer'} states its type"
            yield SchemaEdit("retyped", self._origin, message, breaks_bindings=True)

    def _annotations(self) -> Iterator[SchemaEdit]:
        was, now = _default(self._old), _default(self._new)
        before, after = (node and json_key(node.schema["default"]) for node in (was, now))
        if before != after:
            origin = now.origin if now else self._origin
            message = f"the default of {subject_of(origin)} {_default_change(was, now)}"
            yield SchemaEdit("default-changed", origin, message)
        yield from self._deprecation(self._old, self._new)

    def _deprecation(self, old: Nodes, new: Nodes, subject: str = "") -> Iterator[SchemaEdit]:
        if is_deprecated(old) != is_deprecated(new):
            marked = note(new, "deprecated")
            origin = marked.origin if marked else self._origin
            state = "deprecated" if is_deprecated(new) else "no longer deprecated"
            yield SchemaEdit(
                "deprecation-changed", origin, f"{subject or subject_of(origin)} is {state}"
            )

    def _names(self, old: Nodes, new: Nodes) -> Iterator[SchemaEdit]:
        comparison = self._comparison
        was, now = _named(old, comparison.names[0]), _named(new, comparison.names[1])
        if was and not now and was[1] in comparison.inlined and not was[0].is_definition:
            message = f"the alias {was[1]} is no longer generated"
            yield SchemaEdit("type-removed", was[0], message, breaks_bindings=True)
        if not (was and now) or was[1] == now[1]:
            return
        (origin, before), (_, after) = was, now
        is_gone = before not in comparison.taken[1]
        comparison.renamed.update([before] * is_gone)
        is_moved = _identity(origin) != _identity(now[0]) and comparison.still_defines(origin)
        if is_gone and after not in comparison.taken[0] and not is_moved:
            yield SchemaEdit(
                "renamed", origin, f"{before} is renamed to {after}", breaks_bindings=True
            )
        else:
            own, is_alias = new[0].origin, {before, after} <= comparison.aliases
            message = f"{subject_of(own)} has the type {after} in place of {before}"
            if subject_of(own) == before:
                message = f"{before} becomes a union, and its old form has the type {after}"
            yield SchemaEdit("type-changed", own, message, breaks_bindings=is_gone or not is_alias)

    def _variants(self, matching: CaseMatching) -> Iterator[SchemaEdit]:
        was_open, is_open = (any(o.is_unknown for o in cases_of(n)) for n in (self._old, self._new))
        if was_open != is_open and matching.old[0].type == "object":
            message = f"{self._subject} {'now' if is_open else 'no longer'} takes unknown variants"
            yield SchemaEdit("union-changed", self._origin, message, breaks_bindings=was_open)
        # Bindings have a class for one variant, and a union for several.
        is_reshaped = (len(matching.old) > 1 or was_open) != (len(matching.new) > 1 or is_open)
        yield from self._unpaired(matching, is_reshaped)
        yield from self._paired(matching)
        yield from self._overlaps(matching)

    def _unpaired(self, matching: CaseMatching, is_reshaped: bool) -> Iterator[SchemaEdit]:
        mapped = _mapped(self._new)
        for each in matching.by_branch(matching.added):
            suspects: dict[str, Suspects] = {
                OLD_STREAMS: partial(self._ambiguous, matching.old, each.cases),
                OLD_READERS: partial(self._untaken, OLD_READERS, each.cases),
            }
            origin, message = self._about(each, "added", "to")
            tags = [tag for case in each.cases for tag in _tags_of(case, mapped)]
            if tags and self._comparison.is_whole_event(self._new):
                del suspects[OLD_READERS]
                message = f"the kind {tags[0]} is added"
                yield SchemaEdit("kind-added", origin, message, suspects, is_reshaped)
            else:
                yield SchemaEdit("variant-added", origin, message, suspects, is_reshaped)
        for each in matching.by_branch(matching.removed):
            suspects = {
                OLD_STREAMS: partial(self._untaken, OLD_STREAMS, each.cases),
                OLD_READERS: partial(self._ambiguous, matching.new, each.cases),
            }
            yield SchemaEdit(
                "variant-removed", *self._about(each, "removed", "from"), suspects, True
            )

    def _paired(self, matching: CaseMatching) -> Iterator[SchemaEdit]:
        mapped = _mapped(self._old), _mapped(self._new)
        for old, new in matching.pairs:
            self._comparison.link(self._pair, old, new, "case")
            was, now = old.trail[-1:], new.trail[-1:]
            if was and now and is_deprecated(was) != is_deprecated(now):
                yield from self._deprecation(was, now, f"the variant {matching.label(new)[1]}")
            yield from self._names(was, now)
            before, after = _tags_of(old, mapped[0]), _tags_of(new, mapped[1])
            if set(before) != set(after):
                key, words = matching.label(new)
                tags_now, tags_before = (
                    one_of(each, "and") or "no tag" for each in (after, before)
                )
                message = f"the discriminator gives {words} {tags_now} in place of {tags_before}"
                is_narrower = not before or not set(before) <= set(after)
                yield SchemaEdit(
                    "mapping-changed", self._origin.child(key), message, {}, is_narrower
                )

    def _about(self, variant: UnpairedVariant, verb: str, preposition: str) -> tuple[Origin, str]:
        union = variant.union or self._origin
        where = "" if (subject := subject_of(union)) == _EVENT else f" {preposition} {subject}"
        return union.child(variant.key), f"the variant {variant.words} is {verb}{where}"

    def _ambiguous(self, writer: Sequence[Case], extra: Sequence[Case]) -> list[Any] | None:
        """A value that fits two branches of a `oneOf` is invalid."""
        exclusive = [each for each in extra if each.is_exclusive]
        rivals = [own for own in writer if not all(are_apart(own, each) for each in exclusive)]
        return (
            [value for each in rivals for value in self._comparison.some(each)] if rivals else None
        )

    def _overlaps(self, matching: CaseMatching) -> Iterator[SchemaEdit]:
        """A variant that has become looser can swallow another's values."""
        alike: dict[object, list[tuple[Case, Case]]] = defaultdict(list)
        for pair in matching.pairs if matching.pairs[1:] else ():
            alike[pair[1].constants.get(matching.tag or "")].append(pair)
        for group in (group for group in alike.values() if group[1:]):
            for old, new in group:
                if not new.is_exclusive or self._comparison.is_same((*old.flat,), (*new.flat,)):
                    continue
                others = [was for was, _ in group if was is not old]
                suspects: dict[str, Suspects] = {
                    OLD_STREAMS: partial(self._swallowed, others, old, new)
                }
                key, words = matching.label(new)
                origin = self._origin.child(key)
                message = f"the variant {words} of {self._subject} now overlaps another"
                yield SchemaEdit("variants-overlap", origin, message, suspects, needs_witness=True)

    def _swallowed(self, others: Sequence[Case], old: Case, new: Case) -> list[Any] | None:
        exposed = [each for each in others if not are_apart(each, new)]
        values = [value for each in exposed for value in self._comparison.some(each)]
        return [v for v in values if self._comparison.sampler.fits((*new.flat,), v)] or None


def _mapped(nodes: Nodes) -> dict[SchemaNode, list[str]]:
    found = (mapped_tags(*union) for union in unions.unions_in(flatten(nodes)))
    return {target: values for each in found for target, (_, values) in each.items()}


def _tags_of(case: Case, mapped: Mapping[SchemaNode, list[str]]) -> list[str]:
    return [tag for branch in case.trail for tag in mapped.get(type_source(branch), ())]


def _by_type(nodes: Nodes) -> dict[str, list[Case]]:
    found: dict[str, list[Case]] = {}
    for case in written_cases(nodes):
        found.setdefault("number" if case.type == "integer" else case.type, []).append(case)
    return found


def _types(nodes: Nodes) -> list[str]:
    names = dict.fromkeys("any" if each.is_any else each.type for each in written_cases(nodes))
    return list(names) or ["nothing"]


def _references(nodes: Nodes) -> Iterator[SchemaNode]:
    """Yield the first of some nodes, and each that it only refers to."""
    node = nodes[0] if nodes else None
    while node:
        yield node
        node = referent(node) or (None if type_source(node) is node else type_source(node))


def _target(nodes: Nodes) -> Origin | None:
    """Return where the schema is that some nodes only refer to, or their own pair."""
    node = nodes[0] if nodes else None
    while node and (inner := referent(node)):
        node = inner
    return node.origin if node else None


def _default(nodes: Nodes) -> SchemaNode | None:
    """A generator may put it beside a nullable type, or inside."""
    typed = [each for each in written_cases(nodes) if each.type != "null"]
    return note(nodes, "default") or (note(typed[0].flat, "default") if len(typed) == 1 else None)


def _default_change(was: SchemaNode | None, now: SchemaNode | None) -> str:
    def shown(value: Any) -> str:
        return shorten(json.dumps(value, ensure_ascii=False), 80)

    values = [node.schema["default"] for node in (was, now) if node]
    if not (was and now):
        return f"is now {shown(*values)}" if now else f"was {shown(*values)}, and is removed"
    if all(isinstance(value, dict) for value in values) and len(shown(values[1])) > 60:
        old, new = values
        names = [n for n in {**old, **new} if (n in old, old.get(n)) != (n in new, new.get(n))]
        values = [{n: value[n] for n in names if n in value} for value in values]
        return f"changes in part, from {shown(values[0])} to {shown(values[1])}"
    return f"changes from {shown(values[0])} to {shown(values[1])}"


def _identity(origin: Origin) -> tuple[str, str]:
    """Two versions of one schema can be files of different names."""
    return ("", origin.pointer) if origin.pointer else (origin.file, "")


def _named(nodes: Nodes, names: Mapping[Origin, str]) -> tuple[Origin, str] | None:
    named = (node.origin for node in _references(nodes) if node.origin in names)
    origin = next(named, None)
    return origin and (origin, names[origin])
