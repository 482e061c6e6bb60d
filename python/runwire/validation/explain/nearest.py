"""Picks the cases that a value comes nearest to, where it fits none.

Say A requires `path` and B requires `url` and `method`. The value `{"url": 1}` is 2.25 from A,
for a missing field and a strange one. It is 1.5 from B, for a missing field and a faulty one.
"""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from runwire.documents.keywords import json_type
from runwire.documents.nodes import Nodes
from runwire.model.cases import Case, Others
from runwire.model.schema import Schema, all_values

_DEEPEST = 4
_MOST_MEMBERS = 200
_MISSING_FIELD = _WRONG_TYPE = 1
_STRANGE_FIELD = 1.25
_UNLISTED_VALUE = 1.5
_WRONG_CONSTANT = 100
"""A field with another constant all but rules a case out."""
_RIGHT_CONSTANT = -2
"""It is the best sign of what was meant."""


def nearest(cases: Sequence[Case], value: Any) -> Sequence[Case]:
    """Look at the value itself, and deeper only for as long as several cases tie."""
    for depth in range(1, _DEEPEST + 1):
        if len(cases) < 2:
            break
        distances = [_from_case(case, value, depth) for case in cases]
        # A deeper look can still turn a small lead round, but not a wrong constant.
        most = min(distances) + (1 if depth == 1 else 0)
        cases = [case for case, each in zip(cases, distances, strict=True) if each <= most]
    return cases


def _from_case(case: Case, value: Any, depth: int) -> float:
    if case.is_closed_list and value not in (values := case.values or ()):
        return _WRONG_CONSTANT if len(values) == 1 else _UNLISTED_VALUE
    distance: float = 0
    if isinstance(value, dict):
        distance += _MISSING_FIELD * sum(name not in value for name in case.required)
        for name, member in islice(value.items(), _MOST_MEMBERS):
            if case.declares(name) or case.others is Others.EXPECTED:
                distance += _from_member(case.member(name), member, depth)
            else:
                distance += _STRANGE_FIELD
    elif isinstance(value, list):
        for index, item in enumerate(value[:_MOST_MEMBERS]):
            distance += _from_member(case.item(index), item, depth)
    return distance


def _from_member(nodes: Nodes, member: Any, depth: int) -> float:
    """A member that is there but faulty counts for less than one that is missing or strange."""
    if not nodes:
        return 0
    schema = Schema.of(nodes)
    values = all_values(schema.every_case)
    if values == [member] and member is not None:
        return _RIGHT_CONSTANT
    cases = schema.by_type.get(json_type(member))
    if values and values != [None] and member not in values:
        distance = _WRONG_CONSTANT if len(values) == 1 else _UNLISTED_VALUE
    elif not cases:
        distance = _WRONG_TYPE
    else:
        distance = min(_from_case(case, member, depth - 1) for case in cases) if depth > 1 else 0
    if distance >= _WRONG_CONSTANT:
        return max(distance / 10, 10) if isinstance(member, dict | list) else _WRONG_CONSTANT
    return distance / (abs(distance) + 1)
