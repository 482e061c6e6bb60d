"""What holds for a response as it is sent, and not for a recording of it."""

import json
import subprocess
import sys

import pytest

import runwire
from tests.model_apis import streams
from tests.protocols import CHAT, chat_run, server_sent, write_protocol
from tests.support import ROOT, cli, jsonl

LINES = jsonl(chat_run())
SPACED = LINES.replace(b"\n", b"\n\n")
RUN = [{"type": kind, "threadId": "t", "runId": "r"} for kind in ("RUN_STARTED", "RUN_FINISHED")]


def brief(findings):
    return [(finding.rule, finding.line, finding.severity) for finding in findings]


def fed(stream, catalog=None, size=1 << 20, **options):
    checker = runwire.Checker(catalog, **options)
    chunks = (stream[start : start + size] for start in range(0, len(stream), size))
    return brief([*(each for chunk in chunks for each in checker.feed(chunk)), *checker.close()])


@pytest.mark.parametrize("size", [1, 50, 1000])
def test_events_without_data_are_doubtful_only_with_blank_lines(size):
    assert fed(SPACED, CHAT, size) == [("not-server-sent", 1, "warning")]
    assert fed(LINES.replace(b"\n", b"\n\n", 1), CHAT, size) == []
    for stream in (LINES, SPACED):
        assert fed(stream, CHAT, size, one_response=True) == [("not-server-sent", 1, "error")]


def test_a_log_and_a_catalog_without_framing_may_have_blank_lines(tmp_path):
    log = "".join(f"web-1  | data: {json.dumps(each)}\nweb-1  | \n" for each in chat_run())
    assert fed(log.encode(), CHAT) == []
    catalog = write_protocol(tmp_path)
    assert fed(SPACED, catalog) == []
    assert fed(SPACED, catalog, one_response=True) == [("not-server-sent", 1, "error")]


def test_a_lost_last_event_is_an_error_unless_the_stream_was_saved(tmp_path):
    stream = streams.server_sent(streams.MESSAGES)[:-1]
    (path := tmp_path / "saved.sse").write_bytes(stream)
    assert fed(stream) == [("missing-blank-line", 32, "error")]
    assert cli("validate", input=stream.decode()).returncode == 1
    assert brief(runwire.validate(path)) == [("missing-blank-line", 32, "warning")]
    assert not runwire.validate(path, one_response=True).ok
    with_ping = streams.server_sent([*streams.MESSAGES, {"type": "ping"}])[:-1]
    assert fed(with_ping) == [("missing-blank-line", 35, "warning")]


def test_a_bare_line_after_the_last_event_is_the_same_in_any_chunks():
    stream = server_sent(chat_run(), sentinel=False).encode()[:-1] + b'{"type": "ping"}\n'
    assert fed(stream, CHAT, 1) == fed(stream, CHAT) == [("stray-line", 18, "warning")]


def test_a_protocol_can_allow_several_runs_in_a_response():
    assert fed(server_sent(RUN * 2, sentinel=False).encode(), one_response=True) == []


def test_a_sentinel_that_the_protocol_lacks_is_named():
    [finding] = runwire.validate(server_sent(RUN).encode())
    assert 'has no "data: [DONE]"' in finding.message


def test_an_id_of_another_type_is_not_taken_for_one_direction():
    request = {"jsonrpc": "2.0", "id": 2, "method": "initialize", "params": {"protocolVersion": 1}}
    response = {"jsonrpc": "2.0", "id": "2", "result": {"protocolVersion": 1}}
    text = " ".join(finding.message for finding in runwire.validate(jsonl([request, response])))
    assert "an open one has it as a number" in text and "--one-way" not in text


def test_until_end_takes_a_reply_without_its_optional_sentinel():
    reply = streams.server_sent(streams.CHAT[:-1]).decode()
    assert cli("validate", "--until-end", input=reply).returncode == 0


@pytest.mark.slow
def test_until_end_stops_at_a_quiet_file_whose_run_may_stop(tmp_path):
    (path := tmp_path / "reply.sse").write_bytes(streams.server_sent(streams.CHAT[:-1]))
    assert "no findings" in cli("validate", "--until-end", path).stdout


@pytest.mark.slow
def test_a_checker_opens_no_file_once_it_is_made():
    program = """
import sys, runwire
from pathlib import Path
from tests.model_apis.cases import CASES
from tests.model_apis.streams import server_sent
streams = [server_sent(events) for _, events, _ in CASES.values()]
streams += [path.read_bytes() for path in Path("tests/conformance").glob("*/*.jsonl")]
checkers, opened = [runwire.Checker() for _ in streams], []
sys.addaudithook(lambda event, args: event in ("open", "os.listdir") and opened.append(args[0]))
for checker, stream in zip(checkers, streams):
    try:
        checker.feed(stream), checker.close()
    except runwire.DetectionError:
        pass
print(opened)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[]\n", "")
