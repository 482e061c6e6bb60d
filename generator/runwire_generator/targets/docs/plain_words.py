"""Puts stream rules, filters and facts into sentences, for the reference."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence

from runwire import pointers
from runwire.catalog import Catalog
from runwire.catalog.fact_rules import Constant, Member
from runwire.catalog.rules import StreamRules
from runwire.order.compiler import possible_rules
from runwire.order.scopes import KeyPointer, MatchRule, OrderScope, Selector
from runwire.order.tables import JsonScalar, ScopeTable
from runwire.text.wording import listed
from runwire_generator.markdown import code, fenced, text
from runwire_generator.targets.docs.diagrams import LEGEND, diagram
from runwire_generator.targets.docs.layout import Row, Table

_NAMINGS = {
    "any": "Its `event:` line may say anything.",
    "optional": "If it has an `event:` line, that must equal its kind.",
    "required": "It must have an `event:` line that equals its kind.",
    "kind": "Its `event:` line is its kind, and is shown here as `event`, beside its `data`.",
}


def rule_blocks(catalog: Catalog) -> list[str | Table]:
    rules = catalog.main_envelope.rules
    rows = [Row([sentence, _rule(rule), severity]) for sentence, rule, severity in _lines(catalog)]
    if not rules.are_any:
        return []
    run = (
        f"They apply to each run, which {code(pointers.label(rules.run))} identifies."
        if rules.run
        else ""
    )
    blocks: list[str | Table] = [run]
    if rows:
        blocks.append(Table(["What holds", "Rule", "Severity"], rows))
    if rules.scopes:
        blocks.append(f"Each scope below can break some [rules](../rules.md). {LEGEND}")
    for index, scope in enumerate(rules.scopes):
        blocks += _scope_blocks(catalog, scope, rules.tables.scopes[index])
    return blocks


def framing_blocks(catalog: Catalog) -> list[str | Table]:
    if (framing := catalog.main_envelope.framing) is None:
        return []
    sentences = ["Each event is sent as a server-sent event.", _NAMINGS[framing.naming]]
    if framing.sentinel:
        name = f", named {code(framing.sentinel_name)}," if framing.sentinel_name else ""
        sentences.append(f"{code(f'data: {framing.sentinel}')}{name} ends the stream.")
    if framing.takes_text:
        sentences.append("Data that is not JSON is read as a string.")
    if keepalives := framing.keepalives:
        forms = ["a comment", *(code(f"event: {name}") for name in keepalives.names)]
        forms += [code(f"data: {data}".strip()) for data in keepalives.data]
        forms += ["an event without a name"] if keepalives.may_be_unnamed else []
        sentences.append(f"A keep-alive must be {listed(forms)}.")
    is_placed = catalog.main_envelope.rules.names_sentinel  # Its scope has the findings then.
    rows = [
        Row([_rule(rule), framing.severities[rule]])
        for rule in framing.rules
        if rule in framing.severities and not (is_placed and rule.endswith("-sentinel"))
    ]
    table = [Table(["Rule", "Severity"], rows)] if rows else []
    return [" ".join(sentences), *table]


def fact_blocks(catalog: Catalog) -> list[str | Table]:
    rows = []
    for rule in catalog.facts:
        members = (f"`{name}` {_member_words(name, each)}" for name, each in rule.members.items())
        cells = [selector_words(rule.selector), f"`{rule.fact}`", "; ".join(members)]
        rows.append(Row(cells, is_plain=True))
    opening = (
        "What the events mean for a run, in summaries and traces. Where several rows give one "
        "event an `end`, or the same call or result, the first holds."
    )
    return [opening, Table(["Event", "Fact", "Members"], rows)] if rows else []


def _member_words(name: str, member: Member) -> str:
    if isinstance(member, Constant):
        return f"is {_values([member.value])}"
    return "from " + (" and " if name == "paths" else " + ").join(map(code, member.pointers))


def _scope_blocks(catalog: Catalog, scope: OrderScope, table: ScopeTable) -> Iterator[str | Table]:
    yield f"### {text(scope.name[:1].upper() + scope.name[1:])}"
    yield " ".join(filter(None, [text(scope.description), *_scope_sentences(scope)]))
    expressions = {"order": scope.order_text, "abort": scope.abort_text}
    written = [f"{member}: {each}" for member, each in expressions.items() if each]
    yield fenced("\n".join([*written, "", *diagram(table)]).strip(), "text")
    rows = [
        Row([code(name), listed(_scope_selector_words(scope, s) for s in each)], is_plain=True)
        for name, each in scope.events.items()
        if any(s != Selector(s.origin, (name,), key=scope.key) for s in each)
    ]
    if rows:
        yield Table(["Name", "Stands for"], rows)
    by_severity: dict[str, list[str]] = {}
    for rule in possible_rules(scope, table):
        chosen = {
            name: other.severities.get(rule)
            for name, envelope in catalog.envelopes.items()
            for other in envelope.rules.scopes
            if other.origin == scope.origin
        }
        if severity := _severity_words(catalog, chosen):
            by_severity.setdefault(severity, []).append(_rule(rule))
    reported = [f"{listed(rules, 'and')} as {each}" for each, rules in by_severity.items()]
    yield f"It reports {'; '.join(reported) or 'nothing itself'}."


def _scope_sentences(scope: OrderScope) -> Iterator[str]:
    if scope.key:
        yield f"There is one for each {_key_words(scope.key)}."
    if scope.parent:
        yield f"It lies within its {text(scope.parent)}."
    if scope.first_number is not None:
        yield f"{code(scope.key[-1].pointer)} counts up from {scope.first_number}."
    if scope.is_once:
        yield "It cannot begin again."
    if scope.overlaps:
        yield f"Several {'with one key ' if scope.key else ''}may be open at once."
    if scope.leading:
        yield f"{_any(scope.leading)} may come without a start."
    if scope.trailing:
        yield f"{_any(scope.trailing)} may follow the end."
    if scope.is_duplex:
        yield "It needs both directions of the connection, so `--one-way` leaves it out."
    yield from map(_match_sentence, scope.matches)
    if join := scope.join:
        demands = [f"equal {_any(join.equals)}"] if join.equals else []
        if join.json:
            demands.append("be JSON" if join.json == "whole" else "be JSON, or the start of it")
        if demands:
            yield f"Joined, the strings at {_any(join.parts)} must {listed(demands, 'and')}."
            if join.excepted:
                yield f"Nothing is joined for {_any(join.excepted)}."


def _match_sentence(match: MatchRule) -> str:
    field, opener = _any(match.field), _any(match.opener)
    if match.cases is None:
        sentence = f"{field} must equal the opening event's"
        sentence += "" if match.field == match.opener else f" {opener}"
    else:
        cases = [
            f"{code(case) if isinstance(case, str) else _values(case)} for {code(value)}"
            for value, case in match.cases.items()
        ]
        sentence = f"{field} goes with the opening event's {opener}: {'; '.join(cases)}"
    if match.is_required:
        sentence += ", and counts as null if it is absent"
    if match.excepted:
        sentence += f", except in {_any(match.excepted)}"
    if match.inherited_scope:
        sentence += f". An event without it takes that of its {text(match.inherited_scope)}"
    return f"{sentence}."


def _scope_selector_words(scope: OrderScope, selector: Selector) -> str:
    has_own_key = selector.key and selector.key != scope.key
    return selector_words(selector) + (f", by {_key_words(selector.key)}" if has_own_key else "")


def _key_words(key: Iterable[KeyPointer]) -> str:
    return listed([code(p.pointer) + (" (if any)" if p.is_optional else "") for p in key], "and")


def _lines(catalog: Catalog) -> list[tuple[str, str, str]]:
    """Return a sentence, a rule id and a severity for each rule that is switched on."""
    severities: dict[tuple[str, str], dict[str, str]] = {}
    for envelope in catalog.envelopes.values():
        for sentence, rule, severity in _sentences(envelope.rules):
            if severity:
                severities.setdefault((sentence, rule), {})[envelope.name] = severity
    return [(*key, _severity_words(catalog, chosen)) for key, chosen in severities.items()]


def _severity_words(catalog: Catalog, by_envelope: Mapping[str, str | None]) -> str:
    chosen = {name: severity for name, severity in by_envelope.items() if severity}
    is_uniform = len(chosen) == len(catalog.envelopes) and len({*chosen.values()}) == 1
    shown = [s if is_uniform else f"{s} ({name})" for name, s in chosen.items()]
    return ", ".join(dict.fromkeys(shown))


def _sentences(rules: StreamRules) -> Iterator[tuple[str, str, str | None]]:
    if sequence := rules.sequence:
        subject = code(pointers.label(sequence.field)) + (
            f" of {_any(sequence.kinds)}" if sequence.kinds else ""
        )
        for rule, demand in (
            ("sequence-order", "always rises"),
            ("sequence-gap", f"counts from {sequence.first} without gaps"),
        ):
            yield f"{subject} {demand}.", rule, sequence.severities.get(rule)
    for counter in rules.counters:
        yield (
            f"{code(counter.pointer)} never falls.",
            "sequence-order",
            counter.severities.get("sequence-order"),
        )


def _rule(name: str) -> str:
    return f"[`{name}`](../rules.md#{name})"


def _any(kinds: Iterable[str]) -> str:
    return listed(map(code, kinds))


def _values(values: Sequence[JsonScalar]) -> str:
    shown = [value if value and isinstance(value, str) else json.dumps(value) for value in values]
    return _any(shown) if shown else "nothing"


def selector_words(selector: Selector) -> str:
    conditions = [
        f"{code(each.pointer)} is {'not ' if each.is_negated else ''}{_values(each.values)}"
        for each in selector.where
    ]
    kinds = ["any other kind" if kind == "*" else code(kind) for kind in selector.kinds]
    subject = listed(kinds or ["any event"])
    if selector.each:
        subject = f"an item of {code(selector.each)} in {subject}"
    return f"{subject} (where {listed(conditions, 'and')})" if conditions else subject
