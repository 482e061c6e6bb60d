"""Knows which forms a stream has been saved in, by what its lines have held so far.

Among plain JSON Lines, something that looks like another form is likelier to be a log line that
quotes an object. So there a form counts only once it has held the start of a run:

    {"type": "start"}               plain, and clearly an event
    12:00:01 {"level": "info"}      noise
    12:00:02 {"type": "start"}      an event behind a prefix, as are such lines from here on
"""

import io
from collections.abc import Callable

from runwire.input import syntax
from runwire.input.noise import Role

ARRAY_FORM = "a JSON array"
INDENTED = "indented JSON documents"
SERVER_SENT = "server-sent events"
PREFIXED = "lines behind a log's prefix"

_MAX_DOUBTFUL = 100


class FormsSeen:
    """Is told of each event of one stream."""

    def __init__(self, role_of: Callable[[bytes], Role]) -> None:
        self._role_of = role_of
        self.proven: set[str] = set()
        """The forms, other than plain lines, that have held what is clearly an event."""
        self.has_events = self.has_plain = False
        self._doubtful = 0
        """How many plain objects were no known event, as a JSON log's are."""
        self._block = b""

    def is_likely(self, form: str | None) -> bool:
        return form in self.proven or not self.has_plain

    def admits(self, form: str, content: bytes) -> bool:
        """Tell whether a line that looks like a form, and has this content, is of that form."""
        if self.is_likely(form):
            return True
        return syntax.is_object(content) and self._role_of(content) == "start"

    def note(self, form: str | None, text: bytes) -> None:
        """Take note of an object in some form or, without one, on a plain line."""
        if form:
            self.has_events = True
            if form not in self.proven and self._role_of(text):
                self.proven.add(form)
        elif not self.has_plain:
            self._doubtful += 1
            if self._doubtful > _MAX_DOUBTFUL or self._role_of(text):
                self.has_events = self.has_plain = True

    def note_later(self, block: bytes) -> None:
        """Keep plain lines until `catch_up`. A small file ends first, and is spared the work."""
        self.catch_up()
        self._block = b"" if self.has_plain else block

    def catch_up(self) -> None:
        lines, self._block = io.BytesIO(self._block), b""
        while not self.has_plain and (line := lines.readline()):
            self.note(None, line)
