import codecs
import gzip
import io
import os
import sys

import pytest

import runwire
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


@pytest.mark.parametrize("name", ["agent-code", "claude-code", "codex", "gemini-cli", "productize"])
@pytest.mark.parametrize("banner", [[], ["Starting."]])
@pytest.mark.parametrize(
    "reader",
    [
        lambda lines: runwire.read(lines, on_error=id),
        runwire.convert,
        lambda lines: runwire.convert(lines, "cloudevents"),
    ],
)
def test_an_iterable_is_live(name, banner, reader):
    lines = iter([*banner, *jsonl(example(name)).splitlines()])
    next(reader(lines))
    assert len(list(lines)) == len(example(name)) - 1


def test_a_pipe_in_text_mode_is_live():
    reading, writing = os.pipe()
    with os.fdopen(reading) as pipe, os.fdopen(writing, "wb", buffering=0) as agent:
        agent.write(jsonl(example("codex")[:1]))
        os.set_blocking(reading, False)  # So that to wait for more would end the input.
        converted = runwire.convert(pipe)
        next(converted)
        agent.write(jsonl(example("codex")[1:]))
        agent.close()
        assert b"process.exited" in b"".join(converted)
