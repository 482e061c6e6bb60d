import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

import runwire
from tests.made_up import Run
from tests.runwire.agents.usage.test_models import INIT, MAIN, SMALL, counts, reply, result
from tests.support import EXAMPLES, cli, example, jsonl, outside, recordings, require, stream_id

pytestmark = pytest.mark.filterwarnings("ignore::runwire.StreamWarning")

FAILED = EXAMPLES / "failed-run.jsonl"
SOURCES = [
    FAILED,
    EXAMPLES / "claude-home",
    *sorted(EXAMPLES.glob("streams/*")),
    *(path for _, path in recordings()),
    *outside("recordings/*-session/*"),
    *outside("outside/session-logs/*/*"),
]
USAGE = {
    "input_tokens": "gen_ai.usage.input_tokens",
    "cached_tokens": "gen_ai.usage.cache_read.input_tokens",
    "output_tokens": "gen_ai.usage.output_tokens",
}


def exported(source, **options):
    return b"".join(runwire.convert(source, "otlp", **options))


def traces(output):
    """Give each span its attributes as plain values."""
    found = [each["scopeSpans"][0]["spans"] for each in json.loads(output)["resourceSpans"]]
    for span in (span for trace in found for span in trace):
        for each in span["attributes"]:
            [(type, value)] = each["value"].items()
            assert each["key"] not in span
            span[each["key"]] = int(value) if type == "intValue" else value
    return found


def seconds(span):
    return [int(span[f"{end}TimeUnixNano"]) / 1e9 for end in ("start", "end")]


def test_the_collectors_decoder_loses_nothing(tmp_path):
    shutil.copy(Path(__file__).with_name("collector") / "main.go", tmp_path)
    module = "module decode\ngo 1.25\nrequire go.opentelemetry.io/collector/pdata v1.71.0\n"
    (tmp_path / "go.mod").write_text(module)
    lines = [exported(each, content=content) for each in SOURCES for content in (False, True)]
    command = [require("go"), "run", "-mod=mod", "."]
    done = subprocess.run(command, cwd=tmp_path, input=b"".join(lines), capture_output=True)
    assert done.returncode == 0, done.stderr

    def without_empty(line):
        return json.loads(
            line, object_hook=lambda o: {k: v for k, v in o.items() if v not in ({}, [])}
        )

    # It skips keys that it does not know, so only a round trip shows that it knew them all.
    assert list(map(without_empty, done.stdout.splitlines())) == list(map(without_empty, lines))


@pytest.mark.parametrize("source", SOURCES, ids=stream_id)
def test_a_trace_agrees_with_the_summary(source):
    for run, spans in zip(runwire.summarize(source), traces(exported(source)), strict=True):
        by_id = {span["spanId"]: span for span in spans}
        [root] = [span for span in spans if "parentSpanId" not in span]
        assert len(by_id) == len(spans)
        assert root.get("error.type") == run.reason
        for figure, attribute in USAGE.items():
            chats = sum(s.get(attribute, 0) for s in spans if s["name"].startswith("chat"))
            assert root.get(attribute) == getattr(run, figure)
            assert chats == (getattr(run, figure) or 0)
        for span in spans:
            assert re.fullmatch("[0-9a-f]{32} [0-9a-f]{16}", f"{span['traceId']} {span['spanId']}")
            assert span is root or span["parentSpanId"] in by_id
            assert (
                1e9 < seconds(root)[0] <= seconds(span)[0] <= seconds(span)[1] <= seconds(root)[1]
            )


