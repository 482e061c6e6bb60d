"""Makes up strings and numbers that suit the name of their field.

`toolCallId` gets `call_3f9a61c2`, `input_tokens` gets 412, and `created_at` a moment after the last
one. These are only guesses: the caller holds each to its schema. No value names a person, and every
host is one that RFC 2606 reserves for examples.
"""

import math
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from random import Random
from typing import Any, Literal
from uuid import UUID

from runwire.model.cases import Case
from runwire.samples.scalars import matching

SENTENCES = (
    "The tests pass after the change.",
    "I will read the configuration first.",
    "Three files match the pattern.",
    "The build took longer than usual.",
    "It is 18 °C and sunny at the café.",
    "Here is a summary of the results.",
)
ARGUMENTS = (
    '{"path": "src/main.py", "limit": 40}',
    '{"query": "open issues", "page": 2}',
    '{"command": "make test"}',
)
"""JSON, as the input of a tool."""

_TEXTS = {
    "url uri href link endpoint": ("https://example.com/docs", "https://example.org/report"),
    "host hostname domain": ("example.com", "api.example.org"),
    "email": ("team@example.com",),
    "path file filename files paths": ("src/main.py", "docs/guide.md", "tests/test_main.py"),
    "cwd dir directory directories folder root workspace": ("/srv/project",),
    "command cmd": ("make test", "ls -l", "git status"),
    "arguments json": ARGUMENTS,
    "name tool tools": ("search", "read_file", "run_tests", "get_weather"),
    "phone": ("+1 202 555 0100",),
    "reason": ("stop", "completed", "timeout", "cancelled", "interrupted", "rate_limit"),
    "model": ("example-model-1",),
    "provider vendor": ("example",),
    "version": ("1.4.0",),
    "b64 base64 blob": ("ZXhhbXBsZQ==",),
    "branch": ("main",),
    "title label subject": ("Fix the build", "Weekly report", "Release notes"),
    "error stderr": ("The request timed out.", "The file was not found."),
    "status state outcome": ("ok",),
    "currency": ("USD",),
    "language lang locale": ("en",),
    "mime media mimetype": ("text/plain",),
    "signature hash sha digest fingerprint token cursor": ("9f2c41d7b0e6", "5ab80c3e71f4"),
    "text message content delta description summary prompt output result thinking"
    " reasoning detail details refusal instructions stdout body note question answer": SENTENCES,
}
_TEXTS_BY_WORD = {word: texts for words, texts in _TEXTS.items() for word in words.split()}
_OTHER_TEXTS = ("alpha", "beta", "gamma", "delta")
_OTHER_NAMES = ("planner", "reviewer", "assistant", "researcher")
"""For the name of anything but a tool."""
_ERROR_CODES = ("timeout", "not_found", "rate_limited", "internal_error")
_TOOL_WORDS = "tool tools function call calls block item content command data payload"
_ADDED_TOKENS = ("input", "prompt", "output", "completion")
_PART_OF_TOKENS = {"cache", "cached", "reasoning", "thinking", "thought", "details"}
_RANGES = {
    "tokens bytes size length chars": (20, 900),
    "ms millis duration elapsed latency": (40, 4000),
    "percent progress": (0, 100),
    "index offset code depth": (0, 0),
    "version attempt": (1, 1),
    "http": (500, 503),
}
_RANGES_BY_WORD = {word: span for words, span in _RANGES.items() for word in words.split()}
_ID_WORDS = ("id", "ids", "uuid", "guid")
_TIME_WORDS = ("time", "timestamp", "ts", "at", "created", "updated")
_SEQUENCE_NAMES = (("seq",), ("sequence",), ("sequence", "number"))
_WHOLE_RUN_WORDS = ("run", "thread", "session", "conversation", "trace", "stream")
_LASTING_WORDS = ("id", "name", "type", "model", "role", "label", "tool", "created", "object")
_FAILURE_WORDS = "error errored failed failure abort aborted cancelled canceled crashed incomplete"
_FIRST_WORDS = "start started begin init initialized created hello"
_LAST_WORDS = "end ended finish finished done stop stopped complete completed abort aborted"
_START = datetime(2026, 1, 2, 9, 30, tzinfo=UTC)


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """Split `toolCallId` or `tool_call_id` into its words. There is always at least one."""
    return tuple(w.lower() for w in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)) or ("",)


