"""Writes runs as OpenTelemetry traces, in OTLP/JSON, by the GenAI conventions."""

import os
import re
import stat
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from hashlib import blake2b
from itertools import count

import msgspec
from msgspec import Raw

from runwire.agents.export import otlp_json, otlp_lines
from runwire.agents.export.gen_ai import FINISH_REASONS, provider_of
from runwire.agents.export.otlp_usage import SpanTokens, TokenShares
from runwire.agents.trace.clock import Interval, intervals
from runwire.agents.trace.spans import Agent, Call, Notice, Reply, Span, Words
from runwire.agents.trace.traced_runs import RunTracer, TracedRun
from runwire.agents.usage.groups import shown_tool
from runwire.agents.usage.prices import Prices
from runwire.catalog import Catalog
from runwire.errors import OnError
from runwire.input import sources
from runwire.input.sources import Source
from runwire.text.names import is_name

_INPUT, _CACHED, _OUTPUT = [
    f"gen_ai.usage.{name}" for name in ("input_tokens", "cache_read.input_tokens", "output_tokens")
]
_CACHE_WRITES = [f"gen_ai.usage.{name}.input_tokens" for name in ("cache_write", "cache_creation")]
"""The current name, and that of 1.41.1, which is the only one that some backends read."""
_OPERATIONS = {
    name: otlp_json.attributes({"gen_ai.operation.name": name})
    for name in ("invoke_agent", "chat", "execute_tool")
}
_MADE_UP = "runwire.made_up_times"
_INFERRED = otlp_json.attributes({"runwire.inferred": True})
_CALL_ERRORS = {"failed": "tool_error", "denied": "denied", "open": "no_result"}
_is_label = re.compile(r"[\w.:/@\[\]|=+-]{1,128}(?: [\w.-]{1,24})?").fullmatch
"""An id or a name. A model can put any text where one belongs."""

Attributes = dict[str, object]


def export(
    files: Iterable[Source],
    catalog: Catalog | None,
    on_error: OnError | None,
    content: bool,
    limit: int,
    prices: Prices,
) -> Iterator[bytes]:
    """Yield the pieces of lines. Each line is the body of one request."""
    tracer = RunTracer(catalog, on_error, limit, prices, keeps_text=content, checks_types=True)
    saved = {}
    for file in files:
        tracer.add(file)
        saved[sources.name_of(file)] = _saved(file)
    yield from otlp_lines.pieces(_traces(tracer.traced_runs(), saved, content))


def _traces(
    traced_runs: Iterable[TracedRun], saved: dict[str, int], content: bool
) -> Iterator[tuple[str, list[otlp_json.OtlpSpan]]]:
    """Yield the service and the spans of each run."""
    seen: Counter[bytes] = Counter()
    for traced in traced_runs:
        path = traced.summary.path
        about = traced.digest or [path, saved[path]]  # One empty file is like any other.
        seed = msgspec.json.encode([traced.producer, traced.summary.run_id, about])
        seen[seed] += 1  # Files without a run id are runs of their own, however alike.
        trace = _Trace(traced, seed + b"%d" % seen[seed], saved[path], content)
        yield trace.service, trace.spans()


def _saved(source: Source) -> int:
    """Return the time of a file, or the present for anything else."""
    with suppress(OSError):
        if not isinstance(source, str | os.PathLike):
            return time.time_ns()
        found = os.stat(0 if source == sources.STDIN else source)  # noqa: PTH116
        # Builds and archives that must be reproducible date their files 1970 or 1980.
        if stat.S_ISREG(found.st_mode) and time.gmtime(found.st_mtime).tm_year > 1980:
            return found.st_mtime_ns
    return time.time_ns()