def test_the_spans_of_a_failed_run_with_a_subagent():
    [spans] = traces(exported(FAILED))
    names = {span["spanId"]: span["name"] for span in spans}
    began = seconds(spans[0])[0]
    outline = [
        (names.get(s.get("parentSpanId")), s["name"], s.get("error.type"))
        for s in spans
        if not s["name"].startswith("chat")
    ]
    assert outline == [
        (None, "invoke_agent claude-code", "overloaded"),
        ("invoke_agent claude-code", "execute_tool Bash", "tool_error"),
        ("invoke_agent claude-code", "execute_tool Agent", None),
        ("execute_tool Agent", "invoke_agent Explore", None),
        ("invoke_agent Explore", "execute_tool Grep", None),
        ("invoke_agent Explore", "execute_tool Read", None),
        ("invoke_agent claude-code", "execute_tool Edit", None),
        ("invoke_agent claude-code", "execute_tool Bash", "tool_error"),
        ("invoke_agent claude-code", "execute_tool Read", None),
    ]
    request, call = spans[1:3]
    assert (request["name"], request["kind"]) == ("chat claude-sonnet-4-5", 3)
    assert request["gen_ai.provider.name"] == "anthropic"
    assert request["gen_ai.usage.input_tokens"] == 14200
    assert [round(t - began, 3) for t in seconds(request) + seconds(call)] == [0, 3.1, 3.1, 7.7]
    assert call["status"]["code"] == 2 and "runwire.made_up_times" not in call


def test_text_goes_in_only_with_content():
    secrets = [f"the private {what} text" for what in range(9)]
    run = Run(cwd=secrets[0])
    run.hear(secrets[1])
    thought = {"type": "thinking", "thinking": secrets[2]}
    [call] = run.say(thought, secrets[3], (secrets[4], {"subagent_type": secrets[5]}))
    run.say(secrets[6], agent=call)
    run.answer(call, secrets[7], is_error=True)
    run.end(secrets[8], is_error=True)
    assert b"private" not in exported(bytes(run))
    whole = exported(bytes(run), content=True).decode()
    assert [secret for secret in secrets if secret not in whole] == secrets[:1]


def test_made_up_times_end_at_the_files_time_or_now(tmp_path):
    path = tmp_path / "run.jsonl"
    path.write_bytes(jsonl(example("codex")))
    os.utime(path, (1_750_000_000, 1_750_000_000))
    [spans] = traces(exported(path))
    assert seconds(spans[0])[1] == 1_750_000_000
    assert all(span["runwire.made_up_times"] for span in spans)

    before = time.time()
    [piped] = traces(cli("convert", "--to", "otlp", input=path.read_text()).stdout)
    assert before <= seconds(piped[0])[1] <= time.time()
    assert [span["spanId"] for span in piped] == [span["spanId"] for span in spans]


def test_ids_differ_between_files_that_begin_alike(tmp_path):
    events = example("codex")
    [whole], [cut] = (traces(exported(jsonl(each))) for each in (events, events[:-1]))
    assert whole[0]["traceId"] != cut[0]["traceId"]
    for name in "ab":
        (tmp_path / f"{name}.jsonl").write_bytes(jsonl(events[1:-1]))
    ids = [span["spanId"] for trace in traces(exported(tmp_path)) for span in trace]
    assert len(set(ids)) == len(ids) > 2


def test_a_converted_stream_gives_the_same_trace():
    assert exported(b"".join(runwire.convert(FAILED))) == exported(FAILED)


def test_a_stated_duration_covers_the_steps_without_times():
    run = Run()
    for _ in range(2):
        run.answer(*run.say(("Bash", {}), after=10), "", after=10)
    run.say("Done.", after=10)
    for event in run.end("Done.").events:
        if event["type"] != "user":
            event.pop("timestamp", None), event.pop("written_at", None)
    start, end = seconds(traces(exported(bytes(run)))[0][0])
    assert end - start == pytest.approx(50)


def test_empty_files_have_ids_of_their_own(tmp_path):
    for name in "ab":
        (tmp_path / name).touch()
    assert len({traces(exported(tmp_path / name))[0][0]["traceId"] for name in "ab"}) == 2


@pytest.mark.parametrize(
    ("replies", "totals", "expected"),
    [
        ([100], {"main": 1000, "small": 300}, [(MAIN, 100), (MAIN, 900), (SMALL, 300)]),
        ([], {"small": 300}, [(SMALL, 300)]),
    ],
)
def test_what_only_a_total_shows_keeps_its_model(replies, totals, expected):
    events = [INIT, *(reply("m1", input) for input in replies), result(100, counts(**totals))]
    [spans] = traces(exported(jsonl(events), on_error=[].append))
    chats = [span for span in spans if span["name"].startswith("chat")]
    assert [
        (span["gen_ai.request.model"], span[USAGE["input_tokens"]]) for span in chats
    ] == expected
