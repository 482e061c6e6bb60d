"""What a Claude Code stream has shown of the turn at hand: its calls, and its messages."""

from runwire.agents.facts import LegEnd
from runwire.agents.producers import claude_code_events as e
from runwire.agents.producers.base import text
from runwire.agents.producers.claude_replies import ReplyLine
from runwire.agents.producers.claude_usage import StreamedMessage, tokens_of


class ClaudeTurn:
    """What has been seen since the latest turn began."""

    def __init__(self) -> None:
        self.has_begun = self.has_init = self.has_compacted = self.has_queued = False
        self.end: LegEnd | None = None
        self.error: object = None
        self._calls: dict[str, object] = {}
        """By id, the line of each."""
        self.inner_calls: set[str] = set()
        """Those of sub-agents."""
        self.answered: set[str] = set()
        self.open: dict[str, str] = {}
        """The tools of the main agent's calls that have no result, by id."""
        self.before_waking: list[StreamedMessage] = []
        """Those before the latest `init` that a background task seems to have caused."""
        self.woke_at: object = None
        """The time of that `init`."""
        self.streaming: dict[str, StreamedMessage] = {}
        """By agent."""

    def is_new_call(self, id: str, line: object) -> bool:
        """A call can be announced twice, and a gateway can number those of each reply anew."""
        if id in self._calls and (id not in self.answered or self._calls[id] == line):
            return False
        self._calls[id] = line
        self.answered.discard(id)
        return True


class StreamedMessages:
    """Tells which events of one run are of one message. A gateway can give them all one id."""

    def __init__(self) -> None:
        self.of_turn: list[StreamedMessage] = []
        self.results = 0
        """How many calls have been answered."""
        self._latest: dict[tuple[str, str], StreamedMessage] = {}
        """By agent and id."""
        self._uses: dict[str, int] = {}
        """By id, how many messages have had it."""

    def clear(self) -> None:
        """Forget the messages of a turn that is over."""
        self.of_turn, self._latest = [], {}

    def note(
        self,
        message: e.ClaudeReply,
        id: str,
        agent: str,
        time: object,
        request_id: object = None,
        *,
        is_start: bool = False,
    ) -> StreamedMessage:
        """Add what an event states to its message, and return that."""
        stop = (message.stop_reason and text(message.stop_reason)) or None
        known = self._latest.get((agent, id))
        if known and (
            is_start or known.stop or known.results < self.results or known.request_id != request_id
        ):
            size = tokens_of(message.usage).input
            line = ReplyLine(id, "", text(request_id), size, stop, is_first_block=is_start)
            known = None if known.is_followed_by(line, self.results) else known
        if known:
            known.usages.append(message.usage)
            known.model, known.time, known.results = message.model, time, self.results
            known.request_id, known.stop = request_id or known.request_id, stop or known.stop
            return known
        uses = self._uses[id] = self._uses.get(id, 0) + 1
        key = id if uses == 1 else f"{id} {uses}"
        new = StreamedMessage(
            key, id, request_id, self.results, message.model, time, [message.usage], stop
        )
        self._latest[agent, id] = new
        self.of_turn.append(new)
        return new
