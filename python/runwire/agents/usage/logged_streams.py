"""Makes one run of a stream and the session log that its program kept of the same work.

The log has each request, and knows what a fork only copied, so its rows stand. The exception is a
stream that has a cost of its own, and either more input, as some requests are never logged, or the
only whole cost. What the other shows beyond those rows is added, so neither hides anything:

    stream  1,000 tokens, 1 denial    log  1,800 tokens        gives 1,800, and at least 1 denial
    stream  1,000 tokens              log    600 tokens        gives at least 1,000
    stream  1,000 tokens, $5          log  1,800 tokens, $1    gives 1,800, and at least $5

`logged_outcomes` decides how the run ended.
"""

from collections.abc import Hashable

from msgspec.structs import replace

from runwire.agents.facts import CUT_OFF, Request
from runwire.agents.figures import COST, COUNTS, DURATION, FIGURES_BY_NAME, OUTPUT, USAGE, FigureSet
from runwire.agents.model_names import is_same_model
from runwire.agents.reading.items import NoticeItem
from runwire.agents.reading.ledger import Leg, Rows, input_of
from runwire.agents.reading.sums import Totals
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.logged_outcomes import decisive_of
from runwire.agents.usage.periods import Period


def join_logged_streams(accounts: dict[Hashable, Account], period: Period) -> None:
    """Give both the same account. Only a log shows which part of the work falls in a period."""
    for key, stream in list(accounts.items()):
        log_key = (f"{stream.first.catalog}-session", stream.first.run_id)
        if log := accounts.get(log_key):
            needs_times = stream.is_cut_by(period) or log.is_cut_by(period)
            accounts[key] = accounts[log_key] = _joined(stream, log, needs_times)


def _joined(stream: Account, log: Account, needs_times: bool) -> Account:
    streamed, logged = stream.totals(), log.totals()
    logged_input = _comparable_input(log, stream, streamed)
    has_more, is_same = streamed.input_tokens > logged_input, streamed.input_tokens == logged_input
    # A cost that only the user's options gave it is no sign that it knows more.
    has_own_cost = any(
        row.cost is not None and row.pricing != "on request" for row in stream.requests
    )
    is_better = has_more or (is_same and _has_whole_cost(streamed) > _has_whole_cost(logged))
    has_parents_usage = logged_input != logged.input_tokens or _inherits_counter(log.leg)
    if has_own_cost and is_better and not (needs_times or has_parents_usage):
        kept, own, other = stream, streamed, logged
    else:
        kept, own, other = log, logged, streamed

    more = Rows(earliest=kept.started, latest=kept.started)
    is_exact = is_same and not needs_times
    lower_bound = _add_counts(more, own, other, is_exact)
    if has_more or (streamed.input_tokens != logged.input_tokens and _lacks_model(log, stream)):
        lower_bound |= USAGE
    if not has_parents_usage:
        if has_own_cost and not is_same and other.cost_usd > own.cost_usd:
            models = (log if kept is stream else stream).models
            more.requests.append(_extra_row(models, cost=other.cost_usd - own.cost_usd))
            lower_bound |= COST
        if other.output_tokens > own.output_tokens:
            more.requests.append(_extra_row(kept.models, other.output_tokens - own.output_tokens))
            # A stream can leave thinking out of its output, but not out of its cost.
            lower_bound |= (COST if kept is log else 0) | (0 if is_exact else OUTPUT)

    decisive = decisive_of(stream, log, logged_input)
    if decisive.end == CUT_OFF:
        lower_bound |= decisive.lower_bound
    return replace(
        kept,
        # With a period, what the stream adds may have been outside it.
        parts=kept.parts if more.is_empty or needs_times else [*kept.parts, more],
        lower_bound=kept.lower_bound | lower_bound,
        end=decisive.end,
        leg=decisive.leg,
    )


def _add_counts(more: Rows, own: Totals, other: Totals, is_exact: bool) -> FigureSet:
    """Add what only the other shows, such as a denial. Return the figures that may be too low."""
    lower_bound = 0
    for figure in FIGURES_BY_NAME.values():
        amount = other.amount_of(figure) - own.amount_of(figure)
        is_only_there = figure & (COUNTS | DURATION) & other.stated & ~own.stated
        if is_only_there or (figure & COUNTS and amount > 0):
            more.notices.append(NoticeItem("", more.earliest, figure, amount))
            if not is_exact or figure & other.lower_bound:
                lower_bound |= figure
    return lower_bound


def _comparable_input(log: Account, stream: Account, streamed: Totals) -> int:
    """A fork's counter has what its log only inherited, unless the meter could take that off."""
    if any(leg.counter.input > streamed.input_tokens for leg in stream.legs):
        return input_of(log.parts)
    if log.leg.first_copy:  # The log does not count what it marks as copied.
        return max(input_of(log.legs), streamed.input_tokens)
    return max(input_of(log.legs), log.leg.progress.counter if log.leg.progress else 0)


def _inherits_counter(log: Leg) -> bool:
    return bool(log.progress and log.progress.counter > input_of([log]))


def _extra_row(models: tuple[str, ...], output: int = 0, cost: float | None = None) -> Request:
    model = models[0] if len(models) == 1 else None
    return Request("", model, 0, 0, output, cost=cost, is_total=True, pricing="included")


def _lacks_model(log: Account, stream: Account) -> bool:
    """Tell whether only the stream has some model, such as a router. Or a gateway renames it."""
    logged = log.models
    streamed = filter(None, {row.model for row in stream.requests})
    return not all(any(is_same_model(name, each) for each in logged) for name in streamed)


def _has_whole_cost(totals: Totals) -> bool:
    return bool(totals.stated & ~totals.lower_bound & COST)