class _Trace:
    """Writes the tree of one run as the spans of one trace."""

    def __init__(self, traced: TracedRun, seed: bytes, saved: int, content: bool) -> None:
        self._traced, self._content = traced, content
        self.service = traced.producer or "unknown"
        digest = blake2b(seed, digest_size=24).digest()
        self._id = digest[:16].hex()
        self._span_ids = count(int.from_bytes(digest[16:]) // 2 + 1)  # None is 0, or over 64 bits.
        self._intervals = intervals(traced.tree, saved, traced.summary.duration_ms)
        self._spans: list[otlp_json.OtlpSpan] = []
        listed_writes = self._calls = 0
        for span in self._intervals:
            if type(span) is Call:
                self._calls += 1
            elif type(span) is Reply and span.request:
                listed_writes += span.request.cache_write
        self._tokens = TokenShares(traced.rows, listed_writes)
        session = self._label(traced.summary.run_id)
        self._ids = otlp_json.attributes({"gen_ai.conversation.id": session, "session.id": session})
        self._model = traced.summary.models[0] if len(traced.summary.models) == 1 else None

    def spans(self) -> list[otlp_json.OtlpSpan]:
        traced = self._traced
        summary = traced.summary
        said = None
        if self._content:
            finish = self._finish(_last_reply(traced.tree.root), is_last=True)
            said = _messages("assistant", [_part(traced.answer)], finish=finish)
        stated = {
            **_usage(summary.input_tokens, summary.cached_tokens, summary.output_tokens),
            **_cache_writes(self._tokens.cache_writes),
            "gen_ai.request.model": self._label(self._model),
            "gen_ai.output.messages": said,
            "runwire.outcome": summary.outcome,
            "runwire.cost_usd": None if summary.cost_usd is None else float(summary.cost_usd),
            "runwire.unlisted_calls": max(0, (summary.tool_calls or 0) - self._calls) or None,
            "runwire.estimated": summary.estimated or None,
            "runwire.lower_bound": summary.lower_bound or None,
        }
        id = self._agent(traced.tree.root, None, self.service, stated, summary.reason)
        for model, tokens in self._tokens.rest().items():
            self._unattributed(model or self._model, tokens, id)
        return self._spans

    def _agent(
        self,
        agent: Agent,
        parent: str | None,
        name: str | None,
        more: Attributes,
        error: str | None,
    ) -> str:
        last = _last_reply(agent)
        attributes: Attributes = {
            "gen_ai.provider.name": self._provider(last),
            "gen_ai.agent.name": name,
            "gen_ai.input.messages": _prompts_of(agent) if self._content else None,
            **more,
        }
        when = self._intervals[agent]
        span = self._span(
            "invoke_agent", name, when, parent, otlp_json.attributes(attributes), error
        )
        id, events = span.span_id, []
        said = _said_in_replies(agent.steps) if self._content else {}
        for step in agent.steps:
            if type(step) is Reply:
                self._reply(step, id, said.get(step), is_last=step is last and not error)
            elif type(step) is Call:
                self._call(step, id)
            elif type(step) is Agent:
                self._subagent(step, id)
            elif type(step) is Notice:
                events.append(self._event(step))
        span.events = events or None
        return id

    def _subagent(self, agent: Agent, parent: str) -> None:
        # It can come from a call's arguments, so it has to look like a name.
        is_shown = agent.name != "sub-agent" and (
            self._content or is_name(agent.name.replace("job ", "job"))
        )
        name = self._label(agent.name) if is_shown else None
        self._agent(agent, parent, name, {}, "agent_error" if agent.has_error else None)

    def _reply(
        self, reply: Reply, parent: str, parts: list[Attributes | None] | None, *, is_last: bool
    ) -> None:
        more: Attributes = {}
        if stated := FINISH_REASONS.get(reply.finish or ""):
            more["gen_ai.response.finish_reasons"] = (stated,)
        if parts:
            has_call = any(part and part["type"] == "tool_call" for part in parts)
            finish = self._finish(reply, has_call=has_call, is_last=is_last)
            more["gen_ai.output.messages"] = _messages("assistant", parts, finish=finish)
        if request := reply.request:
            input, cached, output, written = self._tokens.take(request)
            more |= _cache_writes(written)
            more |= _usage(input, cached, output) | {
                "gen_ai.response.model": self._label(request.model),
                "gen_ai.response.id": self._label(request.stated_id),
                "runwire.cost_usd": None if reply.cost is None else float(reply.cost),
            }
        attributes = otlp_json.attributes(more) if more else []
        if not request:
            attributes += _INFERRED
        self._chat(self._provider(reply), reply.model, self._intervals[reply], parent, attributes)

    def _finish(self, reply: Reply | None, *, has_call: bool = False, is_last: bool) -> str | None:
        """Return the reason that is stated, or else one that the run leaves no doubt of."""
        if reply and reply.finish:
            return FINISH_REASONS.get(reply.finish)
        if has_call:
            return "tool_call"
        return "stop" if is_last and self._traced.summary.outcome == "succeeded" else None

    def _provider(self, reply: Reply | None) -> str:
        """Without a reply, return that of the run."""
        catalog = self._traced.producer
        if reply is None:
            return provider_of(catalog, self._label(self._traced.tree.provider), self._model, None)
        id = reply.request and reply.request.id
        stated = reply.provider and self._label(reply.provider)
        return provider_of(catalog, stated, reply.model or self._model, id)

    def _unattributed(self, model: str | None, tokens: SpanTokens, parent: str) -> None:
        """Write a span for what only a total shows."""
        summary, root = self._traced.summary, self._traced.tree.root
        input, cached, output, written = tokens
        attributes = _usage(
            None if summary.input_tokens is None else input,
            None if summary.cached_tokens is None else cached,
            None if summary.output_tokens is None else output,
        )
        attributes["runwire.unattributed_usage"] = True
        attributes |= _cache_writes(min(written, input))
        end = self._intervals[root].end
        when, provider = Interval(end, end, True), self._provider(_last_reply(root))
        self._chat(provider, model, when, parent, otlp_json.attributes(attributes))

    def _chat(
        self, provider: str, model: str | None, when: Interval, parent: str, more: list[Raw]
    ) -> None:
        name, attributes = _of_model(provider, model, self._content)
        self._span("chat", name, when, parent, attributes + more)

    def _call(self, call: Call, parent: str) -> None:
        name, attributes = _of_call(call.name, call.id, call.is_unsure, self._content)
        when = self._intervals[call]
        if self._content:
            given = call.arguments
            arguments = given if isinstance(given, str | None) else _json(given)
            texts = {
                "gen_ai.tool.call.arguments": arguments,
                "gen_ai.tool.call.result": call.output or None,
            }
            attributes = attributes + otlp_json.attributes(texts)
        error = _CALL_ERRORS.get(call.status)
        id = self._span("execute_tool", name, when, parent, attributes, error).span_id
        for agent in call.agents:
            self._subagent(agent, id)

    def _span(
        self,
        operation: str,
        subject: str | None,
        when: Interval,
        parent: str | None,
        attributes: list[Raw],
        error: str | None = None,
    ) -> otlp_json.OtlpSpan:
        span = otlp_json.OtlpSpan(
            self._id,
            next(self._span_ids).to_bytes(8).hex(),
            f"{operation} {subject}" if subject else operation,
            otlp_json.CLIENT if operation == "chat" else otlp_json.INTERNAL,
            str(when.start),
            str(when.end),
            [*_OPERATIONS[operation], *self._ids, *attributes, *_marks(error, when.is_made_up)],
            parent,
            otlp_json.failure(error) if error else None,
        )
        self._spans.append(span)
        return span

    def _event(self, notice: Notice) -> otlp_json.OtlpEvent:
        when, said = self._intervals[notice], notice.text if self._content else None
        attributes = otlp_json.attributes(
            {"runwire.message": said, _MADE_UP: when.is_made_up or None}
        )
        return otlp_json.OtlpEvent(str(when.start), f"runwire.{notice.kind}", attributes)

    def _label(self, text: object) -> str | None:
        return _label(text, self._content)


def _label(text: object, content: bool) -> str | None:
    return text if type(text) is str and text and (content or _is_label(text)) else None


# Most spans share these attributes with many others, so each list is encoded once.


@lru_cache(maxsize=64)
def _marks(error: str | None, is_made_up: bool) -> list[Raw]:
    return otlp_json.attributes({"error.type": error, _MADE_UP: is_made_up or None})


@lru_cache(maxsize=64)
def _of_model(provider: str, model: str | None, content: bool) -> tuple[str | None, list[Raw]]:
    """Return the model's name as it may be shown, and the attributes."""
    name = _label(model, content)
    stated = {"gen_ai.provider.name": provider, "gen_ai.request.model": name}
    return name, otlp_json.attributes(stated)


@lru_cache(maxsize=256)
def _of_call(tool: str, id: str, is_unsure: bool, content: bool) -> tuple[str, list[Raw]]:
    """Return the tool's name as it may be shown, and the attributes."""
    name = _label(tool if content or shown_tool(tool) else None, content) or "unknown"
    return name, otlp_json.attributes(
        {
            "gen_ai.tool.name": name,
            "gen_ai.tool.call.id": _label(id, content),
            "runwire.result_is_unsure": is_unsure or None,
        }
    )


def _last_reply(agent: Agent) -> Reply | None:
    for step in reversed(agent.steps):
        if type(step) is Reply:
            return step
    return None


def _prompts_of(agent: Agent) -> str | None:
    prompts = [s.text for s in agent.steps if isinstance(s, Words) and s.role == "prompt"]
    return _messages("user", *([_part(each)] for each in prompts))


def _messages(
    role: str, *contents: list[Attributes | None], finish: str | None = None
) -> str | None:
    messages = [
        {"role": role, "parts": stated}
        for parts in contents
        if (stated := list(filter(None, parts)))
    ]
    if finish:
        for message in messages:
            message["finish_reason"] = finish
    return _json(messages) if messages else None


def _said_in_replies(steps: Sequence[Span]) -> dict[Span, list[Attributes | None]]:
    said: dict[Span, list[Attributes | None]] = {}
    parts: list[Attributes | None] = []
    for step in steps:
        if isinstance(step, Reply):
            parts = said[step] = []
        elif isinstance(step, Words) and step.role != "prompt":
            parts.append(_part(step.text, step.role))
        elif isinstance(step, Call):
            call = {"id": step.id, "name": step.name, "arguments": step.arguments}
            parts.append({"type": "tool_call", **call})
    return said


def _part(text: str | None, type: str = "text") -> Attributes | None:
    return {"type": type, "content": text} if text else None


def _usage(input: int | None, cached: int | None, output: int | None) -> Attributes:
    return {_INPUT: input, _CACHED: cached, _OUTPUT: output}


def _cache_writes(tokens: int) -> Attributes:
    return dict.fromkeys(_CACHE_WRITES, tokens) if tokens > 0 else {}


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
