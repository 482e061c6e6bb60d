import json
import subprocess
from dataclasses import replace

import pytest
from cloudevents.core.formats.json import JSONFormat
from cloudevents.core.v1.event import CloudEvent

import runwire
from runwire.emit import MemorySink, RuntimeEmitter
from tests.support import EXAMPLES, RUNWIRE, agent_streams, example, jsonl, recordings, stream_id

RECORDED = [(catalog, path) for catalog, path in recordings() if path.suffix == ".jsonl"]
STREAMS = pytest.mark.parametrize(("catalog", "path"), agent_streams() + RECORDED, ids=stream_id)


def parsed(lines):
    return [json.loads(line) for line in lines if line.strip()]


@STREAMS
def test_common_envelope_is_whole_valid_and_repeatable(catalog, path):
    lines = list(runwire.convert(path))
    assert lines == list(runwire.convert(path.read_bytes().replace(b"\n", b"\r\n")))
    if catalog == "runtime-events":
        assert b"".join(lines) == path.read_bytes()
        return
    events = parsed(lines)
    origins = [event["payload"]["origin"] for event in events if "origin" in event["payload"]]
    assert origins == parsed(path.open("rb"))
    assert len({event["id"] for event in events}) == len(events)
    assert {finding.severity for finding in runwire.validate(lines)} <= {"warning"}
    by_id = {event["id"]: event["payload"] for event in events}
    for result in (event for event in events if event["kind"] == "agent.tool_result"):
        if "kinds" not in str(path) and "id" in result["payload"]["tool_result"]:
            assert (
                by_id[result["parent_id"]]["tool_use"]["id"]
                == result["payload"]["tool_result"]["id"]
            )


@STREAMS
def test_converting_changes_no_summary(catalog, path):
    def figures(source):
        return [
            replace(run, path="", line=0, catalog="", run_id="")
            for run in runwire.summarize(source)
        ]

    assert figures(b"".join(runwire.convert(path))) == figures(path)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("streams/*")), ids=stream_id)
def test_a_whole_run_converts_without_a_finding(path):
    lines = list(runwire.convert(path))
    assert runwire.validate(lines).findings == []
    kinds = [event["kind"] for event in parsed(lines)]
    assert (kinds[0], kinds[-1]) == ("session.ready", "process.exited")
    assert {"turn.started", "agent.tool_use", "agent.tool_result"} <= set(kinds)


def test_times_that_the_source_lacks_are_marked():
    def times(name):
        return [
            (e["time"], e["payload"].get("time_source"))
            for e in parsed(runwire.convert(jsonl(example(name))))
        ]

    start = example("agent-code")[0]["timestamp"]
    assert times("agent-code")[:2] == [(start, None), (start, "carried")]
    assert set(times("codex")) == {("1970-01-01T00:00:00Z", "none")}


def test_an_event_too_deep_to_wrap_is_a_bad_line():
    events = example("codex")
    events[2]["x"], events[3]["x"] = (json.loads("[" * n + "]" * n) for n in (124, 125))
    errors = []
    assert runwire.validate(list(runwire.convert(jsonl(events), on_error=errors.append))).ok
    assert [error.line for error in errors] == [4]


def test_lines_before_the_session_id_join_its_run():
    events = [{"type": "keep_alive"}, *example("claude-code")]
    assert {e["session_id"] for e in parsed(runwire.convert(jsonl(events)))} == {
        events[1]["session_id"]
    }


@pytest.mark.parametrize("to", ["runtime-events", "cloudevents"])
def test_ids_differ_between_files_that_begin_alike(tmp_path, to):
    first = example("codex")
    second = [*first[:-1], {**first[-1], "usage": {**first[-1]["usage"], "output_tokens": 999}}]

    def ids(source):
        return [event["id"] for event in parsed(runwire.convert(source, to))]

    assert set(ids(jsonl(first))).isdisjoint(ids(jsonl(second)))
    for name, events in {"a": first, "b": second, "copy": first}.items():
        (tmp_path / f"{name}.jsonl").write_bytes(jsonl(events))
    assert len(set(ids(tmp_path))) == len(ids(tmp_path))
    assert ids(tmp_path)[: len(ids(jsonl(first)))] == ids(jsonl(first))


