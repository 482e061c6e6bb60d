"""Keeps apart the texts of several messages, whose fragments can interleave.

    a "He"    b "Wor"    a "llo"    b "ld"

are shown as they come, with a blank line wherever the message changes. The answer is each message
in one piece: "Hello", a blank line, and "World".
"""

from collections.abc import Hashable

from runwire.agents.facts import Text


class MessageTexts:
    """Follows what is said in one run."""

    def __init__(self) -> None:
        self._speaking: Hashable = None
        """The message of the latest fragment, unless something else has come since."""
        self._since_call: dict[Hashable, list[str]] = {}
        self._has_result = False

    @property
    def answer(self) -> str:
        return "\n\n".join("".join(parts) for parts in self._since_call.values() if parts)

    def begin(self, message: Hashable) -> None:
        """Give a message its place in the answer, unless it has one."""
        if message not in self._since_call:
            if self._has_result:
                self.drop_answer()
            self._since_call[message] = []

    def fragment(self, message: Hashable, said: str, *, is_answer: bool = True) -> Text:
        """Take a piece of a message. That of a sub-agent is no part of the answer."""
        if is_answer:
            self.begin(message)
            self._since_call[message].append(said)
        before, self._speaking = self._speaking, message
        return Text(said if before in (None, message) else f"\n\n{said}", is_fragment=True)

    def interrupt(self) -> None:
        """A thought or a call has come, which parts two texts by itself."""
        self._speaking = None

    def drop_answer(self) -> None:
        """The main agent has made a call, so its answer is still to come."""
        self._since_call, self._has_result = {}, False

    def note_result(self) -> None:
        """What was said while a call ran is the answer only if no other message follows."""
        self._speaking, self._has_result = None, bool(self._since_call)
