import builtins
import io
import json
import random
from dataclasses import replace

import pytest

import runwire
from tests.protocols import CHAT, chat_run, server_sent
from tests.support import EXAMPLES, ROOT, example, jsonl

BROKEN_CHAT = server_sent(chat_run(3)).replace("event: close\n", "").replace("Hi", "é✓")[:-40]
STREAMS = {
    "faulty": ((EXAMPLES / "faulty.jsonl").read_bytes(), None),
    "utf-16": ((EXAMPLES / "faulty.jsonl").read_text().encode("utf-16"), None),
    "array": (json.dumps(example("codex")[:-1], indent=1).encode(), None),
    "noise first": (b"Starting\n" + jsonl(example("claude-code")[1:]), None),
    "empty": (b"", None),
    "server-sent": (BROKEN_CHAT.encode(), CHAT),
    "crlf": (BROKEN_CHAT.replace("\n", "\r\n").encode(), CHAT),
    "cr": (BROKEN_CHAT.replace("\n", "\r").encode(), CHAT),
}


def fed(content, catalog, sizes):
    checker, returned, stream = runwire.Checker(catalog), [], io.BytesIO(content)
    while chunk := stream.read(sizes()):
        returned += checker.feed(chunk) + checker.feed(b"")
    return [*returned, *checker.close()], checker.report()


@pytest.mark.parametrize("name", STREAMS)
@pytest.mark.parametrize("largest", [1, 50, 10**6])
def test_chunks_may_end_anywhere(name, largest):
    content, catalog = STREAMS[name]
    dice, whole = random.Random(largest), runwire.validate(content, catalog)
    returned, report = fed(content, catalog, lambda: dice.randint(1, largest))
    assert report == whole and whole.findings
    once = [replace(finding, count=finding.count and 1) for finding in whole]
    assert sorted(returned, key=str) == sorted(once, key=str)


def test_every_conformance_case_gives_the_same_in_small_chunks():
    for path in sorted(ROOT.glob("tests/conformance/cases/*.jsonl")):
        content = path.read_bytes()
        try:
            whole = runwire.validate(content)
        except runwire.DetectionError:
            with pytest.raises(runwire.DetectionError):
                fed(content, None, lambda: 7)
        else:
            assert fed(content, None, lambda: 7)[1] == whole, path.name


def test_a_finding_comes_with_its_event_and_no_file_is_opened(monkeypatch):
    checker = runwire.Checker(CHAT)
    for module in (builtins, io):
        monkeypatch.setattr(module, "open", None)
    begin, _, delta, *_ = (server_sent([each], sentinel=False).encode() for each in chat_run())
    assert checker.feed(bytearray(begin)) == []
    assert [finding.rule for finding in checker.feed(memoryview(delta))] == ["unopened"]
    assert [finding.rule for finding in checker.close()] == ["missing-end", "missing-sentinel"]


def test_misuse_is_named():
    checker = runwire.Checker(CHAT, ignore="empty-stream")
    with pytest.raises(TypeError, match="takes bytes, not str"):
        checker.feed("data")
    assert checker.close() == checker.close() == []
    with pytest.raises(runwire.RunwireError, match="closed"):
        checker.feed(b"{}")


def test_an_unknown_format_is_refused_without_waiting_for_the_end():
    checker = runwire.Checker()
    for _ in range(2):
        with pytest.raises(runwire.DetectionError, match="cannot tell the format"):
            checker.feed(b'{"unheard": "of"}\n' * 2000)
