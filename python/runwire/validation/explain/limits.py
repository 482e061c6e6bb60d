"""Words the faults under the limits of a case: bounds, conditions, and unions that are left."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import Any

import jsonschema_rs

from runwire.documents import keywords
from runwire.documents.bundle import bundled
from runwire.documents.keywords import json_type
from runwire.documents.nodes import (
    SchemaNode,
    allowed_types,
    allowed_values,
    flatten,
    required_names,
)
from runwire.documents.validators import value_validator
from runwire.model.schema import Schema, all_values
from runwire.validation.explain import nearest, rejections
from runwire.validation.explain.choosing import Chooser, lacks_one_of, missing_in, too_many
from runwire.validation.explain.faults import (
    MAX_FAULTS,
    Fault,
    forbidden_field,
    is_among,
    missing_field,
    one_of,
    type_names,
    unlisted,
    wrong_type,
)


class Limits:
    """Builds a validator for each limit that has to be worded, and keeps it."""

    def __init__(self, chooser: Chooser, explain: Callable[[SchemaNode, Any], list[Fault]]) -> None:
        """`explain` finds the faults of a value under a schema inside a limit."""
        self._test_of, self._explain = chooser.test_of, explain
        self._validator: Callable[[SchemaNode], jsonschema_rs.Validator] = cache(
            lambda node: value_validator(bundled(node))
        )

    def errors(self, node: SchemaNode, value: Any) -> list[Fault]:
        """Return the errors of a value under any schema: at least one, unless it fits."""
        if self._test_of(node)(value):
            return []
        errors = [fault for fault in self._explain(node, value) if fault.is_error]
        return errors or self.by_library(node, value)

    def faults(self, limits: Sequence[SchemaNode], value: Any) -> list[Fault]:
        """Return the errors of a value under some limits, each of which is one keyword."""
        # A format says more than the long pattern that generators write beside it.
        ordered = sorted(limits, key=lambda limit: "format" not in limit.schema)
        broken = (limit for limit in ordered if not self._test_of(limit)(value))
        found = chain.from_iterable(self._of_broken(limit, value) for limit in broken)
        # A scalar that breaks several demands is one fault, and so is a member that is missing.
        distinct: dict[object, Fault] = {}
        for fault in islice(found, MAX_FAULTS):
            is_whole = not fault.place and isinstance(value, dict | list)
            distinct.setdefault(fault.problem if is_whole else fault.place, fault)
        return list(distinct.values())

    def by_library(self, node: SchemaNode, value: Any) -> list[Fault]:
        errors = islice(self._validator(node).iter_errors(value), MAX_FAULTS)
        return list(islice(rejections.worded(errors), MAX_FAULTS))

    def _of_broken(self, limit: SchemaNode, value: Any) -> Iterator[Fault]:
        keyword = next(iter(limit.schema))
        if keyword in keywords.UNIONS:
            yield from self._union(limit.branches(keyword), keyword, value)
        elif keyword == "not":
            yield _ruled_out(limit.child("not"), value)
        elif keyword == "if":
            side = "then" if self._test_of(limit.child("if"))(value) else "else"
            yield from self.errors(limit.child(side), value)
        elif keyword == "dependentRequired":
            for name, needed in limit.schema[keyword].items():
                if name in value:
                    hint = f', which "{name}" needs'
                    yield from (missing_field(each, hint) for each in needed if each not in value)
        elif keyword == "dependentSchemas":
            for name, dependent in limit.schema[keyword].items():
                if name in value:
                    yield from self.errors(dependent, value)
        elif keyword == "propertyNames":
            for name in value:
                for cause in self.errors(limit.child(keyword), name)[:1]:
                    yield rejections.bad_name(name, cause)
        else:
            yield from self.by_library(limit, value)

    def _union(self, branches: list[SchemaNode], keyword: str, value: Any) -> list[Fault]:
        if fitting := [branch for branch in branches if self._test_of(branch)(value)]:
            return [too_many(fitting)]
        schemas = {branch: Schema.of([branch]) for branch in branches}
        every_case = [case for schema in schemas.values() for case in schema.every_case]
        branch_of = {
            case: branch
            for branch, schema in schemas.items()
            for case in schema.by_type.get(json_type(value), ())
        }
        values = all_values(every_case) or all_values(list(branch_of))
        if values and not is_among(value, values):
            return [unlisted(value, values)]
        if not branch_of:
            return wrong_type(type_names(frozenset(case.type for case in every_case)), value)
        closest = nearest.nearest(list(branch_of), value)
        if fault := lacks_one_of(missing_in(closest, value), keyword == "oneOf"):
            return [fault]
        return self.errors(branch_of[closest[0]], value)


def _ruled_out(negated: SchemaNode, value: Any) -> Fault:
    """Word a value that fits a `not`."""
    flat = flatten([negated])
    used = {keyword for node in flat for keyword in node.asserting}
    if used == {"anyOf"} and isinstance(value, dict):
        for branch in (branch for node in flat for branch in node.branches("anyOf")):
            if branch.asserting == {"required"} and value.keys() >= {*branch.schema["required"]}:
                return _ruled_out(branch, value)
    if not used:
        return Fault("schema", "is not allowed here")
    if used == {"type"}:
        return Fault("schema", f"must not be {type_names(frozenset(allowed_types(flat)))}")
    if used <= {"type", "enum", "const"} and (values := allowed_values(flat)):
        return Fault("schema", f"must not be {one_of(values)}")
    if used <= {"type", "pattern"} and "pattern" in negated.schema:
        return Fault("schema", f"must not match the pattern {negated.schema['pattern']}")
    required = list(required_names(flat))
    if used <= {"type", "required"} and required and isinstance(value, dict):
        if len(required) == 1:
            return forbidden_field(required[0])
        return Fault("schema", f"must not have {one_of(required, 'and')} together")
    return Fault("schema", 'fits a schema that its "not" rules out')
