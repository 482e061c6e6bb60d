"""The verifier, reader, writer and module of generated Go packages."""

import importlib
import json
import shutil
from pathlib import Path

import pytest

from runwire.errors import RunwireError
from runwire_generator import jobs, output
from tests.generator.targets.toolchains import run, stream_adapters
from tests.support import EXAMPLES, outside, record, require

STRING, INTEGER = {"type": "string"}, {"type": "integer"}
MODULE = "example.com/acme/job-events/v2"


def kind(name, **fields):
    return record(["type", *fields], type={"const": name}, **fields)


def rendered(folder, schema, package=None, **manifest):
    """Render a catalog into the folder that it is written to."""
    folder.mkdir(exist_ok=True)
    (folder / "events.json").write_text(json.dumps(schema))
    manifest = {"name": "demo", "version": "1", "source": "events.json", **manifest}
    (folder / "catalog.json").write_text(json.dumps(manifest))
    return jobs.render(jobs.Target("go", ".", ".", package=package), folder)


def reply(folder, **more):
    kinds = [
        kind("start", n=INTEGER),
        kind("open", n=INTEGER, id=STRING, role=STRING),
        kind("delta", n=INTEGER, id=STRING, role=STRING, text=STRING),
        kind("close", n=INTEGER, id=STRING, whole=STRING),
        kind("stop", n=INTEGER),
        kind('odd `"\\ */', n=INTEGER),
    ]
    block = {"in": "run", "key": "/id", "order": "open delta* close", "match": "/role"}
    block["join"] = {"parts": "/text", "equals": "/whole"}
    scopes = {"run": {"order": "start block* stop"}, "block": block}
    return rendered(
        folder,
        {"oneOf": kinds},
        envelopes={"main": {"kind": "type"}},
        framing={"event": "required", "sentinel": "[END]"},
        stream={"sequence": {"field": "n", "from": 0}, "scopes": scopes},
        **more,
    )


def named(folder):
    types = {"Few": record(a=INTEGER), "Many": record(a=INTEGER, b=INTEGER)}
    types["Value"] = {"anyOf": [{"$ref": f"#/$defs/{name}"} for name in types]}
    types["Large"] = record(["hash", "c"], hash={**INTEGER, "format": "uint64"}, c={"const": 1e20})
    holder = record(value={"$ref": "#/$defs/Value"}, large={"$ref": "#/$defs/Large"})
    holder["properties"]["counts"] = {"type": "object", "additionalProperties": INTEGER}
    data = {"log": STRING, "step": INTEGER, "of": holder}
    kinds = [record(["event", "data"], event={"const": k}, data=v) for k, v in data.items()]
    manifest = {"envelopes": {"main": {"kind": "event"}}, "framing": {"event": "kind"}}
    return rendered(folder, {"oneOf": kinds, "$defs": types}, **manifest)


def rpc(folder):
    schema = {
        "properties": {"jsonrpc": {"const": "2.0"}, "id": INTEGER},
        "anyOf": [
            record(["method"], method={"enum": ["add", "log"]}),
            record(["result"], result={}),
        ],
        "$defs": {"Writer": record(["sum"], sum=INTEGER), "Text": {"type": ["string", "null"]}},
    }
    cases = {"add": "#/$defs/Writer", "log": "#/$defs/Text"}
    request = {"key": "/id", "duplex": True, "order": "call result", "events": {"call": "*"}}
    request["match"] = {"field": "/result", "opener": "/method", "cases": cases}
    return rendered(folder, schema, stream={"scopes": {"request": request}})


@pytest.mark.slow
def test_the_contract_is_kept(tmp_path):
    output.write([each(tmp_path / each.__name__) for each in (reply, named, rpc)])
    (tmp_path / "go.mod").write_text("module example\n\ngo 1.18\n")
    shutil.copy(Path(__file__).with_name("go_sdk_test.go"), tmp_path)
    assert run(require("gofmt"), "-d", ".", cwd=tmp_path) == ""
    assert run(require("go"), "test", ".", cwd=tmp_path).startswith("ok")


