"""`--package`: a project that can be published, whose project files belong to the user."""

import json
import re
import sys
import tomllib

import pytest

from runwire.errors import RunwireError
from runwire_cli.generate import apply
from runwire_generator import jobs, output
from tests.generator.targets.toolchains import mypy, run
from tests.support import cli, record

DESCRIPTION = 'Says "hi" \\ <b>{x}</b>'
LANGUAGES = {
    "pyproject.toml": "python",
    "package.json": "typescript",
    "Cargo.toml": "rust",
    "go.mod": "go",
}
PROGRAM = """
from importlib import metadata, resources

from runwire_demo import Kind, Reader, Verifier, Writer, kind_of

data = Writer().write({"type": "start"})
verifier = Verifier()
for event in Reader(data):
    print(kind_of(event) == Kind.START, verifier.push(event), verifier.end()[0].rule)
files = resources.files("runwire_demo")
print(metadata.version("runwire-demo"), (files / "py.typed").is_file())
print((files / "schema.json").is_file())
"""


def rendered(folder, version="1.2", name="runwire-demo", language="python"):
    (folder / "events.json").write_text(json.dumps(record(type={"enum": ["start", "stop"]})))
    manifest = {"name": "demo", "version": version, "description": DESCRIPTION}
    manifest |= {"source": "events.json", "envelopes": {"main": {"kind": "type"}}}
    manifest["stream"] = {"scopes": {"run": {"order": "start stop"}}}
    (folder / "catalog.json").write_text(json.dumps(manifest))
    return jobs.render(jobs.Target(language, "out", ".", package=name), folder)


def test_project_files_are_left_alone_and_a_lagging_version_is_reported(tmp_path):
    output.write([rendered(tmp_path)])
    pyproject = tmp_path / "out/pyproject.toml"
    assert tomllib.loads(pyproject.read_text())["project"]["description"] == DESCRIPTION
    assert "<b>" not in (tmp_path / "out/README.md").read_text()
    assert (
        json.loads((tmp_path / "out/src/runwire_demo/schema.json").read_text())["title"] == "demo"
    )
    pyproject.write_text(mine := '[project]\nname = "mine"\nversion = "1.9.post1"\n')
    assert rendered(tmp_path).version_findings() == {}
    output.write([rendered(tmp_path, "1.10")])
    options = ["--lang", "python", "--out", "out", "--package", "runwire-demo", "--check"]
    done = cli("generate", ".", *options, cwd=tmp_path)
    assert (done.returncode, pyproject.read_text()) == (1, mine)
    assert done.stdout.endswith("its version is behind the catalog's; change it to 1.10.0\n")


@pytest.mark.parametrize(
    "text", ['[tool.poetry]\nversion = "0.1.0"', '[project]\nversion = "1.2.0.dev1"']
)
def test_a_version_lags_however_it_is_stated(tmp_path, text):
    output.write([rendered(tmp_path)])
    (pyproject := tmp_path / "out/pyproject.toml").write_text(text)
    assert rendered(tmp_path).version_findings()[pyproject].message.endswith("change it to 1.2.0")


