import pytest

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
    ("kinds", "words"),
    [
        (
            {"a": record(**{"x-y": STRING, "x_y": STRING})},
            "kinds/a.json#/properties/x_y: the fields",
        ),
        ({"a.b": record(), "a_b": record()}, "kinds/a_b.json: this and kinds/a.b.json"),
        ({"a": record(x={"type": "array", "prefixItems": [STRING]})}, "/properties/x/prefixItems"),
        ({"a": record(x={"oneOf": [record(p=STRING), record(q=STRING)]})}, "/properties/x/oneOf"),
        ({"a": {**record(p=STRING), "additionalProperties": STRING}}, "/additionalProperties"),
        (
            {"a": {**record(), "if": {"required": ["p"]}, "then": record(q=STRING)}},
            "kinds/a.json#/then",
        ),
    ],
)
def test_what_cannot_be_expressed_stops_with_its_place(project, kinds, words):
    before = snapshot(project / "out")
    write_catalog(project / "catalog", kinds)
    done = cli("generate", cwd=project)
    assert (done.returncode, snapshot(project / "out")) == (2, before)
    assert words in done.stderr


def test_settings_in_pyproject_are_checked(tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        '[tool.runwire]\ntargets = [{lang = "rust", out = "x"}]\n'
    )
    done = cli("generate", cwd=tmp_path)
    assert done.returncode == 2
    assert "targets[0].lang" in done.stderr
