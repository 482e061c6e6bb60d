"""Compares what two manifests say of streams as a whole."""

from collections.abc import Iterator, Mapping
from typing import Any

from runwire.catalog import Catalog
from runwire.documents.files import MANIFEST
from runwire.documents.origins import Origin
from runwire.text.wording import listed
from runwire_generator.diff.changes import OLD_READERS, OLD_STREAMS, Change


def manifest_changes(old: Catalog, new: Catalog) -> Iterator[Change]:
    before, after = _rules(old), _rules(new)
    shared = old.kinds.keys() & new.kinds.keys()
    for name in {**before, **after}:
        was, now = before.get(name, {}), after.get(name, {})
        if was != now:
            is_redefined = _definition(was, shared) != _definition(now, shared)
            errors_before, errors_after = _errors(old, was), _errors(new, now)
            stricter = {
                OLD_STREAMS: errors_after - (set() if is_redefined else errors_before),
                OLD_READERS: errors_before - (set() if is_redefined else errors_after),
            }
            what, message = _described(f"the stream rule {name}", was, now)
            breaks = [whom for whom, errors in stricter.items() if errors]
            yield Change(
                f"rule-{what}:stream/{name.replace(' ', '-')}",
                message,
                Origin(MANIFEST, "/stream"),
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
                    Origin(MANIFEST).child("envelopes", name),
                )


def _rules(catalog: Catalog) -> dict[str, Mapping[str, Any]]:
    stream = catalog.manifest.get("stream", {})
    rules = {name: stream[name] for name in ("sequence", "lifecycle") if name in stream}
    rules |= {f"counters{rule['pointer']}": rule for rule in stream.get("counters", ())}
    rules |= {f"pairs/{name}": rule for name, rule in stream.get("pairs", {}).items()}
    return {name: {**rule, "run": stream.get("run")} for name, rule in rules.items()}


def _definition(rule: Mapping[str, Any], shared: set[str]) -> dict[str, Any]:
    """Leave out the severities, and demands on kinds that only one side writes."""
    inside = [
        s for s in rule.get("inside", ()) if (s if isinstance(s, str) else s["kind"]) in shared
    ]
    return {**rule, "report": None, "inside": inside}


def _errors(catalog: Catalog, rule: Mapping[str, Any]) -> set[tuple[str, str]]:
    """Return the rule ids and envelopes for which a stream can fail. Warnings break nobody."""
    return {
        (name, envelope)
        for name, severity in rule.get("report", {}).items()
        for envelope in catalog.envelopes
        if (severity.get(envelope) if isinstance(severity, dict) else severity) == "error"
    }


def _described(subject: str, was: Mapping[str, Any], now: Mapping[str, Any]) -> tuple[str, str]:
    if not was or not now:
        what = "added" if now else "removed"
        return what, f"{subject} is {what}"
    parts = [f'"{part}"' for part in {**was, **now} if was.get(part) != now.get(part)]
    return "changed", f"{subject} changes its {listed(parts, 'and')}"
