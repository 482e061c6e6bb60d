"""Tells whether a stream or the log of the same session has the last word on its outcome.

Either can have turns that the other lacks, and only a stream tells of some failures:

    Stream               Log                       Outcome
    failed               failed, succeeded         succeeded, as the log has a later turn
    succeeded, failed    failed, succeeded         failed, as the log's failure is another
    succeeded            lacks that turn's end     succeeded
    failed               succeeded in that turn    failed, as the worse stands
"""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter, ge

from runwire.agents.facts import CUT_OFF, LegEnd
from runwire.agents.reading.ledger import input_of
from runwire.agents.usage.accounts import Account


def decisive_of(stream: Account, log: Account, logged_input: int) -> Account:
    """`logged_input` is the log's as the stream would count it, which in a fork can be more."""
    if not log.leg.has_begun:  # There are only the files of sub-agents.
        return stream
    if _has_later_turn(log, stream):
        return log
    streamed_input = input_of(stream.parts)
    # A log that only lacks its end has a request in its last turn. Else that turn came later.
    lacks_end = streamed_input == logged_input and log.leg.has_request_in_last_turn
    is_behind = lacks_end or streamed_input > logged_input
    if log.end.outcome == "incomplete" and is_behind and stream.end != CUT_OFF:
        return stream
    if logged_input >= streamed_input and _has_every_setback(log, stream):
        return log
    if stream.end == CUT_OFF:  # The log has the last word, if it has the rest of that leg.
        pairs = zip(stream.parts, stream.legs, strict=True)
        finished = [part for part, leg in pairs if leg.has_ended]
        has_rest = not finished or logged_input > input_of(finished)
        return log if has_rest and logged_input >= streamed_input else stream
    return max(stream, log, key=lambda account: account.end.severity)


def _has_later_turn(log: Account, stream: Account) -> bool:
    """Older streams state few times or none, but the log has that of their last reply."""
    reply = stream.leg.total and stream.leg.total.last_reply
    same = [row for row in log.requests if row.id.startswith(f"{reply} ")] if reply else []
    times = [stream.leg.latest, same[0].at if len(same) == 1 else None]
    began, last = log.leg.last_turn_began, max(filter(None, times), default=None)
    return bool(began and last and began > last)


def _has_every_setback(log: Account, stream: Account) -> bool:
    """Without times, each turn that went wrong needs its like in the log, and no earlier."""
    progress, setbacks = log.leg.progress, list(_setbacks_in(stream))
    if not (progress and setbacks):
        return False
    failures = [counter for counter, end in setbacks if end.outcome == "failed"]
    has_each = _covers(progress.setbacks, [counter for counter, _ in setbacks])
    return has_each and _covers(progress.failures, failures)


def _setbacks_in(stream: Account) -> Iterator[tuple[int, LegEnd]]:
    """Yield each with the counter before it, as far as its own file shows that."""
    for _, legs in groupby(stream.legs, attrgetter("part")):
        counter = 0
        for leg in legs:
            if (end := leg.end or CUT_OFF).outcome != "succeeded":
                yield counter, end
            counter = leg.counter.input or counter


def _covers(logged: list[int], streamed: list[int]) -> bool:
    latest_first = sorted(logged, reverse=True), sorted(streamed, reverse=True)
    return len(logged) >= len(streamed) and all(map(ge, *latest_first))
