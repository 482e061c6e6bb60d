"""Any bytes, cut into chunks anywhere, give one result and no error but our own."""

import gzip
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import runwire
from runwire.input.blocks import Fragment, LineBuffer, Unreadable
from tests.runwire.input.test_forms import FORMS
from tests.runwire.input.test_sources import FAULTY, zstd
from tests.support import example, jsonl

pytestmark = pytest.mark.filterwarnings("ignore::runwire.StreamWarning")

EXAMPLES_EACH = 30


def cut(data, places):
    edges = [0, *sorted({place % (len(data) + 1) for place in places}), len(data)]
    return [data[a:b] for a, b in zip(edges, edges[1:], strict=False) if a < b]  # noqa: RUF007


cuts = st.lists(st.integers(0, 10_000), max_size=30)


@given(
    st.lists(st.sampled_from([b"\n", b"\r", b"a", b"bcd"])).map(b"".join), cuts, st.integers(1, 9)
)
def test_framing_does_not_depend_on_chunks(data, places, limit):
    lines = []
    for block in LineBuffer(limit, splits_arrays=True).split(cut(data, places)):
        match block:
            case Unreadable():
                lines.append(None)
            case Fragment(text):
                lines.append(text)
            case _:
                lines += block.split(b"\n")[:-1]
    expected = data.removesuffix(b"\n").split(b"\n") if data else []
    assert lines == [x if len(x.removesuffix(b"\r")) <= limit else None for x in expected]


class Trickle(io.RawIOBase):
    """Gives one chunk for each read, as a pipe does."""

    def __init__(self, chunks):
        self._chunks = [chunk for chunk in reversed(chunks) if chunk]

    def readable(self):
        return True

    def readinto(self, buffer):
        chunk = self._chunks.pop() if self._chunks else b""
        size = min(len(chunk), len(buffer))
        buffer[:size] = chunk[:size]
        self._chunks += [chunk[size:]] if chunk[size:] else []
        return size


def check(chunks):
    try:
        return runwire.validate(io.BufferedReader(Trickle(chunks)))
    except runwire.SourceError:
        return None


def test_single_bytes_give_the_same_report():
    assert check(cut(FAULTY, range(len(FAULTY)))) == check([FAULTY])


NAMES = ["productize", "claude-code", "codex", "agent-code"]
SAVES = {"lines": lambda events: jsonl(events).decode()} | {n: s for n, (_, s) in FORMS.items()}
JUNK = st.binary(max_size=8) | st.sampled_from(
    [
        *(bytes([mark]) for mark in b'\n\r,{}[]"\\'),
        *(b"\\ud83d", b"1e999", b"null", b"\n\n", b"\ndata: ", b"\x1b[2K", b"\xef\xbb\xbf"),
    ]
)
EACH_FRAMING = pytest.mark.parametrize("save", SAVES.values(), ids=SAVES)


def damaged(draw, data):
    for _ in range(draw(st.integers(0, 4))):
        at = draw(st.integers(0, len(data)))
        data = data[:at] + draw(JUNK) + data[at + draw(st.integers(0, 40)) :]
    return data[: draw(st.none() | st.integers(0, len(data)))]


def saved(draw, save):
    return save(example(draw(st.sampled_from(NAMES)))).encode()


def read_every_way(data):
    """Nothing but our own errors may come out, and `convert` keeps what `read` gets."""
    errors = []
    try:
        events = list(runwire.read(data, on_error=errors.append))
        converted = list(runwire.convert(data, on_error=errors.append))
        runwire.summarize(data, on_error=errors.append)
    except runwire.SourceError:
        return
    assert sum("origin" in json.loads(line)["payload"] for line in converted) >= len(events)


@given(st.binary(max_size=200) | st.lists(JUNK).map(b"".join), cuts)
def test_arbitrary_bytes_cut_anywhere(data, places):
    assert check(cut(data, places)) == check([data])
    read_every_way(data)


@EACH_FRAMING
@settings(max_examples=EXAMPLES_EACH)
@given(st.data(), cuts)
@pytest.mark.slow
def test_damage_in_every_framing_cut_anywhere(save, source, places):
    data = damaged(source.draw, saved(source.draw, save))
    assert check(cut(data, places)) == check([data])
    read_every_way(data)


@pytest.mark.parametrize(
    "pack", [gzip.compress, zstd.compress, lambda data: data.decode().encode("utf-16")]
)
@settings(max_examples=EXAMPLES_EACH)
@given(st.data(), cuts)
def test_damage_in_every_encoding_cut_anywhere(pack, source, places):
    save = source.draw(st.sampled_from(list(SAVES.values())))
    data = damaged(source.draw, pack(saved(source.draw, save)))
    assert check(cut(data, places)) == check([data])
    read_every_way(data)
