"""Makes one run of a stream and the session log that its program kept of the same work.

The log may have further turns, and the stream requests that are never logged. So the one with more
input stands for both:

    stream  1,000 tokens, failed       log  1,800 tokens, succeeded    gives 1,800, failed
    stream  1,000 tokens, succeeded    log    600 tokens, succeeded    gives at least 1,000
"""

from msgspec.structs import replace

from runwire.agents.facts import USAGE
from runwire.agents.reading.legs import CUT_OFF
from runwire.agents.reading.run_reader import Run
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.periods import Period
from runwire.agents.usage.settlement import SEVERITY


def counted_once(accounts: dict[Run, Account], period: Period) -> dict[Run, Account]:
    logs = {(run.catalog, run.id): run for run in accounts if run.has_ids}
    kept = dict(accounts)
    for run, stream in accounts.items() if logs else ():
        logged = logs.get((f"{run.catalog}-session", run.id))
        if logged is None or run.id is None:
            continue
        log = accounts[logged]
        # Only a log shows which part of the work falls in a period.
        if period.has_bounds or _is_fuller(log, stream):
            del kept[run]
            kept[logged] = _with_worse_end(log, stream)
        else:
            del kept[logged]
            kept[run] = _beside_its_log(stream, log)
    return kept


def _is_fuller(log: Account, stream: Account) -> bool:
    logged, streamed = log.totals.tokens[0], stream.totals.tokens[0]
    return logged > streamed or (logged == streamed and stream.end == CUT_OFF)


def _with_worse_end(log: Account, stream: Account) -> Account:
    """Only a stream tells of some failures, such as a turn limit."""
    is_worse = SEVERITY.index(stream.end.outcome) > SEVERITY.index(log.end.outcome)
    if is_worse and stream.end != CUT_OFF:
        return replace(log, end=stream.end, leg=stream.leg)
    return log


def _beside_its_log(stream: Account, log: Account) -> Account:
    if stream.totals.tokens[0] == log.totals.tokens[0]:
        return stream
    totals = stream.totals.marked(lower_bound=USAGE)  # Each may have what the other lacks.
    return replace(stream, totals=totals, lower_bound=totals.lower_bound)
