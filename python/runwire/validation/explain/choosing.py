"""Chooses the case of a schema that a value is meant for, or says why there is none.

For `{"oneOf": [Text, Code, {"type": "null"}]}` and the value `{"type": "code", "txet": 1}`:

1. Its JSON type leaves Text and Code.
2. Its tag leaves Code. A tag that is missing or unlisted would be the fault.
3. Where several cases are still left, the value is tested against each. If it fits none, the
   nearest is chosen, so that one fault can be named and not one for each case.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from runwire.documents.bundle import bundled, definition_name
from runwire.documents.keywords import json_type
from runwire.documents.nodes import (
    Nodes,
    SchemaNode,
    allowed_types,
    flatten,
    referent,
    required_names,
)
from runwire.documents.validators import value_validator
from runwire.model import unions
from runwire.model.cases import Case
from runwire.model.schema import Schema, all_values
from runwire.model.tags import Tag
from runwire.text.wording import listed
from runwire.validation.closed_form import closed_form
from runwire.validation.explain import nearest
from runwire.validation.explain.faults import (
    MAX_FAULTS,
    Fault,
    is_among,
    missing_among,
    one_of,
    type_names,
    unlisted,
    wrong_type,
)

Test = Callable[[Any], bool]

_ABSENT: Any = object()
_MOST_ALTERNATIVE_FIELDS = 8
_MEMBERS_OF_A_CLOSED_TEST = 200
"""Many are built, and each could otherwise reach all of a recursive catalog."""


class Chosen(NamedTuple):
    """The case that a value is meant for. It is None where nothing more can be checked."""

    case: Case | None
    faults: Sequence[Fault] = ()
    """What is wrong with the choice itself, such as an unknown tag."""
    tags: tuple[str, ...] = ()
    """The values of the tags that led to the case, outermost first."""
    is_clean: bool = False
    """The value is known to have neither a fault nor drift."""
    is_only: bool = False
    """Any value with the same JSON type and tags has this case."""


class Chooser:
    """Keeps the validators that it builds."""

    def __init__(self) -> None:
        self.test_of: Callable[[SchemaNode], Test] = cache(_test)
        self.closed_test_of: Callable[[Schema], Test] = cache(_closed_test)

    def choose(self, schema: Schema, value: Any) -> Chosen:
        cases = schema.by_type.get(json_type(value))
        if not cases and type(value) is dict and "object" in allowed_types(schema.nodes):
            return Chosen(None)  # Its schemas contradict each other, as only the library can say.
        if not cases:
            return Chosen(None, _fits_no_type(schema, value))
        if type(value) is dict and schema.tag:
            return self._by_tag(schema, schema.tag, value)
        values = all_values(cases) if len(schema.every_case) > 1 else []
        if values and not is_among(value, values):
            return Chosen(None, [unlisted(value, all_values(schema.every_case) or values)])
        if len(cases) == 1:
            return Chosen(cases[0], is_only=value is None or not values)
        return self._among(schema, cases, (), value)

    def filled_in(self, record: Case, name: str, value: Any) -> Nodes:
        """Return what an object's conditions make of a free-form field, if any of them applies."""
        fillings = record.fillings.get(name, ())
        applying = [node for test, node in fillings if self.test_of(test)(value)]
        return (*record.member(name), *applying) if applying else ()

    def _by_tag(self, schema: Schema, tag: Tag, value: dict[str, Any]) -> Chosen:
        stated: Any = value
        for step in tag.path:
            stated = stated.get(step, _ABSENT) if type(stated) is dict else _ABSENT
        if stated is _ABSENT:
            if not tag.untagged:
                return Chosen(None, _lacks_tag(tag, value))
            return self._without_listed_tag(schema, tag.untagged, value) or self._nearest_untagged(
                tag, value
            )
        name = stated if type(stated) is str else unions.tag_name(stated)
        if name is None or name not in tag.listed:
            return self._by_unlisted_tag(schema, tag, stated, value)
        if inner := tag.inner(name):
            chosen = self._by_tag(schema, inner, value)
        else:
            chosen = self._among(schema, tag.listed[name], tag.rivals(stated), value)
        return chosen._replace(tags=(name, *chosen.tags))

    def _by_unlisted_tag(self, schema: Schema, tag: Tag, stated: Any, value: Any) -> Chosen:
        rivals = tag.rivals(stated)
        written = [case for case in rivals if case is not tag.unknown]
        if chosen := self._without_listed_tag(schema, written, value):
            return chosen
        is_text_tag = all(isinstance(each, str) for each in tag.values.values())
        name = stated if type(stated) is str else None if is_text_tag else unions.tag_name(stated)
        if tag.unknown and name is not None:
            return Chosen(tag.unknown, [_unknown_tag(tag, stated)], (name,))
        catch_alls = [case for case in written if unions.takes_any_tag(case.type_node, tag.path)]
        if type(stated) is str and len(tag.path) == 1:
            # A catch-all for tags like `data-*` is not what a misspelt tag was meant for.
            catch_alls = [case for case in catch_alls if self._takes(case, tag.path[0], stated)]
        if catch_alls:
            return self._nearest(catch_alls, value)
        if name is not None:
            return Chosen(None, [_unknown_tag(tag, stated)])
        faults = (
            wrong_type("a string", stated)
            if is_text_tag
            else [unlisted(stated, tag.values.values())]
        )
        faults[0].steps += reversed(tag.path)
        return Chosen(None, faults)

    def _without_listed_tag(self, schema: Schema, cases: list[Case], value: Any) -> Chosen | None:
        fitting = [case for case in cases if self._fits(case, value)]
        return self._best(schema, fitting, fitting, value) if fitting else None

    def _nearest_untagged(self, tag: Tag, value: dict[str, Any]) -> Chosen:
        """Where the tag is optional in only some cases, the value may well just lack it."""
        closest = nearest.nearest(tag.objects, value)
        untagged = [case for case in closest if case in tag.untagged]
        if not untagged:
            return Chosen(None, _lacks_tag(tag, value))
        missing = [tag.path[:1], *missing_in(untagged, value)]
        is_tie = len(untagged) < len(closest) or len(untagged) > 1
        can_lack_tag = len(tag.untagged) < len(tag.objects) and len(tag.path) == 1
        if is_tie and can_lack_tag and (fault := lacks_one_of(missing, closest[0].is_exclusive)):
            return Chosen(None, [fault])
        return self._nearest(untagged, value)

    def _among(
        self, schema: Schema, cases: Sequence[Case], rivals: Sequence[Case], value: Any
    ) -> Chosen:
        """`rivals` count only if the value fits one of them, and none of `cases`."""
        if len(cases) == 1 and not rivals:
            return Chosen(cases[0], is_only=True)
        own = [case for case in cases if self._fits(case, value)]
        others = [case for case in rivals if self._fits(case, value)]
        if own or others:
            return self._best(schema, own or others, [*own, *others], value)
        return self._nearest(cases, value)

    def _best(self, schema: Schema, wanted: list[Case], fitting: list[Case], value: Any) -> Chosen:
        if clashing := _clashing_branches(fitting):
            return Chosen(None, [too_many(clashing)])
        wanted = [c for n, c in enumerate(wanted) if not any(map(c.gives_way_to, wanted[:n]))]
        if len(wanted) == 1:
            return Chosen(wanted[0])
        is_clean = self.closed_test_of(schema)(value)
        if type(value) is not dict:
            return Chosen(wanted[0], is_clean=is_clean)
        best = max(wanted, key=lambda case: sum(map(case.declares, value)))
        return Chosen(best, is_clean=is_clean)

    def _nearest(self, cases: Sequence[Case], value: Any) -> Chosen:
        if len(cases) > 1:
            # What stands beside a union may be all that is wrong.
            cases = [case for case in cases if self._fits_last_branch(case, value)] or cases
        closest = nearest.nearest(cases, value)
        missing = missing_in(closest, value)
        if fault := lacks_one_of(missing, closest[0].is_exclusive):
            return Chosen(None, [fault])
        return Chosen(closest[0])

    def _fits(self, case: Case, value: Any) -> bool:
        # A glance at the required fields often spares building a validator.
        if type(value) is dict and not value.keys() >= case.required.keys():
            return False
        return self.test_of(case.alone)(value)

    def _takes(self, case: Case, name: str, value: Any) -> bool:
        return all(self.test_of(node)(value) for node in case.member(name))

    def _fits_last_branch(self, case: Case, value: Any) -> bool:
        if not case.turns:
            return False
        branch = case.turns[-1].branch
        if type(value) is dict and not value.keys() >= required_names(flatten([branch])).keys():
            return False
        return self.test_of(branch)(value)


