"""Times TypeScript's `decode` and `push` against `JSON.parse`, Zod and `verifyEvents` of AG-UI."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from random import Random

from tests.benchmarks import streams
from tests.benchmarks.languages import PEERS, build_typescript, fastest
from tests.generator.targets.toolchains import generate

RUNS = 200
WORDS = ("the", "build", "passes", "after", "this", "change,", "and", "configuration")


def chat_run(random: Random) -> Iterator[streams.Event]:
    """A few turns, each a message that comes word by word, and a call of a tool."""

    def new_id() -> str:
        return f"{random.getrandbits(128):032x}"

    run = {"threadId": new_id(), "runId": new_id()}
    yield {"type": "RUN_STARTED", **run}
    for _ in range(3):
        message, call = {"messageId": new_id()}, {"toolCallId": new_id()}
        yield {"type": "TEXT_MESSAGE_START", **message, "role": "assistant"}
        for word in random.choices(WORDS, k=random.randint(5, 40)):
            yield {"type": "TEXT_MESSAGE_CONTENT", **message, "delta": f" {word}"}
        yield {"type": "TEXT_MESSAGE_END", **message}
        yield {"type": "TOOL_CALL_START", **call, "toolCallName": "search"}
        for part in ('{"query', '": "', random.choice(WORDS), '"}'):
            yield {"type": "TOOL_CALL_ARGS", **call, "delta": part}
        yield {"type": "TOOL_CALL_END", **call}
        yield {"type": "TOOL_CALL_RESULT", **call, "messageId": new_id(), "content": "3 files"}
    yield {"type": "RUN_FINISHED", **run}


def rows(folder: Path) -> Iterator[tuple[str, float, float]]:
    project = folder / "typescript/ag-ui-sdk"
    generate("typescript", ["ag-ui"], project)
    command = build_typescript(project)
    shutil.copy(PEERS / "ag_ui.mjs", command[-1])
    random, path = Random(1), project / "stream.jsonl"
    events = (event for _ in range(RUNS) for event in chat_run(random))
    path.write_text("".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events))
    for _, seconds, ratio in fastest(command, path):
        yield "TypeScript `decode` and `push`, ag-ui, against `@ag-ui/client`", seconds, ratio
