"""The verifier, reader, writer and module of generated Go packages."""

import shutil
from pathlib import Path

import pytest

from runwire.errors import RunwireError
from runwire_generator import jobs, output
from tests.generator.targets import sdk_catalogs
from tests.generator.targets.toolchains import run
from tests.support import require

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


def test_go_mod_states_the_version(tmp_path):
    output.write([module(tmp_path, "example.com/demo", version="1.2")])
    assert "\nmodule example.com/demo\n" in (tmp_path / "out/go.mod").read_text()
    assert module(tmp_path, "example.com/demo", version="1.2").version_findings() == {}
    later = module(tmp_path, "example.com/demo", version="3")
    assert later.version_findings()[tmp_path / "out/go.mod"].message.endswith(" 3.0.0")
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
