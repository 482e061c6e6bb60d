"""What stands for the id of a request where a log states none."""

from collections.abc import Hashable
from typing import NamedTuple


class CountedId(NamedTuple):
    """Another thread can have the same counts by chance, or because it replays this one."""

    thread: str | None
    """The `Identity` of its file. None where the file has lost its start."""
    turn: str | None
    """A replay keeps it, if it keeps the turn's events at all."""
    counts: Hashable
    """What it used, and the running total after it."""
