"""Makes one run of a stream and the session log that its program kept of the same work.

The log has each request, and knows what a fork only copied, so its usage stands. The exception is a
stream that has a cost, and either more input, as some requests are never logged, or the only cost.

    stream  1,000 tokens, failed       log  1,800 tokens, succeeded    gives 1,800, failed
    stream  1,000 tokens, succeeded    log    600 tokens, succeeded    gives at least 1,000
"""

from msgspec.structs import replace

from runwire.agents.facts import COUNTS, USAGE
from runwire.agents.reading.legs import CUT_OFF
from runwire.agents.reading.run_reader import Run
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.periods import Period
from runwire.agents.usage.settlement import SEVERITY


def counted_once(accounts: dict[Run, Account], period: Period) -> dict[Run, Account]:
    logs = {(run.catalog, run.id): run for run in accounts if run.has_ids}
    kept = dict(accounts)
    for run, stream in accounts.items():
        logged = logs.get((f"{run.catalog}-session", run.id))
        if logged is not None and run.id is not None:
            joined = _joined(stream, accounts[logged], period)
            del kept[run if joined.is_itemised else logged]
            kept[logged if joined.is_itemised else run] = joined
    return kept


def _joined(stream: Account, log: Account, period: Period) -> Account:
    # With its copies and whatever the period, as a stream's counter has those too.
    logged = sum(spent.input for leg in log.legs for spent in leg.ledger.requests.values())
    surplus = stream.totals.tokens[0] - logged
    is_better = surplus > 0 or (surplus == 0 and _has_whole_cost(stream) > _has_whole_cost(log))
    # Only a log shows which part of the work falls in a period.
    if is_better and "cost_usd" in stream.totals.figures and not period.has_bounds:
        joined, other = stream, log
    else:
        joined, other = log, stream

    figures, lower_bound = dict(joined.totals.figures), set(USAGE if surplus > 0 else ())
    for name in COUNTS:  # Only one of them may show, say, a denial.
        is_higher = other.totals.figures.get(name, -1) > figures.get(name, -1)
        if is_higher and period.has_bounds:
            lower_bound.add(name)  # The stream's may have been outside the period.
        elif is_higher:
            figures[name] = other.totals.figures[name]
            if surplus or name in other.totals.lower_bound:
                lower_bound.add(name)
    decisive = _decisive(stream, log, surplus)
    return replace(
        joined,
        totals=replace(joined.totals, figures=figures).marked(lower_bound=lower_bound),
        lower_bound=joined.lower_bound | lower_bound,
        end=decisive.end,
        leg=decisive.leg,
    )


def _has_whole_cost(account: Account) -> bool:
    return "cost_usd" in account.totals.figures and "cost_usd" not in account.totals.lower_bound


def _decisive(stream: Account, log: Account, surplus: float) -> Account:
    """Only a stream tells of some failures, such as a turn limit, and some logs state no end."""
    if stream.end == CUT_OFF:
        return stream if surplus > 0 else log
    if log.end.outcome == "incomplete" and surplus >= 0:
        return stream
    return max(stream, log, key=lambda account: SEVERITY.index(account.end.outcome))
