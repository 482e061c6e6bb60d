"""Builds seeded homes of Claude Code session logs.

As in those of current versions, most lines are attachments and bookkeeping.
"""

import json
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.benchmarks.streams import Dice, Event

MODELS = ("claude-sonnet-4-5-20250929", "claude-haiku-4-5-20251001")
OVERSHOOT = 4000
"""The bytes that a session takes, on average, to finish its last exchange and answer."""


def write_home(home: Path, size: int, files: int) -> Path:
    """Keep a home that is there. `output-tokens` in it has the sum that a reader must find."""
    if (home / "output-tokens").exists():
        return home
    dice, output_tokens = Dice(), 0
    for index in range(files):
        session = str(uuid.UUID(dice.hex(32)))
        path = home / "projects" / f"-home-dev-shop-{index % 50}" / f"{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w") as file:
            for event in _session(dice, session, lambda: file.tell() < size / files - OVERSHOOT):
                file.write(json.dumps(event, separators=(",", ":")) + "\n")
                if event["type"] == "assistant":
                    output_tokens += event["message"]["usage"]["output_tokens"]
    (home / "output-tokens").write_text(str(output_tokens))
    return home


def _session(dice: Dice, session: str, goes_on) -> Iterator[Event]:
    now = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(seconds=dice.randrange(28 * 86_400))
    model, parent = dice.choice(MODELS), None

    def line(type: str, **fields: object) -> Event:
        nonlocal now, parent
        now += timedelta(seconds=dice.randrange(1, 9))
        before, parent = parent, str(uuid.UUID(dice.hex(32)))
        place = {"cwd": "/home/dev/shop", "sessionId": session, "version": "2.1.300"}
        stamp = {"uuid": parent, "timestamp": f"{now:%Y-%m-%dT%H:%M:%S}.000Z"}
        head = {"parentUuid": before, "isSidechain": False, "userType": "external", "type": type}
        return head | fields | place | stamp

    def said(role: str, message: Event, **more: object) -> Event:
        return line(role, message={"role": role, **message}, **more)

    def attachment(length: int) -> Event:
        return line("attachment", attachment={"type": "reminder", "content": dice.text(length)})

    def bookkeeping() -> Iterator[Event]:
        own = {"sessionId": session}
        yield {"type": "last-prompt", "lastPrompt": dice.text(30), "leafUuid": parent, **own}
        yield {"type": "mode", "mode": "normal", **own}
        yield {"type": "api-request-route", "provider": "firstParty", **own}
        yield {"type": "api-request-blob", "hash": dice.hex(64), **own}
        yield {"type": "api-request", "id": dice.hex(32), "params": [dice.text(400)], **own}

    def reply(block: Event, stop: str) -> Event:
        usage = {"input_tokens": 4, "output_tokens": dice.randrange(20, 400)}
        usage |= {"cache_creation_input_tokens": 900, "cache_read_input_tokens": 31_000}
        body = {"id": f"msg_{dice.hex(24)}", "type": "message", "model": model, "content": [block]}
        body |= {"stop_reason": stop, "stop_sequence": None, "usage": usage}
        return said("assistant", body, requestId=f"req_{dice.hex(24)}")

    yield said("user", {"content": dice.text(200)})
    yield from (attachment(200) for _ in range(8))
    while goes_on():
        yield attachment(60)
        yield from bookkeeping()
        call, output = f"toolu_{dice.hex(24)}", dice.text(700)
        use = {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": dice.text(60)}}
        yield reply(use, "tool_use")
        result = {"type": "tool_result", "tool_use_id": call, "content": output}
        yield said("user", {"content": [result]}, toolUseResult={"stdout": output, "stderr": ""})
    yield reply({"type": "text", "text": dice.text(300)}, "end_turn")
