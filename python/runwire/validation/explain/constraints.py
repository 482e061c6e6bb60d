"""Words the faults under keywords that no shape stands for: bounds, conditions, untagged unions."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain, islice
from typing import Any

import jsonschema_rs

from runwire.documents import keywords
from runwire.documents.bundle import bundled, definition_name
from runwire.documents.keywords import json_type
from runwire.documents.nodes import SchemaNode, flatten, referent
from runwire.documents.validators import matcher, value_validator
from runwire.model import unions
from runwire.text.wording import counted, listed
from runwire.validation.explain import nearest, rejections
from runwire.validation.explain.faults import (
    MAX_FAULTS,
    Fault,
    Key,
    forbidden_field,
    is_among,
    missing_field,
    one_of,
    type_names,
    unlisted,
    wrong_type,
)
from runwire.validation.explain.nearest import outline

_WORDED_HERE = (
    *("oneOf", "anyOf", "not", "if", "then", "else", "dependentRequired", "dependentSchemas"),
    *("prefixItems", "items", "patternProperties", "additionalProperties", "propertyNames"),
    # These fail whenever a neighbour does, so they wait until nothing else is wrong.
    *keywords.UNEVALUATED,
)


class Constraints:
    def __init__(self, explain: Callable[[SchemaNode, Any], list[Fault]]) -> None:
        """`explain` finds the faults of a value by the shape of a node."""
        self._explain = explain
        self._validator = cache(lambda node: value_validator(bundled(node)))
        self._others = cache(lambda node: node.without(*_WORDED_HERE))
        self._only = cache(lambda owner, k: SchemaNode(owner.origin, {k: owner.schema[k]}))
        self._tag = cache(unions.find_tag)
        self._alternatives = cache(lambda owner, k: nearest.alternatives(owner.branches(k)))

    def test_of(self, node: SchemaNode) -> Callable[[Any], bool]:
        validator: jsonschema_rs.Validator = self._validator(node)
        return validator.is_valid

    def errors(self, node: SchemaNode, value: Any) -> list[Fault]:
        """Return the errors of a value under any schema: at least one, unless it fits."""
        if self.test_of(node)(value):
            return []
        errors = [fault for fault in self._explain(node, value) if fault.is_error]
        return errors or self._by_library(node, value)

    def faults(self, constraints: SchemaNode, value: Any) -> list[Fault]:
        """Return the errors of a value under the constraints of a shape."""
        found = chain.from_iterable(self._of(node, value) for node in flatten([constraints]))
        # A scalar that breaks several demands is one fault, and so is a member that is missing.
        distinct: dict[object, Fault] = {}
        for fault in islice(found, MAX_FAULTS):
            is_whole = not fault.place and isinstance(value, dict | list)
            distinct.setdefault(fault.problem if is_whole else fault.place, fault)
        return list(distinct.values())

    def _by_library(self, node: SchemaNode, value: Any) -> list[Fault]:
        errors = islice(self._validator(node).iter_errors(value), MAX_FAULTS)
        # A format says more than the long pattern that generators write beside it.
        ordered = sorted(errors, key=lambda error: error.kind.name != "format")
        return list(islice(rejections.worded(ordered), MAX_FAULTS))

    def _of(self, node: SchemaNode, value: Any) -> Iterator[Fault]:
        schema = node.schema
        if (others := self._others(node)).asserting:
            yield from self._by_library(others, value)
        for _, keyword in unions.unions_in([node]):
            yield from self._union(node, keyword, value)
        if "not" in schema and self.test_of(node.child("not"))(value):
            yield _ruled_out(node.child("not"), value)
        if "if" in schema:
            outcome = "then" if self.test_of(node.child("if"))(value) else "else"
            yield from self.errors(node.child(outcome), value) if outcome in schema else ()
        if isinstance(value, dict):
            yield from self._dependents(node, value)
            yield from self._members(node, value)
        elif isinstance(value, list) and "prefixItems" in schema:
            yield from self._tuple(node, value)

    def _inside(self, step: str | int, node: SchemaNode, member: Any) -> Iterator[Fault]:
        for fault in self.errors(node, member):
            fault.steps.append(step)
            yield fault

    def _tuple(self, node: SchemaNode, value: list[Any]) -> Iterator[Fault]:
        prefix, rest = node.branches("prefixItems"), node.schema.get("items")
        for index, item in enumerate(value):
            if index < len(prefix):
                yield from self._inside(index, prefix[index], item)
            elif rest and rest.types:
                yield from self._inside(index, rest, item)
            elif rest:
                yield Fault("schema", f"must have at most {counted(len(prefix), 'item')}")
                return

    def _dependents(self, node: SchemaNode, value: dict[str, Any]) -> Iterator[Fault]:
        for name, needed in node.schema.get("dependentRequired", {}).items():
            if name in value:
                hint = f', which "{name}" needs'
                yield from (missing_field(each, hint) for each in needed if each not in value)
        for name, dependent in node.schema.get("dependentSchemas", {}).items():
            yield from self.errors(dependent, value) if name in value else ()

    def _members(self, node: SchemaNode, value: dict[str, Any]) -> Iterator[Fault]:
        names, rest = node.schema.get("propertyNames"), node.schema.get("additionalProperties")
        patterns = node.schema.get("patternProperties", {})
        for name, member in value.items() if names or patterns else ():
            for cause in self.errors(names, name)[:1] if names else ():
                yield rejections.bad_name(name, cause)
            matching = [each for pattern, each in patterns.items() if matcher(pattern)(name)]
            if rest and not matching and name not in node.fields:
                matching = [rest]
            for each in matching:
                if each.types:
                    yield from self._inside(Key(name), each, member)
                else:
                    yield forbidden_field(name, node.fields)

    def _union(self, owner: SchemaNode, keyword: str, value: Any) -> list[Fault]:
        union = self._only(owner, keyword)
        if self.test_of(union)(value):
            return []
        branches = self._alternatives(owner, keyword)
        typed = [branch for branch in branches if json_type(value) in branch.types]
        constants = _constants(branches) or _constants(typed)
        if constants and not is_among(value, constants):
            return [unlisted(value, constants)]
        if not typed:
            return wrong_type(type_names({name for b in branches for name in b.types}), value)
        if fitting := [b for b in typed if _may_fit(b, value) and self.test_of(b)(value)]:
            return [_too_many(fitting)]
        if isinstance(value, dict) and (fault := self._bad_tag(union, keyword, value)):
            return [fault]
        closest = nearest.nearest(typed, value)
        if isinstance(value, dict) and (fault := _lacks_one_of(closest, keyword, value)):
            return [fault]
        return self.errors(closest[0], value)

    def _bad_tag(self, union: SchemaNode, keyword: str, value: dict[str, Any]) -> Fault | None:
        path = self._tag(union, keyword)
        if path is None:
            return None
        if path[0] not in value:
            return missing_field(path[0]) if unions.requires(union, path) else None
        known = unions.tags(union, path)
        if known is None or unions.tag_name(value[path[0]]) in known:
            return None
        fault = unlisted(value[path[0]], list(known.values()))
        fault.steps.append(path[0])
        return fault


def _constants(branches: list[SchemaNode]) -> list[Any]:
    """Return all the values of some branches, if each is a list of them. Else return none."""
    lists = [[None] if b.types == {"null"} else outline(b).values for b in branches]
    return [] if None in lists else [value for values in lists for value in values or ()]


def _may_fit(branch: SchemaNode, value: Any) -> bool:
    """Rule a branch out by a glance, to spare building its validator."""
    return not isinstance(value, dict) or all(name in value for name in outline(branch).required)


def _too_many(fitting: list[SchemaNode]) -> Fault:
    if own := _own_fields([outline(branch).required for branch in fitting]):
        return Fault(
            "schema", f"has the fields {listed(own, 'and')}, but may have only one of them"
        )
    names = [_title(branch) for branch in fitting]
    shown = f" ({one_of(names, 'and')})" if all(names) else ""
    count = f"{len(fitting)} of its alternatives"
    return Fault("schema", f"fits {count}{shown}, but must fit exactly one")


def _lacks_one_of(closest: list[SchemaNode], keyword: str, value: dict[str, Any]) -> Fault | None:
    """Word a tie between branches that differ in the fields which they miss."""
    missing = [tuple(n for n in outline(b).required if n not in value) for b in closest]
    own = _own_fields(list(dict.fromkeys(missing)))
    if not own or len(own) > 8:
        return None
    how_many = "exactly one" if keyword == "oneOf" else "at least one"
    return Fault("schema", f"must have {how_many} of the fields {listed(own)}")


def _own_fields(lists: list[tuple[str, ...]]) -> list[str]:
    """Quote what each of several lists has beyond the others' common node, if each has some."""
    own = [[name for name in each if any(name not in other for other in lists)] for each in lists]
    return [" with ".join(f'"{name}"' for name in names) for names in own] if all(own) else []


