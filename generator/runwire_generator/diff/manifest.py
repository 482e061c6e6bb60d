"""Compares what two manifests say of streams as a whole, besides their scopes."""

from collections.abc import Iterator, Mapping
from typing import Any

from runwire.catalog import Catalog
from runwire.text.wording import listed
from runwire_generator.diff.changes import OLD_READERS, OLD_STREAMS, Change


def manifest_changes(old: Catalog, new: Catalog) -> Iterator[Change]:
    before, after = _rules(old), _rules(new)
    for name in {**before, **after}:
        was, now = before.get(name, {}), after.get(name, {})
        if was != now:
            is_redefined = _definition(was) != _definition(now)
            errors_before, errors_after = _errors(was), _errors(now)
            stricter = {
                OLD_STREAMS: errors_after - (set() if is_redefined else errors_before),
                OLD_READERS: errors_before - (set() if is_redefined else errors_after),
            }
            what, message = _described(f"the stream rule {name}", was, now)
            breaks = [whom for whom, errors in stricter.items() if errors]
            yield Change(
                f"rule-{what}:stream/{name.replace(' ', '-')}",
                message,
                new.files.manifest.child("stream"),
                breaks=breaks,
            )

    for name, was in old.manifest.get("envelopes", {}).items():
        now = new.manifest.get("envelopes", {}).get(name, was)
        for part in ("detect", "filter", "time"):
            if was.get(part) != now.get(part):
                message = f'"{part}" of the {name} envelope changes'
                yield Change(
                    f"envelope-changed:envelopes/{name}/{part}",
                    message,
                    new.files.manifest.child("envelopes", name),
                )


def _rules(catalog: Catalog) -> dict[str, Mapping[str, Any]]:
    """Return the rules on numbers, with their severities written out for each envelope."""
    stream = catalog.manifest.get("stream", {})
    written = {"sequence": stream["sequence"]} if "sequence" in stream else {}
    written |= {f"counters{rule['pointer']}": rule for rule in stream.get("counters", ())}
    reports: dict[str, dict[tuple[str, str], str]] = {name: {} for name in written}
    for envelope in catalog.envelopes.values():
        rules = envelope.rules
        chosen = {f"counters{rule.pointer}": rule.severities for rule in rules.counters}
        if rules.sequence:
            chosen["sequence"] = rules.sequence.severities
        for name, severities in chosen.items():
            reports[name] |= {(rule, envelope.name): each for rule, each in severities.items()}
    return {
        name: {**rule, "report": reports[name], "run": stream.get("run")}
        for name, rule in written.items()
    }


def _definition(rule: Mapping[str, Any]) -> dict[str, Any]:
    return {**rule, "report": None}


def _errors(rule: Mapping[str, Any]) -> set[tuple[str, str]]:
    """Return the rule ids and envelopes for which a stream can fail. Warnings break nobody."""
    return {where for where, severity in rule.get("report", {}).items() if severity == "error"}


def _described(subject: str, was: Mapping[str, Any], now: Mapping[str, Any]) -> tuple[str, str]:
    if not was or not now:
        what = "added" if now else "removed"
        return what, f"{subject} is {what}"
    parts = [f'"{part}"' for part in {**was, **now} if was.get(part) != now.get(part)]
    return "changed", f"{subject} changes its {listed(parts, 'and')}"
