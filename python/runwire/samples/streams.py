"""Makes up whole streams, and lets none out that `validate` judges otherwise than was asked."""

from random import Random

from runwire.catalog import Catalog, Envelope
from runwire.order.compiler import possible_rules
from runwire.order.scopes import SCOPE_RULES, SENTINEL
from runwire.samples.walk import Progress, Walker
from runwire.samples.wire import frames_of
from runwire.validation.streams import validate

_ATTEMPTS = 12


def order_rules(envelope: Envelope) -> list[str]:
    """Return the rules on order, values and numbers that an envelope has switched on."""
    rules = envelope.rules
    found = {
        rule
        for scope, table in zip(rules.scopes, rules.tables.scopes, strict=True)
        for rule in possible_rules(scope, table)
        if rule in scope.severities
    }
    found.update(rules.sequence.severities if rules.sequence else ())
    found.update(rule for counter in rules.counters for rule in counter.severities)
    return [rule for rule in SCOPE_RULES if rule in found]


def checked_runs(
    catalog: Catalog, envelope: Envelope, seed: int, rule: str | None, length: int = 0
) -> Progress | None:
    walker = Walker(catalog, envelope, Random(f"{seed} {rule}"))
    for attempt in range(_ATTEMPTS):
        run = walker.walk(None, turn=0 if rule else seed + attempt, rule=rule, length=length)
        if run and all(event.kind != SENTINEL for event in run.events):
            text = "".join(f.text("jsonl") for f in frames_of(envelope, [run.events], "jsonl"))
            found = validate([text.encode()], catalog, every_occurrence=True).findings
            if [each.rule for each in found] == ([rule] if rule else []):
                return run
    return None
