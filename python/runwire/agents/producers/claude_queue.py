"""Finds the prompts that were typed while Claude Code was at work.

Such a prompt waits in a queue. If it is taken out with `dequeue`, it becomes a `user` line. If the
running turn takes it in, the log has a `remove`, a `queued_command` attachment, or both.
"""

import re
from collections import deque

COMMAND = re.compile(r"/[\w:-]+(?!\S)")
"""Such as `/clear`, which may start no turn. A prompt can also begin with a path."""


class PromptQueue:
    """The queue of one file."""

    def __init__(self) -> None:
        self._waiting: deque[str] = deque()
        self._told: list[tuple[str, str]] = []
        """The prompts since the latest reply that have had one line, each with that line's kind."""
        self.is_turn_due = False
        """Whether a prompt has left, and the log has no line of its turn yet."""

    def apply(self, operation: object, content: str) -> str:
        """Return the prompt that entered or left. Older versions do not say which one left."""
        if operation == "dequeue" and (content or self._waiting):
            self.is_turn_due = not COMMAND.match(content or self._waiting[0])
        if operation == "enqueue":
            self._waiting.append(content)
        elif operation == "popAll":
            self._waiting.clear()
        elif content in self._waiting:
            self._waiting.remove(content)
        elif self._waiting and not content:
            return self._waiting.popleft()
        return content

    def is_news(self, kind: str, prompt: str) -> bool:
        """Tell whether no line of another kind has told of it. One may have only its text."""
        for told in self._told:
            if told[0] != kind and _text(told[1]) == _text(prompt):
                self._told.remove(told)
                return False
        if kind != "user":
            self._told.append((kind, prompt))
        return True

    def note_reply(self) -> None:
        self._told.clear()


def _text(prompt: str) -> str:
    return prompt.replace("[image]", "").strip()
