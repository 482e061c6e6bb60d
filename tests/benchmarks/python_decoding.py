"""Times the Python decoders against `json.loads` and, for AG-UI, against the vendor's models."""

import json
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

from ag_ui.core import Event
from pydantic import TypeAdapter

import runwire
from runwire_generator import jobs, output
from tests.benchmarks import streams
from tests.benchmarks.in_process import fastest
from tests.benchmarks.streams import Dice

SIZE = 2_000_000


def ag_ui_run(dice: Dice) -> Iterator[streams.Event]:
    """An agent that talks, calls tools and keeps a state. Most events are short deltas."""
    run = {"threadId": dice.hex(16), "runId": dice.hex(16)}
    yield {"type": "RUN_STARTED", **run}
    yield {"type": "STATE_SNAPSHOT", "snapshot": {"steps": [], "title": dice.text(20)}}
    for _ in range(dice.randint(2, 4)):
        message, call = {"messageId": dice.hex(16)}, {"toolCallId": dice.hex(16)}
        yield {"type": "TEXT_MESSAGE_START", **message, "role": "assistant"}
        for _ in range(dice.randint(10, 30)):
            yield {"type": "TEXT_MESSAGE_CONTENT", **message, "delta": dice.text(8)}
        yield {"type": "TEXT_MESSAGE_END", **message}
        yield {"type": "TOOL_CALL_START", **call, "toolCallName": "search"}
        for part in ('{"query":', json.dumps(dice.text(20)), "}"):
            yield {"type": "TOOL_CALL_ARGS", **call, "delta": part}
        yield {"type": "TOOL_CALL_END", **call}
        result = {"messageId": dice.hex(16), "content": dice.text(200)}
        yield {"type": "TOOL_CALL_RESULT", **call, **result}
        step = {"op": "add", "path": "/steps/-", "value": {"note": dice.text(20)}}
        yield {"type": "STATE_DELTA", "delta": [step]}
    yield {"type": "RUN_FINISHED", **run}


def ag_ui_stream() -> bytes:
    dice, data = Dice(), bytearray()
    while len(data) < SIZE:
        for event in ag_ui_run(dice):
            data += json.dumps(event, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
    return bytes(data)


def generated_decode(language: str, catalog: str, *, has_msgspec: bool) -> Callable[[str], object]:
    name = f"{language}_{catalog.replace('-', '_')}_{has_msgspec}".lower()
    msgspec = sys.modules["msgspec"]
    with tempfile.TemporaryDirectory() as folder, patch.object(sys, "path", [folder, *sys.path]):
        output.write([jobs.render(jobs.Target(language, name, catalog), Path(folder))])
        sys.modules["msgspec"] = msgspec if has_msgspec else None
        try:
            return import_module(name).decode
        finally:
            sys.modules["msgspec"] = msgspec


def decoding(catalog: str, data: bytes) -> Iterator[tuple[str, float, float]]:
    lines = data.decode().split("\n")[:-1]
    peer, decoders = "`json.loads`", {"`json.loads`": json.loads}
    if catalog == "ag-ui":
        peer = "the vendor's `validate_json`"
        decoders[peer] = TypeAdapter(Event).validate_json
    ours = {
        f"{label} `decode`{how}": generated_decode(language, catalog, has_msgspec=not how)
        for label, language in (("Dataclass", "python"), ("Pydantic", "pydantic"))
        for how in ("", " without msgspec")
    }
    work = {name: partial(_decode_all, each, lines) for name, each in (decoders | ours).items()}
    best = fastest(work | {"`runwire.read`": lambda: deque(runwire.read(data), 0)})
    for name, base in [*((name, peer) for name in ours), ("`runwire.read`", "`json.loads`")]:
        yield f"{name}, {catalog}, against {base}", best[name] / len(lines), best[name] / best[base]


def _decode_all(decode: Callable[[str], object], lines: list[str]) -> None:
    deque(map(decode, lines), 0)


def rows() -> Iterator[tuple[str, float, float]]:
    yield from decoding("ag-ui", ag_ui_stream())
    for catalog in streams.LINES:
        yield from decoding(catalog, b"".join(streams.runs(catalog, SIZE)))
