"""The cache changes no result, holds no text, and is never in the way."""

import json
import os
import pickle
import shutil
import sqlite3
import stat
import subprocess
from contextlib import closing
from zlib import crc32

import pytest

import runwire
from runwire.agents.reading.streams import StreamReader
from tests.support import EXAMPLES, RUNWIRE, cli, outside, stream_id

pytestmark = pytest.mark.filterwarnings("ignore::runwire.StreamWarning")


@pytest.fixture
def home(tmp_path):
    return shutil.copytree(EXAMPLES / "claude-home", tmp_path / "home")


@pytest.fixture
def reads(monkeypatch):
    read, add = [], StreamReader.add

    def counting(self, source, *more):
        read.append(source)
        add(self, source, *more)

    monkeypatch.setattr(StreamReader, "add", counting)
    return read


def log_in(home):
    return next(home.glob("projects/*/*.jsonl"))


def output_tokens(home, **options):
    return sum(run.output_tokens for run in runwire.summarize(home, **options))


def test_a_log_is_read_again_only_when_it_has_changed(home, reads):
    assert (output_tokens(home), output_tokens(home), len(reads)) == (392, 392, 1)
    log, before = log_in(home), log_in(home).stat()
    log.write_text(log.read_text().replace(":96", ":97").replace(": 96", ": 97"))
    os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (output_tokens(home), len(reads)) == (393, 2)


def test_another_build_reads_it_again(home, reads, monkeypatch):
    output_tokens(home)
    monkeypatch.setattr("runwire.agents.usage.cache._build", lambda: 1)
    assert (output_tokens(home), len(reads)) == (392, 2)


def test_the_users_prices_replace_those_that_are_kept(home, tmp_path):
    runwire.summarize(home)
    (tmp_path / "p.yaml").write_text("models: {claude-sonnet-4-5: {input_mtok: 0, output_mtok: 1}}")
    assert runwire.summarize(home, prices=tmp_path / "p.yaml")[0].cost_usd == 392 / 1e6
    assert runwire.summarize(home) == runwire.summarize(home, cache=False)


def test_it_is_private_and_holds_no_text(home, own_cache):
    log = log_in(home)
    log.write_text(log.read_text().replace('"Bash"', '"my password is hunter2"'))
    runwire.summarize(home)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (own_cache.parent, own_cache)]
    assert modes == [0o700, 0o600]
    kept = own_cache.read_bytes()
    prompt = json.loads(log.read_text().splitlines()[0])["message"]["content"]
    assert b"claude-sonnet-4-5" in kept
    assert [
        text for text in (prompt, runwire.answer(log), "hunter2") if text.encode() in kept
    ] == []


def test_a_named_file_and_no_cache_leave_nothing(home, own_cache):
    assert cli("summary", log_in(home)).stdout == cli("summary", "--no-cache", home).stdout
    assert not own_cache.parent.exists()


def test_a_deleted_log_is_forgotten(home, own_cache):
    other = shutil.copy(log_in(home), log_in(home).with_stem("0" * 8 + log_in(home).stem[8:]))
    runwire.summarize(home)
    assert other.name.encode() in own_cache.read_bytes()
    other.unlink()
    runwire.summarize(home)
    assert other.name.encode() not in own_cache.read_bytes()


def test_a_damaged_line_is_reported_each_time(home):
    log = log_in(home)
    first, *rest = log.read_text().splitlines(keepends=True)
    log.write_text("".join([first, '{"type": "user", "mess\n', *rest]))
    first, second = (cli("summary", home) for _ in range(2))
    assert (first.returncode, first.stderr) == (second.returncode, second.stderr)
    assert second.returncode == 1


class Harmful:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("damage", ["noise", "cut", "flipped", "foreign", "harmful", "folder"])
def test_a_damaged_cache_is_no_error(home, own_cache, tmp_path, damage):
    runwire.summarize(home)
    kept, harmful = own_cache.read_bytes(), pickle.dumps(Harmful(tmp_path / "harm"))
    if damage == "folder":
        own_cache.unlink()
        own_cache.mkdir()
    elif damage in ("foreign", "harmful"):
        with closing(sqlite3.connect(own_cache)) as database, database:
            if damage == "foreign":
                database.executescript(
                    "DROP TABLE logs; CREATE TABLE logs (a); INSERT INTO logs VALUES (1)"
                )
            else:
                database.execute(
                    "UPDATE logs SET result = ?, checksum = ?", (harmful, crc32(harmful))
                )
    else:
        changed = {
            "noise": b"x" * 5000,
            "cut": kept[:5000],
            "flipped": kept.replace(b"sonnet", b"sunset"),
        }
        own_cache.write_bytes(changed[damage])
    for _ in range(2):
        [run] = runwire.summarize(home)
        assert (run.output_tokens, run.models) == (392, ("claude-sonnet-4-5",))
    assert not (tmp_path / "harm").exists()


def test_a_locked_cache_is_no_error_and_is_left_alone(home, own_cache, monkeypatch):
    monkeypatch.setattr("runwire.agents.usage.cache._SECONDS_TO_WAIT", 0.01)
    runwire.summarize(home)
    with closing(sqlite3.connect(own_cache)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert output_tokens(home) == 392 and own_cache.exists()


def test_several_processes_at_once(home):
    command = [RUNWIRE, "summary", "--format", "json", home]
    running = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    totals = [json.loads(each.communicate()[0])["total"]["output_tokens"] for each in running]
    assert totals == [392] * 3


@pytest.mark.parametrize("path", outside("recordings/*-session/*/"), ids=stream_id)
def test_recorded_homes_give_the_same_rows(path, reads):
    def rows(**options):
        tables = ("runs", "requests", "calls")
        return [runwire.summarize_rows(table, path, **options) for table in tables]

    cached, times_read = rows(), len(reads)
    assert times_read == len(set(reads))
    assert repr(cached) == repr(rows(cache=False))


def test_a_log_that_is_found_twice_counts_once(home):
    first, second = (cli("summary", "--format", "json", home, home).stdout for _ in range(2))
    assert first == second and json.loads(second)["total"]["output_tokens"] == 392
