"""Builds streams for two schemas that others wrote. `make bench` fetches those from npm."""

import json
from collections.abc import Iterator
from pathlib import Path

from runwire.catalog import load_catalog
from runwire.validation.streams import validate
from tests.benchmarks.streams import Dice, Event

MODULES = Path("build/node/node_modules")
SCHEMAS = {
    "ACP": MODULES / "@agentclientprotocol/sdk/schema/v1/schema.json",
    "GitHub": MODULES / "@octokit/webhooks-schemas/schema.json",
}


def lines(name: str, size: int) -> Iterator[bytes]:
    dice = Dice()
    events = _acp(dice) if name == "ACP" else _github(dice)
    while size > 0:
        line = json.dumps(next(events), ensure_ascii=False, separators=(",", ":")).encode()
        size -= len(line) + 1
        yield line + b"\n"


def _acp(dice: Dice) -> Iterator[Event]:
    """What an agent tells its client during turns."""
    while True:
        session, call = f"sess_{dice.hex(16)}", f"call_{dice.hex(10)}"
        said = [{"type": "text", "text": dice.text(30)} for _ in range(4)]
        result = [{"type": "content", "content": {"type": "text", "text": dice.text(400)}}]
        updates = [
            ("agent_thought_chunk", {"content": said.pop()}),
            *(("agent_message_chunk", {"content": content}) for content in said),
            ("tool_call", {"toolCallId": call, "title": "Read a file", "kind": "read"}),
            ("tool_call_update", {"toolCallId": call, "status": "completed", "content": result}),
        ]
        for kind, members in updates:
            params = {"sessionId": session, "update": {"sessionUpdate": kind, **members}}
            yield {"jsonrpc": "2.0", "method": "session/update", "params": params}


def _github(dice: Dice) -> Iterator[Event]:
    """The published examples, but for those that their own schema refuses."""
    index = json.loads(
        (MODULES / "@octokit/webhooks-examples/api.github.com/index.json").read_text()
    )
    catalog = load_catalog(SCHEMAS["GitHub"])
    examples = (example for event in index for example in event["examples"])
    valid = [each for each in examples if validate(json.dumps(each).encode(), catalog).ok]
    while True:
        yield dice.choice(valid)