def generate_with(folder, name, content, capsys):
    """Return the exit code, output and notes for a user's file: with `--check`, and without."""
    files = rendered(folder, language=LANGUAGES[name])
    output.write([files])
    path = folder / "out" / name
    path.unlink()
    path.mkdir() if content is None else path.write_bytes(content)
    results = [(apply([files], check), *capsys.readouterr()) for check in (True, False)]
    assert content is None or path.read_bytes() == content
    return results


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("pyproject.toml", b'[project]\nversion = "9\n', "not valid TOML: .*line 2"),
        ("pyproject.toml", "[project]".encode("utf-16"), "UTF-16"),
        ("pyproject.toml", None, "not a file"),
        ("Cargo.toml", b"[package]\n[package]\n", "not valid TOML: .*line 2"),
        ("package.json", b'{\n"version": "9.0.0",}', "not valid JSON: .*line 2"),
        ("package.json", b"", "not valid JSON"),
        ("package.json", b"[]", "not a JSON object"),
        pytest.param("package.json", b"[" * 100_000, "nests too deeply", id="deep"),
        ("go.mod", b"// Version: v9.0.0\n<<<<<<< HEAD\nmodule a\n", "line 2 is no directive"),
        ("go.mod", b"module a\nrequire (\n\tb v1.0.0\n", "line 2 is never closed"),
        ("go.mod", b"", 'no "module" line'),
    ],
)
def test_a_project_file_that_cannot_be_parsed_fails_the_check(
    tmp_path, capsys, name, content, cause
):
    (code, out, _), (code_of_writing, _, notes) = generate_with(tmp_path, name, content, capsys)
    assert (code, code_of_writing, notes) == (1, 0, f"note: {out}")
    assert out.startswith(f"{tmp_path / 'out' / name}: its version cannot be checked: ")
    assert re.search(cause, out)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("pyproject.toml", b'[project]\ndynamic = ["version"]\n'),
        ("pyproject.toml", b"project = 1\n"),
        ("Cargo.toml", b"[package]\nversion.workspace = true\n"),
        ("package.json", b'\xef\xbb\xbf{"private": true}'),
        ("go.mod", b"module a // b\r\n\r\nrequire(\r\n\tb.c/d v1.0.0\r\n) // e\r\ntool ()\r\n"),
    ],
)
def test_a_project_file_without_a_version_passes_with_a_note(tmp_path, capsys, name, content):
    (code, _, notes), (_, _, notes_of_writing) = generate_with(tmp_path, name, content, capsys)
    assert (code, notes_of_writing) == (0, "")
    assert f"{name}: its version is not checked" in notes


def test_a_project_that_would_still_build_its_old_name_is_refused(tmp_path):
    output.write([rendered(tmp_path, name="one")])
    with pytest.raises(RunwireError, match="one: has this project's code under another name"):
        output.write([rendered(tmp_path, name="two")])
    assert not (tmp_path / "out/src/two").exists()


@pytest.mark.parametrize("name", ["", "../x", 'a"b', "class", "json"])
def test_a_name_that_cannot_be_imported_is_refused(tmp_path, name):
    with pytest.raises(RunwireError, match="name"):
        rendered(tmp_path, name=name)


@pytest.mark.parametrize(
    ("stated", "version"),
    [("v2", "2.0.0"), ("2024-06-01", "2024.6.1"), ("2-beta1", "2.0.0-beta.1"), ("next", "0.0.0")],
)
def test_the_version_is_the_catalogs(tmp_path, stated, version):
    pyproject = rendered(tmp_path, stated).text_of("pyproject.toml")
    assert tomllib.loads(pyproject)["project"]["version"] == version


@pytest.mark.slow
@pytest.mark.parametrize("language", ["python", "pydantic"])
def test_a_python_package_is_built_installed_and_used(tmp_path, language):
    output.write([rendered(tmp_path, "2.1", language=language)])
    needs = tomllib.loads((tmp_path / "out/pyproject.toml").read_text())["project"]["dependencies"]
    assert any(each.startswith("pydantic") for each in needs) == (language == "pydantic")
    pip, site = [sys.executable, "-m", "pip", "--quiet"], tmp_path / "elsewhere"
    run(*pip, "wheel", "--no-deps", "--wheel-dir", "dist", "./out", cwd=tmp_path)
    install = ["install", "--no-index", "--no-deps", "--target", site]
    run(*pip, *install, *tmp_path.glob("dist/*.whl"), cwd=tmp_path)
    (site / "main.py").write_text(PROGRAM)
    mypy(site, "main.py")
    printed = run(sys.executable, *([] if needs else ["-S"]), "main.py", cwd=site)
    assert printed == "True [] missing-end\n2.1.0 True\nTrue\n"
