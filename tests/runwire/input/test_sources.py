import codecs
import gzip
import io
import json
import os
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import runwire
from runwire.input.blocks import Fragment, Unreadable, blocks
from tests.support import EXAMPLES, example, jsonl, rules

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FAULTY = (EXAMPLES / "faulty.jsonl").read_bytes()


def outcome(source):
    report = runwire.validate(source)
    return report.catalog, report.events, [(f.rule, f.line, f.pointer, f.message) for f in report]


@pytest.mark.parametrize(
    "save",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data + b"\n \r\n",
        lambda data: data.rstrip(),
        lambda data: codecs.BOM_UTF8 + data,
        lambda data: data.replace(b"\n{", b"\n" + codecs.BOM_UTF8 + b"{"),
        lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
        lambda data: codecs.BOM_UTF16_BE + data.decode().encode("utf-16-be"),
        gzip.compress,
        zstd.compress,
        lambda data: zstd.compress(data[:99]) + zstd.compress(data[99:]),
        lambda data: gzip.compress(data[:99]) + gzip.compress(data[99:]),
        io.BytesIO,
        lambda data: io.StringIO(data.decode()),
        lambda data: data.decode().splitlines(),
    ],
)
def test_same_result_however_it_is_saved(save):
    assert outcome(save(FAULTY)) == outcome(FAULTY)


def test_a_folder_is_its_regular_streams_at_any_depth(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("a.jsonl", "sub/b.NDJSON", "notes.txt"):
        (tmp_path / name).write_bytes(FAULTY)
    os.mkfifo(tmp_path / "pipe.jsonl")
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    assert {f.path for f in runwire.validate(tmp_path)} == {
        f"{tmp_path}/a.jsonl",
        f"{tmp_path}/sub/b.NDJSON",
    }


def test_blank_lines_count_only_for_line_numbers():
    assert rules(runwire.validate(FAULTY.replace(b"\n", b"\n\n")))[0] == ("not-json", 7)


def test_a_last_line_cut_anywhere_is_one_finding():
    *whole, last = jsonl(example("productize")).splitlines(keepends=True)
    last = last.replace(
        b'"payload": {', '"payload": {"x": [-1.5e3, true, "é\\ud83d\\ude00"], '.encode()
    )
    for end in range(1, len(last) - 1):
        assert rules(runwire.validate(b"".join(whole) + last[:end])) == [("truncated-line", 10)], (
            end
        )


def test_cut_off_gzip_is_one_finding():
    report = runwire.validate(gzip.compress(jsonl(example("productize")))[:-40])
    assert [finding.rule for finding in report] == ["truncated-line"]
    assert report.events > 0


@pytest.mark.parametrize(("name", "compress"), [("gzip", gzip.compress), ("zstd", zstd.compress)])
def test_damaged_compression_names_the_cause(name, compress):
    with pytest.raises(runwire.SourceError, match=name):
        runwire.validate(compress(b"")[:4] + b"\xff" * 40)


def cut(data, places):
    edges = [0, *sorted({place % (len(data) + 1) for place in places}), len(data)]
    return [data[a:b] for a, b in zip(edges, edges[1:], strict=False) if a < b]  # noqa: RUF007


cuts = st.lists(st.integers(0, 10_000), max_size=30)


@given(
    st.lists(st.sampled_from([b"\n", b"\r", b"a", b"bcd"])).map(b"".join), cuts, st.integers(1, 9)
)
def test_framing_does_not_depend_on_chunks(data, places, limit):
    lines = []
    for block in blocks(cut(data, places), limit, splits_arrays=True):
        match block:
            case Unreadable():
                lines.append(None)
            case Fragment(text):
                lines.append(text)
            case _:
                lines += block.split(b"\n")[:-1]
    expected = data.removesuffix(b"\n").split(b"\n") if data else []
    assert lines == [x if len(x.removesuffix(b"\r")) <= limit else None for x in expected]


class Trickle(io.BufferedIOBase):
    """Gives one chunk for each read, as a pipe does."""

    def __init__(self, chunks):
        self._chunks = iter(chunks)

    def read1(self, size=-1):
        return next(self._chunks, b"")


def check(chunks):
    try:
        return runwire.validate(Trickle(chunks))
    except runwire.SourceError:
        return None


def test_single_bytes_give_the_same_report():
    assert check(cut(FAULTY, range(len(FAULTY)))) == check([FAULTY])


@st.composite
def damaged(draw):
    data = jsonl(
        example(draw(st.sampled_from(["productize", "claude-code", "codex", "agent-code"])))
    )
    junk = st.binary(max_size=8) | st.sampled_from(
        [b"\n", b",", b"{", b"[", b'"', b"\\ud83d", b"1e999", b"null"]
    )
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(data)))
        data = data[:at] + draw(junk) + data[at + draw(st.integers(0, 40)) :]
    return data


@given(st.binary(max_size=200) | damaged(), cuts)
def test_arbitrary_bytes_cut_anywhere(data, places):
    assert check(cut(data, places)) == check([data])


@pytest.mark.filterwarnings("ignore::runwire.StreamWarning")
@given(st.binary(max_size=200) | damaged())
def test_readers_raise_only_their_own_errors(data):
    errors = []
    try:
        events = list(runwire.read(data, on_error=errors.append))
        converted = list(runwire.convert(data, on_error=errors.append))
        runwire.summarize(data, on_error=errors.append)
    except runwire.SourceError:
        return
    assert sum("origin" in json.loads(line)["payload"] for line in converted) >= len(events)
