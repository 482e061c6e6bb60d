"""Every way of saving a stream gives the events of the clean file."""

import json
import tracemalloc
from dataclasses import replace

import pytest

import runwire
from tests.support import example, jsonl, rules

TIME = "2026-03-14T09:26:53.1234567Z"


def behind(prefix):
    return lambda events: "".join(f"{prefix}{json.dumps(event)}\n" for event in events)


def server_sent(events):
    frames = (f"event: message\nid: {n}\ndata: {json.dumps(e)}\n\n" for n, e in enumerate(events))
    return (
        ": connected\n\nretry: 100\n\n"
        + "event: ping\ndata: {}\n\n".join(frames)
        + "event: done\ndata: {}\n\ndata: [DONE]\n\n"
    )


def server_sent_indented(events):
    texts = (json.dumps(event, indent=1).replace("\n", "\r\ndata:") for event in events)
    return "".join(f"data:{text}\r\n\r\n" for text in texts)


FORMS = {
    "array": ("array", json.dumps),
    "indented array": ("array", lambda events: json.dumps(events, indent="\t")),
    "array of lines": ("array", lambda es: "[" + ",\n".join(map(json.dumps, es)) + "]\n"),
    "jq": ("indented", lambda es: "".join(json.dumps(e, indent=2) + "\n" for e in es)),
    "server-sent": ("server-sent", server_sent),
    "server-sent, indented": ("server-sent", server_sent_indented),
    "GitHub Actions": ("prefix", behind(f"{TIME} ")),
    "gh run view": ("prefix", behind(f"test\tRun the agent\t{TIME} ")),
    "Jenkins": ("prefix", behind(f"[{TIME}] ")),
    "compose": ("prefix", behind("agent-1  | ")),
    "compose with times": ("prefix", behind(f"agent-1  | {TIME} ")),
    "act": ("prefix", behind("[CI/test]   | ")),
    "pm2": ("prefix", behind("0|agent  | ")),
    "concurrently": ("prefix", behind("[1] ")),
    "docker build": ("prefix", behind("#12 3.456 ")),
    "Cloud Build": ("prefix", behind('Step #1 - "agent": ')),
    "Heroku": ("prefix", behind(f"{TIME} app[worker.1]: ")),
    "Kubernetes": ("prefix", behind(f"{TIME} stdout F ")),
    "journalctl": ("prefix", behind("Mar 14 09:26:53 host agent[71]: ")),
}
EACH_FORM = pytest.mark.parametrize(("words", "save"), FORMS.values(), ids=FORMS)


@EACH_FORM
@pytest.mark.parametrize("name", ["claude-code", "codex", "productize"])
def test_every_reader_gets_the_same_events(name, words, save):
    events = example(name)
    events[1]["note"] = 'text with } and "[" and \\'
    clean, saved = jsonl(events), save(events).encode()
    assert list(runwire.read(saved)) == list(runwire.read(clean))
    for target in ("runtime-events", "cloudevents"):
        assert list(runwire.convert(saved, target)) == list(runwire.convert(clean, target))
    [run], [clean_run] = runwire.summarize(saved), runwire.summarize(clean)
    assert replace(run, line=0) == replace(clean_run, line=0)
    [note] = runwire.validate(saved, ignore="unknown-field").findings
    assert (note.rule, note.severity, words in note.message) == ("other-form", "note", True)


@EACH_FORM
def test_findings_point_to_the_real_file(words, save):
    events = example("codex")
    events[-1] = {"type": "turn.completed", "usage": "FAULT"}
    text = save(events)
    opening = text.rindex("{", 0, text.index("FAULT"))
    report = runwire.validate(text.encode(), ignore="other-form")
    assert rules(report) == [("schema", text.count("\n", 0, opening) + 1)]


@EACH_FORM
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_line_ends_make_no_difference(words, save, line_end):
    text = save(example("codex")).replace("\r\n", "\n").replace("\n", line_end)
    assert list(runwire.read(text.encode())) == list(runwire.read(jsonl(example("codex"))))


@pytest.mark.parametrize("indent", [None, 2])
def test_an_array_that_is_cut_anywhere_does_not_pass(indent):
    text = json.dumps(example("codex"), indent=indent).encode()
    for end in range(text.index(b"}") + 1, len(text)):
        assert not runwire.validate(text[:end]).ok, end


def test_a_large_array_on_one_line_streams(tmp_path):
    events = example("codex")
    events[6]["item"]["text"] = "x" * 20_000
    path = tmp_path / "large.json"
    path.write_text(json.dumps(events * 500))
    runwire.validate(jsonl(events))
    tracemalloc.start()
    report = runwire.validate(path, max_line_bytes=100_000)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (report.events, rules(report)) == (4000, [("other-form", 1)])
    assert peak < path.stat().st_size / 4


def test_an_array_among_plain_lines_is_an_error():
    events = example("codex")
    data = jsonl([*events[:-2], events[-2:]])
    assert (rules(report := runwire.validate(data)), report.events) == ([("not-json", 7)], 8)


@EACH_FORM
@pytest.mark.parametrize("noise", ['{"level": "info", "msg": "starting"}\n', "Starting.\n"])
def test_a_log_line_before_the_form(words, save, noise):
    with pytest.warns(runwire.StreamWarning):
        [run] = runwire.summarize((noise + save(example("codex"))).encode())
    assert (run.outcome, run.tool_calls) == ("succeeded", 2)


def test_a_banner_that_runs_into_a_document():
    text = "Loaded cached credentials." + json.dumps(example("claude-code")[-1], indent=2)
    with pytest.warns(runwire.StreamWarning):
        assert [run.outcome for run in runwire.summarize(text.encode())] == ["succeeded"]
