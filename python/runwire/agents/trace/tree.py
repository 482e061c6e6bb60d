"""Builds the span tree of one run from its facts, one at a time.

Most streams do not say when a request began. So a reply starts when its agent last got input, a
prompt or a result, and ends with the last thing that the model said in it. Its counts may come
before or after that. With times in seconds:

    Time   Fact          Spans
    0      Prompt        Words
    2      Text          Reply from 0 to 3, Words
    3      ToolCall      Call from 3 to 7
    7      ToolResult
    9      Text          Reply from 7 to 9, Words

Each agent has its own steps, and `subagents` joins the agents into one tree at the end.
"""

from collections.abc import Callable, Hashable
from datetime import datetime
from typing import Any, Literal, TypeVar

from msgspec import Struct
from msgspec.structs import astuple, replace

from runwire.agents import facts
from runwire.agents.facts import Fact, Request
from runwire.agents.moments import JITTER
from runwire.agents.producers import tools
from runwire.agents.producers.base import Producer
from runwire.agents.project_paths import one_in_project
from runwire.agents.trace.located import LocatedFact, usable_time
from runwire.agents.trace.spans import Agent, Call, Notice, NoticeKind, Reply, Span, Tree, Words
from runwire.agents.trace.speaker import Speaker
from runwire.agents.trace.subagents import Subagents

_AnySpan = TypeVar("_AnySpan", bound=Span)
_COUNTS = ("input", "cached", "output", "cache_write")
_WITHOUT_ID = (facts.Text, facts.Prompt, facts.AgentWarning, facts.Compaction, facts.TurnEnd)
_REMARKS = {facts.ReplyEnd, facts.ModelProvider, facts.LogProgress}
"""The facts that are no step, and so take no time."""
_FAILURES = ("failed", "cancelled")


class _KnownCall(Struct, gc=False):
    """A call with where it was made, for the result and details that come later."""

    call: Call
    speaker: Speaker
    reply: Reply | None
    stated_at: datetime | None


