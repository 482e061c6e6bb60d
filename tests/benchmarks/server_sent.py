"""Times server-sent events of small deltas: beside the same as JSON Lines, and beside the SDKs."""

import json
import sys
from collections.abc import Iterator

from tests.benchmarks import streams, tools
from tests.benchmarks.cases import FOLDER, Case
from tests.benchmarks.streams import Dice, Event
from tests.benchmarks.tools import PEERS, Tool
from tests.benchmarks.trials import Trial

RESPONSES, DELTAS = 1000, 400
CATALOGS = {"anthropic": "anthropic-messages", "openai": "openai-chat"}


def messages(dice: Dice) -> list[Event]:
    message = {"id": f"msg_{dice.hex(24)}", "type": "message", "role": "assistant", "content": []}
    message |= {"model": "claude-sonnet-4-5", "usage": {"input_tokens": 9, "output_tokens": 1}}
    events = [{"type": "message_start", "message": message}]
    text = [{"type": "text_delta", "text": dice.text(8)} for _ in range(DELTAS * 3 // 4)]
    parts = ['{"path": "', *(dice.hex(8) for _ in range(DELTAS // 4 - 2)), '"}']
    call = {"type": "tool_use", "id": f"toolu_{dice.hex(24)}", "name": "read", "input": {}}
    blocks = [
        ({"type": "text", "text": ""}, text),
        (call, [{"type": "input_json_delta", "partial_json": part} for part in parts]),
    ]
    for index, (block, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        events.append({"type": "content_block_stop", "index": index})
    stop = {"delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": DELTAS}}
    return [*events, {"type": "message_delta", **stop}, {"type": "message_stop"}]


def chunks(dice: Dice) -> list[Event]:
    head = {"id": f"chatcmpl-{dice.hex(28)}", "object": "chat.completion.chunk"}
    head |= {"created": 1_773_480_413, "model": "gpt-5"}
    deltas = [{"role": "assistant"}, *({"content": dice.text(8)} for _ in range(DELTAS))]
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": "stop"})
    return [{**head, "choices": [choice]} for choice in choices]


def as_server_sent(events: list[Event]) -> bytes:
    is_named = "type" in events[0]
    text = "".join(
        (f"event: {event['type']}\n" if is_named else "") + f"data: {_compact(event)}\n\n"
        for event in events
    )
    return (text if is_named else f"{text}data: [DONE]\n\n").encode()


def as_lines(events: list[Event]) -> bytes:
    return "".join(f"{_compact(event)}\n" for event in events).encode()


def _compact(event: Event) -> str:
    return json.dumps(event, ensure_ascii=False, separators=(",", ":"))


def server_sent() -> Iterator[Case]:
    for sdk, make in (("anthropic", messages), ("openai", chunks)):
        dice = Dice()
        responses = [make(dice) for _ in range(RESPONSES)]
        count = sum(map(len, responses))
        sent = streams.write(FOLDER / f"{sdk}.sse", map(as_server_sent, responses))
        lines = streams.write(FOLDER / f"{sdk}.jsonl", map(as_lines, responses))
        tool = tools.runwire("--jobs", "1")
        says = f"Checked {count:,} events in 1 stream ({CATALOGS[sdk]}): no findings"
        ours, name = Trial(tool, sent, says=says), f"{count:,} events for `{sdk}`"
        yield Case(name, ours, Trial(tool, lines, says=says), "JSON Lines'", 2)
        peer = Tool(sdk, [sys.executable, PEERS / "sdk.py", sdk])
        yield Case(
            name, ours, Trial(peer, sent, rounds=1, says=f"{RESPONSES} whole"), "the SDK's", 0.125
        )