@pytest.fixture(scope="module")
def findings_of(tmp_path_factory):
    """Return a function that gives the findings of each call, for each stream of a catalog."""
    folder = tmp_path_factory.mktemp("verifiers")
    names = ["ag-ui", "ai-sdk", "codex"]
    commands = dict(zip(names, stream_adapters("go", names, folder), strict=True))

    def findings(name, streams):
        text = "".join(f"{line}\n" for lines in streams for line in (*lines, ""))
        answers = iter(run(*commands[name], "verifier", cwd=folder, input=text).splitlines())
        calls = (range(len(lines) + 1) for lines in streams)
        return [[json.loads(next(answers).removeprefix("ok ")) for _ in each] for each in calls]

    return findings


@pytest.mark.slow
@pytest.mark.parametrize("path", outside("protocols/order/*.jsonl"), ids=lambda path: path.stem)
def test_the_first_refusal_is_that_of_the_protocols_own_code(findings_of, path):
    cases = [json.loads(line) for line in path.read_text().splitlines()]
    streams = [list(map(json.dumps, case["events"])) for case in cases]
    for case, (*pushes, _) in zip(cases, findings_of(path.stem, streams), strict=True):
        errors = [n for n, each in enumerate(pushes) if any(f["severity"] == "error" for f in each)]
        assert next(iter(errors), None) == case["first_error"], case["name"]


@pytest.mark.slow
def test_a_lost_or_repeated_event_gets_the_findings_that_python_gives(findings_of):
    package = importlib.import_module("runwire.events.codex")
    lines = (EXAMPLES / "streams/codex.jsonl").read_text().splitlines()
    streams = [lines[:n] + lines[n + 1 :] for n in range(len(lines))]
    streams += [lines[: n + 1] + lines[n:] for n in range(len(lines))]
    for stream, found in zip(streams, findings_of("codex", streams), strict=True):
        verifier = package.Verifier()
        expected = [*(verifier.push(package.decode(line)) for line in stream), verifier.end()]
        assert found == [[each._asdict() for each in call] for call in expected]


def test_go_mod_states_the_version(tmp_path):
    output.write([reply(tmp_path, package="example.com/demo", version="1.2")])
    assert "\nmodule example.com/demo\n" in (tmp_path / "go.mod").read_text()
    assert reply(tmp_path, package="example.com/demo", version="1.2").lagging_versions() == {}
    later = reply(tmp_path, package="example.com/demo", version="3")
    assert list(later.lagging_versions().values()) == ["3.0.0"]
    assert "has to end in /v3" in later.text_of("go.mod")


@pytest.mark.parametrize("name", ["", "../x", "a b", "a//b", "a\nreplace b", "std"])
def test_a_name_that_is_no_module_path_is_refused(tmp_path, name):
    with pytest.raises(RunwireError, match="name of a Go module"):
        reply(tmp_path, package=name)


@pytest.mark.slow
def test_the_example_of_a_modules_readme_runs_in_another_module(tmp_path):
    output.write([reply(tmp_path / "out", package=MODULE, version="2.1")])
    assert run(require("gofmt"), "-d", ".", cwd=tmp_path) == ""
    user = tmp_path / "elsewhere"
    user.mkdir()
    (user / "go.mod").write_text(
        f"module user\n\ngo 1.18\n\nrequire {MODULE} v2.1.0\n\nreplace {MODULE} => ../out\n"
    )
    example = (tmp_path / "out/README.md").read_text().partition("```go\n")[2].partition("```")[0]
    (user / "main.go").write_text(example)
    (user / "about.go").write_text(
        f'package main\nimport ("encoding/json"; "fmt"; "{MODULE}")\nfunc init() {{\n'
        "fmt.Println(jobevents.CatalogVersion, json.Valid([]byte(jobevents.CatalogSchema))) }"
    )
    printed = run(require("go"), "run", ".", cwd=user, input='{"type":"start","n":0}')
    assert printed.startswith("2.1 true\nstart []\n[event 1: ")
    assert "missing-end" in printed