def _title(branch: SchemaNode) -> str:
    target = referent(branch)
    named = target and definition_name(target.origin, with_file=False)
    return str(branch.schema.get("title") or named or "")


def _ruled_out(negated: SchemaNode, value: Any) -> Fault:
    """Word a value that fits a `not`."""
    demands = outline(negated)
    used = {keyword for node in demands.flat for keyword in node.asserting}
    if used <= {"anyOf"} and len(demands.unions) == 1 and isinstance(value, dict):
        for branch in demands.unions[0]:
            if branch.asserting == {"required"} and _may_fit(branch, value):
                return _ruled_out(branch, value)
    if not used:
        return Fault("schema", "is not allowed here")
    if used == {"type"}:
        return Fault("schema", f"must not be {type_names(demands.types)}")
    if used <= {"type", "enum", "const"} and demands.values:
        return Fault("schema", f"must not be {one_of(demands.values)}")
    if used <= {"type", "pattern"} and "pattern" in negated.schema:
        return Fault("schema", f"must not match the pattern {negated.schema['pattern']}")
    if used <= {"type", "required"} and demands.required and isinstance(value, dict):
        if not demands.required[1:]:
            return forbidden_field(demands.required[0])
        return Fault("schema", f"must not have {one_of(demands.required, 'and')} together")
    return Fault("schema", 'fits a schema that its "not" rules out')
