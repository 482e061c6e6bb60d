"""Makes one run of a stream and the session log that its program kept of the same work.

The log has each request, and knows what a fork only copied, so its usage stands. The exception is a
stream that has a cost, and either more input, as some requests are never logged, or the only cost.

    stream  1,000 tokens, failed       log  1,800 tokens, succeeded    gives 1,800, failed
    stream  1,000 tokens, succeeded    log    600 tokens, succeeded    gives at least 1,000
"""

from collections.abc import Hashable

from msgspec.structs import replace

from runwire.agents.facts import LegEnd
from runwire.agents.figures import COST, COUNTS, FIGURES_BY_NAME, USAGE
from runwire.agents.reading.ledger import CUT_OFF, NoticeItem, Rows
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.sums import Totals

_SEVERITIES = ("succeeded", "incomplete", "cancelled", "failed")


def severity(end: LegEnd) -> int:
    return _SEVERITIES.index(end.outcome)


def join_logged_streams(accounts: dict[Hashable, Account], needs_times: bool) -> None:
    """Give both the same account. Only a log shows which part of the work falls in a period."""
    for key, stream in list(accounts.items()):
        log_key = (f"{stream.first.catalog}-session", stream.first.run_id)
        if log := accounts.get(log_key):
            accounts[key] = accounts[log_key] = _joined(stream, log, needs_times)


def _joined(stream: Account, log: Account, needs_times: bool) -> Account:
    streamed, logged = stream.totals(), log.totals()
    # With the log's copies, as a stream's counter has those too.
    surplus = streamed.input_tokens - sum(each.input for leg in log.legs for each in leg.requests)
    is_better = surplus > 0 or (surplus == 0 and _has_cost(streamed) > _has_cost(logged))
    if is_better and streamed.stated & COST and not needs_times:
        kept, own, other = stream, streamed, logged
    else:
        kept, own, other = log, logged, streamed

    lower_bound = USAGE if surplus > 0 else 0
    more = Rows(earliest=kept.started, latest=kept.started)
    for figure in FIGURES_BY_NAME.values():  # Only one of them may show, say, a denial.
        amount = other.amount_of(figure) - own.amount_of(figure)
        if not (figure & COUNTS & other.stated) or (amount <= 0 and figure & own.stated):
            continue
        if needs_times or surplus or figure & other.lower_bound:
            lower_bound |= figure
        if not needs_times:  # The stream's may have been outside the period.
            more.notices.append(NoticeItem("", kept.started, figure, amount))
    decisive = _decisive(stream, log, surplus)
    return replace(
        kept,
        parts=[*kept.parts, more] if more.notices else kept.parts,
        lower_bound=kept.lower_bound | lower_bound,
        end=decisive.end,
        leg=decisive.leg,
    )


def _has_cost(totals: Totals) -> bool:
    return bool(totals.stated & ~totals.lower_bound & COST)


def _decisive(stream: Account, log: Account, surplus: float) -> Account:
    """Only a stream tells of some failures, such as a turn limit, and some logs state no end."""
    if stream.end == CUT_OFF:
        return stream if surplus > 0 else log
    if log.end.outcome == "incomplete" and surplus >= 0:
        return stream
    return max(stream, log, key=lambda account: severity(account.end))
