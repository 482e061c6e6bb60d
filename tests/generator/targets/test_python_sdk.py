"""The verifier, reader and writer of generated Python packages."""

import asyncio
import dataclasses
import importlib
import io
import json
import subprocess
import sys

import pytest

import runwire
from runwire.events import acp
from tests.generator.targets import sdk_catalogs
from tests.generator.targets.importing import imported
from tests.generator.targets.sdk_catalogs import INTEGER, catalog, map_of
from tests.support import EXAMPLES, outside, record

PYTHON_TARGETS = ["python", pytest.param("pydantic", marks=pytest.mark.slow)]


def generated(tmp_path_factory, write_catalog, language="python"):
    folder = tmp_path_factory.mktemp("sdk")
    return imported(language, write_catalog(folder), folder)


@pytest.fixture(scope="module", params=PYTHON_TARGETS)
def reply(request, tmp_path_factory):
    return generated(tmp_path_factory, sdk_catalogs.reply, request.param)


@pytest.fixture(scope="module", params=PYTHON_TARGETS)
def rpc(request, tmp_path_factory):
    return generated(tmp_path_factory, sdk_catalogs.rpc, request.param)


def bytewise(data):
    return [data[index : index + 1] for index in range(len(data))]


def test_findings_name_the_rule_and_quote_no_text(reply):
    verifier = reply.Verifier()
    assert verifier.push(reply.StartEvent(n=0)) == []
    assert verifier.push(reply.OpenEvent(n=1, id="secret", role="secret")) == []
    (found,) = verifier.push(reply.DeltaEvent(n=2, id="secret", role="secret2", text=""))
    assert (found.rule, found.severity, found.scope) == ("mismatch", "error", "block")
    assert "secret" not in repr(found)
    assert [each.rule for each in verifier.push(reply.StartEvent(n=7))] == ["sequence-gap"]
    assert [each.rule for each in verifier.end()] == ["missing-end"]


def test_a_refused_event_leaves_no_trace_in_the_writer(reply):
    file = io.BytesIO()
    writer = reply.Writer(file)

    def refusal(attempt, *arguments):
        before = file.getvalue()
        with pytest.raises(reply.OrderError) as caught:
            attempt(*arguments)
        assert file.getvalue() == before
        return caught.value.findings[0].rule

    assert refusal(writer.write, reply.StopEvent(n=0)) == "missing-start"
    writer.write({}, kind=reply.Kind.START)
    writer.write(reply.OpenEvent(n=0, id="a", role="r"))
    writer.write(reply.DeltaEvent(n=0, id="a", role="r", text="x"))
    for _ in range(2):
        assert refusal(writer.write, reply.DeltaEvent(n=0, id="a", role="", text="?")) == "mismatch"
        assert refusal(writer.write, reply.StopEvent(n=0)) == "unclosed"
        assert refusal(writer.close) == "missing-end"
    with pytest.raises(reply.DecodeError):
        writer.write({"type": "delta", "id": 5})
    writer.write(reply.DeltaEvent(n=0, id="a", role="r", text="y"))
    writer.write(reply.CloseEvent(n=0, id="a", whole="xy"))
    writer.write(reply.StopEvent(n=0))
    writer.write(reply.StartEvent(n=9))
    writer.write(reply.StopEvent(n=9))
    writer.close()
    assert file.getvalue().startswith(b'event: start\ndata: {"type":"start","n":0}\n\n')
    assert file.getvalue().endswith(b"}\n\ndata: [END]\n\n")
    assert [event.n for event in reply.Reader(file.getvalue())] == [0, 1, 2, 3, 4, 5, 0, 1]


@pytest.mark.parametrize("newline", ["\n", "\r", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        '{"type":"start","n":0,"é":1}\n\n{"type":"stop","n":1}',
        ': hi\nevent: start\ndata: {"type":"start",\ndata:"n":0,"é":1}\n\nevent: ping\ndata: {}\n\n'
        'id: 1\ndata: {"type":"stop","n":1}\n\ndata: [END]\n\ndata: not read\n\n',
    ],
    ids=["jsonl", "sse"],
)
def test_chunks_may_end_anywhere(reply, text, newline):
    data = ("\ufeff" + text.replace("\n", newline)).encode()

    async def chunks():
        for chunk in bytewise(data):
            yield chunk

    async def read():
        return [event async for event in reply.Reader(chunks())]

    unknown = {"extra": {"é": 1}} if dataclasses.is_dataclass(reply.StartEvent) else {"é": 1}
    expected = [reply.StartEvent(n=0, **unknown), reply.StopEvent(n=1)]
    for source in (data, data.decode(), bytewise(data), io.BytesIO(data)):
        assert list(reply.Reader(source)) == expected
    assert asyncio.run(read()) == expected


@pytest.mark.parametrize(("frame", "lines"), [("{}\n", [1, 2, 3]), ("data: {}\n\n", [1, 3, 5])])
def test_reading_goes_on_after_bad_events(reply, frame, lines):
    events = ["x" * 99, "{secret", '{"type":"stop"}', '{"type":"stop","n":1}']
    data = "".join(map(frame.format, events)).encode()
    for source in (data, bytewise(data)):
        errors = []
        read = list(reply.Reader(source, on_error=errors.append, max_bytes=30))
        assert (read, [error.line for error in errors]) == ([reply.StopEvent(n=1)], lines)
        assert "secret" not in " ".join(map(str, errors))


