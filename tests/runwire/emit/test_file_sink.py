import os
import random
import subprocess
import sys
import time

import pytest

import runwire
from runwire import file_lock
from runwire.emit import FanOut, FileSink, Journal, MemorySink, SinkError
from tests.support import rules


@pytest.fixture
def path(tmp_path):
    return tmp_path / "events.jsonl"


def numbers(path):
    return [event.seq for event in runwire.read(path, "productize", on_error=lambda _: None)]


def test_reopening_keeps_a_torn_line_and_continues_each_run(path):
    with FileSink(path) as sink:
        Journal(sink, "a").emit("run.started")
    before = path.read_bytes() + b'{"schema_version":"1.0","run_id":"a","se'
    path.write_bytes(before)
    with FileSink(path) as sink:
        assert Journal(FanOut(MemorySink(), sink), "a").emit("run.completed").seq == 2
        assert Journal(sink, "b").emit("run.failed").seq == 1
    assert path.read_bytes().startswith(before + b"\n{")
    assert rules(runwire.validate(path)) == [("not-json", 2)]


def test_is_private_exclusive_and_closes_twice(path):
    sink = FileSink(path)
    assert path.stat().st_mode & 0o777 == 0o600
    with pytest.raises(SinkError, match="another writer"):
        FileSink(path)
    journal = Journal(sink, "r")
    sink.close()
    sink.close()
    with pytest.raises(SinkError, match="closed"):
        journal.emit("run.started")
    FileSink(path).close()


@pytest.mark.parametrize("has_advisory_locks", [True, False])
def test_the_lock_holds_through_a_link_and_lets_readers_in(path, monkeypatch, has_advisory_locks):
    monkeypatch.setattr(file_lock, "HAS_ADVISORY_LOCKS", has_advisory_locks)
    (link := path.with_name("link.jsonl")).symlink_to(path)
    with FileSink(path) as sink:
        Journal(sink, "r").emit("run.started")
        with pytest.raises(SinkError, match="another writer"):
            FileSink(link)
        assert numbers(path) == [1]
    with FileSink(link) as sink:
        assert Journal(sink, "r").emit("run.completed").seq == 2


def test_a_device_takes_any_number_of_sinks():
    with FileSink(os.devnull) as first, FileSink(os.devnull) as second:
        assert [Journal(sink, "r").emit("run.failed").seq for sink in (first, second)] == [1, 1]


@pytest.mark.parametrize("start", [b"\x1f\x8b\x08", b"\x28\xb5\x2f\xfd", b"\xff\xfe{\0"])
def test_a_file_in_another_encoding_is_left_alone(path, start):
    path.write_bytes(start)
    with pytest.raises(SinkError, match="cannot append"):
        FileSink(path)
    assert path.read_bytes() == start


def test_only_a_terminal_event_is_synced(path, monkeypatch):
    with FileSink(path) as sink:
        synced = []
        monkeypatch.setattr(os, "fsync", lambda _: synced.append(path.read_bytes().count(b"\n")))
        journal = Journal(sink, "r")
        journal.emit("run.started")
        journal.emit("run.completed")
    assert synced == [2]


FULL_DISK = """
import resource, sys
from runwire.emit import FileSink, Journal
journal = Journal(sink := FileSink(sys.argv[1]), "r")
journal.emit("run.started")
resource.setrlimit(resource.RLIMIT_FSIZE, (sink.path.stat().st_size + int(sys.argv[2]), -1))
for _ in range(3):
    try:
        journal.emit("run.queued")
    except OSError:
        print("full")
resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
journal.emit("run.completed")
"""


@pytest.mark.parametrize(("room", "findings"), [(0, []), (30, [("not-json", 2)])])
def test_full_disk_raises_and_the_file_stays_usable(path, room, findings):
    command = [sys.executable, "-B", "-c", FULL_DISK, path, str(room)]
    assert subprocess.check_output(command, text=True) == "full\n" * 3
    assert rules(runwire.validate(path)) == findings


WRITER = """
import os, sys
from runwire.emit import FileSink, Journal
journal = Journal(FileSink(sys.argv[1]), "r")
while True:
    os.write(1, b"%d\\n" % journal.emit("run.queued", {"name": "x" * 20_000}).seq)
"""


@pytest.mark.slow
def test_sigkill_loses_no_acknowledged_event_and_repeats_no_number(path):
    dice, acknowledged = random.Random(4), []
    for _ in range(8):
        with subprocess.Popen(
            [sys.executable, "-c", WRITER, path], stdout=subprocess.PIPE
        ) as writer:
            acknowledged.append(int(writer.stdout.readline()))
            time.sleep(dice.uniform(0, 0.02))
            writer.kill()
            acknowledged += map(int, writer.stdout)
    with FileSink(path) as sink:
        Journal(sink, "r").emit("run.completed")
    written = numbers(path)
    assert written == list(range(1, len(written) + 1))
    assert len(set(acknowledged)) == len(acknowledged)
    assert set(acknowledged) <= set(written)
    findings = runwire.validate(path, every_occurrence=True).findings
    assert [f.rule for f in findings] == ["not-json"] * (
        path.read_bytes().count(b"\n") - len(written)
    )
