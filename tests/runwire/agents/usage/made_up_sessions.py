"""Plays Claude Code sessions at random, and keeps what truly happened beside what they wrote."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from random import Random
from uuid import UUID

MAIN, SMALL = "claude-sonnet-4-5", "claude-haiku-4-5"
OUTCOMES = {"answer": "succeeded", "limit": "failed", "outage": "failed", "kill": "incomplete"}


@dataclass(frozen=True)
class Version:
    timed: tuple[str, ...]
    """The types of events that have a time in its streams."""
    counter_goes_on: bool
    states_growth: bool


VERSIONS = [
    Version((), False, False),
    Version(("user",), False, False),
    Version(("user", "assistant"), True, False),
    Version(("user", "assistant"), True, True),
]


@dataclass
class Session:
    dice: Random
    version: Version
    now: datetime = datetime(2026, 3, 1, 9, tzinfo=UTC)
    streams: list[list[dict]] = field(default_factory=list)
    log: list[dict] = field(default_factory=list)
    subagent_logs: dict[str, list[dict]] = field(default_factory=dict)
    counter: Counter = field(default_factory=Counter)

    input_by_day: Counter = field(default_factory=Counter)
    unlogged_input: int = 0
    outcome: str = ""

    def __post_init__(self):
        self.id = self._uuid()

    def fork(self):
        fork = Session(self.dice, self.version, self.now, counter=self.counter.copy())
        fork.log = [line | {"sessionId": fork.id} for line in self.log]
        return fork

    def run_process(self):
        self.now += timedelta(hours=self.dice.choice([1, 24]))
        self._used, self._main_input = Counter(), 0
        self.streams.append([])
        self._print("system", subtype="init", model=MAIN, cwd="/p", tools=[], mcp_servers=[])
        self.streams[-1][0] |= {"permissionMode": "default", "apiKeySource": "none"}
        self._write(self.log, "user", message={"role": "user", "content": "Go."})
        ending = self.dice.choice(["answer", "answer", *OUTCOMES])
        for _ in range(self.dice.randint(ending in ("limit", "kill"), 2)):
            self._call()
        if self.dice.random() < 0.3:
            self.unlogged_input += self._use(self.dice.choice([MAIN, SMALL]))
        self.outcome = OUTCOMES[ending]
        if ending != "kill":
            self._end(ending)

    def _call(self):
        call, about = f"toolu_{self._hex()}", {}
        self._reply({"type": "tool_use", "id": call, "name": "Agent", "input": {}}, "tool_use")
        if self.dice.random() < 0.3:
            agent = self._hex()
            log, own = self.subagent_logs.setdefault(agent, []), {"agentId": agent}
            self._write(log, "user", message={"role": "user", "content": "Look."}, **own)
            self._reply({"type": "text", "text": "Seen."}, "end_turn", log, call, **own)
            about = {"toolUseResult": own | {"status": "completed"}}
        block = {"type": "tool_result", "tool_use_id": call, "content": "ok"}
        self._write(self.log, "user", message={"role": "user", "content": [block]}, **about)
        self._print("user", message={"role": "user", "content": [block]}, parent_tool_use_id=None)

    def _reply(self, block, stop, subagent_log=None, call=None, **fields):
        model = SMALL if call else MAIN
        usage = {"input_tokens": self._use(model), "output_tokens": 1}
        self._main_input += 0 if call else usage["input_tokens"]
        message = {"id": f"msg_{self._hex()}", "model": model, "role": "assistant"}
        message |= {"content": [block], "usage": usage}
        log = subagent_log if call else self.log
        self._write(log, "assistant", message=message | {"stop_reason": stop}, **fields)
        self._print("assistant", message=message, parent_tool_use_id=call)

    def _end(self, ending):
        said = {"type": "text", "text": "Done."}
        if ending == "answer":
            self._reply(said, "end_turn")
        elif ending == "limit":
            self._write(self.log, "attachment", attachment={"type": "max_turns_reached"})
        else:
            message = {"id": self._uuid(), "model": "<synthetic>", "content": [said]}
            self._write(self.log, "assistant", message=message, isApiErrorMessage=True)
            self._print("assistant", message=message, error="overloaded", parent_tool_use_id=None)
        self.counter = self._used + (self.counter if self.version.counter_goes_on else Counter())
        result = {"subtype": "error_max_turns" if ending == "limit" else "success"}
        result |= {"is_error": ending != "answer", "result": "Done.", "num_turns": 1}
        result |= {"duration_ms": 5, "total_cost_usd": self.counter.total() / 1e6}
        result |= {"usage": {"input_tokens": self._main_input, "output_tokens": 0}}
        if self.version.states_growth:
            result["model_usage_since_last_result"] = _by_model(self._used)
        self._print("result", modelUsage=_by_model(self.counter), **result)

    def _use(self, model):
        input = self.dice.randint(100, self.dice.choice([900, 9000]))
        self._used[model] += input
        self.input_by_day[self.now.date().isoformat()] += input
        return input

    def _write(self, log, type, **fields):
        self.now += timedelta(milliseconds=self.dice.randint(5, 900))
        line = {"type": type, "uuid": self._uuid(), "parentUuid": log[-1]["uuid"] if log else None}
        line |= {"sessionId": self.id, "isSidechain": log is not self.log, "cwd": "/p"}
        log.append(line | {"version": "2.1.200", "timestamp": self.now.isoformat()} | fields)

    def _print(self, type, **fields):
        time = {"timestamp": self.now.isoformat()} if type in self.version.timed else {}
        event = {"type": type, "session_id": self.id, "uuid": self._uuid()}
        self.streams[-1].append(event | time | fields)

    def _uuid(self):
        return str(UUID(int=self.dice.getrandbits(128)))

    def _hex(self):
        return self.dice.randbytes(12).hex()


def _by_model(inputs):
    return {
        model: {"inputTokens": input, "outputTokens": 0, "costUSD": input / 1e6}
        for model, input in inputs.items()
    }
