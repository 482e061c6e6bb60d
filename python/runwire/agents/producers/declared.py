"""The producer of every catalog whose manifest has `facts`.

An entry looks at one event alone. What needs memory is the same for every format, and is done here:

    start  model M           LegStart, RunContext
    request  100 in, 5 out   Request, of model M as it names none
    tool_call  without id    ToolCall "#1"
    tool_result  without id  ToolResult "#1", as that is the oldest open call
    end  succeeded           LegEnd
    text                     WorkStart and Text, so the run is open again
    end  failed              LegEnd
    end  succeeded           nothing: a failure stands until the next start or prompt
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, ClassVar, get_args

import msgspec

from runwire.agents import facts
from runwire.agents.facts import Category, Fact, Outcome, ToolCall, ended
from runwire.agents.figures import (
    CALLS,
    COMPACTIONS,
    DENIALS,
    FAILURES,
    WARNINGS,
    FigureSet,
    Usage,
)
from runwire.agents.moments import unix_time_as_text
from runwire.agents.producers.base import TRACE, EventFields, Producer, text, whole
from runwire.agents.producers.calls import command_of, describe, describe_custom, exit_code_of
from runwire.agents.producers.declared_rules import CompiledKind, CompiledRule, as_paths
from runwire.agents.producers.message_texts import MessageTexts
from runwire.agents.producers.requests import request_from
from runwire.agents.project_paths import in_project
from runwire.agents.reasons import cause
from runwire.catalog import Catalog
from runwire.catalog.catalog import run_id
from runwire.catalog.fact_rules import Constant, FactRule

_OUTCOMES, _CATEGORIES = get_args(Outcome), get_args(Category)
_USUAL_REASONS = {"failed": "error", "cancelled": "interrupted", "incomplete": "stopped early"}
_COUNTED_BY = {
    CALLS: "tool_call",
    DENIALS: "denial",
    WARNINGS: "warning",
    COMPACTIONS: "compaction",
}


class DeclaredProducer(Producer):
    """`of` makes a subclass with the rules of one catalog."""

    RULES: ClassVar[Mapping[str, list[CompiledRule]]]
    """By kind."""
    HAS_START: ClassVar[bool]
    """Without an entry for `start`, a run starts with its first fact."""
    HAS_TEXT_IDS: ClassVar[bool]
    OWN_REASONS: ClassVar[frozenset[object]]
    """The constants for `reason`. Any other comes from the stream, and is not repeated."""

    @classmethod
    def of(cls, catalog: Catalog) -> type["DeclaredProducer"]:
        by_kind: dict[str, list[FactRule]] = {}
        for rule in catalog.facts:
            for kind in rule.kinds:
                by_kind.setdefault(kind, []).append(rule)
        kinds = {kind: CompiledKind(rules) for kind, rules in by_kind.items()}
        reasons = [rule.members.get("reason") for rule in catalog.facts]

        class CatalogProducer(DeclaredProducer):
            EVENTS: ClassVar = {name: kind.struct for name, kind in kinds.items()}
            RULES: ClassVar = {name: kind.rules for name, kind in kinds.items()}
            NOT_REPORTED = _not_reported(catalog.facts)
            NEEDS_HEADER = _needs_header(catalog, kinds)
            HAS_START = any(rule.fact == "start" for rule in catalog.facts)
            HAS_TEXT_IDS = any(r.fact == "text" and "id" in r.members for r in catalog.facts)
            OWN_REASONS = frozenset(each.value for each in reasons if isinstance(each, Constant))

        return CatalogProducer

    @classmethod
    def struct_of(cls, kind: str) -> type[EventFields] | None:
        return cls.EVENTS.get(kind)

    def __init__(self) -> None:
        self._lacks_start = not self.HAS_START
        self._outcome: str | None = None
        self._model: str | None = None
        self._project: str | None = None
        self._requests = self._calls = 0
        self._open_calls: dict[str, str] = {}
        """By id, the tool of each."""
        self._starts: Counter[str] = Counter()
        """By their time."""
        self._forget_texts()
        self._message: Hashable = ""
        """The latest that had text."""
        self._text_starts: Counter[str | None] = Counter()
        """By id, which a later text can have again."""

    def times_of(self, events: list[Any], stamped: list[Any]) -> list[Any]:
        if {int, float}.isdisjoint(map(type, stamped)):
            return stamped
        return [time if type(time) is str else unix_time_as_text(time) for time in stamped]

    def facts(self, event: EventFields) -> list[Fact]:
        found: list[Fact] = []
        if self._lacks_start:
            self._lacks_start = False
            found.append(facts.LegStart(is_inferred=True))
        stated: set[Hashable] = set()
        for rule in self.RULES[event.kind]:
            for subject in rule.subjects_in(event) if rule.arrays else (event,):
                for holds in rule.conditions:
                    if not holds(subject):
                        break
                else:
                    if not rule.has_rivals or _is_first(rule, subject, stated):
                        found += _MEANINGS[rule.fact](self, rule, subject)
        return found

    def _start(self, rule: CompiledRule, subject: Any) -> list[Fact]:
        self._outcome = None
        self._open_calls.clear()
        self._forget_texts()
        found = [facts.LegStart(), *self._context(rule, subject)]
        event = subject[0] if rule.arrays else subject
        if time := run_id(getattr(event, "envelope_time", None)):
            # This shows a copy that was cut short. By a coarse clock, two starts have one time.
            self._starts[time] += 1
            found.append(facts.Identity(f"{time} {self._starts[time]}"))
        if self.detail and (prompt := text(rule.read["prompt"](subject))):
            found.append(facts.Prompt(prompt))
        return found

    def _context(self, rule: CompiledRule, subject: Any) -> list[Fact]:
        model, project = (text(rule.read[name](subject)) or None for name in ("model", "project"))
        self._model, self._project = model or self._model, project or self._project
        return [facts.RunContext(model, project)] if model or project else []

    def _prompt(self, rule: CompiledRule, subject: Any) -> list[Fact]:
        found: list[Fact] = [facts.WorkStart()] if self._outcome else []
        self._outcome = None
        self._forget_texts()
        if self.detail:
            found.append(facts.Prompt(text(rule.read["text"](subject))))
        return found

    def _work(self) -> list[Fact]:
        """Work after a success opens the run again."""
        if self._outcome != "succeeded":
            return []
        self._outcome = None
        return [facts.WorkStart()]

    def _text(self, rule: CompiledRule, subject: Any) -> list[Fact]:
        found = self._work()
        if self.detail and (said := text(rule.read["text"](subject))):
            is_fragment = rule.read["is_fragment"](subject) is True
            if rule.fact == "text" and self.HAS_TEXT_IDS:
                found.append(self._of_message(run_id(rule.read["id"](subject)), said, is_fragment))
            else:
                self._texts.interrupt()
                found.append(facts.Text(said, rule.fact == "reasoning", is_fragment))
        return found

    def _of_message(self, id: str | None, said: str, is_fragment: bool) -> Fact:
        """A fragment without an id goes on with the latest message. A whole text is its own."""
        if not is_fragment:
            self._message = object()
        elif id is not None:
            self._message = id, self._text_starts[id]
        fragment = self._texts.fragment(self._message, said)
        return fragment if is_fragment else facts.Text(said)

    def _text_start(self, rule: CompiledRule, subject: Any) -> list[Fact]:
        if self.detail:
            id = run_id(rule.read["id"](subject))
            self._text_starts[id] += 1
            self._texts.begin((id, self._text_starts[id]))
        return []

    def _answer(self, rule: CompiledRule, subject: Any) -> list[Fact]:
        said = _as_text(rule.read["text"](subject)) if self.detail else ""
        self._has_answer |= bool(said)
        return [facts.Answer(said)] if said else []

    def _forget_texts(self) -> None:
        self._texts, self._has_answer = MessageTexts(), False

    def _tool_call(self, rule: CompiledRule, subject: Any) -> list[Fact]:
        read = rule.read
        self._calls += 1
        id = run_id(read["id"](subject)) or f"#{self._calls}"
        if id in self._open_calls:  # It is announced twice.
            return []
        call = ToolCall(id, text(read["name"](subject)), read["input"](subject))
        self._open_calls[id] = call.name
        self._texts.interrupt()
        self._texts.drop_answer()
        found = [*self._work(), call]
        if self.detail:
            self._describe(call, rule, subject)
        if self.detail is TRACE and {"command", "paths"} & rule.declared:
            found.append(facts.CallDetail(id, call.command or ", ".join(call.paths or ())))
        return found

    def _describe(self, call: ToolCall, rule: CompiledRule, subject: Any) -> None:
        """What the entry does not say is looked for where coding agents have it."""
        read = rule.read
        category, command = read["category"](subject), command_of(read["command"](subject))
        if category not in _CATEGORIES:
            category = "shell" if command else None
        if category:
            describe(call, self._project, category=category)
        else:
            describe_custom(call, self._project)
        if "command" in rule.declared:
            call.command = command
        if "paths" in rule.declared:
            call.paths = in_project(as_paths(read["paths"](subject)), self._project)

    def _tool_result(self, rule: CompiledRule, subject: Any) -> list[Fact]:
        read = rule.read
        code, is_error = exit_code_of(read["exit_code"](subject)), read["is_error"](subject)
        result = facts.ToolResult(
            run_id(read["id"](subject)),
            is_error if type(is_error) is bool else bool(code),
            _as_text(read["output"](subject)) if self.detail else "",
            exit_code=code,
        )
        if result.id is None and self._open_calls:
            oldest = next(iter(self._open_calls))
            if len(self._open_calls) == 1:
                result.id = oldest
            else:
                result.likely_id = oldest
        self._open_calls.pop(result.id or result.likely_id, None)
        self._texts.note_result()
        return [result]

    def _request(self, rule: CompiledRule, subject: Any) -> list[Fact]:
        read = rule.read
        self._requests += 1
        request = request_from(
            "",
            text(read["model"](subject)) or self._model,
            read["input_tokens"](subject),
            _cached(rule, subject),
            read["output_tokens"](subject),
            read["cache_write_tokens"](subject),
            read["cost_usd"](subject),
        )
        request.stated_id = run_id(read["id"](subject))
        request.id = request.stated_id or f"#{self._requests}"
        request.is_id_unique = request.stated_id is not None
        return [request]

    def _total(self, rule: CompiledRule, subject: Any) -> list[Fact]:
        read = rule.read
        used = Usage.of(
            read["input_tokens"](subject),
            _cached(rule, subject),
            read["output_tokens"](subject),
            read["cost_usd"](subject),
            whole(read["cache_write_tokens"](subject)),
        )
        if not used.stated:  # It would replace the requests with nothing.
            return []
        model = text(read["model"](subject))
        return [facts.Total(used.of_model(model), has_list_price=bool(used.input and used.output))]

    def _denial(self, rule: CompiledRule, subject: Any) -> list[Fact]:
        """A call that is denied has failed, whether or not a result says so too."""
        id, name = run_id(rule.read["id"](subject)), text(rule.read["name"](subject))
        if id is None or id not in self._open_calls:
            return [facts.Denial(name, id)]
        tool = self._open_calls.pop(id)
        return [facts.Denial(name or tool, id), facts.ToolResult(id, True, "")]

    def _warning(self, rule: CompiledRule, subject: Any) -> list[Fact]:
        return [facts.AgentWarning(text(rule.read["text"](subject)))]

    def _compaction(self, rule: CompiledRule, subject: Any) -> list[Fact]:
        return [facts.Compaction(None)]

    def _end(self, rule: CompiledRule, subject: Any) -> list[Fact]:
        if self._outcome not in (None, "succeeded"):
            return []
        outcome, said = rule.read["outcome"](subject), rule.read["reason"](subject)
        if outcome not in _OUTCOMES:
            self._outcome = "incomplete"
            return [ended("incomplete", "damaged event")]
        self._outcome = outcome
        if outcome == "succeeded":
            answer = "" if self._has_answer else self._texts.answer
            self._forget_texts()
            return [facts.Answer(answer), ended(outcome)] if answer else [ended(outcome)]
        if text(said) in self.OWN_REASONS:
            return [ended(outcome, said)]
        if outcome != "failed":
            return [ended(outcome, _USUAL_REASONS[outcome])]
        message = [facts.TurnEnd(said)] if text(said) else []
        return [*message, ended(outcome, cause(said))]


_MEANINGS: dict[str, Callable[[DeclaredProducer, CompiledRule, Any], list[Fact]]] = {
    "start": DeclaredProducer._start,
    "context": DeclaredProducer._context,
    "prompt": DeclaredProducer._prompt,
    "text": DeclaredProducer._text,
    "text_start": DeclaredProducer._text_start,
    "reasoning": DeclaredProducer._text,
    "answer": DeclaredProducer._answer,
    "tool_call": DeclaredProducer._tool_call,
    "tool_result": DeclaredProducer._tool_result,
    "request": DeclaredProducer._request,
    "total": DeclaredProducer._total,
    "denial": DeclaredProducer._denial,
    "warning": DeclaredProducer._warning,
    "compaction": DeclaredProducer._compaction,
    "end": DeclaredProducer._end,
}


def _is_first(rule: CompiledRule, subject: Any, stated: set[Hashable]) -> bool:
    """Tell whether no earlier entry has stated this of the event or item, and take note of it."""
    own_id = run_id(rule.read["id"](subject)) if "id" in rule.declared else None
    key = rule.fact, own_id, id(subject[-1] if rule.arrays else subject)
    is_first = key not in stated
    stated.add(key)
    return is_first


def _cached(rule: CompiledRule, subject: Any) -> object:
    """A format that has the count may leave it out when it is 0."""
    if "cached_tokens" not in rule.declared:
        return None
    stated = rule.read["cached_tokens"](subject)
    return 0 if stated is None else stated


def _as_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return msgspec.json.encode(value).decode()


def _not_reported(rules: Iterable[FactRule]) -> FigureSet:
    stated = {rule.fact for rule in rules}
    figures = sum(figure for figure, fact in _COUNTED_BY.items() if fact not in stated)
    shows_failures = any({"is_error", "exit_code"} & rule.members.keys() for rule in rules)
    return figures if shows_failures else figures | FAILURES


def _needs_header(catalog: Catalog, kinds: Mapping[str, CompiledKind]) -> bool:
    """A tagged union takes only strings as tags, hides them from its members, and has one tag."""
    tags = {envelope.kind[0] for envelope in catalog.envelopes.values() if envelope.kind}
    return any(
        catalog.kinds[name].tag is not None
        or not (catalog.kinds[name].is_tagged and tags.isdisjoint(kind.fields))
        or name in catalog.splits
        for name, kind in kinds.items()
    )
