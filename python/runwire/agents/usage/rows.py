"""The requests and the calls of a run, as rows that add up to its figures."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

from runwire.agents.facts import USAGE, Totals
from runwire.agents.reading.ledger import CallItem, Ledger
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.groups import shown_tool
from runwire.agents.usage.sums import stated_figures
from runwire.bindings.codec import Timestamp

CallResult: TypeAlias = Literal["succeeded", "failed", "unanswered"]


@dataclass(frozen=True, kw_only=True)
class RowOfRun:
    """What joins a row to the summary of its run."""

    path: str
    catalog: str | None
    run_id: str | None


@dataclass(frozen=True, kw_only=True)
class RequestRow(RowOfRun):
    """One call of a model or, where a stream states only totals, all of a run's to one model."""

    time: str | None
    """In RFC 3339, in UTC. That of a total is the start of its run."""
    model: str | None
    is_total: bool
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    estimated: tuple[str, ...] = ()
    lower_bound: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class CallRow(RowOfRun):
    """One call of a tool."""

    time: str | None
    tool: str | None
    """None where only the result was seen, or the name looks like data."""
    result: CallResult | None
    """None where the stream does not say which of several results is this call's."""
    duration_ms: int | None


def request_rows(run: RowOfRun, account: Account) -> Iterator[RequestRow]:
    def row(time: datetime | None, model: str | None, usage: Totals) -> RequestRow:
        is_total = not account.is_itemised
        figures = stated_figures(usage)
        return RequestRow(**vars(run), time=_text(time), model=model, is_total=is_total, **figures)

    for model, usage in account.usage_by_model():
        yield row(account.started, model, usage)
    # What is missing from a run makes its totals too low, but not its single requests.
    estimated = account.totals.estimated.intersection(USAGE)
    for id, spent in account.ledger.requests.items():
        usage = Ledger({id: spent}).totals(()).marked(estimated=estimated)
        yield row(spent.time, spent.model, usage)


def call_rows(run: RowOfRun, account: Account) -> Iterator[CallRow]:
    calls = account.ledger.calls.values()
    # Some streams do not say which of several calls a result answers.
    loose = [call for call in calls if call.tool is None]
    waiting = [call for call in calls if not call.has_ended]
    results = {_result(call) for call in loose}
    shared = results.pop() if len(results) == 1 and len(loose) >= len(waiting) else None
    paired = set(map(id, loose[: len(waiting)]))
    for call in calls:
        if id(call) not in paired:
            yield CallRow(
                **vars(run),
                time=_text(call.time),
                tool=shown_tool(call.tool),
                result=shared if loose and not call.has_ended else _result(call),
                duration_ms=call.duration_ms,
            )


def _result(call: CallItem) -> CallResult:
    if not call.has_ended:
        return "unanswered"
    return "failed" if call.has_failed else "succeeded"


def _text(time: datetime | None) -> str | None:
    return str(Timestamp.of(time)) if time else None
