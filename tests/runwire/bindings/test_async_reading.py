import asyncio
import json

import pytest

import runwire
from tests.support import EXAMPLES, example

CODEX = (EXAMPLES / "streams/codex.jsonl").read_bytes()
LINES = CODEX.splitlines()


async def one_by_one(items):
    for item in items:
        yield item


def collected(source, *arguments, **options):
    async def collect():
        return [event async for event in runwire.aread(source(), *arguments, **options)]

    return asyncio.run(collect())


def asyncio_stream(content):
    reader = asyncio.StreamReader()
    reader.feed_data(content)
    reader.feed_eof()
    return reader


SPLITS = {
    "bytes": [bytes([byte]) for byte in CODEX],
    "whole": [CODEX],
    "no last newline": [CODEX.rstrip()],
    "lines": CODEX.splitlines(keepends=True),
    "messages": LINES,
    "newlines apart": [piece for line in LINES for piece in (line, b"", b"\r\n")],
    "text": CODEX.decode().splitlines(),
    "utf-16": [bytes([byte]) for byte in CODEX.decode().encode("utf-16")],
    "server-sent": [piece for line in LINES for piece in (b"data: ", line, b"\n\n")],
}


@pytest.mark.parametrize("split", SPLITS)
def test_items_can_be_chunks_or_lines(split):
    events = collected(lambda: one_by_one(SPLITS[split]))
    assert [event.type for event in events] == [event["type"] for event in example("codex")]
    assert events == list(runwire.read(CODEX))


def test_an_asyncio_stream_can_have_lines_past_its_own_limit():
    long = {"type": "error", "message": "x" * 200_000}
    content = LINES[0] + b"\n" + json.dumps(long).encode()
    assert collected(lambda: asyncio_stream(content))[1].message == long["message"]


def test_an_event_comes_before_the_next_is_written():
    async def converse():
        reader = asyncio.StreamReader()
        events = runwire.aread(reader, catalog="codex")
        for line in LINES:
            reader.feed_data(line + b"\n")
            assert (await asyncio.wait_for(anext(events), 20)).type == json.loads(line)["type"]

    asyncio.run(converse())


@pytest.mark.parametrize("end", [b"", b"\n"])
def test_a_bad_line_has_its_number(end):
    items = [LINES[0], end, LINES[1], end, b'{"type": "error", "message": 1}', end, LINES[2]]
    with pytest.raises(runwire.LineError, match="<stream>:3: /message"):
        collected(lambda: one_by_one(items))
    errors = []
    assert len(collected(lambda: one_by_one(items), on_error=errors.append)) == 3
    assert [error.line for error in errors] == [3]


def test_what_cannot_be_read_is_named():
    with pytest.raises(TypeError, match="not str; use read"):
        runwire.aread("run.jsonl")
    with pytest.raises(TypeError, match="not dict"):
        collected(lambda: one_by_one([{}]))
    with pytest.raises(runwire.DetectionError, match="cannot tell the format"):
        collected(lambda: one_by_one(['{"a": 1}']))
