"""Works out what runs without ids come to, once all their legs are known.

For each run, `copies` drops the legs that were saved twice and orders the rest, `meter` adds them
up, and the last leg decides the outcome. Take two files of one run, without times:

    a.jsonl    counter 100                failed
    b.jsonl    counter 250, growth 150    succeeded

b goes on from a, so the run succeeded and used 250 tokens. If b stated no growth, either could be
the last. The most severe outcome then stands: the run failed, and its 250 tokens are an estimate.
"""

from collections.abc import Iterable

from msgspec import Struct

from runwire.agents.facts import NO_MODEL_CALL, NOTHING, LegEnd, Totals, marks
from runwire.agents.reading.legs import CUT_OFF, Leg
from runwire.agents.reading.run_reader import Run
from runwire.agents.usage.copies import history, tails
from runwire.agents.usage.meter import Meter
from runwire.agents.usage.prices import Prices

SEVERITY = ("succeeded", "incomplete", "cancelled", "failed")


class Settlement(Struct, gc=False):
    """The totals and the outcome of a run without ids."""

    totals: Totals
    end: LegEnd
    leg: Leg
    """The one that decided the outcome."""
    legs: list[Leg]
    """Each once."""


def settle(runs: Iterable[Run], prices: Prices) -> dict[Run, Settlement]:
    """A run that is only the tail of another is left out."""
    runs = list(runs)
    copied = tails([leg for run in runs for leg in run.legs])
    readings: dict[tuple[float, ...], Totals] = {}
    first_in: dict[tuple[float, ...], Run] = {}
    for run in runs:
        for leg in run.legs:
            tokens = leg.usage.running.tokens
            first_in.setdefault(tokens, run)
            if leg.usage.running.figures:
                readings[tokens] = leg.usage.running
    settled = {}
    for run in runs:
        if not (own := [leg for leg in run.legs if leg not in copied]):
            continue
        legs, last = history(own)
        meter = Meter(readings)
        grown = set()  # By checksums, as the last leg can be a copy.
        for leg in legs:
            may_be_inherited = first_in[leg.usage.running.tokens] is not run
            meter.add(leg, cost_of(leg, prices), may_be_inherited=may_be_inherited)
            if meter.has_grown:
                grown.add(leg.checksums.tobytes())
        ends = [(ending(leg, has_grown=leg.checksums.tobytes() in grown), leg) for leg in last]
        # Where it is not known which leg came last, the worst decides.
        end, decisive = max(reversed(ends), key=_severity)
        settled[run] = Settlement(meter.totals, end, decisive, legs)
    return settled


def cost_of(leg: Leg, prices: Prices) -> Totals:
    """Price what a leg states no cost for."""
    if not leg.unpriced:
        return NOTHING
    cost = Totals(estimated=marks("cost_usd"))
    is_lower_bound = "input_tokens" in leg.usage.own.lower_bound
    for total in leg.unpriced:
        dollars, is_underpriced = prices.quote(total, leg.began, has_tiers=total.is_one_request)
        cost += Totals.of(cost_usd=dollars).of_model(total.model)
        is_lower_bound = is_lower_bound or is_underpriced or dollars is None
    return cost.marked(lower_bound=["cost_usd"] if is_lower_bound else ())


def _severity(ending: tuple[LegEnd, Leg]) -> int:
    return SEVERITY.index(ending[0].outcome)


def ending(leg: Leg, *, has_grown: bool) -> LegEnd:
    if leg.end and leg.end.needs_usage and not has_grown:
        return NO_MODEL_CALL
    return leg.end or CUT_OFF
