"""Compares what two manifests say of streams as a whole, besides their scopes."""

from collections.abc import Iterator, Mapping, Set
from typing import Any

from runwire.catalog import Catalog
from runwire.catalog.server_framing import Framing
from runwire.order.scopes import SENTINEL
from runwire.text.wording import listed
from runwire_generator.diff.changes import OLD_READERS, OLD_STREAMS, Change


def manifest_changes(old: Catalog, new: Catalog) -> Iterator[Change]:
    yield from _framing_changes(old, new)
    # An envelope that comes or goes is a change of its own.
    shared = (old.envelopes.keys() & new.envelopes.keys()) or {*old.envelopes, *new.envelopes}
    before, after = _rules(old, shared), _rules(new, shared)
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
        for part in ("detect", "fallback", "filter", "time"):
            if was.get(part) != now.get(part):
                message = f'"{part}" of the {name} envelope changes'
                yield Change(
                    f"envelope-changed:envelopes/{name}/{part}",
                    message,
                    new.files.manifest.child("envelopes", name),
                )


def _framing_changes(old: Catalog, new: Catalog) -> Iterator[Change]:
    was, now = old.main_envelope.framing, new.main_envelope.framing
    if was == now:
        return
    stricter = {
        OLD_STREAMS: _refusals(now) - _refusals(was),
        OLD_READERS: _refusals(was) - _refusals(now),
    }
    if _reading(was) != _reading(now):
        stricter = {whom: refusals or {"all"} for whom, refusals in stricter.items()}
    what = "changed" if was and now else "added" if now else "removed"
    yield Change(
        f"framing-{what}:framing",
        f"the framing {'changes' if was and now else f'is {what}'}",
        new.files.manifest.child("framing"),
        breaks=[whom for whom, refusals in stricter.items() if refusals],
    )


def _refusals(framing: Framing | None) -> set[str]:
    """Return the rules for which a stream can fail."""
    if framing is None:
        return set()
    return {rule for rule in framing.rules if framing.severities.get(rule) == "error"}


def _reading(framing: Framing | None) -> tuple[bool, str, str | None]:
    """Return what decides which events a stream has, whatever the severities."""
    if framing is None:
        return False, SENTINEL, None
    return framing.naming == "kind", framing.sentinel or SENTINEL, framing.sentinel_name


def _rules(catalog: Catalog, envelopes: Set[str]) -> dict[str, Mapping[str, Any]]:
    """Return the rules on numbers, with their severities written out for each envelope."""
    stream = catalog.manifest.get("stream", {})
    written = {"sequence": stream["sequence"]} if "sequence" in stream else {}
    written |= {f"counters{rule['pointer']}": rule for rule in stream.get("counters", ())}
    reports: dict[str, dict[tuple[str, str], str]] = {name: {} for name in written}
    for envelope in (each for name, each in catalog.envelopes.items() if name in envelopes):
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