def _test(node: SchemaNode) -> Test:
    return value_validator(bundled(node)).is_valid


def _closed_test(schema: Schema) -> Test:
    return _test(closed_form(schema, budget=_MEMBERS_OF_A_CLOSED_TEST))


def _fits_no_type(schema: Schema, value: Any) -> list[Fault]:
    if not schema.every_case:
        return [Fault("schema", "is not allowed here")]
    types = frozenset([case.type for case in schema.every_case])
    if len(types) > 1 and (values := all_values(schema.every_case)):
        return [unlisted(value, values)]
    return wrong_type(type_names(types), value)


def _lacks_tag(tag: Tag, value: Any) -> list[Fault]:
    steps: list[str] = []
    for name in tag.path:
        if type(value) is not dict or name not in value:
            break
        steps.append(name)
        value = value[name]
    if type(value) is dict:
        faults = [missing_among(tag.path[len(steps)], tuple(islice(value, MAX_FAULTS)))]
    else:
        faults = wrong_type("an object", value)
    faults[0].steps += reversed(steps)
    return faults


def _unknown_tag(tag: Tag, stated: Any) -> Fault:
    if tag.unknown:
        fault = Fault("unknown-value", "unknown variant {name}", name=stated, choices=tag.listed)
    else:
        fault = unlisted(stated, tag.values.values())
    fault.steps += reversed(tag.path)
    fault.tag_depth, fault.is_unlisted = len(tag.path), True
    return fault