def test_stripped_lines_are_not_taken_for_an_empty_stream(reply):
    with pytest.raises(reply.ReadError, match="no line ends"):
        list(reply.Reader(["event: stop", 'data: {"type":"stop","n":1}', ""]))
    assert list(reply.Reader("event: stop")) == []


def test_an_endless_line_is_refused_at_the_limit(reply):
    with pytest.raises(reply.ReadError, match="longer than 1,000 bytes"):
        list(reply.Reader(iter(lambda: b"x" * 100, None), max_bytes=1000))


def test_a_read_error_does_not_quote_the_key_of_a_map(tmp_path_factory):
    entry = {"anyOf": [record(["a"], a=INTEGER), record(["b"], b=INTEGER)]}
    entries = map_of({"type": "array", "items": entry})
    schema = {**record(byUser=entries), "additionalProperties": INTEGER}
    events = generated(tmp_path_factory, lambda folder: catalog(folder, schema))
    lines, errors = ['{"byUser": {"se/cret": [{"a": ""}]}}\n', '{"secret": ""}\n'], []
    assert list(events.Reader(lines, on_error=errors.append)) == []
    assert [error.pointer for error in errors] == ["/byUser/*/0/a", "/*"]
    assert "cret" not in repr([(str(error), vars(error)) for error in errors])
    with pytest.raises(events.DecodeError, match="/byUser/se~1cret/0/a"):
        events.decode(lines[0])


def test_names_can_be_the_kinds(tmp_path_factory):
    events = generated(tmp_path_factory, sdk_catalogs.named)
    values = [("step", {"n": 1}), *(("log", text) for text in ("a\n b", "12", '"q"', "\r", ""))]
    writer = events.Writer()
    frames = [writer.write({"data": value}, kind=name) for name, value in values]
    assert frames[:2] == [b'event: step\ndata: {"n":1}\n\n', b"event: log\ndata: a\ndata:  b\n\n"]
    read = [json.loads(events.encode(event)) for event in events.Reader(frames)]
    assert read == [{"event": name, "data": value} for name, value in values]


def test_text_is_written_bare_or_refused(tmp_path_factory):
    events = generated(tmp_path_factory, sdk_catalogs.tokens)
    writer, texts = events.Writer(), ['"a"', " ", "b\nc"]
    written = b"".join(map(writer.write, texts))
    assert written == b'data: "a"\n\ndata:  \n\ndata: b\ndata: c\n\n'
    assert list(events.Reader(written)) == texts
    for lost in ("", "a\r", "[END]"):
        with pytest.raises(events.DecodeError, match="would not get this text back"):
            writer.write(lost)


def test_a_schema_that_only_a_rule_names_gets_a_type_and_keeps_its_name(rpc):
    assert rpc.decode_result("add", {"sum": 3}) == rpc.Writer(sum=3)
    assert rpc.sdk.Writer().write({"id": 1, "method": "add"}) == b'{"id":1,"method":"add"}\n'

    def rules(method, result):
        verifier = rpc.Verifier()
        verifier.push({"id": 1, "method": method})
        return [each.rule for each in verifier.push({"id": 1, "result": result})]

    assert rules("add", {"sum": 3}) == rules("log", None) == []
    assert rules("add", {"sum": "3"}) == rules("add", None) == rules("log", 1) == ["mismatch"]
    assert rpc.Verifier(one_way=True).push({"id": 1, "result": 1}) == []


def test_any_type_is_decoded(rpc):
    assert rpc.decode_as(rpc.Choice, '{"a": 1}') == rpc.Few(a=1)
    assert rpc.from_value(rpc.Choice, {"b": 1}) == rpc.Many(b=1)


def test_the_sdk_is_loaded_on_first_use():
    source = "import sys; from runwire.events import acp; print('runwire.sdk' in sys.modules)"
    source += "; acp.Verifier; print('runwire.sdk' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", source]).split() == [b"False", b"True"]


@pytest.mark.parametrize("path", outside("protocols/acp/*.ndjson"), ids=lambda path: path.name)
def test_real_results_decode_by_their_method(path):
    """The recordings lack the requests, so a member of each result stands for its method."""
    by_member = {
        "protocolVersion": ("initialize", acp.InitializeResult),
        "sessionId": ("session/new", acp.NewSessionResult),
        "stopReason": ("session/prompt", acp.PromptResult),
    }
    verifier, decoded = acp.Verifier(one_way=True), 0
    for event in acp.Reader(path.read_bytes()):
        assert verifier.push(event) == []
        for member in json.loads(acp.encode(event)).get("result", {}).keys() & by_member:
            method, expected = by_member[member]
            assert type(acp.decode_result(method, event.result)) is expected
            decoded += 1
    assert decoded


@pytest.mark.parametrize("name", ["productize", "claude-code", "codex"])
def test_a_lost_or_repeated_event_breaks_the_rules_that_validate_reports(name, tmp_path):
    package = importlib.import_module(f"runwire.events.{name.replace('-', '_')}")
    catalog = runwire.load_catalog(name)
    lines = (EXAMPLES / f"streams/{name}.jsonl").read_bytes().splitlines(keepends=True)
    for index in range(len(lines)):
        for changed in (lines[:index] + lines[index + 1 :], lines[: index + 1] + lines[index:]):
            (tmp_path / "run.jsonl").write_bytes(b"".join(changed))
            expected = runwire.validate(tmp_path / "run.jsonl", catalog=catalog).findings
            verifier = package.Verifier()
            found = [each for event in package.Reader(changed) for each in verifier.push(event)]
            assert {(each.rule, each.severity) for each in found + verifier.end()} == {
                (each.rule, each.severity) for each in expected
            }