@pytest.mark.parametrize("to", ["runtime-events", "cloudevents", "lean"])
@pytest.mark.parametrize("indent", [None, 2])
def test_half_a_surrogate_pair_is_kept(to, indent):
    events = example("productize")
    events[0]["payload"]["name"] = "cut \ud83d"
    data = "".join(json.dumps(event, indent=indent) + "\n" for event in events).encode()
    lines = list(runwire.convert(data, to))
    assert all(line.count(b"\n") == 1 for line in lines)
    assert '"name": "cut \\ud83d"' in json.dumps(parsed(lines))
    if to == "runtime-events":
        assert [run.outcome for run in runwire.summarize(lines)] == ["succeeded"]


def test_a_damaged_line_still_shows_after_converting():
    data = jsonl(example("claude-code")) + b'{"type":"assistant","mess\n'
    converted = list(runwire.convert(data, on_error=[].append))
    [run] = runwire.summarize(converted, on_error=[].append)
    assert (run.outcome, run.reason) == ("incomplete", "damaged event")


@STREAMS
def test_cloudevents_pass_the_official_package(catalog, path):
    events = [JSONFormat().read(CloudEvent, line) for line in runwire.convert(path, "cloudevents")]
    assert [event.get_data() for event in events] == parsed(path.open("rb"))
    assert len({event.get_id() for event in events}) == len(events)
    assert all(event.get_type().startswith(f"runwire.{catalog}.") for event in events)


def test_lean_applies_the_documented_filter():
    full = example("productize")
    lean = parsed(runwire.convert(jsonl(full), "lean"))
    assert [event["seq"] for event in lean] == [1, 2, 3, 5, 6, 7, 8, 9, 10]
    assert lean[0] == {
        "type": "run.started",
        "run_id": "tasks-billing-1",
        "seq": 1,
        "time": full[0]["ts"],
        "payload": full[0]["payload"],
    }
    with pytest.raises(runwire.RunwireError, match="no lean envelope"):
        list(runwire.convert(jsonl(example("codex")), "lean"))


def test_no_control_character_reaches_a_cloudevents_attribute():
    odd = "a\r\nce-x: \x00\x85\uffff\u00e9"
    event = {**example("productize")[0], "kind": odd, "run_id": odd}
    [cloud] = parsed(runwire.convert(jsonl([event]), "cloudevents"))
    assert cloud["type"] == "runwire.productize.a%0D%0Ace-x: %00%C2%85%EF%BF%BF\u00e9"
    assert (cloud["source"].isprintable(), cloud["data"]) == (True, event)


TORN = b'{"type":"turn.failed","error":{"mess\n'


def with_damage(source):
    """Return what a summary shows, and how many damaged lines it reports."""
    errors = []
    runs = runwire.summarize(source, on_error=errors.append)
    return [replace(run, path="", line=0, catalog="") for run in runs], len(errors)


def emitted():
    emitter = RuntimeEmitter(sink := MemorySink())
    for kind in ("session.ready", "turn.started", "turn.completed"):
        emitter.emit(kind, {})
    emitter.emit("process.exited", {"exit_code": 0})
    return sink.content


@pytest.mark.parametrize("name", ["codex", "claude-code", "emitted", "converted"])
def test_damage_is_kept_wherever_it_stands(name):
    if name == "converted":
        lines = list(runwire.convert(jsonl(example("codex"))))
    else:
        lines = (emitted() if name == "emitted" else jsonl(example(name))).splitlines(True)
    for index in range(len(lines) + 1):
        data = b"".join([*lines[:index], TORN, *lines[index:]])
        converted = list(runwire.convert(data, on_error=[].append))
        runs, errors = with_damage(converted)
        assert (runs, errors) == (with_damage(data)[0], 1)
        assert runwire.validate(converted).ok
        assert list(runwire.convert(converted)) == converted


@pytest.mark.parametrize("rest", [b"", jsonl(example("claude-code")), emitted()], ids=len)
def test_a_damaged_first_line_spares_the_file_before(tmp_path, rest):
    (tmp_path / "a.jsonl").write_bytes(jsonl(example("codex")))
    (tmp_path / "b.jsonl").write_bytes(TORN + rest)
    runs, errors = with_damage(list(runwire.convert(tmp_path, on_error=[].append)))
    assert ([run.outcome for run in runs], errors) == (
        ["succeeded", "succeeded" if rest else "incomplete"],
        1,
    )


def test_live_files_that_begin_alike_get_ids_of_their_own():
    def first_id():
        command = [RUNWIRE, "convert", "--to", "cloudevents"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            process.stdin.write(jsonl(example("codex")[:2]))
            process.stdin.flush()
            line = process.stdout.readline()
            process.communicate()
        return json.loads(line)["id"]

    assert first_id() != first_id()
