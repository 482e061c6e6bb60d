"""Finds the final answer of a run: what the main agent said after its last call."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from datetime import datetime

from runwire.agents import facts
from runwire.agents.producers.base import Detail
from runwire.agents.reading.legs import Leg
from runwire.agents.reading.run_reader import ReaderStep
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.summary import RunSummary, Summarizer
from runwire.catalog import CatalogLike, load_catalog
from runwire.errors import NoAnswer, OnError
from runwire.input import folders, logs
from runwire.input.blocks import MAX_LINE_BYTES
from runwire.input.sources import Source
from runwire.input.stream import open_stream


def answer(
    source: Source,
    catalog: CatalogLike | None = None,
    *,
    on_error: OnError | None = None,
    max_line_bytes: int = MAX_LINE_BYTES,
) -> str:
    """Return the final answer of the last run in a stream or a folder, or raise `NoAnswer`."""
    loaded = None if catalog is None else load_catalog(catalog)
    return last_answer([folders.expand([source], loaded)], loaded, on_error, max_line_bytes)


def last_answer(
    groups: Sequence[Sequence[Source]],
    catalog: CatalogLike | None,
    on_error: OnError | None,
    max_line_bytes: int,
) -> str:
    """Each group is the files of one path that was given."""
    summarizer = Summarizer(catalog, on_error, prices=Prices(are_wanted=False), detail=Detail.TEXT)
    answers = Answers()
    group_of: dict[str, int] = {}
    for index, files in enumerate(groups):
        for file in files:
            with open_stream(file, summarizer.catalog, max_line_bytes=max_line_bytes) as stream:
                group_of[stream.path] = index
                for step in summarizer.steps(stream):
                    answers.take(step)
    summary, account = _last(summarizer.results(), group_of)
    if said := answers.of(account):
        return said
    why = f"{summary.outcome}: {summary.reason}" if summary.reason else "it ended without one"
    raise NoAnswer(f"{summary.path}:{summary.line}: the last run has no answer ({why})")


class _LastWords:
    """The latest words of one agent."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.reply: Hashable = None
        self.stated = ""
        self.is_cut = False
        """The next text goes on from these words, perhaps in the middle of one."""
        self.was_cut = False

    def add(self, text: facts.Text) -> None:
        if text.reply != self.reply and not self.is_cut:
            self.parts, self.was_cut = [], False
        is_joined = self.is_cut or text.is_fragment or _goes_on(self.parts, text.content)
        self.parts.append(text.content if is_joined else f"\n\n{text.content}")
        self.reply, self.is_cut = text.reply, False

    @property
    def answer(self) -> str:
        """The answer that a producer states can be only the last part of one that was cut."""
        said = "".join(self.parts)
        is_last_part = self.was_cut and said.rstrip().endswith(self.stated.strip())
        return said if is_last_part else self.stated or said


class Answers:
    """Keeps only the latest words of each leg, so that no other text stays in memory."""

    def __init__(self) -> None:
        self._closings: dict[Leg, dict[Hashable, _LastWords]] = defaultdict(dict)
        """By leg and job, with the job that spoke last at the end."""

    def take(self, step: ReaderStep) -> None:
        if step.subagent is not None:
            return
        for fact in step.facts:
            match fact:
                case facts.Text(is_reasoning=False) if fact.content:
                    self._closing(step.leg, fact.agent).add(fact)
                case facts.Continuation():
                    closing = self._closing(step.leg, fact.agent)
                    if closing.reply == fact.reply:
                        closing.is_cut = closing.was_cut = True
                case facts.Answer():
                    self._closing(step.leg, fact.agent).stated = fact.content
                case facts.ToolCall():
                    closing = self._closing(step.leg, fact.agent)
                    closing.parts, closing.is_cut, closing.was_cut = [], False, False
                case facts.ToolResult():  # It can come late, after the answer.
                    self._closing(step.leg, fact.agent).reply = object()
                case facts.LegStart() if self._closing(step.leg, fact.agent).is_cut:
                    pass  # In a log, the limit ends the turn until the reply goes on.
                case facts.LegStart() | facts.TurnStart() | facts.Prompt():
                    self._closings[step.leg].pop(fact.agent, None)

    def of(self, account: Account | None) -> str | None:
        """Only a run that succeeded has an answer. In a run of jobs it is the last job's."""
        if not account or account.end.outcome != "succeeded":
            return None
        closing = next(reversed(self._closings[account.leg].values()), _LastWords())
        said = closing.answer
        return said if said.strip() else None

    def _closing(self, leg: Leg, job: Hashable) -> _LastWords:
        jobs = self._closings[leg]
        jobs[job] = jobs.pop(job) if job in jobs else _LastWords()
        return jobs[job]


def _goes_on(parts: Sequence[str], block: str) -> bool:
    """A block is a paragraph, unless a citation has split a sentence."""
    return not parts or parts[-1][-1].isspace() or block[0].isspace() or block[0] in ".,;:)"


def _last(
    results: Sequence[tuple[RunSummary, Account | None]], group_of: dict[str, int]
) -> tuple[RunSummary, Account | None]:
    """Take the last path, and the latest run in it. The names of session logs say nothing."""
    if not all(logs.are_kept(summary.catalog or "") for summary, _ in results):
        last = max(group_of[summary.path] for summary, _ in results)
        results = [each for each in results if group_of[each[0].path] == last]
    in_order = sorted(results, key=lambda each: (each[0].path, each[0].line))
    # A converted file has a part for each file that went into it.
    finals = list({(s.path, a and a.leg.part): (s, a) for s, a in in_order}.values())
    times = [time for _, account in finals if (time := _latest(account))]
    if len(times) < len(finals):
        return finals[-1]
    return finals[max(reversed(range(len(finals))), key=times.__getitem__)]


def _latest(account: Account | None) -> datetime | None:
    return (account.leg.latest or account.leg.began) if account else None
