"""The requests and the calls of a run, as rows that add up to its figures."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from runwire.agents.facts import Category
from runwire.agents.figures import USAGE, names_of
from runwire.agents.moments import as_text
from runwire.agents.reading.call_content import CallContent
from runwire.agents.reading.items import CallItem
from runwire.agents.reading.sums import Totals
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.groups import shown_tool
from runwire.agents.usage.results import made

CallResult: TypeAlias = Literal["succeeded", "failed", "unanswered"]
_UNSTATED = dict.fromkeys(names_of(USAGE)) | {"estimated": (), "lower_bound": ()}


@dataclass(frozen=True, kw_only=True)
class RowOfRun:
    """What joins a row to the summary of its run."""

    path: str
    catalog: str | None
    run_id: str | None


@dataclass(frozen=True, kw_only=True)
class RequestRow(RowOfRun):
    """One call of a model, or a total that stands for several."""

    time: str | None
    """In RFC 3339, in UTC. For a total, the start of its process or prompt."""
    model: str | None
    is_total: bool
    """The stream lists no requests, so this is all that a process or prompt used of the model."""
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


@dataclass(frozen=True, kw_only=True)
class CallContentRow(CallRow):
    """The same with what the call did, in one vocabulary. What the stream does not show is None."""

    category: Category | None
    command: str | None
    paths: tuple[str, ...] | None
    """Relative to the run's project, and absolute outside it or where it is not known."""
    exit_code: int | None


def request_rows(run: RowOfRun, account: Account) -> Iterator[RequestRow]:
    for part in account.parts:
        for request in part.requests:
            # What is missing from a run makes its totals too low, but not its single requests.
            totals = Totals(0, account.lower_bound if request.is_total else 0, account.estimated)
            totals.add_requests([request])
            fields = {
                **vars(run),
                "time": as_text(request.at or part.earliest),
                "model": request.model,
                "is_total": request.is_total,
            }
            yield made(RequestRow, fields | _UNSTATED | totals.stated_figures())


def call_rows(run: RowOfRun, account: Account, *, with_content: bool) -> Iterator[CallRow]:
    project = account.project
    for part in account.parts:
        # Some streams do not say which of several calls a result answers.
        unsure = {call.has_failed for call in part.calls if call.is_unsure}
        for call in part.calls:
            fields = {
                **vars(run),
                "time": as_text(call.at),
                "tool": shown_tool(call.tool),
                "result": None if call.is_unsure and len(unsure) > 1 else _result(call),
                "duration_ms": call.duration_ms,
            }
            row = made(CallRow, fields)
            yield _with_content(row, call.content, project) if with_content else row


def _with_content(row: CallRow, content: CallContent | None, project: str | None) -> CallRow:
    content = content or CallContent(project)
    return CallContentRow(
        **vars(row),
        category=content.category,
        command=content.command,
        paths=content.paths_in(project),
        exit_code=content.exit_code,
    )


def _result(call: CallItem) -> CallResult:
    if not call.has_ended:
        return "unanswered"
    return "failed" if call.has_failed else "succeeded"
