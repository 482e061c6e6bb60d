"""The errors that runwire raises. Each message is one line that names the cause."""

from collections.abc import Callable
from typing import TypeAlias


class RunwireError(Exception):
    """A job could not be done."""


class CatalogError(RunwireError):
    """A catalog is missing or broken, or cannot be used for the job."""


class CatalogWarning(UserWarning):
    """A schema is legal, but says something other than what its author is likely to mean."""


class SourceError(RunwireError):
    """A stream cannot be read."""


class StreamWarning(UserWarning):
    """Lines or files were skipped, or a stream has yet to show its format or seems of another."""


class DetectionError(SourceError):
    """A stream matches no catalog."""


class NoAnswer(RunwireError):
    """The last run did not end with a final answer."""


class EmitError(RunwireError):
    """An event breaks its schema or cannot be encoded. Nothing was written."""


class SinkError(RunwireError):
    """A sink or an output cannot be used: it is closed, or another writer has its file."""


class LineError(RunwireError):
    """One line of a stream is not an event of its catalog."""

    def __init__(self, path: str, line: int, pointer: str, message: str) -> None:
        super().__init__(path, line, pointer, message)
        self.path = path
        self.line = line
        self.pointer = pointer
        self.message = message

    def __str__(self) -> str:
        place = f"{self.pointer}: " if self.pointer else ""
        return f"{self.path}:{self.line}: {place}{self.message}"


OnError: TypeAlias = Callable[[LineError], object]


def raise_error(error: LineError) -> None:
    """What becomes of a bad line unless the caller has an `on_error`."""
    raise error from None
