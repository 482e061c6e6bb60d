"""Compares what two manifests say that their events mean.

No stream becomes invalid by such a change, so it breaks nobody. But stored streams sum up
differently, and a reviewer should see that.
"""

import json
from collections.abc import Iterator
from typing import Any

from runwire.catalog import Catalog
from runwire.documents.origins import Origin
from runwire.text.wording import listed
from runwire_generator.diff.changes import Change

_Entries = list[dict[str, Any]]
_SUMS_DIFFER = "streams that are already written may sum up differently"


def fact_changes(old: Catalog, new: Catalog) -> Iterator[Change]:
    """Entries are compared kind by kind, so how they are grouped or spelt is no change."""
    before, after = _entries(old), _entries(new)
    found: dict[tuple[str, str], Change] = {}
    for kind, fact in {**before, **after}:
        was, now = before.get((kind, fact), []), after.get((kind, fact), [])
        if _are_equal(was, now):
            continue
        what, message = _described(fact, was, now)
        if (fact, message) not in found:
            origin = _origin(new, kind, fact)
            found[fact, message] = Change(f"fact-{what}:facts/{fact}", message, origin)
        found[fact, message].kinds.append(kind)
        if old.facts and kind in old.kinds:
            found[fact, message].why = _SUMS_DIFFER
    yield from found.values()

    producers = old.manifest.get("producer"), new.manifest.get("producer")
    if producers[0] and producers[0] != producers[1]:
        message = f'the producer is no longer "{producers[0]}"'
        yield Change("producer-changed:producer", message, new.files.manifest, why=_SUMS_DIFFER)


def _entries(catalog: Catalog) -> dict[tuple[str, str], _Entries]:
    """Return them by kind and fact, in their order."""
    found: dict[tuple[str, str], _Entries] = {}
    for rule in catalog.facts:
        entry = rule.as_entry()
        del entry["kind"]
        for kind in rule.kinds:
            found.setdefault((kind, rule.fact), []).append(entry)
    return found


def _are_equal(first: object, second: object) -> bool:
    """Python takes `true` for 1."""
    return json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)


def _origin(catalog: Catalog, kind: str, fact: str) -> Origin:
    own = (rule for rule in catalog.facts if rule.fact == fact and kind in rule.kinds)
    return next((rule.selector.origin for rule in own), catalog.files.manifest.child("facts"))


def _described(fact: str, was: _Entries, now: _Entries) -> tuple[str, str]:
    if not was or not now:
        what = "added" if now else "removed"
        return what, f"the fact {fact} is {what}"
    if len(was) != len(now):
        return (
            "changed",
            f"the fact {fact} has {'more' if len(now) > len(was) else 'fewer'} entries",
        )
    parts = {
        f'"{part}"': None
        for before, after in zip(was, now, strict=True)
        for part in {**before, **after}
        if not _are_equal(before.get(part), after.get(part))
    }
    return "changed", f"the fact {fact} changes its {listed(parts, 'and')}"
