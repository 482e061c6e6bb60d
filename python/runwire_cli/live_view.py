"""Prints a run as it happens.

What is finished is printed once, line by line. On a terminal, what is still going on stands below
that and is redrawn: unfinished text, open calls and the footer. In a log, a call is mentioned while
it is open only if it takes long.
"""

import os
import sys
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Self

from runwire.agents.trace.spans import Agent, Call, Notice, Words
from runwire.agents.tracking.live import Live, SpanChange
from runwire.agents.usage import display
from runwire.agents.usage.results import Figures, RunSummary, total
from runwire.text.escaping import harmless, printable
from runwire.text.wording import counted
from runwire_cli.terminal import coloured, printable_lines, width_of

if TYPE_CHECKING:
    import rich.live

_SLOW_SECONDS = 0.5
_HALF_WORD_SECONDS = 3
_LOG_WIDTH = 160
_FAILURE_LINES = 6
_OPEN_CALLS = 8
_STATUSES = {
    "succeeded": ("ok", "good"),
    "failed": ("failed", "error"),
    "denied": ("denied", "error"),
    "open": ("no result", "warning"),
}
_FOOTER = {"input_tokens": "input", "output_tokens": "output", "tool_calls": "calls"}


class _OpenCall(NamedTuple):
    agent: Agent
    since: float


