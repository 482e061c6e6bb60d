"""The verifier, reader, writer and crate of generated Rust. The checks are in rust_sdk.rs."""

import re
import tomllib
from pathlib import Path

import pytest

from runwire.errors import RunwireError
from runwire_generator import jobs, output
from tests.generator.targets.sdk_catalogs import DESCRIPTION, named, reply, rpc, tokens
from tests.generator.targets.toolchains import CARGO_TOML, cargo, run
from tests.support import ROOT

SOURCE = Path(__file__).with_name("rust_sdk.rs").read_text()


def crate(folder, name="reply-events", **manifest):
    source = reply(folder, join={"json": "prefix"}, **manifest)
    return jobs.render(jobs.Target("rust", "crate", source, package=name), folder)


@pytest.mark.parametrize("name", ["", "../x", 'a"b', "1a", "fn", "std", "serde-json", "a" * 65])
def test_a_name_that_no_crate_can_have_is_refused(tmp_path, name):
    with pytest.raises(RunwireError, match="name"):
        crate(tmp_path, name)


def test_the_manifest_has_the_catalogs_version_and_text(tmp_path):
    output.write([crate(tmp_path, "My-Events")])
    manifest = tomllib.loads((tmp_path / "crate/Cargo.toml").read_text())
    package = manifest["package"]
    assert (package["version"], package["description"]) == ("1.2.0", DESCRIPTION)
    assert (package["edition"], package["rust-version"]) == ("2021", "1.75")
    assert manifest["lib"]["name"] == "my_events"
    [finding] = crate(tmp_path, version="1.10").version_findings().values()
    assert finding.message.endswith(" 1.10.0")


@pytest.mark.slow
def test_a_crate_is_packed_and_used_from_another(tmp_path):
    """Clippy also refuses what is newer than the crate's `rust-version`."""
    user, source = tmp_path / "user", tmp_path / "crate"
    modules = [jobs.Target("rust", each.__name__, each(tmp_path)) for each in (named, rpc, tokens)]
    output.write([crate(tmp_path), *(jobs.render(each, user / "src") for each in modules)])
    (source / "examples").mkdir()
    example = re.search(r"(?s)```rust\n(.*?)```", (source / "README.md").read_text())[1]
    (source / "examples/readme.rs").write_text(example)
    shared = ["--quiet", "--target-dir", ROOT / "build/cargo"]
    run("cargo", "clippy", *shared, "--lib", "--examples", "--", "--deny", "warnings", cwd=source)
    run("cargo", "package", "--quiet", "--no-verify", "--target-dir", "target", cwd=source)
    run("tar", "-xf", source / "target/package/reply-events-1.2.0.crate", cwd=tmp_path)
    assert (tmp_path / "reply-events-1.2.0/src/schema.json").is_file()

    needs = 'serde = { version = "1", features = ["derive"] }\n'
    needs += 'reply-events = { path = "../reply-events-1.2.0" }'
    command = cargo(user, SOURCE, CARGO_TOML.replace('serde = "1"', needs))
    checks = re.findall(r'"(\w+)" => \1\(\)', SOURCE)
    assert checks
    for check in checks:
        assert run(*command, check, cwd=user) == "passed\n"
