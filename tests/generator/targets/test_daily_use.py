"""Programs that people write on bindings, with what their type checkers say."""

import json
import sys

import pytest

from tests.generator.targets.constructs import DEFINITIONS, INTEGER, STRING, closed, ref, tagged
from tests.generator.targets.toolchains import generate, program, run
from tests.support import copy_catalog, record, write_json

SPEED = [{"const": "fast", "description": "Skips the checks."}, {"const": "safe"}]
JOB = record(
    ["type", "level", "source", "input_tokens"],
    type={"const": "job"},
    level={"enum": ["low", "high"]},
    source={"oneOf": [ref("Disk"), ref("Net")]},
    sink={"x-extensible": True, "oneOf": [tagged("pipe", "fd", fd=INTEGER), tagged("null")]},
    size={"anyOf": [ref("Small"), ref("Large")]},
    input_tokens=INTEGER,
    note={"type": ["string", "null"]},
    retries={**INTEGER, "default": 3, "deprecated": True},
    speed={"oneOf": SPEED},
    at={**STRING, "format": "date-time"},
) | {"dependentSchemas": {"speed": record(delay=INTEGER)}}
PING = closed(record(type={"const": "ping", "default": "ping"}))
EVENT = {
    "type": "job",
    "level": "high",
    "source": {"via": "disk", "path": "p"},
    "sink": {"via": "pipe", "fd": 2},
    "size": {"id": 1, "size": 9},
    "input_tokens": 5,
    "note": None,
    "at": "2026-01-02T03:04:05.123456789Z",
    "new": [1],
}
PRINTED = 'p 2 9 5 {"type":"ping"}\n'

PYTHON = """
from typing import assert_never

import events

event = events.decode(LINE)
if event.type == "job":
    source = event.source
    if source.via == "disk":
        path: str = source.path
    elif source.via == "ftp" or source.via == "ssh":
        path = source.url
    else:
        assert_never(source.via)
    assert isinstance(event.sink, events.JobEventSinkPipe) and isinstance(event.size, events.Large)
    ping = events.encode(events.PingEvent())
    print(path, event.sink.fd, event.size.size, event.input_tokens, ping)
    event.level = "hgih"  # type: ignore[assignment]
"""
PROGRAMS = {
    "python": PYTHON,
    "pydantic": """
import json

import events
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from pydantic import TypeAdapter, ValidationError

app = FastAPI()


@app.post("/any")
def echo(event: events.Event) -> events.Event:
    return event


@app.post("/job")
def echo_job(event: events.JobEvent) -> events.JobEvent:
    return event


client, sent = TestClient(app), json.loads(LINE)
assert "input_tokens" in json.dumps(app.openapi())
for path in ("/any", "/job"):
    for body in (sent, {**sent, "level": "new", "source": {"via": "new"}}):
        assert client.post(path, json=body).json() == body
    for fault in ({"input_tokens": "5"}, {"source": {"via": "disk"}}):
        assert client.post(path, json={**sent, **fault}).status_code == 422

sources: TypeAdapter[object] = TypeAdapter(events.JobEventSource)
assert type(sources.validate_python({"via": "new"})) is events.UnknownJobEventSource
with pytest.raises(ValidationError):
    sources.validate_python({"via": "disk"})
timed = events.JobEvent.model_validate({**sent, "delay": "soon"})
assert (timed.delay, timed.model_dump()["delay"]) == (None, "soon")

job = events.JobEvent(level="low", source=events.Disk(path="p"), input_tokens=1)
assert events.decode(events.encode(job)).model_dump() == json.loads(job.model_dump_json())
event = events.decode(LINE)
assert isinstance(event, events.JobEvent) and isinstance(event.source, events.Disk)
assert isinstance(event.sink, events.JobEventSinkPipe) and isinstance(event.size, events.Large)
ping = events.encode(events.PingEvent())
print(event.source.path, event.sink.fd, event.size.size, event.input_tokens, ping)
""",
    "typescript": """
import { decode, encode } from "./events/index.js";

const event = decode(LINE);
if (event.type === "job" && event.source.via === "disk" && event.sink?.via === "pipe") {
  const size = event.size && "size" in event.size ? event.size.size : 0;
  const facts = [event.source.path, event.sink.fd, size, event.input_tokens];
  console.log(facts.join(" "), encode({ type: "ping" }));
  // @ts-expect-error: the list is closed.
  event.level = "hgih";
}
""",
    "go": """
package main

import (
	"encoding/json"
	"example/events"
	"fmt"
	"reflect"
)

func main() {
	var log struct{ Jobs []events.JobEvent }
	text := []byte(`{"Jobs":[` + LINE + `]}`)
	var before, after any
	err := json.Unmarshal(text, &log)
	back, _ := json.Marshal(log)
	if err != nil || json.Unmarshal(text, &before) != nil || json.Unmarshal(back, &after) != nil {
		panic(err)
	}
	job := log.Jobs[0]
	if !reflect.DeepEqual(before, after) || job.Level != events.JobEventLevelHigh {
		panic(string(back))
	}
	if kind := events.KindOf(&job); kind != "job" {
		panic(kind)
	}
	if json.Unmarshal([]byte(`{"via":"disk"}`), new(events.Disk)) == nil {
		panic("a required field is missing")
	}
	ping, _ := json.Marshal(events.PingEvent{})
	fd, size := job.Sink.(*events.JobEventSinkPipe).Fd, *job.Size.(*events.Large).Size
	fmt.Println(job.Source.(*events.Disk).Path, fd, size, job.InputTokens, string(ping))
}
""",
    "rust": """
mod events;
use events::*;

fn main() {
    let event = decode(LINE).unwrap();
    let value = serde_json::to_value(&event).unwrap();
    assert_eq!(value, serde_json::from_str::<serde_json::Value>(LINE).unwrap());
    let job: JobEvent = serde_json::from_value(value).unwrap();
    assert_eq!((event, &job.note), (Event::Job(job.clone()), &Some(None)));
    assert_eq!((&job.level, job.level.as_str()), (&JobEventLevel::High, "high"));
    let Some(JobEventSize::Large(large)) = job.size else { panic!() };
    if let (JobEventSource::Disk(disk), Some(JobEventSink::Pipe(pipe))) = (job.source, job.sink) {
        let ping = encode(&Event::Ping(PingEvent::default()));
        println!("{} {} {} {} {ping}", disk.path, pipe.fd, large.size.unwrap(), job.input_tokens);
    }
}
""",
}


