"""Builds seeded streams that look like real runs, and have no findings."""

import json
import random
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import zip_longest
from pathlib import Path
from typing import Any

Event = dict[str, Any]

SEED = 20260314
WORDS = (  # noqa: SIM905
    "the total is rounded before tax so each invoice line keeps its cents while tests pass "
    "def return import self value None for in if else \n \n ( ) = : “quoted” é ✓"
).split(" ")


class Dice(random.Random):
    def __init__(self) -> None:
        super().__init__(SEED)
        self._prose = " ".join(self.choices(WORDS, k=40_000))

    def text(self, typical: int) -> str:
        length = min(int(self.lognormvariate(0, 0.8) * typical) + 1, 50_000)
        start = self.randrange(len(self._prose) - length)
        return self._prose[start : start + length]

    def hex(self, digits: int) -> str:
        return f"{self.getrandbits(digits * 4):0{digits}x}"


def productize_run(dice: Dice) -> list[Event]:
    """Three interleaved jobs: about a hundred lines of about 400 bytes."""
    run_id = f"reviews-shop-{dice.hex(6)}-20260314-092653-{dice.randrange(10**9):09}-{dice.hex(16)}"
    folder = f"/home/dev/.productize/runs/{run_id}"
    runtime = {"ide": "codex", "reasoning_effort": "medium", "access_mode": "full"}
    jobs = zip_longest(*(_job(dice, index, runtime) for index in range(3)))
    events = [
        *(
            ("job.queued", {"index": n, "issues": 1, "out_log": f"{folder}/{n}.log", **runtime})
            for n in range(3)
        ),
        ("run.started", {"mode": "pr-review", "artifacts_dir": folder, "jobs_total": 3, **runtime}),
        *(event for step in jobs for event in step if event),
        ("run.completed", {"jobs_total": 3, "jobs_succeeded": 3, "duration_ms": 91_000}),
    ]
    start = datetime(2026, 3, 14, tzinfo=UTC) + timedelta(seconds=dice.randrange(86_400))
    return [
        {
            "schema_version": "1.0",
            "run_id": run_id,
            "seq": seq,
            "ts": f"{start + timedelta(seconds=seq):%Y-%m-%dT%H:%M:%S}.{dice.randrange(10**9):09}Z",
            "kind": kind,
            "payload": payload,
        }
        for seq, (kind, payload) in enumerate(events, 1)
    ]


def _job(dice: Dice, index: int, runtime: Event) -> Iterator[tuple[str, Event]]:
    def update(**members: Any) -> tuple[str, Event]:
        body = {"usage": {}, "status": "running", **members}
        return "session.update", {"index": index, "update": body}

    attempt = {"index": index, "attempt": 1, "max_attempts": 2}
    yield "job.started", {**attempt, **runtime}
    yield "session.started", {"index": index, "acp_session_id": f"ses_{dice.hex(16)}"}
    for _ in range(dice.randint(4, 6)):
        thought = [{"type": "text", "text": dice.text(40)}]
        yield update(kind="agent_thought_chunk", thought_blocks=thought)
        for _ in range(2):
            yield update(
                kind="agent_message_chunk", blocks=[{"type": "text", "text": dice.text(20)}]
            )
        call = f"call_{dice.hex(10)}"
        path = {"file_path": f"/home/dev/shop/src/{dice.hex(6)}.py"}
        use = {"type": "tool_use", "id": call, "name": "Read", "input": path, "raw_input": path}
        result = {"type": "tool_result", "tool_use_id": call, "content": dice.text(60)}
        for kind, state, block in (("started", "pending", use), ("updated", "completed", result)):
            yield update(
                kind=f"tool_call_{kind}", tool_call_id=call, tool_call_state=state, blocks=[block]
            )
    yield update(status="completed")
    yield "session.completed", {"index": index, "usage": {}}
    provider = {"call_id": f"coderabbit-{dice.getrandbits(60)}", "provider": "coderabbit"}
    yield "provider.call_started", {**provider, "method": "resolve_issues", "issue_count": 1}
    yield "provider.call_completed", {**provider, "duration_ms": dice.randrange(900)}
    yield "job.completed", {**attempt, "duration_ms": dice.randrange(90_000)}


