"""Finds the session that each message of an ACP connection is of.

A response has no method and no session, and only its id leads to those of its request:

    {"id": 2, "method": "session/prompt", "params": {"sessionId": "a"}}
    {"id": 3, "method": "session/prompt", "params": {"sessionId": "b"}}
    {"id": 2, "result": {"stopReason": "end_turn"}}                         ends a's turn

Each side numbers its own requests, so one id can be open in both directions. A recording of the
agent's side has no request of the client's, and there a response is of the latest session.
"""

from typing import Any

from msgspec import field

from runwire.agents.producers.base import EventFields, member, text

PROMPT, PERMISSION, UPDATE = "session/prompt", "session/request_permission", "session/update"
OPENINGS = ("session/new", "session/load", "session/resume")
RESPONSES = ("result", "error")
SET_UP = ("initialize", "authenticate", *OPENINGS)
OF_CLIENT = (
    *(*SET_UP, PROMPT, "logout", "session/list", "session/close", "session/delete"),
    *("session/set_mode", "session/set_model", "session/set_config_option"),
)
OF_AGENT = (
    *(PERMISSION, "fs/read_text_file", "fs/write_text_file", "terminal/create"),
    *("terminal/output", "terminal/wait_for_exit", "terminal/kill", "terminal/release"),
)


class AcpMessage(EventFields):
    id: str | int | float | None = None
    params: Any = None
    result: Any = None
    error: Any = None

    # `AcpConnection` sets these.
    request: Any = field(default=None, name="runwire: request")
    """The message that a response answers, if the recording has it."""
    has_both_sides: Any = field(default=False, name="runwire: has both sides")
    subagent: Any = field(default=None, name="runwire: sub-agent")
    """Its own session, if that is a sub-agent's."""


class AcpConnection:
    """Each session is a run, with the sessions of its sub-agents."""

    def __init__(self) -> None:
        self._of_client: dict[object, AcpMessage] = {}
        self._of_agent: dict[object, AcpMessage] = {}
        """By id, the requests that have no response yet."""
        self._has_both_sides = False
        self._parents: dict[str, str] = {}

    def run_of(self, message: AcpMessage) -> str | None:
        message.request = None
        if message.kind in OF_CLIENT:
            self._of_client[message.id], self._has_both_sides = message, True
        elif message.kind in OF_AGENT and self._has_both_sides:
            self._of_agent[message.id] = message
        elif message.kind in RESPONSES:
            message.request = self._request_of(message)
        message.has_both_sides = self._has_both_sides
        params = (message.request or message).params
        session = text(member(message.result, "sessionId")) or text(member(params, "sessionId"))
        message.subagent = session if session in self._parents else None
        run = self._parents.get(session, session)
        update = member(message.params, "update")
        if member(update, "sessionUpdate") == "subagent_update":
            child = text(member(update, "sessionId"))
            if child not in ("", run):
                self._parents[child] = run
        return run or None

    def _request_of(self, response: AcpMessage) -> AcpMessage | None:
        """The agent asks in the middle of a prompt, so its request is answered first."""
        is_agents = response.id in self._of_agent and not member(response.result, "stopReason")
        return (self._of_agent if is_agents else self._of_client).pop(response.id, None)
