"""The verifier, reader, writer and package of generated TypeScript."""

import json
import os
import shutil
from pathlib import Path

import pytest

from runwire.errors import RunwireError
from runwire_generator import jobs, output
from tests.generator.targets.sdk_catalogs import DESCRIPTION, named, reply, rpc, tokens
from tests.generator.targets.toolchains import run
from tests.support import ROOT, require, write_json

NEW_NODE = ROOT / "build/node24/node_modules/.bin/node"
STRICTEST = [
    *("--strict", "--noUnusedLocals", "--noUnusedParameters", "--noUncheckedIndexedAccess"),
    *("--exactOptionalPropertyTypes", "--noImplicitOverride", "--noImplicitReturns"),
    *("--erasableSyntaxOnly", "--verbatimModuleSyntax", "--target", "es2020"),
    *("--module", "nodenext"),
]
BUILT_IN = ["acp", "ag-ui", "ai-sdk", "claude-code", "productize"]
RUN_CHECKS = """
import { checks } from "./main.mjs";
for (const [name, check] of Object.entries(checks)) {
  await Promise.resolve().then(check).then(() => console.log("ok"), (e) => console.log(name, e));
}
"""
USE_PACKAGE = """
import { Kind, Reader, Verifier, Writer, kindOf } from "@acme/reply";

const verifier = new Verifier();
for await (const event of new Reader(new Writer().write({ type: "start" }))) {
  console.log(kindOf(event) === Kind.START, verifier.push(event), verifier.end()[0]?.rule);
}
"""


def packaged(folder, name="@acme/reply", **manifest):
    source = reply(folder, **manifest)
    return jobs.render(jobs.Target("typescript", "out", source, package=name), folder)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Compiled bindings, each in a folder of its name, beside the checks that use them."""
    compiler, folder = require("tsc"), tmp_path_factory.mktemp("typescript")
    own = {make.__name__: make(folder / "catalogs") for make in (reply, named, rpc, tokens)}
    sources = own | {name: name for name in BUILT_IN}
    output.write(
        [jobs.render(jobs.Target("typescript", *each), folder) for each in sources.items()]
    )
    write_json(folder / "package.json", {"type": "module"})
    shutil.copy(Path(__file__).with_name("typescript_sdk.mts"), folder / "main.mts")
    run(compiler, *STRICTEST, "main.mts", *(f"{name}/index.ts" for name in sources), cwd=folder)
    return folder


@pytest.mark.slow
def test_the_sdk_keeps_its_contract(project):
    printed = run(require("node"), "--input-type=module", "-e", RUN_CHECKS, cwd=project)
    assert set(printed.splitlines()) == {"ok"}, printed


@pytest.mark.slow
def test_node_runs_the_source_as_it_is(tmp_path):
    if not NEW_NODE.exists():
        stop = pytest.fail if os.environ.get("RUNWIRE_REQUIRE_TOOLS") else pytest.skip
        stop("Node 24 is not installed: see `npm install` in .ci/run")
    output.write([packaged(tmp_path)])
    (tmp_path / "main.mts").write_text(USE_PACKAGE.replace("@acme/reply", "./out/src/index.ts"))
    assert run(NEW_NODE, "main.mts", cwd=tmp_path) == "true [] missing-end\n"


@pytest.mark.slow
def test_a_package_is_built_installed_and_used(tmp_path):
    compiler, npm = require("tsc"), [require("npm"), "--offline", "--silent"]
    output.write([packaged(tmp_path)])
    elsewhere = write_json(tmp_path / "elsewhere/package.json", {"type": "module"}).parent
    run(*npm, "pack", "--pack-destination", tmp_path, cwd=tmp_path / "out")
    shutil.rmtree(tmp_path / "out")
    run(*npm, "install", "--no-audit", tmp_path / "acme-reply-1.2.0.tgz", cwd=elsewhere)
    (elsewhere / "main.ts").write_text(USE_PACKAGE)
    run(
        compiler, "--strict", "--target", "es2022", "--module", "nodenext", "main.ts", cwd=elsewhere
    )
    assert run("node", "main.js", cwd=elsewhere) == "true [] missing-end\n"
    title = "require('@acme/reply/schema.json').title"
    assert run("node", "--print", title, cwd=elsewhere) == "demo\n"


def test_the_manifest_holds_the_users_text_and_then_belongs_to_them(tmp_path):
    output.write([packaged(tmp_path)])
    manifest = tmp_path / "out/package.json"
    assert json.loads(manifest.read_text())["description"] == DESCRIPTION
    assert packaged(tmp_path, version="2.2").version_findings()[manifest].message.endswith(" 2.2.0")


@pytest.mark.parametrize("name", ["", "../x", "Big", "@scope", "events"])
def test_a_name_that_npm_or_node_would_not_take_is_refused(tmp_path, name):
    with pytest.raises(RunwireError, match="name"):
        packaged(tmp_path, name)