def is_id(name: str) -> bool:
    return words_of(name)[-1] in _ID_WORDS


def is_lasting(name: str) -> bool:
    """Tell the fields that say what a thing is, and so are known from its start."""
    return words_of(name)[-1] in _LASTING_WORDS


def has_text(name: str) -> bool:
    """Tell the fields whose name says what string they hold."""
    return is_id(name) or words_of(name)[-1] in _TEXTS_BY_WORD.keys() - {"arguments", "json"}


def usual_type(name: str, *, is_scalar: bool) -> str:
    """Guess the JSON type of a field whose schema takes anything."""
    if has_text(name):
        return "string"
    if words_of(name)[-1] in _RANGES_BY_WORD:
        return "integer"
    return "string" if is_scalar else "object"


def is_usual(name: str, value: Any) -> bool:
    """Tell the listed value that a stream would have, where any other would look odd."""
    return (name, value) == ("role", "assistant")


def is_failure(kind: str) -> bool:
    return any(word in words_of(kind) for word in _FAILURE_WORDS.split())


def place_in_run(kind: str) -> Literal["first", "middle", "last"]:
    """Guess it from a name such as `start` or `run.finished`. `step.finished` is in the middle."""
    *subject, verb = words_of(kind)
    if any(word not in _WHOLE_RUN_WORDS for word in subject):
        return "middle"
    if verb in _FIRST_WORDS.split():
        return "first"
    return "last" if verb in _LAST_WORDS.split() or (subject and is_failure(verb)) else "middle"


def changes_with_time(name: str) -> bool:
    return words_of(name)[-1] in _TIME_WORDS or words_of(name) in _SEQUENCE_NAMES


def token_totals(members: Mapping[str, Any]) -> Iterator[tuple[str, int]]:
    """Yield each member such as `total_tokens`, with the sum of the input and output beside it."""
    counts = {words_of(name): value for name, value in members.items() if type(value) is int}
    parts = [counts.get((word, "tokens")) for word in _ADDED_TOKENS]
    stated = [count for count in parts if count is not None]
    for name in members:
        if words_of(name) == ("total", "tokens") and len(stated) == 2:
            yield name, sum(stated)


