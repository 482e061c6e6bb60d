"""Tells which lines of a Claude Code log are one reply, and gives that a key that its copies share.

A message id is not enough, as a gateway can give one id to every reply. So a key adds evidence that
a copy keeps and another request does not share, from the reply's first line:

    The line has           Its key is the id with
    a random id            the size of its input
    a request id           that, and the size of its input
    neither                the line's uuid

A uuid is the last resort, as `progress` lines repeat only some lines of a sub-agent's reply.
"""

from msgspec import Struct

from runwire.agents.ids import looks_random


class ReplyLine(Struct, gc=False):
    """What one line says of the reply that it is part of."""

    id: str
    uuid: str
    request_id: str
    input: int
    stop: str | None
    is_first_block: bool = False
    output: int = 0
    key: str = ""
    inputs: int = 0
    """How many prompts and results the file had before it."""


class Replies:
    """The replies of one file. An agent is None for the main one."""

    def __init__(self) -> None:
        self._by_uuid: dict[str, ReplyLine] = {}
        """A line can be written twice."""
        self._latest: dict[tuple[str | None, str], ReplyLine] = {}
        """By agent and id."""
        self._inputs = 0
        self._prompted: dict[str | None, int] = {}
        self._answered: dict[str | None, int] = {}

    def note_prompt(self, agent: str | None) -> None:
        self._prompted[agent] = self._inputs = self._inputs + 1

    def note_result(self, agent: str | None) -> None:
        self._answered[agent] = self._inputs = self._inputs + 1

    def key_of(self, line: ReplyLine, agent: str | None) -> str:
        place = agent, line.id
        if line.uuid and (same := self._by_uuid.get(line.uuid)) and same.id == line.id:
            return same.key
        if (before := self._latest.get(place)) is None:
            line.key = (
                f"{line.id} {line.input}" if looks_random(line.id) else _key_by_evidence(line)
            )
        else:
            has_result = self._answered.get(agent, 0) > before.inputs
            is_prompted = self._prompted.get(agent, 0) > before.inputs
            is_new = is_another(before, line, is_prompted=is_prompted, has_result=has_result)
            line.key = _key_by_evidence(line) if is_new else before.key
        line.inputs = self._inputs
        self._by_uuid[line.uuid] = self._latest[place] = line
        return line.key


def is_another(before: ReplyLine, line: ReplyLine, *, is_prompted: bool, has_result: bool) -> bool:
    """Tell whether two lines with one id are of two requests, given what came between them."""
    if before.request_id and line.request_id:
        if before.request_id != line.request_id:
            return True
        if before.input == line.input:
            return False
    if is_prompted or (before.stop and line.stop and before.stop != line.stop):
        return True
    # A call can be answered while its reply goes on, so a result between them proves nothing.
    if before.input == line.input:
        has_other_output = bool(before.stop and not line.input and before.output != line.output)
        return has_result and (line.is_first_block or has_other_output)
    if before.stop:
        return True
    # Until a reply stops, a gateway may state no input, or a guess.
    return has_result and before.input > 0 and not (line.stop and looks_random(line.id))


def _key_by_evidence(line: ReplyLine) -> str:
    if line.request_id or not line.uuid:
        return f"{line.id} {line.request_id} {line.input}"
    return f"{line.id} {line.uuid}"
