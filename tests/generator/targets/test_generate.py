import sys

import pytest

from runwire.errors import RunwireError
from runwire_generator import jobs
from tests.support import cli, record, write_catalog

STRING = {"type": "string"}


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def project(tmp_path):
    write_catalog(
        tmp_path / "catalog", {"a": record(x={"$ref": "../types/t.json"})}, {"t": record(y=STRING)}
    )
    (tmp_path / "runwire.toml").write_text(
        '[[targets]]\ncatalog = "catalog"\nlang = "go"\nout = "out"\n'
    )
    assert cli("generate", cwd=tmp_path).returncode == 0
    return tmp_path


def test_check_finds_stale_missing_and_left_over_files_and_writes_nothing(project):
    out = project / "out"
    assert cli("generate", "--check", cwd=project / "catalog").returncode == 0
    (out / "mine.go").write_text("package out\n")
    (out / "parse.go").rename(out / "old.go")
    (project / "catalog/types/t.json").write_text('{"type": "object", "properties": {"z": {}}}')
    before = snapshot(out)
    done = cli("generate", "--check", cwd=project)
    assert done.returncode == 1
    assert done.stdout.splitlines()[:-1] == [
        "out/old.go: left over",
        "out/parse.go: missing",
        "out/types.go: stale",
    ]
    assert snapshot(out) == before
    cli("generate", cwd=project)
    assert cli("generate", "--check", cwd=project).returncode == 0
    assert (out / "mine.go").exists()
    assert not (out / "old.go").exists()


def test_a_foreign_file_stops_the_whole_run(project):
    (project / "out/types.go").write_text("package mine\n")
    (project / "out/codec.go").unlink()
    before = snapshot(project / "out")
    done = cli("generate", cwd=project)
    assert (done.returncode, snapshot(project / "out")) == (2, before)
    assert "types.go: will not overwrite" in done.stderr


@pytest.mark.parametrize(
    "schema",
    [
        {"not": STRING},
        {"additionalProperties": False, "oneOf": [record(["p"], p=STRING)], "type": "object"},
    ],
    ids=["no type", "no value"],
)
def test_plain_json_is_reported_and_strict_refuses_it(project, schema):
    before = snapshot(project / "out")
    write_catalog(project / "catalog", {"a": record(x=schema, y=STRING)})
    done = cli("generate", "--strict", cwd=project)
    assert (done.returncode, snapshot(project / "out")) == (2, before)
    assert "kinds/a.json#/properties/x: " in done.stderr
    done = cli("generate", cwd=project)
    assert (done.returncode, done.stderr.count("kinds/a.json#/properties/x: ")) == (0, 1)
    assert "X json.RawMessage" in (project / "out/events.go").read_text()
    assert "kinds/a.json#/properties/x" in cli("lint", project / "catalog").stdout


def test_pydantic_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "datamodel_code_generator", None)
    with pytest.raises(RunwireError, match=r"pip install 'runwire\[pydantic\]'"):
        jobs.render(jobs.Target("pydantic", "out", "codex"), tmp_path)


def test_settings_in_pyproject_are_checked(tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        '[tool.runwire]\ntargets = [{lang = "cobol", out = "x"}]\n'
    )
    done = cli("generate", cwd=tmp_path)
    assert done.returncode == 2
    assert "targets[0].lang" in done.stderr


def test_a_file_that_only_mentions_the_mark_is_not_ours(project):
    mark = (project / "out/types.go").read_text().splitlines()[0]
    for name, text in {"a.go": f'const M = "{mark}"', "b.go": f"{mark} Or so they say."}.items():
        (project / "out" / name).write_text(text)
    assert cli("generate", "--check", cwd=project).returncode == 0


def test_a_copy_of_a_generated_file_is_left_alone(project):
    copies = [project / "out" / name for name in ("types.go.orig", "types.backup.go")]
    for copy in copies:
        copy.write_bytes((project / "out/types.go").read_bytes())
    assert cli("generate", cwd=project).returncode == 0
    assert all(copy.exists() for copy in copies)


@pytest.mark.slow
def test_a_nested_reference_is_left_alone(tmp_path):
    for catalog, out in [("gemini-cli", "ref"), ("codex", "ref/in"), ("codex", "ref/a/b")]:
        cli("docs", catalog, "--out", tmp_path / out)
    inner = [*tmp_path.glob("ref/in/**/*.md"), *tmp_path.glob("ref/a/**/*.md")]
    assert cli("docs", "codex", "--out", tmp_path / "ref").returncode == 0
    assert inner and all(path.exists() for path in inner)
    assert not list(tmp_path.glob("ref/gemini-cli/**/*.md"))
    cli("docs", "codex", "--out", tmp_path / "ref/gemini-cli")
    assert "holds another reference" in cli("docs", "--out", tmp_path / "ref").stderr


def test_two_targets_cannot_share_a_file(tmp_path):
    target = '[[targets]]\ncatalog = "codex"\nlang = "docs"\nout = "{}"\n'
    (tmp_path / "runwire.toml").write_text(target.format("ref") + target.format("ref/codex"))
    assert "two targets would write" in cli("generate", cwd=tmp_path).stderr
    assert not (tmp_path / "ref").exists()


@pytest.mark.parametrize(
    ("options", "link"),
    [([], "index.md"), ([], "codex"), (["--site"], "404.html"), (["--site"], ".runwire-site")],
)
def test_the_target_of_a_link_is_never_changed(tmp_path, options, link):
    out, mine = tmp_path / "out", tmp_path / "mine"
    cli("docs", "codex", *options, "--out", out)
    (out / link).rename(mine)
    (out / link).symlink_to(mine)
    file = mine / "index.md" if mine.is_dir() else mine
    file.write_text(edited := file.read_text() + "\nMine now.")
    done = cli("docs", "codex", *options, "--out", out)
    assert (done.returncode, file.read_text()) == (2, edited)
    assert "is a link" in done.stderr
