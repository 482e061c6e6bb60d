"""The verifier, reader, writer and module of generated Go packages."""

import importlib
import json
import shutil
from pathlib import Path

import pytest

from runwire.errors import RunwireError
from runwire_generator import jobs, output
from tests.generator.targets import sdk_catalogs
from tests.generator.targets.toolchains import run, stream_adapters
from tests.support import EXAMPLES, outside, require

MODULE = "example.com/acme/job-events/v2"


def module(folder, name, **manifest):
    source = sdk_catalogs.reply(folder, **manifest)
    return jobs.render(jobs.Target("go", "out", source, package=name), folder)


@pytest.mark.slow
def test_the_contract_is_kept(tmp_path):
    for name in ("reply", "named", "rpc", "tokens"):
        source = getattr(sdk_catalogs, name)(tmp_path / "catalogs")
        output.write([jobs.render(jobs.Target("go", name, source), tmp_path)])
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
    output.write([module(tmp_path, "example.com/demo", version="1.2")])
    assert "\nmodule example.com/demo\n" in (tmp_path / "out/go.mod").read_text()
    assert module(tmp_path, "example.com/demo", version="1.2").lagging_versions() == {}
    later = module(tmp_path, "example.com/demo", version="3")
    assert list(later.lagging_versions().values()) == ["3.0.0"]
    assert "has to end in /v3" in later.text_of("go.mod")


@pytest.mark.parametrize("name", ["", "../x", "a b", "a//b", "a\nreplace b", "std"])
def test_a_name_that_is_no_module_path_is_refused(tmp_path, name):
    with pytest.raises(RunwireError, match="name of a Go module"):
        module(tmp_path, name)


@pytest.mark.slow
def test_the_example_of_a_modules_readme_runs_in_another_module(tmp_path):
    output.write([module(tmp_path, MODULE, version="2.1")])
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
