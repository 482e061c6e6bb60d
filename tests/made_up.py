"""Writes made-up runs of Claude Code, whose stream has most of what a run can have."""

from datetime import UTC, datetime, timedelta

from tests.support import jsonl

MODEL = "claude-sonnet-4-5"


class Run:
    def __init__(
        self, session="7c1e5b0a-3d42-4f86-9b17-2a6c8e4d0f35", model=MODEL, cwd="/work/shop"
    ):
        self.events, self._session, self._model = [], session, model
        self._now = self._began = datetime(2026, 3, 14, 9, 30, tzinfo=UTC)
        self._ids = 0
        self.input = self.cached = self.output = 0
        self.system(
            "init",
            cwd=cwd,
            model=model,
            tools=["Agent", "Bash", "Edit", "Grep", "Read"],
            mcp_servers=[],
            permissionMode="default",
            apiKeySource="none",
        )

    def __bytes__(self):
        return jsonl(self.events)

    def add(self, type, **fields):
        self.events.append({"type": type, **fields, "session_id": self._session})
        return self

    def system(self, subtype, after=0, **fields):
        return self.add("system", subtype=subtype, **fields, written_at=self._later(after))

    def say(self, *blocks, size=1000, output=50, after=2, agent=None, **fields):
        """Add one request. A block is a text, or a call as a tool and its input."""
        cached, id = size * 4 // 5, self._id("msg")
        usage = {"input_tokens": size - cached, "cache_read_input_tokens": cached}
        self.input += size - cached
        self.cached += cached
        self.output += output
        calls, time = [], self._later(after)
        for block in blocks:
            if isinstance(block, tuple):
                calls.append(self._id("toolu"))
                block = {"type": "tool_use", "id": calls[-1], "name": block[0], "input": block[1]}
            elif isinstance(block, str):
                block = {"type": "text", "text": block}
            message = {"id": id, "model": self._model, "role": "assistant", "content": [block]}
            message["usage"] = usage | {"output_tokens": output}
            self.add(
                "assistant", message=message, parent_tool_use_id=agent, timestamp=time, **fields
            )
        return calls

    def hear(self, content, *, after=0, agent=None):
        message = {"role": "user", "content": content}
        self.add("user", message=message, parent_tool_use_id=agent, timestamp=self._later(after))

    def answer(self, call, output, *, is_error=False, after=1, agent=None):
        block = {"type": "tool_result", "tool_use_id": call, "content": output}
        self.hear([block | {"is_error": is_error}], after=after, agent=agent)

    def retry(self, after=4):
        fields = {"attempt": 1, "max_retries": 10, "retry_delay_ms": 500, "error_status": 529}
        self.system("api_retry", after, **fields, error="overloaded")

    def end(self, result, *, is_error=False, cost=0.25, **fields):
        used = {"inputTokens": self.input, "outputTokens": self.output, "costUSD": cost}
        used |= {"cacheReadInputTokens": self.cached, "cacheCreationInputTokens": 0}
        took = (self._now - self._began) // timedelta(milliseconds=1)
        fields = {"subtype": "success", "is_error": is_error, "result": result, **fields}
        fields |= {"duration_ms": took, "duration_api_ms": took, "num_turns": self._ids + 1}
        return self.add("result", **fields, total_cost_usd=cost, modelUsage={self._model: used})

    def _id(self, prefix):
        self._ids += 1
        return f"{prefix}_{self._ids:03}"

    def _later(self, seconds):
        self._now += timedelta(seconds=seconds)
        return self._now.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def long_run(calls):
    """Each call makes three steps. Every hundredth fails."""
    run = Run()
    for n in range(calls):
        size = 5000 + n % 400 * 350
        [call] = run.say(f"Step {n}.", ("Bash", {"command": f"check part-{n}"}), size=size)
        run.answer(call, f"line {n} of the output\n" * 30, is_error=n % 100 == 99)
        if n % 400 == 399:
            run.system("compact_boundary", compact_metadata={"trigger": "auto", "pre_tokens": size})
    run.say("Checked.")
    return run.end("Checked.")
