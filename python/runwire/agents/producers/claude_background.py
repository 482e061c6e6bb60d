"""Follows the background sub-agents of a Claude Code log, which outlive the call that starts them.

That one has finished shows in its own file, or in a notification to its parent. Either file can be
missing. So the parent states what it waits for, and any file of the session can state that.
"""

import re
from collections.abc import Iterator
from typing import Any

from runwire.agents.facts import SUBAGENT_RUNNING, Fact, Identity, LegEnd, MissingFigures, ended
from runwire.agents.figures import OF_SUBAGENT
from runwire.agents.producers.base import member, text

NOTIFICATION = "<task-notification>"
_STATUS = r"(?s)<task-id>([^<]*)</task-id>(?:(?!<task-id>).)*?<status>(\w+)</status>"
_STOPPED = ended("incomplete", "sub-agent stopped")


def statuses_in(notification: str) -> list[tuple[str, str]]:
    """Return each task with its status."""
    return re.findall(_STATUS, notification)


class BackgroundAgents:
    """What one file says of them."""

    def __init__(self) -> None:
        self._launched: dict[str, None] = {}
        self._ended: dict[str, bool] = {}
        """Whether each is settled: it succeeded, or its parent has heard that it did not."""
        self._has_exited = False

    def launch(self, agent: str) -> None:
        self._launched[agent] = None
        self._ended.pop(agent, None)

    def note_message(self, agent: str) -> None:
        """A message to one that has ended sets it to work again."""
        if agent in self._ended:
            self.launch(agent)

    def note_turn(self, agent: str, end: LegEnd | None) -> None:
        """Take note that an agent of this file is at work or, with an end, has stopped."""
        if end is None:
            self._ended.pop(agent, None)
        else:
            self._ended[agent] = end.outcome == "succeeded"

    def note_notification(self, said: str, *, is_heard: bool) -> None:
        """One that is only queued has not reached the parent."""
        for task, status in statuses_in(said):
            if status != "running":
                self._ended[task] = is_heard or status == "completed"

    def note_result(self, task: Any, stopped: Any) -> None:
        """The parent can ask how a task is doing, or stop it."""
        if member(task, "status") in ("completed", "failed", "killed"):
            self._ended[text(member(task, "task_id"))] = True
        elif text(stopped):
            self._ended[stopped] = True

    def note_exit(self) -> None:
        self._has_exited = True

    def note_prompt(self) -> None:
        """A resumed session does not wait for what ended with an earlier process."""
        if self._has_exited:
            self._launched.clear()
        self._has_exited = False

    def finish(self) -> Iterator[Fact]:
        for agent in self._launched:
            yield MissingFigures(OF_SUBAGENT, unless=f"{agent} ended", end=SUBAGENT_RUNNING)
            yield MissingFigures(0, unless=f"{agent} settled", end=_STOPPED)
        for agent, is_settled in self._ended.items():
            yield Identity(f"{agent} ended")
            if is_settled:
                yield Identity(f"{agent} settled")
