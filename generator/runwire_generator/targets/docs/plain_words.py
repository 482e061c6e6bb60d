"""Puts stream rules and filters into sentences, for the reference."""

from collections.abc import Iterable, Iterator

from runwire import pointers
from runwire.catalog import Catalog
from runwire.catalog.model import Pair, Selector, StreamRules
from runwire.wording import listed
from runwire_generator.markdown import code, text


def rule_lines(catalog: Catalog) -> list[tuple[str, str, str]]:
    """Return a sentence, a rule id and a severity for each rule that is switched on."""
    severities: dict[tuple[str, str], dict[str, str]] = {}
    for envelope in catalog.envelopes.values():
        for sentence, rule, severity in _sentences(envelope.rules):
            if severity:
                severities.setdefault((sentence, rule), {})[envelope.name] = severity
    lines = []
    for (sentence, rule), by_envelope in severities.items():
        is_uniform = (
            len(by_envelope) == len(catalog.envelopes) and len({*by_envelope.values()}) == 1
        )
        shown = [s if is_uniform else f"{s} ({name})" for name, s in by_envelope.items()]
        lines.append((sentence, rule, ", ".join(dict.fromkeys(shown))))
    return lines


def filter_lines(selectors: Iterable[Selector]) -> list[str]:
    return [_selector(selector) for selector in selectors]


def _sentences(rules: StreamRules) -> Iterator[tuple[str, str, str | None]]:
    if sequence := rules.sequence:
        subject = code(pointers.label(sequence.field)) + (
            f" of {_any(sequence.kinds)}" if sequence.kinds else ""
        )
        for rule, demand in (
            ("sequence-order", "always rises"),
            ("sequence-gap", "counts from 1 without gaps"),
        ):
            yield f"{subject} {demand}.", rule, sequence.severities.get(rule)
    for counter in rules.counters:
        yield (
            f"{code(counter.pointer)} never falls.",
            "sequence-order",
            counter.severities.get("sequence-order"),
        )
    life = rules.lifecycle
    if life.start:
        inside = _any(life.inside) if life.inside else "any other event"
        yield (
            f"{_any(life.start)} comes before {inside}.",
            "missing-start",
            life.severities.get("missing-start"),
        )
    if life.end:
        yield (
            f"A run ends with {_any(life.end)}.",
            "missing-end",
            life.severities.get("missing-end"),
        )
        followers = (
            f"Only {_any((*life.start, *life.trailing))}"
            if life.start or life.trailing
            else "Nothing"
        )
        yield f"{followers} follows the end.", "after-end", life.severities.get("after-end")
    for pair in rules.pairs:
        yield from _pair_sentences(pair)


def _pair_sentences(pair: Pair) -> Iterator[tuple[str, str, str | None]]:
    name, opening = text(pair.name), _selectors(pair.open)
    keys = dict.fromkeys(code(pointer) for selector in pair.open for pointer in selector.key)
    matched = f", matched by {listed(keys, 'and')}" if keys else ""
    if later := (*pair.inside, *pair.close):
        yield (
            f"Each {name} opens with {opening} before {_selectors(later)}{matched}.",
            "unopened",
            pair.severities.get("unopened"),
        )
    if pair.close:
        yield (
            f"Each {name} is closed by {_selectors(pair.close)}.",
            "unclosed",
            pair.severities.get("unclosed"),
        )


def _any(kinds: Iterable[str]) -> str:
    return listed(map(code, kinds))


def _selectors(selectors: Iterable[Selector]) -> str:
    return listed(dict.fromkeys(map(_selector, selectors)))


def _selector(selector: Selector) -> str:
    conditions = [
        f"{code(pointer)} is {_any(map(str, values or ['']))}"
        for pointer, values in selector.where.items()
    ]
    subject = code(selector.kind)
    if selector.each:
        subject = f"an item of {code(selector.each)} in {subject}"
    return f"{subject} (where {listed(conditions, 'and')})" if conditions else subject
