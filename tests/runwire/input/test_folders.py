"""Each file of a folder is read, or counted as skipped."""

import gzip
import json
import os
import warnings

import pytest

import runwire
from tests.support import EXAMPLES, cli, example, jsonl, record, write_json

UUID = "5d1c0a7e-9b3f-4c68-a2e4-d6f8091b3c57"
CLAUDE_LOG = next((EXAMPLES / "claude-home").rglob("*.jsonl")).read_bytes()
STREAM = jsonl(example("codex"))
GEMINI_LOG = jsonl(
    [
        {"sessionId": "nightly", "projectHash": "h", "startTime": "2026-03-13T10:00:00Z"},
        {"id": "1", "timestamp": "2026-03-13T10:00:01Z", "type": "gemini", "content": "Done."},
    ]
)


def make(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def found_in(folder, catalog=None):
    """Return the catalog of each file that is read, and the warnings."""
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        reports = list(runwire.validate_many([folder], catalog))
    read = {os.path.relpath(report.path, folder): report.catalog for report in reports}
    return read, [str(each.message).replace(f"{folder}/", "") for each in told]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("sub/b.NDJSON", STREAM),
        ("b.json", STREAM),
        ("b.json", b"Starting.\n" + STREAM),
        ("b.json.gz", gzip.compress(STREAM)),
        ("b.json", json.dumps(example("codex"), indent=2).encode()),
        ("b.json", json.dumps(example("claude-code")[-1], indent=2).encode()),
        ("b.json", STREAM[:20]),
        ("b.sse", b"data: " + STREAM.replace(b"\n", b"\n\ndata: ") + b"[DONE]\n"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_stream_is_read(tmp_path, name, content):
    read, told = found_in(make(tmp_path, {"a.jsonl": STREAM, name: content}))
    assert (list(read), told) == (["a.jsonl", name], [])


@pytest.mark.parametrize(
    "content",
    [
        b'{\n  "name": "shop",\n  "type": "module"\n}\n',
        b'[{"id": 1}, {"id": 2}]',
        b'// Settings\n{"a": 1}\n{"b": 2}\n',
        b"[1, 2]",
        b"",
    ],
)
def test_other_files_are_counted_and_json_is_named_first(tmp_path, content):
    make(tmp_path, {"a.jsonl": STREAM, "README.md": b"# Runs", "z.json": content})
    os.mkfifo(tmp_path / "zz.jsonl")
    read, [told] = found_in(tmp_path)
    assert list(read) == ["a.jsonl"]
    assert told.startswith("skipped 3 files") and "first z.json;" in told


def test_a_named_catalog_knows_its_streams_from_its_schema(tmp_path):
    kinds = [record(["type"], type={"const": name}) for name in "ab"]
    schema = write_json(tmp_path / "schema.json", {"oneOf": kinds})
    make(tmp_path, {"one.json": b'{"type": "a"}', "wrong.json": jsonl([{"n": 1}, {"n": 2}])})
    read, [told] = found_in(tmp_path, schema)
    assert list(read) == ["one.json", "wrong.json"] and "first schema.json;" in told


def test_each_linked_folder_is_read_once(tmp_path):
    make(tmp_path, {"runs/real/a.jsonl": STREAM, "far/b.jsonl": STREAM, "outside.jsonl": STREAM})
    links = {"again": "real", "here": ".", "x": "../far", "y": "../far", "up": ".."}
    for name, target in links.items():
        (tmp_path / "runs" / name).symlink_to(target)
    (tmp_path / "far/back").symlink_to("../runs")
    read, [told] = found_in(tmp_path / "runs")
    assert list(read) == ["real/a.jsonl", "x/b.jsonl"]
    assert told.startswith("skipped 1 file") and "first up;" in told


def test_a_broken_link_is_not_passed_over(tmp_path):
    (make(tmp_path, {"a.jsonl": STREAM}) / "b.jsonl").symlink_to("gone")
    with pytest.raises(runwire.SourceError, match="No such file"):
        runwire.summarize(tmp_path)


def test_streams_beside_a_copy_of_logs_are_read(tmp_path):
    files = {
        f"projects/tenant/{UUID}.jsonl": CLAUDE_LOG,
        f"projects/tenant/{UUID}/tool-results/output.json": STREAM,
        "history.jsonl": b"",
        "metrics.jsonl": b'{"n": 1}\n',
        "never-began.jsonl": b"",
        "ci/run.jsonl": STREAM,
    }
    read, [told] = found_in(make(tmp_path, files))
    assert read == {
        "ci/run.jsonl": "codex",
        "never-began.jsonl": None,
        f"projects/tenant/{UUID}.jsonl": "claude-code-session",
    }
    assert told.startswith("skipped 3 files")


def test_a_place_alone_makes_no_log_and_no_home(tmp_path):
    make(tmp_path, {f"projects/shop/{UUID}.jsonl": STREAM})
    assert found_in(tmp_path) == ({f"projects/shop/{UUID}.jsonl": "codex"}, [])
    make(tmp_path, {"unknown.jsonl": b'{"n": 1}\n'})
    with pytest.raises(runwire.DetectionError, match=r"unknown\.jsonl"):
        runwire.validate(tmp_path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (f".claude/projects/tenant a/{UUID}.jsonl", CLAUDE_LOG),
        (".claude/projects/-shop/renamed.jsonl", CLAUDE_LOG),
        (".gemini/tmp/shop/chats/session-2026-03-13T10-00-v1.2.jsonl", GEMINI_LOG),
        (".gemini/tmp/shop/chats/nightly/helper.jsonl", GEMINI_LOG),
        (".cache/.gemini/tmp/shop/chats/session-2026-03-13T10-00-nightly.jsonl", GEMINI_LOG),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_local_finds_a_log(tmp_path, name, content):
    own = {".claude/projects/p/s/subagents/journal.jsonl": b"{}", ".gemini/tmp/shop/logs.json": b""}
    make(tmp_path, {name: content, **own})
    done = cli("validate", "--local", "--format", "json", env={"HOME": str(tmp_path)})
    assert [each["path"] for each in json.loads(done.stdout)["streams"]] == [f"{tmp_path}/{name}"]
    assert done.stderr == ""


@pytest.mark.parametrize("command", ["validate", "summary", "answer", "convert"])
def test_one_line_counts_for_all_paths(tmp_path, command):
    make(tmp_path, {"a/x.jsonl": STREAM, "a/x.txt": b"", "b/x.jsonl": STREAM, "b/y.txt": b""})
    done = cli(command, "a", "b", cwd=tmp_path)
    [line] = done.stderr.splitlines()
    assert done.returncode == 0 and "skipped 2 files" in line and "first a/x.txt" in line
