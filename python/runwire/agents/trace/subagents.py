"""Works out which call started each sub-agent, and attaches it there.

The call is the one that a `Spawn` names, or whose id the sub-agent goes by. Failing that, it is the
first call with the sub-agent's prompt in its arguments. One with no call goes under the main agent.

A sub-agent can be heard before anything names its call, so it is attached only at the end. Until
then its depth and name are the best guess so far.
"""

from collections import defaultdict, deque
from collections.abc import Hashable

from runwire.agents import facts
from runwire.agents.producers import tools
from runwire.agents.trace.spans import Agent, Call

MAX_DEPTH = 12
"""A deeper sub-agent is shown under the main one."""


class Subagents:
    """The sub-agents of one run, and the calls that may have started them."""

    def __init__(self) -> None:
        self._agents: dict[Hashable, Agent] = {}
        self._calls: dict[str, tuple[Agent, Call]] = {}
        self._by_prompt: dict[str, deque[tuple[Agent, Call]]] = defaultdict(deque)
        self._named: dict[Hashable, tuple[Agent, Call]] = {}
        self._guessed: dict[Hashable, tuple[Agent, Call]] = {}
        self._names: dict[Hashable, str] = {}

    def note_call(self, agent: Agent, call: Call) -> None:
        self._calls[call.id] = agent, call
        if prompt := tools.subagent_prompt(call.arguments):
            self._by_prompt[prompt].append((agent, call))

    def note_spawn(self, spawn: facts.Spawn) -> None:
        if spawn.call in self._calls:
            self._named.setdefault(spawn.subagent, self._calls[spawn.call])
        self._names[spawn.subagent] = self._names.get(spawn.subagent) or spawn.name

    def introduce(self, key: Hashable, agent: Agent, first: facts.Fact) -> None:
        """A call that never returned names no sub-agent, but it has that one's prompt."""
        self._agents[key] = agent
        if isinstance(key, str) and key in self._calls:
            self._named.setdefault(key, self._calls[key])
        if isinstance(first, facts.Prompt) and (askers := self._by_prompt.get(first.content)):
            self._guessed[key] = askers.popleft()
        self._describe(key)

    def attach(self, root: Agent) -> None:
        if not self._agents:
            return
        loose = {agent: None for agent in self._agents.values() if agent.steps}
        below: dict[Agent, list[tuple[Call, Agent]]] = defaultdict(list)
        for key, agent in self._agents.items():
            self._describe(key)
            if origin := self._origin(key):
                below[origin[0]].append((origin[1], agent))
        started = {agent for pairs in below.values() for _, agent in pairs}
        _attach_below(root, below, loose)
        # What is left goes under the root. Those without a call go first, and take theirs along.
        for agent in sorted(loose, key=started.__contains__):
            if agent in loose:
                del loose[agent]
                agent.depth = 1
                root.steps.append(agent)
                _attach_below(agent, below, loose)
        root.steps.sort(key=lambda step: step.first)

    def _origin(self, key: Hashable) -> tuple[Agent, Call] | None:
        return self._named.get(key) or self._guessed.get(key)

    def _describe(self, key: Hashable) -> None:
        agent, origin = self._agents[key], self._origin(key)
        agent.depth = min(MAX_DEPTH, origin[0].depth + 1 if origin else 1)
        asked_for = tools.subagent_name(origin[1].arguments) if origin else ""
        if not agent.is_job:
            agent.name = self._names.get(key) or asked_for or "sub-agent"


def _attach_below(
    top: Agent, below: dict[Agent, list[tuple[Call, Agent]]], loose: dict[Agent, None]
) -> None:
    waiting = deque([top])
    while waiting:
        parent = waiting.popleft()
        for call, agent in below.get(parent, ()):
            if agent in loose and parent.depth < MAX_DEPTH:
                del loose[agent]
                agent.depth, agent.has_error = parent.depth + 1, agent.has_error or call.has_failed
                call.agents.append(agent)
                waiting.append(agent)