class TreeBuilder:
    """Takes the facts of one run in order. The live view shows each span as it changes."""

    def __init__(self, producer: type[Producer], *, describes_calls: bool = True) -> None:
        """With `describes_calls`, each call gets its content, gist and edits from its arguments."""
        self._describes_calls = describes_calls
        self._has_ids = producer.HAS_IDS
        self._lists_requests = producer.HAS_IDS or producer.LISTS_REQUESTS
        self._tick = 0
        self._current = LocatedFact(Fact(), None, None, "", 0)
        self._model: str | None = None
        self._project: str | None = None
        self._speakers: dict[Hashable, Speaker] = {}
        self._calls: dict[tuple[Hashable, str], _KnownCall] = {}
        self._replies: dict[Hashable, Reply] = {}
        self._providers: dict[str, str] = {}
        """By model, where only the end of a leg names them."""
        self._subagents = Subagents()
        self._times: dict[int, datetime] = {}
        self._seen: set[int] = set()

    def take(self, located: LocatedFact) -> tuple[Agent, Span | None]:
        """Return the fact's agent, and the span that it made or changed."""
        self._current = located
        fact, time = located.fact, located.time
        if not (is_remark := type(fact) in _REMARKS):
            self._tick += 2  # One is left for the start of a reply.
        key = located.subagent if fact.agent is None else (fact.agent,)
        speaker = self._speakers.get(key)
        if speaker is None or (key is not None and not speaker.agent.steps):
            speaker = self._introduce(key, fact)
        if is_remark:
            self._remark(speaker, fact)
        if is_remark or (self._has_ids and self._is_repeat(located)):
            return speaker.agent, None
        if time is not None:
            self._times[self._tick] = time
            speaker.times.append(time)
        step = _STEPS.get(type(fact))
        span = step(self, speaker, fact) if step else None
        self._extend(speaker.agent)
        return speaker.agent, span

    def finish(self) -> Tree:
        root = self._speakers[None].agent if self._speakers else Agent()
        wrong: set[datetime] = set()
        for speaker in self._speakers.values():
            speaker.give_up_calls()
            wrong |= speaker.forget_wrong_times()
        root.last = self._tick
        self._subagents.attach(root)
        # A total can name a model by a cloud's id, where its replies have the maker's.
        names = set(self._providers.values())
        only = names.pop() if len(names) == 1 else None
        if self._providers:
            for reply in (span for _, span in root.walk() if type(span) is Reply):
                reply.provider = reply.provider or self._providers.get(reply.model or "", only)
        provider = self._speakers[None].provider if self._speakers else None
        times = self._times
        if wrong:
            times = {tick: time for tick, time in times.items() if time not in wrong}
        return Tree(root, times, provider or only, wrong)

    def _remark(self, speaker: Speaker, fact: Fact) -> None:
        match fact:
            case facts.ReplyEnd(request=None):
                if speaker.reply and not (speaker.reply.finish or speaker.has_input):
                    speaker.reply.finish = fact.reason
            case facts.ReplyEnd() if fact.request in self._replies:
                self._replies[fact.request].finish = fact.reason
            case facts.ModelProvider(model=str(model)):
                self._providers[model] = fact.name
            case facts.ModelProvider():
                speaker.provider = fact.name

    def _introduce(self, key: Hashable, first: Fact) -> Speaker:
        """Return an agent that has no steps yet."""
        if not self._speakers:
            self._speakers[None] = Speaker(self._placed(Agent()))
        if (speaker := self._speakers.get(key)) is None:
            name = "" if first.agent is None else f"job {first.agent}"
            agent = self._placed(Agent(name=name, is_job=bool(name)))
            speaker = self._speakers[key] = Speaker(agent)
        if key is not None:
            self._subagents.introduce(key, speaker.agent, first)
        return speaker

    def _is_repeat(self, located: LocatedFact) -> bool:
        """A file may be given twice. Calls and requests have ids, and the rest has its time."""
        if not (located.time and isinstance(located.fact, _WITHOUT_ID)):
            return False
        fact = located.fact
        mark = hash((type(fact), astuple(replace(fact, at=None)), located.subagent, located.time))
        is_repeat = mark in self._seen
        self._seen.add(mark)
        return is_repeat

    def _text(self, speaker: Speaker, fact: facts.Text) -> Span | None:
        if not fact.content:
            return None
        self._reply_goes_on(speaker)
        if fact.is_reasoning:
            return self._words(speaker, "reasoning", fact.content, fact.is_fragment)
        speaker.said = None if fact.is_fragment else hash(fact.content.strip())
        return self._words(speaker, "text", fact.content, fact.is_fragment)

    def _answer(self, speaker: Speaker, fact: facts.Answer) -> Span | None:
        if not fact.content.strip() or self._is_said(fact.content):
            return None
        speaker.said = hash(fact.content.strip())
        return self._words(speaker, "text", fact.content, False)

    def _prompt(self, speaker: Speaker, fact: facts.Prompt) -> Span | None:
        speaker.give_up_calls()
        self._input(speaker, is_new_turn=True)
        return self._words(speaker, "prompt", fact.content, False) if fact.content else None

    def _start(self, speaker: Speaker, fact: facts.WorkStart | facts.TurnStart) -> None:
        speaker.agent.has_error = False
        is_new_turn = not self._has_ids or isinstance(fact, facts.TurnStart)
        if is_new_turn:
            speaker.give_up_calls()
        if is_new_turn or not speaker.agent.steps:
            self._input(speaker, is_new_turn=is_new_turn)

    def _spawn(self, speaker: Speaker, fact: facts.Spawn) -> None:
        self._subagents.note_spawn(fact)

    def _context(self, speaker: Speaker, fact: facts.RunContext) -> None:
        self._model = fact.model or self._model
        self._project = self._project or fact.project

    def _turn_end(self, speaker: Speaker, fact: facts.TurnEnd) -> Span | None:
        if fact.error is not None:
            speaker.agent.has_error = True
            return self._notice(speaker, "failure", fact.error)
        return self._end_words(speaker)

    def _end_words(self, speaker: Speaker) -> Span | None:
        """No further fragment can come, so the live view need not wait for one."""
        if isinstance(last := speaker.last_step, Words) and last.may_go_on:
            last.may_go_on = False
            return last
        return None

    def _is_said(self, answer: str) -> bool:
        """An answer is most often the last text again, but can be stated alone."""
        return any(each.said in (None, hash(answer.strip())) for each in self._speakers.values())

    def _warning(self, speaker: Speaker, fact: facts.AgentWarning) -> Span | None:
        if fact.is_retry:
            self._input(speaker, is_new_turn=True)
        return self._notice(speaker, "retry" if fact.is_retry else "warning", fact.message)

    def _compaction(self, speaker: Speaker, fact: facts.Compaction) -> Span | None:
        self._input(speaker)
        freed = f"{fact.freed_tokens:,} tokens freed" if fact.freed_tokens else ""
        return self._notice(speaker, "compaction", freed)

    def _denial(self, speaker: Speaker, fact: facts.Denial) -> Span | None:
        if known_call := self._calls.get((fact.agent, fact.call or "")):
            known_call.call.status = "denied"
            return None
        return self._notice(speaker, "denial", fact.tool)

    def _leg_end(self, speaker: Speaker, fact: facts.LegEnd) -> Span | None:
        if fact.outcome not in _FAILURES:
            return self._end_words(speaker)
        last = speaker.last_step
        if isinstance(last, Notice) and last.kind in ("warning", "failure"):
            last.kind = "failure"
            return None
        return self._notice(speaker, "failure", fact.reason or fact.outcome)

    def _placed(self, span: _AnySpan) -> _AnySpan:
        """Give a new span the time, tick and line of the fact at hand."""
        here = self._current
        span.start = span.end = here.time
        span.first = span.last = self._tick
        span.path, span.line = here.path, here.line
        return span

    def _extend(self, span: Span) -> None:
        span.last = self._tick
        time = self._current.time
        if time is not None and (span.end is None or time > span.end):
            span.end = time

    def _input(self, speaker: Speaker, *, is_new_turn: bool = False) -> None:
        speaker.since, speaker.has_input = self._current.time, True
        if is_new_turn:
            speaker.reply = None

    def _words(
        self,
        speaker: Speaker,
        role: Literal["prompt", "text", "reasoning"],
        text: str,
        is_fragment: bool,
    ) -> Span:
        steps = speaker.agent.steps
        if (
            is_fragment
            and isinstance(last := steps[-1], Words)
            and last.role == role
            and last.may_go_on
        ):
            last.parts.append(text)
            self._extend(last)
        else:
            steps.append(self._placed(Words(role=role, parts=[text], may_go_on=is_fragment)))
        return steps[-1]

    def _notice(self, speaker: Speaker, kind: NoticeKind, text: str) -> Span | None:
        """One error is often reported twice: as it happens, and as what it led to."""
        steps = speaker.agent.steps
        last = speaker.last_step
        if isinstance(last, Notice) and last.text == text and "failure" in (kind, last.kind):
            last.kind = "retry" if kind == "retry" else "failure"
            return None
        steps.append(self._placed(Notice(kind=kind, text=text)))
        return steps[-1]

    def _new_reply(self, speaker: Speaker) -> Reply:
        before = speaker.reply
        reply = speaker.reply = self._placed(Reply(provider=speaker.provider))
        reply.model = None if speaker.agent.depth and not speaker.agent.is_job else self._model
        reply.start = speaker.since if speaker.has_input or not before else before.end
        if reply.start and reply.end:
            reply.start = None if reply.start - reply.end > JITTER else min(reply.start, reply.end)
        reply.first = self._tick - 1
        speaker.has_input = False
        speaker.agent.steps.append(reply)
        return reply

    def _reply_goes_on(self, speaker: Speaker) -> Reply:
        reply = speaker.reply
        # Where requests are listed, one without counts has not ended, whatever came in.
        is_over = speaker.has_input and (not self._lists_requests or (reply and reply.request))
        if reply is None or is_over:
            return self._new_reply(speaker)
        if not reply.request or reply.request.is_timed:
            self._extend(reply)
        return reply

    def _request(self, speaker: Speaker, fact: Request) -> Span:
        reply = self._replies.get(fact.id)
        if reply and reply.request:
            old = reply.request
            highest = {name: max(getattr(old, name), getattr(fact, name)) for name in _COUNTS}
            fact = replace(fact, lower_bound=old.lower_bound & fact.lower_bound, **highest)
            if reply is speaker.reply and reply.last == self._tick - 2:
                self._extend(reply)
            elif reply is speaker.reply and not self._has_ids:
                speaker.has_input = False  # Its calls can be answered before it has ended.
        elif speaker.reply and not speaker.reply.request:
            reply = speaker.reply
        else:
            reply = self._new_reply(speaker)
        self._replies[fact.id] = reply
        reply.request, reply.model, reply.cost = fact, fact.model or reply.model, fact.cost
        if not fact.is_timed:
            reply.end = None
        return reply

    def _call(self, speaker: Speaker, fact: facts.ToolCall) -> Span | None:
        known = self._calls.get((fact.agent, fact.id)) if self._has_ids else None
        if known and (not known.call.is_answered or known.stated_at == self._current.time):
            return None
        reply = self._reply_goes_on(speaker)
        call = self._placed(Call(id=fact.id, name=fact.name))
        call.arguments, call.end = tools.arguments_of(fact.input), None
        if self._describes_calls:
            call.content.add(fact)
            call.edits = tuple(tools.edits_of(call.arguments))
            gist = call.edits[0].path if call.edits else tools.gist_of(call.arguments)
            call.gist = gist if fact.command else self._in_project(gist)
        self._subagents.note_call(speaker.agent, call)
        self._calls[fact.agent, fact.id] = _KnownCall(call, speaker, reply, self._current.time)
        speaker.open[fact.id] = call
        speaker.agent.steps.append(call)
        return call

    def _in_project(self, gist: str) -> str:
        """Shorten a gist that is a path in the project."""
        if self._project and gist.startswith(self._project):
            return one_in_project(gist, self._project)
        return gist

    def _result(self, speaker: Speaker, fact: facts.ToolResult) -> Span | None:
        id = fact.id or fact.likely_id
        if known_call := self._calls.get((fact.agent, id)):
            call, speaker = known_call.call, known_call.speaker
        else:
            call = self._placed(Call(id=id, name=""))
            call.start = None
            speaker.agent.steps.append(call)
        speaker.open.pop(id, None)
        is_news = not call.is_answered or (fact.is_error and not call.has_failed)
        if not call.is_answered:
            call.is_answered, call.is_unsure = True, bool(fact.likely_id)
            call.last = self._tick
            call.end = self._current.time if fact.is_timed else None
            self._input(speaker)
        call.name, call.output = fact.tool or call.name, fact.output or call.output
        if fact.exit_code is not None:
            call.content.add(fact)
        if call.status != "denied":
            call.status = "failed" if fact.is_error else "succeeded"
        return call if is_news else None

    def _detail(self, _: Speaker, fact: facts.CallDetail) -> None:
        if not (known_call := self._calls.get((fact.agent, fact.id))):
            return
        call, speaker, reply = known_call.call, known_call.speaker, known_call.reply
        call.content.add(fact)
        if fact.edits:  # One script can change several files, one after another.
            paths = {edit.path for edit in fact.edits}
            earlier = call.edits if call.has_detail else ()
            kept = (edit for edit in earlier if edit.is_applied or edit.path not in paths)
            call.edits = tuple(dict.fromkeys((*kept, *fact.edits)))
            call.has_detail = True
        call.gist = fact.gist or (self._in_project(call.edits[0].path) if fact.edits else call.gist)
        if fact.times:
            call.start, call.end = map(usable_time, fact.times)
            speaker.since = call.end or speaker.since
            if reply and call.start:
                reply.end = min(call.start, reply.end or call.start)


_STEPS: dict[type, Callable[[TreeBuilder, Speaker, Any], Span | None]] = {
    facts.Text: TreeBuilder._text,
    facts.Answer: TreeBuilder._answer,
    facts.ToolCall: TreeBuilder._call,
    facts.ToolResult: TreeBuilder._result,
    facts.CallDetail: TreeBuilder._detail,
    facts.Request: TreeBuilder._request,
    facts.Prompt: TreeBuilder._prompt,
    facts.WorkStart: TreeBuilder._start,
    facts.LegStart: TreeBuilder._start,
    facts.TurnStart: TreeBuilder._start,
    facts.Spawn: TreeBuilder._spawn,
    facts.RunContext: TreeBuilder._context,
    facts.TurnEnd: TreeBuilder._turn_end,
    facts.AgentWarning: TreeBuilder._warning,
    facts.Compaction: TreeBuilder._compaction,
    facts.Denial: TreeBuilder._denial,
    facts.LegEnd: TreeBuilder._leg_end,
}
"""What each sort of fact does to the tree. Each returns the span that it made or changed."""
