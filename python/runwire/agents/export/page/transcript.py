"""Lists the spans of a run as the rows of its transcript."""

from bisect import bisect_right
from collections import defaultdict

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from runwire.agents.export.page.diffs import Diff, diffs
from runwire.agents.figures import COST
from runwire.agents.project_paths import one_in_project
from runwire.agents.trace.spans import Agent, Call, Notice, Reply, Span, Words
from runwire.agents.usage import display
from runwire.agents.usage.prices import Prices

GIST_WIDTH = 200


class TranscriptRow(Struct, gc=False):
    """One step. Only a call has diffs and arguments, and only a request has a cost."""

    id: str
    number: int
    kind: str
    depth: int
    span: Span
    is_failure: bool
    gist: str = ""
    """A call or a request, in one line."""
    diffs: tuple[Diff, ...] = ()
    arguments: tuple[tuple[str, str], ...] = ()
    """Those that neither the gist nor a diff shows."""
    cost: float | None = None
    shown_cost: str = ""


class Transcript:
    """The rows of one run, and the links by which charts and findings lead to them."""

    def __init__(self, root: Agent, prefix: str, project: str | None, prices: Prices) -> None:
        self.rows: list[TranscriptRow] = []
        self.links: dict[Span, str] = {}
        """The row of each span. A reply of which nothing is known leads to what it said."""
        self.prompts: list[TranscriptRow] = []
        """What the user asked, without what agents asked of sub-agents."""
        self.last_failure: TranscriptRow | None = None
        self._by_file: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for agent, span in root.walk():
            number = len(self.rows) + 1
            if isinstance(span, Reply) and agent is root:
                self.last_failure = None
            self.links[span] = id = f"{prefix}-{number}"
            if isinstance(span, Reply) and not span.request:
                continue
            depth = span.depth if isinstance(span, Agent) else agent.depth
            # A sub-agent's failure has a row of its own.
            is_failure = span.has_failed and not isinstance(span, Agent)
            row = TranscriptRow(id, number, type(span).__name__.lower(), depth, span, is_failure)
            self.rows.append(row)
            self._by_file[span.path].append((span.line, id))
            match span:
                case Call():
                    _describe_call(row, span, project)
                case Reply():
                    _describe_request(row, span, prices)
                case Words(role="prompt") if agent is root or agent.is_job:
                    self.prompts.append(row)
                case Notice(kind="failure") if agent is root:
                    self.last_failure = row
        for places in self._by_file.values():
            places.sort(key=lambda place: place[0])
        self.failures = [row for row in self.rows if row.is_failure]
        priced = (row for row in self.rows if row.cost)
        self.costliest = max(priced, key=lambda row: row.cost or 0, default=None)

    def link_to(self, path: str, line: int) -> str | None:
        """Return the last row that begins at or before a line."""
        places = self._by_file.get(path, [])
        at = bisect_right(places, line, key=lambda place: place[0])
        return places[at - 1][1] if at else None


def _describe_request(row: TranscriptRow, reply: Reply, prices: Prices) -> None:
    """Many streams state a cost only for the whole run. Their requests are priced here."""
    assert reply.request
    request = replace(reply.request, model=reply.model, cost=reply.cost)
    prices.price([request])
    if request.cost is not None:
        at_least = "+" if request.lower_bound & COST else ""
        row.cost, row.shown_cost = request.cost, f"~{display.dollars(request.cost)}{at_least}"
    parts = [
        reply.model or "request",
        f"{request.input:,} in" + (f" ({request.cached:,} cached)" if request.cached else ""),
        f"{request.output:,}{'+' if request.may_lack_output else ''} out",
        display.brief_duration(reply.duration_ms or None),
    ]
    row.gist = " · ".join(filter(None, parts))


def _describe_call(row: TranscriptRow, call: Call, project: str | None) -> None:
    content, gist = call.content, call.gist
    if call.edits:
        row.diffs = diffs(call.edits, lambda path: _edited(path, call, project))
    elif content.category == "edit":
        row.diffs = tuple(Diff(path, []) for path in content.paths)
    if row.diffs and not content.commands:
        gist = ", ".join(dict.fromkeys(each.path for each in row.diffs))
    row.gist = display.one_line(gist, GIST_WIDTH)
    shown = {row.gist, *(text for edit in call.edits for text in (edit.path, edit.old, edit.new))}
    members = call.arguments if isinstance(call.arguments, dict) else {"input": call.arguments}
    texts = ((name, _text(value)) for name, value in members.items() if value is not None)
    row.arguments = tuple((name, text) for name, text in texts if text not in shown)


def _edited(stated: str, call: Call, project: str | None) -> str:
    """A relative path starts where the call was made, and the call's own paths allow for that."""
    path = one_in_project(stated, project)
    if path in call.content.paths or path != one_in_project(stated, None):
        return path
    return next((known for known in call.content.paths if known.endswith(f"/{path}")), path)


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    return msgspec.json.format(msgspec.json.encode(value), indent=2).decode()
