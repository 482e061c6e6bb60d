"""Finds the final answer of a run: what the main agent said after its last call."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from datetime import datetime
from itertools import pairwise

from runwire.agents import facts
from runwire.agents.producers.base import Detail
from runwire.agents.reading.ledger import Leg, Repeat
from runwire.agents.reading.run_reader import ReaderStep
from runwire.agents.reading.streams import StreamReader
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.summary import Summary
from runwire.catalog import CatalogLike, load_catalog
from runwire.errors import NoAnswer, OnError
from runwire.input import folders, logs, sources
from runwire.input.blocks import MAX_LINE_BYTES
from runwire.input.sources import Source, Sources

_RESUMPTIONS = (facts.WorkStart, facts.TurnStart)
_STARTS = (*_RESUMPTIONS, facts.Prompt)


def answer(
    source: Sources,
    catalog: CatalogLike | None = None,
    *,
    on_error: OnError | None = None,
    max_line_bytes: int = MAX_LINE_BYTES,
) -> str:
    """Return the final answer of the last run in some streams, or raise `NoAnswer`."""
    loaded = None if catalog is None else load_catalog(catalog)
    groups = [list(folders.streams_of(each, loaded)) for each in folders.each_of(source)]
    return last_answer(groups, loaded, on_error, max_line_bytes)


def last_answer(
    groups: Sequence[Sequence[Source]],
    catalog: CatalogLike | None,
    on_error: OnError | None,
    max_line_bytes: int,
) -> str:
    """Each group is the files of one path that was given."""
    reader = StreamReader(catalog, on_error, Detail.TEXT, max_line_bytes=max_line_bytes)
    answers = Answers()
    group_of: dict[str, int] = {}
    for index, files in enumerate(groups):
        for file in files:
            group_of[sources.name_of(file)] = index
            for step in reader.steps_of(file):
                answers.take(step)
    last = _last(Summary(reader, Prices(are_wanted=False)).warn().accounts, group_of)
    if said := answers.of(last):
        return said
    leg, end = last.leg, last.end
    why = f"{end.outcome}: {end.reason}" if end.reason else "it ended without one"
    raise NoAnswer(f"{leg.path}:{leg.line}: the last run has no answer ({why})")


class _LastWords:
    """The latest words of one agent."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.reply: Hashable = None
        self.stated = ""
        self.is_cut = False
        """The next text goes on from these words, perhaps in the middle of one."""
        self.was_cut = False
        self._marks: set[int] = set()

    def add(self, text: facts.Text, logged_at: datetime | None) -> None:
        """A session log can have a line twice. Its time shows that."""
        if logged_at:
            mark = hash((logged_at, text.content))
            if self.parts and mark in self._marks:
                return
            self._marks.add(mark)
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
        self._openings: dict[Leg, list[ReaderStep]] = defaultdict(list)
        """The steps of each piece of a stream that has no call, and so may go on from another."""

    def take(self, step: ReaderStep) -> None:
        if step.subagent is not None:
            return
        leg = step.leg
        self._take(leg, step)
        if leg.is_piece and not leg.has_ids:
            if any(call.tool is not None for call in leg.calls[-1:]):
                self._openings.pop(leg, None)
            elif step.facts:
                self._openings[leg].append(step)

    def _take(self, leg: Leg, step: ReaderStep) -> None:
        for fact in step.facts:
            # This runs for every fact, and a `match` on classes is slow.
            if type(fact) is facts.Text:
                if fact.content and not fact.is_reasoning:
                    logged_at = (fact.at or step.at) if leg.has_ids else None
                    self._closing(leg, fact.agent).add(fact, logged_at)
            elif type(fact) is facts.ToolCall:
                closing = self._closing(leg, fact.agent)
                closing.parts, closing.is_cut, closing.was_cut = [], False, False
            elif type(fact) is facts.ToolResult:  # It can come late, after the answer.
                self._closing(leg, fact.agent).reply = object()
            elif type(fact) is facts.Continuation:
                closing = self._closing(leg, fact.agent)
                if closing.reply == fact.reply:
                    closing.is_cut = closing.was_cut = True
            elif type(fact) is facts.Answer:
                self._closing(leg, fact.agent).stated = fact.content
            elif isinstance(fact, _RESUMPTIONS) and self._closing(leg, fact.agent).is_cut:
                pass  # The limit can end the turn, until the reply goes on.
            elif isinstance(fact, _STARTS):
                self._closings[leg].pop(fact.agent, None)

    def of(self, account: Account) -> str | None:
        """Only a run that succeeded has an answer. In a run of jobs it is the last job's."""
        if account.end.outcome != "succeeded":
            return None
        for before, piece in pairwise(account.legs):
            if piece in self._openings and not (before.has_ended or piece.has_start):
                self._go_on_from(before, piece, (account.repeats or {}).get(piece, Repeat()))
        return self.last_words(account.leg)

    def _go_on_from(self, before: Leg, piece: Leg, repeat: Repeat) -> None:
        """Take the new steps of a piece again, after the words that the leg before it ends with."""
        self._closings[piece] = self._closings.pop(before, {})
        for closing in self._closings[piece].values():
            closing.was_cut = True
        for step in self._openings.pop(piece):
            if step.line > repeat.line:
                self._take(piece, step)

    def last_words(self, leg: Leg) -> str | None:
        closing = next(reversed(self._closings[leg].values()), _LastWords())
        said = closing.answer
        return said if said.strip() else None

    def _closing(self, leg: Leg, job: Hashable) -> _LastWords:
        jobs = self._closings[leg]
        jobs[job] = closing = jobs.pop(job, None) or _LastWords()
        return closing


def _goes_on(parts: Sequence[str], block: str) -> bool:
    """A block is a paragraph, unless a citation has split a sentence."""
    return not parts or parts[-1][-1].isspace() or block[0].isspace() or block[0] in ".,;:)"


def _last(accounts: list[Account], group_of: dict[str, int]) -> Account:
    """Take the last path, and the latest run in it. The names of session logs say nothing."""
    are_logs = (
        logs.are_kept(each.first.catalog) and not each.first.is_converted for each in accounts
    )
    if not all(are_logs):
        last = max(group_of[each.leg.path] for each in accounts)
        accounts = [each for each in accounts if group_of[each.leg.path] == last]
    in_order = sorted(accounts, key=lambda each: (each.leg.path, each.leg.line))
    # A converted file has a part for each file that went into it.
    finals = list({(each.leg.path, each.leg.part): each for each in in_order}.values())
    times = [time for each in finals if (time := _latest(each.leg))]
    if len(times) < len(finals):
        return finals[-1]
    return finals[max(reversed(range(len(finals))), key=times.__getitem__)]


def _latest(leg: Leg) -> datetime | None:
    return leg.latest if leg.has_ids else leg.earliest