def _clashing_branches(fitting: Sequence[Case]) -> list[SchemaNode]:
    """Return the branches of a `oneOf` that a value fits, if there are several."""
    branches: dict[SchemaNode, dict[SchemaNode, None]] = {}
    for case in fitting:
        for turn in case.turns:
            if turn.keyword == "oneOf":
                branches.setdefault(turn.owner, {})[turn.branch] = None
    return next((list(found) for found in branches.values() if len(found) > 1), [])


def too_many(branches: Sequence[SchemaNode]) -> Fault:
    """Word a value that fits several branches of a `oneOf`."""
    if own := _own_fields([tuple(required_names(flatten([branch]))) for branch in branches]):
        problem = f"has the fields {listed(own, 'and')}, but may have only one of them"
        return Fault("schema", problem)
    names = list(map(_title, branches))
    shown = f" ({one_of(names, 'and')})" if all(names) else ""
    return Fault(
        "schema", f"fits {len(branches)} of its alternatives{shown}, but must fit exactly one"
    )


def missing_in(cases: Sequence[Case], value: Any) -> list[tuple[str, ...]]:
    if type(value) is not dict:
        return []
    return [tuple(name for name in case.required if name not in value) for case in cases]


def lacks_one_of(missing: list[tuple[str, ...]], is_exclusive: bool) -> Fault | None:
    """Word a tie between cases, given the required fields that the value lacks for each."""
    own = _own_fields(list(dict.fromkeys(missing)))
    if not own or len(own) > _MOST_ALTERNATIVE_FIELDS:
        return None
    how_many = "exactly one" if is_exclusive else "at least one"
    return Fault("schema", f"must have {how_many} of the fields {listed(own)}")


def _own_fields(lists: list[tuple[str, ...]]) -> list[str]:
    """Quote what each of several lists has beyond the others' common part, if each has some."""
    own = [[name for name in each if any(name not in other for other in lists)] for each in lists]
    return [" with ".join(f'"{name}"' for name in names) for names in own] if all(own) else []


def _title(branch: SchemaNode) -> str:
    target = referent(branch)
    named = target and definition_name(target.origin, with_file=False)
    return str(branch.schema.get("title") or named or "")
