"""The catalogs of the three model APIs: their findings, and how they are detected."""

import json
from codecs import BOM_UTF8

import pytest

import runwire
from tests.model_apis.cases import BY_CATALOG, CASES, ERROR, FAILURE
from tests.model_apis.streams import server_sent
from tests.support import example, jsonl, outside, stream_id

CORPUS = [
    (file.parent / name, expected)
    for file in outside("protocols/model-apis/expected.json")
    for name, expected in json.loads(file.read_bytes()).items()
]


def as_lines(stream):
    data = (line[5:].strip() for line in stream.splitlines() if line.startswith(b"data:"))
    return b"".join(text + b"\n" for text in data if text.startswith(b'{"'))


def written(report, stream):
    """Write findings as the cases do, by the index of their event."""
    lines = stream.splitlines()
    return " ".join(
        f"{f.rule}{'@' if f.severity == 'error' else '?'}{lines[: f.line].count(b'')}"
        for f in report
    )


@pytest.mark.parametrize("name", CASES)
def test_findings(name):
    catalog, events, expected = CASES[name]
    stream = server_sent(events)
    report = runwire.validate(stream)
    assert (report.catalog, written(report, stream)) == (catalog, expected)
    if report.ok:
        saved = runwire.validate(as_lines(stream))
        assert (saved.catalog, saved.ok) == (catalog, True)


@pytest.mark.parametrize("catalog", BY_CATALOG)
def test_a_file_can_hold_several_replies_but_a_response_cannot(catalog):
    events, _ = BY_CATALOG[catalog]["whole"]
    stream = server_sent(events * 3)
    assert runwire.validate(stream).findings == []
    strict = runwire.validate(stream, one_response=True)
    assert written(strict, stream) == f"second-run@{len(events)}"
    assert runwire.validate(server_sent(events), one_response=True).findings == []
    if catalog != "openai-chat":  # Only `[DONE]` parts its replies.
        assert runwire.validate(as_lines(stream)).findings == []


def test_chunks_of_another_object_get_one_finding_that_names_the_right_one_once():
    events, _ = BY_CATALOG["openai-chat"]["whole"]
    stream = server_sent(events[:5]).replace(b".chunk", b"")
    [finding] = runwire.validate(stream)
    assert finding.message == 'got "chat.completion", expected "chat.completion.chunk"'


def test_an_event_without_its_name_is_dropped_only_by_anthropics_clients():
    def unnamed(catalog):
        lines = server_sent(BY_CATALOG[catalog]["whole"][0]).splitlines(keepends=True)
        return b"".join(line for line in lines if not line.startswith(b"event:"))

    assert [f.rule for f in runwire.validate(unnamed("anthropic-messages"))] == ["missing-name"]
    assert runwire.validate(unnamed("openai-responses")).findings == []


@pytest.mark.parametrize("catalog", BY_CATALOG)
def test_an_agents_stream_does_not_turn_into_a_reply(catalog):
    first, *rest = example("codex")
    events, _ = BY_CATALOG[catalog]["whole"]
    assert runwire.validate(jsonl([first, events[0], *rest])).catalogs == ("codex",)


@pytest.mark.parametrize("error", [ERROR, FAILURE])
def test_an_error_before_an_agents_stream_decides_nothing(error):
    assert runwire.validate(jsonl([error, *example("claude-code")])).catalogs == ("claude-code",)


def test_claude_code_keeps_the_events_that_it_wraps():
    first, *rest = example("claude-code")
    outer = {"type": "stream_event", "uuid": "u", "session_id": first["session_id"]}
    events, _ = BY_CATALOG["anthropic-messages"]["whole"]
    wrapped = [outer | {"event": event, "parent_tool_use_id": None} for event in events]
    report = runwire.validate(jsonl([first, *wrapped, *rest]))
    assert (report.catalogs, report.findings) == (("claude-code",), [])


@pytest.mark.parametrize(("path", "expected"), CORPUS, ids=stream_id)
def test_corpus(path, expected):
    catalog = expected["catalog"]
    if expected["valid"]:
        for source in (path, as_lines(path.read_bytes())):
            report = runwire.validate(source)
            assert (report.catalog, report.ok) == (catalog, True)
    else:
        first, last = expected["lines"]
        lines = [f.line for f in runwire.validate(path, catalog) if f.severity == "error"]
        assert lines and all(first <= line <= last for line in lines)


def test_a_faulty_chunk_is_not_read_as_a_kind_without_object():
    events, _ = BY_CATALOG["openai-chat"]["content is a list"]
    with pytest.raises(runwire.LineError, match="/choices/0/delta/content"):
        list(runwire.read(server_sent(events)))


@pytest.mark.parametrize("catalog", BY_CATALOG)
def test_a_byte_order_mark_is_an_error_only_in_a_response(catalog):
    stream = server_sent(BY_CATALOG[catalog]["whole"][0])
    assert runwire.validate(BOM_UTF8 + stream).findings == []
    strict = runwire.validate(BOM_UTF8 + stream, one_response=True)
    assert written(strict, stream) == "byte-order-mark@0"
    assert runwire.validate(BOM_UTF8 + b": hello\n\n" + stream, one_response=True).findings == []


@pytest.mark.parametrize("catalog", ["anthropic-messages", "openai-chat"])
def test_a_fragment_out_of_place_has_the_same_findings_once_redacted(catalog):
    events, _ = BY_CATALOG[catalog]["whole"]
    for index in range(len(events) - 1):
        swapped = [*events[:index], events[index + 1], events[index], *events[index + 2 :]]
        stream = server_sent([*swapped, *events])
        copy = b"".join(runwire.redact(stream, catalog))
        assert written(runwire.validate(copy), copy) == written(runwire.validate(stream), stream)
