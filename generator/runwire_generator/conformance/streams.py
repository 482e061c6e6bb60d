"""The cases for a verifier: made-up runs, each valid or with one fault, and how they are judged."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from runwire.catalog import Catalog
from runwire.errors import CatalogError
from runwire.order.scopes import SENTINEL
from runwire.samples.order_faults import order_rules
from runwire.samples.steps import PlantedFault
from runwire.samples.streams import StreamSearch
from runwire.samples.wire import compact
from runwire.text.wording import shorten

_VALID_STREAMS = 8
_STREAMS_PER_RULE = 6
_MEMBERS = ("rule", "severity", "scope", "message")


class StreamCase(NamedTuple):
    """The events of one stream, and the first finding that a verifier must return."""

    name: str
    events: tuple[str, ...]
    fault: PlantedFault | None

    @property
    def lines(self) -> Sequence[str]:
        return (*self.events, "")

    def problem(self, answers: Sequence[str]) -> str | None:
        for position, answer in enumerate(answers):
            call = "end()" if position == len(self.events) else f"event {position + 1}"
            findings = _findings(answer)
            if findings is None:
                return f'{call}: expected "ok" and a list of findings, got: {shorten(answer, 200)}'
            found = [_described(*(each[name] for name in _MEMBERS[:3])) for each in findings]
            if self.fault and position == self.fault.position:
                expected = _described(*self.fault[:3])
                if found == [expected]:
                    return None  # How a verifier recovers is its own affair.
                return f"{call}: expected {expected}, got {', '.join(found) or 'no finding'}"
            if found:
                return f"{call}: expected no finding, got {', '.join(found)}"
        return None


def stream_cases(catalog: Catalog) -> list[StreamCase]:
    envelope = catalog.main_envelope
    if not envelope.rules.are_any:
        raise CatalogError(f"{catalog.name} has no order rules, so there is nothing to verify")
    found = list(_cases(catalog, None, _VALID_STREAMS))
    if not found:
        raise CatalogError(f"found no stream of {catalog.name} to test a verifier with")
    for rule in order_rules(envelope.rules):
        found += _cases(catalog, rule, _STREAMS_PER_RULE)
    return found


def _cases(catalog: Catalog, rule: str | None, count: int) -> Iterator[StreamCase]:
    for seed in range(count):
        stream = StreamSearch(catalog, "jsonl", seed).find(rule)
        if stream is None:
            return
        (made,) = stream.runs
        has_sentinel = any(event.kind == SENTINEL for event in made.events)
        if not (has_sentinel or (made.fault and made.fault.needs_schema)):
            events = tuple(compact(event.value) for event in made.events)
            name = f"stream {seed + 1} with {rule}" if rule else f"valid stream {seed + 1}"
            yield StreamCase(name, events, made.fault)


def _findings(answer: str) -> list[dict[str, Any]] | None:
    verdict, _, rest = answer.partition(" ")
    try:
        findings = json.loads(rest)
    except (ValueError, RecursionError):
        return None
    if verdict != "ok" or not isinstance(findings, list):
        return None
    for each in findings:
        if not (isinstance(each, dict) and all(isinstance(each.get(m), str) for m in _MEMBERS)):
            return None
    return findings


def _described(rule: str, severity: str, scope: str) -> str:
    return f'{severity} {rule} in "{scope}"'
