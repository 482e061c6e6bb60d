"""Any catalog with `facts`, whose entries show what has to survive."""

from collections.abc import Iterator
from functools import partial

from runwire import pointers
from runwire.catalog import Catalog
from runwire.catalog.fact_rules import FACTS, Constant, FactRule, Pointers
from runwire.documents.keywords import JsonSchema
from runwire.order.compiler import resolve
from runwire.redaction.demands import COMPARED, REWRITE, TEXT
from runwire.redaction.knowledge import Knowledge
from runwire.redaction.producers.common import failure, of_calls
from runwire.redaction.producers.models import model_name
from runwire.redaction.pseudonyms import Pseudonyms

_COMPARED_MEMBERS = ("id", "name", "project", "paths")


def declared(catalog: Catalog) -> Knowledge:
    reasons = [rule.members.get("reason") for rule in catalog.facts]
    own_reasons = {each.value for each in reasons if isinstance(each, Constant)}
    by_member: dict[str, JsonSchema] = {
        **{name: {COMPARED: True} for name in _COMPARED_MEMBERS},
        **{name: {TEXT: True} for name in ("text", "prompt", "output")},
        "model": {REWRITE: model_name},
        "reason": {REWRITE: partial(_reason, own_reasons)},
        "category": {"enum": FACTS["tool_call"]["category"].choices},
        "outcome": {"enum": FACTS["end"]["outcome"].choices},
    }
    return of_calls([demand for rule in catalog.facts for demand in _demands(rule, by_member)])


def _demands(rule: FactRule, by_member: dict[str, JsonSchema]) -> Iterator[tuple[str, JsonSchema]]:
    for condition in rule.selector.where:
        yield _from_the_top(condition.pointer, rule), {"enum": list(condition.values)}
    for name, member in rule.members.items():
        if isinstance(member, Pointers):
            schema = by_member.get(name, {})  # Even that keeps the keys on the way.
            yield from ((_from_the_top(each, rule), schema) for each in member.pointers)


def _from_the_top(pointer: str, rule: FactRule) -> str:
    """Under `each: /calls`, `/id` is `/calls/*/id`."""
    paths = resolve(pointer, rule.selector.each)
    assert paths is not None, "the loader has refused such a pointer"
    return "/*".join(map(pointers.join, paths))


def _reason(own_reasons: set[str | int | float], text: str, pseudonyms: Pseudonyms) -> str:
    return text if text in own_reasons else failure(text, pseudonyms)
