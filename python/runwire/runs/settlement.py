"""Works out what runs come to, once all their legs are known."""

from collections.abc import Iterable
from typing import NamedTuple

from runwire.runs.copies import history, tails
from runwire.runs.facts import NO_MODEL_CALL, End
from runwire.runs.legs import CUT_OFF, Leg
from runwire.runs.meter import Meter
from runwire.runs.readings import Run
from runwire.runs.totals import Totals

_GRAVITY = ("succeeded", "incomplete", "cancelled", "failed")


class Settlement(NamedTuple):
    totals: Totals
    end: End
    leg: Leg
    """The one that decided the outcome."""
    legs: list[Leg]
    """Each once."""


def settle(runs: Iterable[Run]) -> dict[Run, Settlement]:
    """A run that is only the tail of another is left out."""
    runs = list(runs)
    copied = tails([leg for run in runs for leg in run.legs])
    counters = (leg.usage.running for run in runs for leg in run.legs)
    readings = {counter.tokens: counter for counter in counters if counter.figures}
    first_in: dict[tuple[float, ...], Run] = {}
    for run in runs:
        for leg in run.legs:
            first_in.setdefault(leg.usage.running.tokens, run)
    settled = {}
    for run in runs:
        if copied.issuperset(run.legs):
            continue
        legs, last = history([leg for leg in run.legs if leg not in copied])
        meter = Meter(readings)
        grown = []
        for leg in legs:
            meter.add(leg, may_be_inherited=first_in[leg.usage.running.tokens] is not run)
            grown += [leg] if meter.has_grown else []
        sums = {leg.checksums.tobytes() for leg in grown}  # The last leg can be a copy.
        ends = {leg: ending(leg, has_grown=leg.checksums.tobytes() in sums) for leg in last}
        # Where it is not known which leg came last, the worst decides.
        decisive = max(reversed(last), key=lambda leg: _GRAVITY.index(ends[leg].outcome))
        settled[run] = Settlement(meter.totals, ends[decisive], decisive, legs)
    return settled


def ending(leg: Leg, *, has_grown: bool) -> End:
    if leg.end and leg.end.needs_usage and not has_grown:
        return NO_MODEL_CALL
    return leg.end or CUT_OFF
