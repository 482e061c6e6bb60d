"""Extreme input, under a 4 GiB memory cap, ends in a finding or a message."""

import gzip
import random
import resource

import pytest

from tests.support import cli, example, jsonl

START = jsonl(example("productize")[:1])
MILLION = range(1_000_000)


def with_payload(kind, payload):
    return (
        START.replace(b"run.started", kind).partition(b'"payload"')[0]
        + b'"payload":'
        + payload
        + b"}\n"
    )


def numbered(old, new):
    line = with_payload(b"run.started", b"{}")
    return (line.replace(old, new % n) for n in MILLION)


def small_values(value):
    items = (value + b",") * ((60 << 20) // (len(value) + 1))
    return [with_payload(b"job.queued", b'{"index":0,"code_files":[' + items + b"7]}")]


CASES = {
    "1 GB line": (lambda: [START, *[b"x" * 10**6] * 1000, b"\n"], 1, "line-too-long"),
    "small strings": (lambda: small_values(b'"a"'), 1, "expected a string, got an integer"),
    "small numbers, all wrong": (lambda: small_values(b"0"), 1, "/payload/code_files/0"),
    "small arrays": (lambda: small_values(b"[[]]"), 1, "too many objects and arrays"),
    "deep": (lambda: [START, with_payload(b"x", b"[" * 100_000 + b"]" * 100_000)], 1, "too-deep"),
    "fields": (lambda: numbered(b"{}", b'{"f%d":1}'), 1, "past the limit"),
    "kinds": (lambda: numbered(b"run.started", b"k%d"), 1, "past the limit"),
    "runs": (lambda: numbered(b"billing-1", b"%d"), 0, "1,000,000 times"),
    "binary": (lambda: [random.Random(1).randbytes(5_000_000)], 2, "binary"),
    "cut-off gzip": (lambda: [gzip.compress(START * 1000)[:-30]], 1, "compressed data is cut off"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_holds_up(tmp_path, name):
    content, code, words = CASES[name]
    path = tmp_path / "stream.jsonl"
    with path.open("wb") as file:
        file.writelines(content())
    done = cli(
        "validate", path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (4 << 30,) * 2)
    )
    path.unlink()
    assert done.returncode == code
    assert words in done.stdout + done.stderr
    assert done.stdout.count("\n") < 20
