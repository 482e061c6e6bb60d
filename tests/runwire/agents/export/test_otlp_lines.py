import json

import pytest

import runwire
from runwire.agents.export import is_converted, otlp_lines
from tests.made_up import Run, long_run

SMALL = 50_000


@pytest.fixture
def small_limit(monkeypatch):
    return lambda limit=SMALL: monkeypatch.setattr(otlp_lines, "MAX_REQUEST_BYTES", limit)


def exported(source, **options):
    return list(runwire.convert(source, "otlp", **options))


def spans_of(lines):
    traces = [trace for line in lines for trace in json.loads(line)["resourceSpans"]]
    return [span for trace in traces for span in trace["scopeSpans"][0]["spans"]]


def attributes(span):
    return {each["key"]: next(iter(each["value"].values())) for each in span["attributes"]}


def short_run(number):
    run = Run(f"session-{number}")
    run.say("Done.")
    return bytes(run.end("Done."))


def test_runs_that_pass_the_limit_together_stay_whole(small_limit, tmp_path):
    data = b"".join(map(short_run, range(100)))
    [whole] = exported(data)
    small_limit()
    lines = exported(data)
    assert SMALL * 0.9 < max(map(len, lines)) <= SMALL
    assert spans_of(lines) == spans_of([whole])
    assert sum(len(json.loads(line)["resourceSpans"]) for line in lines) == 100
    (tmp_path / "traces").write_bytes(b"".join(lines))
    assert is_converted(tmp_path / "traces")


def test_one_large_run_is_split_between_its_spans(small_limit):
    data = bytes(long_run(200))
    [whole] = exported(data)
    for limit, count in ((len(whole), 1), (len(whole) - 1, 2)):
        small_limit(limit)
        lines = exported(data)
        assert len(lines) == count and max(map(len, lines)) <= limit
        assert spans_of(lines) == spans_of([whole])


@pytest.mark.slow
def test_a_span_of_over_20_mib_is_cut_and_keeps_its_messages_readable():
    run = Run()
    for _ in range(3):
        run.hear("\N{SNOWMAN}" * (1 << 20) + '"' * (2 << 20))
    run.say("Done.")
    lines = exported(bytes(run.end("Done.")), content=True)
    assert max(map(len, lines)) <= 20 * 1024 * 1024
    root, chat = map(attributes, spans_of(lines))
    assert root["runwire.truncated"] and "runwire.truncated" not in chat
    assert [each["role"] for each in json.loads(root["gen_ai.input.messages"])] == ["user"] * 3


def test_events_that_do_not_fit_are_counted(small_limit):
    run = Run()
    for _ in range(2000):
        run.retry()
    small_limit()
    lines = exported(bytes(run))
    [root] = spans_of(lines)
    assert max(map(len, lines)) <= SMALL
    assert len(root["events"]) + root["droppedEventsCount"] == 2000


def test_arguments_of_many_small_values_are_cut(small_limit):
    run = Run()
    run.say(("Write", {"rows": [[list(range(40))] * 40] * 40}))
    small_limit()
    lines = exported(bytes(run), content=True)
    assert max(map(len, lines)) <= SMALL
    assert len(spans_of(lines)) == 3
