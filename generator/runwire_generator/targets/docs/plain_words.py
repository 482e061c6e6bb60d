"""Puts stream rules and filters into sentences, for the reference."""

from collections.abc import Iterable, Iterator

from runwire import pointers
from runwire.catalog import Catalog
from runwire.catalog.rules import Pair, Selector, StreamRules
from runwire.text.wording import listed
from runwire_generator.markdown import code, text
from runwire_generator.targets.docs.layout import Row, Table


def rule_blocks(catalog: Catalog) -> list[str | Table]:
    rules = catalog.main_envelope.rules
    rows = [Row([sentence, f"`{rule}`", severity]) for sentence, rule, severity in _lines(catalog)]
    if not rows:
        return []
    run = (
        f"They apply to each run, which {code(pointers.label(rules.run))} identifies."
        if rules.run
        else ""
    )
    blocks: list[str | Table] = [
        run,
        Table(["What holds", "[Rule](../rules.md)", "Severity"], rows),
    ]
    for pair in rules.pairs:
        blocks += [
            f"### {text(pair.name.capitalize())}",
            "Events go together if their keys are equal.",
            _pair_table(pair),
        ]
    return blocks


def _pair_table(pair: Pair) -> Table:
    roles = {"Opens": pair.open, "Comes inside": pair.inside, "Closes": pair.close}
    rows = [
        Row(
            [
                role,
                selector_words(each),
                listed([*map(code, each.key)] or ["none: they pair in order"], "and"),
            ],
            is_plain=True,
        )
        for role, selectors in roles.items()
        for each in selectors
    ]
    return Table(["Role", "Event", "Key"], rows)


def _lines(catalog: Catalog) -> list[tuple[str, str, str]]:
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
    if later := (*pair.inside, *pair.close):
        sentence = f"Each {name} opens with {opening}, before {_selectors(later)}."
        yield sentence, "unopened", pair.severities.get("unopened")
    if pair.close:
        sentence = f"Each {name} that opens with {opening} is closed by {_selectors(pair.close)}."
        yield sentence, "unclosed", pair.severities.get("unclosed")


def _any(kinds: Iterable[str]) -> str:
    return listed(map(code, kinds))


def _selectors(selectors: Iterable[Selector]) -> str:
    def keyed(selector: Selector) -> str:
        keys = f" (key {listed(map(code, selector.key), 'and')})" if selector.key else ""
        item = f"an item of {code(selector.each)} in " if selector.each else ""
        return item + code(selector.kind) + keys

    return listed(dict.fromkeys(map(keyed, selectors)))


def selector_words(selector: Selector) -> str:
    conditions = [
        f"{code(pointer)} is {_any(map(str, values or ['']))}"
        for pointer, values in selector.where.items()
    ]
    subject = code(selector.kind)
    if selector.each:
        subject = f"an item of {code(selector.each)} in {subject}"
    return f"{subject} (where {listed(conditions, 'and')})" if conditions else subject
