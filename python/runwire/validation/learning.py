"""Adds drift that keeps coming to the closed form, so that a newer producer costs little."""

from collections.abc import Iterable

from runwire.validation.closed_form import Drift
from runwire.validation.explain.faults import Fault, Key

FIRST_REBUILD = 1000
"""Drifting lines before the first rebuild, which costs about as much as checking them."""
MAX_REBUILDS = 12
MAX_LEARNT = 2000


class Learner:
    """Remembers the drift of one stream, and says when a new closed form would pay."""

    def __init__(self) -> None:
        self._drift = Drift()
        self._misses = 0
        self._rebuilds = 0
        self._learnt = 0
        self._is_stale = False

    def learn(self, faults: Iterable[Fault]) -> Drift | None:
        """Take the faults of one line, and return all drift so far once a rebuild would pay."""
        if self._rebuilds >= MAX_REBUILDS:
            return None
        for fault in faults:
            if fault.rule != "payload-convention" and self._learnt < MAX_LEARNT:
                self._add(fault)
        self._misses += 1
        if not self._is_stale or self._misses < FIRST_REBUILD << self._rebuilds // 2:
            return None
        self._misses, self._is_stale = 0, False
        self._rebuilds += 1
        return self._drift

    def _add(self, fault: Fault) -> None:
        is_field = fault.rule == "unknown-field"
        steps = fault.steps[1 if is_field else fault.tag_depth :]
        drift = self._drift
        for step in reversed(steps):
            key = None if isinstance(step, int | Key) else str(step)
            drift = drift.inside.get(key) or drift.inside.setdefault(key, Drift())
        known = drift.fields if is_field else drift.tags if fault.tag_depth else drift.values
        if fault.name not in known:
            known.add(fault.name)
            self._learnt += 1
            self._is_stale = True