@pytest.fixture
def schema(tmp_path):
    return write_json(tmp_path / "jobs.json", {"oneOf": [JOB, PING], "$defs": DEFINITIONS})


@pytest.mark.slow
@pytest.mark.parametrize("language", PROGRAMS)
def test_a_program(tmp_path, schema, language):
    source = PROGRAMS[language].replace("LINE", json.dumps(json.dumps(EVENT)))
    assert program(language, schema, tmp_path, source) == PRINTED


@pytest.mark.parametrize("language", PROGRAMS)
def test_comments_show_values_defaults_and_deprecation(tmp_path, schema, language):
    generate(language, [schema], tmp_path)
    files = (path for path in tmp_path.rglob("events/*.*") if "_codec" not in path.name)
    text = "".join(path.read_text() for path in files)
    assert "Skips the checks." in text and "deprecated" in text.lower()
    assert "Default: `3`" in text or "@default 3" in text


def test_python_needs_no_formatter(tmp_path, schema):
    names = generate("python", [schema, "productize", "claude-code", "codex"], tmp_path)
    assert (
        run(sys.executable, "-m", "ruff", "format", "--isolated", "--diff", *names, cwd=tmp_path)
        == ""
    )


@pytest.mark.slow
def test_a_new_kind_is_one_file(tmp_path):
    catalog = copy_catalog("productize", tmp_path / "catalog")
    write_json(catalog / "kinds/job.paused.json", record(["minutes"], minutes=INTEGER))
    event = {"schema_version": "1.0", "run_id": "r", "seq": 7, "ts": "2026-01-01T00:00:00Z"}
    line = json.dumps({**event, "kind": "job.paused", "payload": {"minutes": 4}})
    source = f"""
import events

match event := events.decode({line!r}):
    case events.JobPausedEvent():
        print(event.seq, event.payload.minutes + 1)
"""
    assert program("python", catalog, tmp_path, source) == "7 5\n"