class PlausibleScalars:
    """The source of one stream's scalars. It keeps the clock, and the ids that are in use."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._now = _START
        self._last_number = 0
        self._ids: dict[tuple[str, ...], Any] = {}
        """The latest in this run, by the words of its name."""
        self._position = 0

    def begin_run(self) -> None:
        self._ids.clear()
        self._position = 0

    def note(self, event: Any) -> None:
        """An event is now in the stream: later ones come later, and may refer to its ids."""
        self._now += timedelta(milliseconds=self._random.randint(20, 900))
        self._position += 1
        self._note_ids(event)

    def guesses(self, case: Case, path: tuple[str, ...], *, is_new: bool) -> Iterator[Any]:
        """Yield values for the field at a path, best first. With `is_new`, none that is in use."""
        *outer, name = [step for step in path if not step.isdecimal()] or [""]
        words = words_of(name)
        if not is_new and words in self._ids:
            yield self._ids[words]
        if case.type == "string":
            yield from self._strings(case, words, outer, is_new)
        elif case.type in ("integer", "number"):
            yield from self._numbers(case, words, outer, is_new)
        elif case.type == "boolean":
            yield "error" not in words and self._random.random() < 0.5
        else:
            yield None

    def within_limits(self, case: Case) -> Iterator[Any]:
        """Yield random values for a case whose pattern, length or range refuses the guesses."""
        limits = {keyword: limit.schema[keyword] for keyword, limit in case.limits}
        if "pattern" in limits:
            for repeats in (8, 3, 1):
                yield from matching(limits["pattern"], repeats, self._random.choice)
        elif "minLength" in limits or "maxLength" in limits:
            length = min(max(limits.get("minLength", 0), 8), limits.get("maxLength", 64), 64)
            yield "".join(self._random.choices("0123456789abcdef", k=int(length)))
        elif case.type in ("integer", "number"):
            low = limits.get("minimum", limits.get("exclusiveMinimum"))
            high = limits.get("maximum", limits.get("exclusiveMaximum"))
            if low is None and high is not None:
                low = 0 if high > 0 else high - 1000
            if low is not None:
                least = math.ceil(low)
                most = least + 1000 if high is None else min(math.floor(high), least + 1000)
                yield self._random.randint(least, max(least, most))

    def _note_ids(self, value: Any) -> None:
        for name, member in value.items() if isinstance(value, dict) else ():
            words = words_of(name)
            if not isinstance(member, str | int):
                self._note_ids(member)
            elif is_id(name) and len(words) > 1 and words[0] != "event":
                if words[-2] in _WHOLE_RUN_WORDS:
                    self._ids.setdefault(words, member)
                else:
                    self._ids[words] = member

    def _strings(
        self, case: Case, words: tuple[str, ...], outer: list[str], is_new: bool
    ) -> Iterator[str]:
        formats = [limit.schema["format"] for keyword, limit in case.limits if keyword == "format"]
        if "date-time" in formats or (words[-1] in _TIME_WORDS and not is_new):
            yield self._now.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        if "uuid" in formats or words[-1] in ("uuid", "guid"):
            yield self._uuid()
        if words[-1] in _ID_WORDS:
            owner = words[-2] if len(words) > 1 else words_of(outer[-1])[-1] if outer else ""
            if len(words) == 1 and not owner.endswith(("ss", "us")):
                owner = owner.removesuffix("s")  # It is an item of `messages`, say.
            yield f"{owner or 'id'}_{self._random.getrandbits(32):08x}"
            yield self._uuid()
        elif is_new and words[-1] not in _TEXTS_BY_WORD:
            yield f"{words[-1] or 'id'}_{self._random.getrandbits(32):08x}"
        text = self._random.choice(_texts_for(words, words_of(outer[-1]) if outer else ()))
        yield f"{text}_{self._new_number()}" if is_new else text

    def _numbers(
        self, case: Case, words: tuple[str, ...], outer: list[str], is_new: bool
    ) -> Iterator[int | float]:
        if is_new or words[-1] in _ID_WORDS:
            yield self._new_number()
        elif words in _SEQUENCE_NAMES:
            yield self._position
            yield self._position + 1
        elif words[-1] in _TIME_WORDS:
            is_in_seconds = words[-1] in ("at", "created", "updated")
            yield int(self._now.timestamp() * (1 if is_in_seconds else 1000))
        known = (_RANGES_BY_WORD[word] for word in reversed(words) if word in _RANGES_BY_WORD)
        span = next(known, None)
        if span is None and case.type == "number":
            yield self._random.randint(1, 99) / 100
        if span is None:  # A small count, which may grow as the run goes on.
            least = max([1, *(math.ceil(n.schema[k]) for k, n in case.limits if k == "minimum")])
            span = least, least + min(self._position, 8)
        number = self._random.randint(*span)
        context = {*words, *(words_of(outer[-1]) if outer else ())}
        if words[-1] == "tokens" and context & _PART_OF_TOKENS:
            yield number // 50  # Below the least count that it can be a part of.
        yield number

    def _new_number(self) -> int:
        self._last_number += 1
        return self._last_number

    def _uuid(self) -> str:
        return str(UUID(int=self._random.getrandbits(128), version=4))


def _texts_for(words: tuple[str, ...], owner: tuple[str, ...]) -> tuple[str, ...]:
    """`owner` has the words of the field that holds this one, if there is any."""
    if words[-1] == "code" and "error" in (*words, *owner):
        return _ERROR_CODES
    if "error" in words or (words == ("message",) and "error" in owner):
        return _TEXTS_BY_WORD["error"]
    named = words[:-1] or owner
    if words[-1] == "name" and named and set(named).isdisjoint(_TOOL_WORDS.split()):
        return _OTHER_NAMES
    known = (_TEXTS_BY_WORD[word] for word in reversed(words) if word in _TEXTS_BY_WORD)
    return next(known, _OTHER_TEXTS)