def claude_code_run(dice: Dice) -> list[Event]:
    """A session of tool calls: about sixty lines of about 2 kB."""

    def assistant(block: Event) -> Event:
        usage = {"input_tokens": 4, "cache_read_input_tokens": 31_000, "output_tokens": 90}
        message = {"id": f"msg_{dice.hex(24)}", "model": "example-model", "role": "assistant"}
        body = {**message, "content": [block], "stop_reason": None, "usage": usage}
        return {"type": "assistant", "message": body, "parent_tool_use_id": None}

    setup = {"cwd": "/home/dev/shop", "model": "example-model", "tools": ["Bash", "Edit", "Read"]}
    access = {"mcp_servers": [], "permissionMode": "default", "apiKeySource": "none"}
    events = [{"type": "system", "subtype": "init", **setup, **access}]
    for _ in range(dice.randint(15, 25)):
        call, output = f"toolu_{dice.hex(24)}", dice.text(1700)
        arguments = {"command": dice.text(60)}
        result = {"type": "tool_result", "tool_use_id": call, "content": output}
        events += [
            assistant({"type": "text", "text": dice.text(200)}),
            assistant({"type": "tool_use", "id": call, "name": "Bash", "input": arguments}),
            {
                "type": "user",
                "message": {"role": "user", "content": [result]},
                "parent_tool_use_id": None,
                "tool_use_result": {"stdout": output, "stderr": "", "interrupted": False},
            },
        ]
    times = {"duration_ms": 91_000, "duration_api_ms": 80_000, "num_turns": len(events) // 3}
    events.append({"type": "result", "subtype": "success", "is_error": False, **times})
    session = dice.hex(32)
    return [{**event, "session_id": session, "uuid": dice.hex(32)} for event in events]


def codex_run(dice: Dice) -> list[Event]:
    """One turn with a few commands: about ten short lines, so that the cost of a run shows."""
    events: list[Event] = [
        {"type": "thread.started", "thread_id": dice.hex(32)},
        {"type": "turn.started"},
    ]
    for n in range(dice.randrange(1, 6)):
        item = {"id": f"item_{n}", "type": "command_execution", "command": dice.text(30)}
        begun = {"aggregated_output": "", "exit_code": None, "status": "in_progress"}
        done = {"aggregated_output": dice.text(150), "exit_code": 0, "status": "completed"}
        events.append({"type": "item.started", "item": item | begun})
        events.append({"type": "item.completed", "item": item | done})
    answer = {"id": "item_9", "type": "agent_message", "text": dice.text(150)}
    usage = {"input_tokens": dice.randrange(20_000, 90_000), "cached_input_tokens": 16_000}
    usage["output_tokens"] = dice.randrange(20, 900)
    return [
        *events,
        {"type": "item.completed", "item": answer},
        {"type": "turn.completed", "usage": usage},
    ]


RUNS = {"productize": productize_run, "claude-code": claude_code_run, "codex": codex_run}
LINES = {"productize": "short lines", "claude-code": "long lines"}
"""The streams that most cases are timed on."""


def runs(
    catalog: str, size: int, change: Callable[[Event], Event] = lambda event: event
) -> Iterator[bytes]:
    """Yield whole runs, up to about `size` bytes."""
    dice = Dice()
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    while size > 0:
        events = RUNS[catalog](dice)
        size -= sum(len(encode(event)) + 1 for event in events)
        yield "".join(encode(change(event)) + "\n" for event in events).encode()


def write(path: Path, content: Iterator[bytes], files: int = 1) -> Path:
    """Write a file or, dealing the runs out in turn, a folder of files. Keep what is there."""
    if path.exists():
        return path
    unfinished = path.with_name(f"{path.name}.unfinished")
    if files == 1:
        with unfinished.open("wb") as file:
            file.writelines(content)
    else:
        unfinished.mkdir(exist_ok=True)
        whole = list(content)
        for index in range(files):
            (unfinished / f"{index:05}.jsonl").write_bytes(b"".join(whole[index::files]))
    return unfinished.rename(path)


def as_array(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield b"[" + next(file).rstrip()
        yield from (b"," + line.rstrip() for line in file)
    yield b"]\n"


def prefixed(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from (b"2026-03-14T09:26:53.4733637Z " + line for line in file)


def schema(folder: Path, kinds: int, type: str) -> Path:
    """Write a schema whose kinds each have a definition, and a field of this type."""
    shared = {"type": "object", "properties": {"id": {"type": "string"}}}
    definitions = {
        f"Kind{n}": {
            "type": "object",
            "required": ["type", "value"],
            "properties": {
                "type": {"const": f"kind.{n}"},
                "value": {"type": type},
                "owner": {"$ref": "#/$defs/Owner"},
                **{f"field_{m}": {"type": "string"} for m in range(8)},
            },
        }
        for n in range(kinds)
    }
    branches = [{"$ref": f"#/$defs/{name}"} for name in definitions]
    path = folder / f"{kinds}-{type}.schema.json"
    path.write_text(json.dumps({"oneOf": branches, "$defs": definitions | {"Owner": shared}}))
    return path
