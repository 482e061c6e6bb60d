import json
import os
import subprocess
from pathlib import Path

import pytest

from runwire import workers
from tests.support import EXAMPLES, cli, copy_catalog, record, write_json

CLEAN = EXAMPLES / "streams/codex.jsonl"
WRITERS = [
    f"convert {CLEAN} --out PATH",
    f"infer {CLEAN} --out PATH",
    f"infer {CLEAN} --extend codex --out PATH",
    "generate codex --lang go --out PATH",
    "docs codex --out PATH",
    "docs codex --site --out PATH",
]


def refusal(command, path, folder):
    done = cli(*command.replace("PATH", path).split(), cwd=folder)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    return done.stderr


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize("path", ["loop", "loop/inner"])
def test_a_looping_link_gets_a_message(tmp_path, command, path):
    (tmp_path / "loop").symlink_to("loop")
    assert "loop" in refusal(command, path, tmp_path).removeprefix(f"runwire: {path}")
    assert (tmp_path / "loop").is_symlink()


def test_a_loop_inside_a_folder_gets_a_message(tmp_path):
    (tmp_path / "index.md").write_text("# Manual")
    (tmp_path / "again").symlink_to(".")
    assert "again: a link leads round" in refusal("docs --site --manual . --out o", "", tmp_path)
    (tmp_path / "index.md").unlink()
    (tmp_path / "a.jsonl").symlink_to("a.jsonl")
    assert "a.jsonl" in refusal("validate .", "", tmp_path)


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    catalog = copy_catalog("codex", tmp_path_factory.mktemp("deep") / "c")
    (catalog / "index.md").write_text("# Manual")
    subprocess.run(["mkdir", "-p", "kinds/" + "d/" * 1100], cwd=catalog, check=True)
    yield catalog.parent
    subprocess.run(["rm", "-r", catalog.parent], check=True)  # Too deep for pytest's own clean-up.


@pytest.mark.parametrize(
    "command",
    [
        "validate c",
        "summary c",
        "schema c",
        "docs codex --site --manual c --out o",
        f"docs codex --out {'e/' * 1100}",
    ],
    ids=lambda command: command[:20],
)
@pytest.mark.slow
def test_folders_a_thousand_deep_get_a_message(deep, command):
    assert " deep" in refusal(command, "", deep)


@pytest.mark.parametrize("name", ["::error::x", "  ::stop-commands::x", ":", "a ##[error]x"])
def test_a_file_name_is_no_workflow_command(tmp_path, name):
    (tmp_path / name).write_bytes(CLEAN.read_bytes()[:-9] + b"\n")
    write_json(tmp_path / f"{name}.json", record())
    commands = [
        ["validate", name],
        ["validate", name, "--format", "json"],
        ["summary", name],
        ["lint", f"{name}.json"],
        ["generate", "codex", "--lang", "go", "--out", f"{name}.d", "--check"],
    ]
    for command in commands:
        done = cli(*command, cwd=tmp_path)
        lines = (done.stdout + done.stderr).splitlines()
        assert lines[1:]
        assert not [line for line in lines if line.lstrip().startswith("::") or "##[" in line]
    assert json.loads(cli(*commands[1], cwd=tmp_path).stdout)["streams"][0]["path"] == name


def test_files_come_in_the_order_of_their_text(tmp_path):
    names = ["B.jsonl", "a-1.jsonl", "a/z.jsonl", "a0.jsonl", "b.jsonl"]
    (tmp_path / "a").mkdir()
    for name in names:
        (tmp_path / name).write_bytes(CLEAN.read_bytes())
    streams = json.loads(cli("validate", "--format", "json", ".", cwd=tmp_path).stdout)["streams"]
    assert [Path(stream["path"]).as_posix() for stream in streams] == names


def test_windows_gets_no_more_workers_than_it_can_wait_for(monkeypatch):
    from concurrent.futures import ThreadPoolExecutor

    asked = []

    def pool(jobs, **_):
        asked.append(jobs)
        return ThreadPoolExecutor(1)

    monkeypatch.setattr("runwire.worker_pool.WorkerPool", pool)
    monkeypatch.setattr(workers, "PARALLEL_BYTES", 0)
    monkeypatch.setattr(workers.sys, "platform", "win32")
    with workers.local_workers([os.fspath(CLEAN)] * 100, 128):
        assert asked == [61]