class LiveView:
    """Prints the changes of a `Live`, on a terminal or in a log."""

    def __init__(self, live: Live) -> None:
        self._live = live
        self._began = self._now = time.monotonic()
        self._lines: list[str] = []
        self._agents: dict[Agent, int] = {}
        self._speaker: Agent | None = None
        self._calls: dict[Call, _OpenCall] = {}
        self._unmentioned: dict[Call, None] = {}
        self._texts: dict[Agent, tuple[Words, list[str], float]] = {}
        """For each agent, the line that it has begun, and when it last added to it."""
        self._figures, self._figures_due, self._has_news = Figures(), 0.0, False
        self._screen: rich.live.Live | None = None
        self._width = _LOG_WIDTH

    def __enter__(self) -> Self:
        if sys.stdout.isatty() and os.environ.get("TERM") != "dumb":
            import rich.live

            self._screen = rich.live.Live(auto_refresh=False, transient=True, redirect_stdout=False)
            self._screen.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._screen:
            self._screen.stop()
        self._screen = None

    def show(self, changes: Iterable[SpanChange]) -> None:
        if self._screen:
            self._width = max(40, self._screen.console.width)
        for index, (agent, span) in enumerate(changes):
            if index == 0:  # Not before the loop, as the first change is waited for.
                self._now = time.monotonic()
            self._has_news = True
            if isinstance(span, Words):
                self._words(agent, span)
            elif isinstance(span, Call):
                self._call(agent, span)
            elif isinstance(span, Notice):
                self._end_text(agent)
                tone = "error" if span.has_failed else "warning"
                said = span.text and f": {self._fit(span.text, 4 * self._width)}"
                self._say(agent, coloured(span.kind, tone) + said)
        if not self._screen:
            self._mention_the_slow()
        self._flush()

    def finish(self, runs: Sequence[RunSummary]) -> None:
        for agent in list(self._texts):
            self._end_text(agent)
        for call in list(self._calls):
            self._close(call)
        self.__exit__()
        for each in runs:
            outcome = coloured(each.outcome, "good" if each.outcome == "succeeded" else "error")
            why = f" at {each.path}:{each.line}: {each.reason}" if each.reason else ""
            name = f" ({each.run_id})" if len(runs) > 1 and each.run_id else ""
            self._lines.append(outcome + printable(name + why))
        figures = total(runs)
        took = display.figure(figures, "duration_ms") if figures.duration_ms is not None else ""
        self._lines.append(coloured(_footer(took, figures), "faint"))
        self._flush()

    def _words(self, agent: Agent, words: Words) -> None:
        """Take the text out of the span, so that a long watch does not hold it all."""
        said, words.parts = words.text, []
        if agent in self._texts and self._texts[agent][0] is not words:
            self._end_text(agent)
        pending = self._texts[agent][1] if agent in self._texts else []
        pending.append(said)
        if words.role == "text" and "\n" in said:
            whole, _, rest = "".join(pending).rpartition("\n")
            self._say(agent, *printable_lines(display.without_colours(whole + "\n")))
            pending = [rest]
        self._texts[agent] = words, pending, self._now
        if not words.may_go_on:
            self._end_text(agent)

    def _end_text(self, agent: Agent) -> None:
        if agent in self._texts:
            words, pending, _ = self._texts.pop(agent)
            if line := self._line_of(words, "".join(pending)):
                self._say(agent, line)

    def _line_of(self, words: Words, said: str) -> str:
        if words.role == "text" or not said.strip():
            return "".join(printable_lines(display.without_colours(said)))
        label = "prompt:" if words.role == "prompt" else "thinking:"
        return coloured(f"{label} {self._fit(said, self._width - 20)}", "faint")

    def _call(self, agent: Agent, call: Call) -> None:
        self._end_text(agent)
        if call not in self._calls:
            self._calls[call], self._unmentioned[call] = _OpenCall(agent, self._now), None
        if call.is_answered:
            for each in [each for each in self._texts if each.depth > agent.depth]:
                self._end_text(each)
            self._close(call)

    def _close(self, call: Call) -> None:
        agent, since = self._calls.pop(call)
        self._unmentioned.pop(call, None)
        took = display.brief_duration(call.duration_ms)
        if not took and call.is_answered and self._now - since > _SLOW_SECONDS:
            took = "~" + display.brief_duration((self._now - since) * 1000)
        word, tone = _STATUSES[call.status]
        if call.is_unsure:
            word += " (this call, or one beside it)"
        status = coloured(word, tone)
        self._say(agent, f"{self._about(agent, call)}  {status} {coloured(took, 'faint')}".rstrip())
        lines = list(filter(str.strip, call.output.split("\n"))) if call.has_failed else []
        if len(lines) > _FAILURE_LINES + 1:
            left_out = f"({counted(len(lines) - _FAILURE_LINES, 'line')} more)"
            lines = [*lines[:2], left_out, *lines[2 - _FAILURE_LINES :]]
        room = self._width - 4 - 2 * agent.depth
        self._say(agent, *(coloured(f"  | {self._fit(line, room)}", "faint") for line in lines))
        call.arguments, call.output, call.edits = None, "", ()

    def _about(self, agent: Agent, call: Call) -> str:
        name = self._fit(call.name or "unknown tool", 60)
        room = max(10, self._width - width_of(name) - 2 * agent.depth - 22)
        return f"{coloured('> ' + name, 'name')} {self._fit(call.gist, room)}".rstrip()

    def _fit(self, text: str, width: int) -> str:
        line = display.one_line(text, width)
        if width_of(line) > width:
            line = display.one_line(text, width * len(line) // width_of(line))
        return harmless(line)

    def _say(self, agent: Agent, *lines: str) -> None:
        """Name a sub-agent whenever it takes the floor, since several can work at once."""
        indent = "  " * agent.depth
        if lines and agent.depth and agent is not self._speaker:
            number = self._agents.setdefault(agent, len(self._agents) + 1)
            name = self._fit(agent.name, 60) + ("" if agent.is_job else f" #{number}")
            self._lines.append(indent + coloured(f"[ {name} ]", "note"))
        if lines:
            self._speaker = agent
        self._lines += (indent + line for line in lines)

    def _mention_the_slow(self) -> None:
        now = time.monotonic()
        for agent, (words, pending, since) in list(self._texts.items()):
            if now - since > _SLOW_SECONDS and words.role == "text":
                # Its last word may be only half there, so that waits a little longer.
                whole, space, rest = "".join(pending).rpartition(" ")
                is_held = now - since < _HALF_WORD_SECONDS and rest[-1:].isalnum()
                shown = whole + space if is_held else whole + space + rest
                self._texts[agent] = words, [shown], since
                self._end_text(agent)
                if is_held:
                    self._texts[agent] = words, [rest], since
        for call in list(self._unmentioned):
            agent, since = self._calls[call]
            if now - since > _SLOW_SECONDS:
                del self._unmentioned[call]
                self._say(agent, f"{self._about(agent, call)}  running")

    def _flush(self) -> None:
        lines, self._lines = self._lines, []
        if self._screen:
            from rich.segment import Segment, Segments
            from rich.text import Text

            below = Text.from_ansi("\n".join(self._unfinished()), no_wrap=True, overflow="ellipsis")
            self._screen.update(below, refresh=True)
            if lines:
                self._screen.console.print(Segments([Segment("\n".join([*lines, ""]))]), crop=False)
        elif lines:
            print(*lines, sep="\n", flush=True)

    def _unfinished(self) -> list[str]:
        now = time.monotonic()
        lines: list[str] = []
        for agent, (words, pending, _) in list(self._texts.items())[-_OPEN_CALLS:]:
            line, room = self._line_of(words, "".join(pending)), self._width - 2 * agent.depth - 1
            pieces = [line[at : at + room] for at in range(0, len(line), room)]
            shown = pieces[-4:] if words.role == "text" else [line]
            lines += ("  " * agent.depth + harmless(p) if p is not line else p for p in shown)
        for call, (agent, since) in list(self._calls.items())[-_OPEN_CALLS:]:
            running = coloured(f"running {now - since:.0f}s", "warning")
            lines.append(f"{'  ' * agent.depth}{self._about(agent, call)}  {running}")
        if len(self._calls) > _OPEN_CALLS:
            lines.append(coloured(f"and {len(self._calls) - _OPEN_CALLS:,} more", "faint"))
        if self._has_news and now >= self._figures_due:
            self._figures, self._has_news = self._live.figures(), False
            self._figures_due = now + min(5, 10 * (time.monotonic() - now))
        # A run's own times say how long it has worked. Since its last event, the clock does.
        stated = (self._figures.duration_ms or 0) / 1000 + now - self._live.last_heard
        took = display.duration(max(stated, now - self._began) * 1000)
        return [*lines, coloured(_footer(took, self._figures), "faint")]


def _footer(took: str, figures: Figures) -> str:
    parts = [
        f"{word} {display.figure(figures, name)}"
        for name, word in _FOOTER.items()
        if getattr(figures, name) is not None
    ]
    cost = "" if figures.cost_usd is None else display.figure(figures, "cost_usd")
    return " | ".join(filter(None, [took, *parts, cost]))
