"""No `--out` or `--save` destroys what a user has."""

import gzip
import json
import os
import signal
import subprocess
import time

import pytest

from tests.support import EXAMPLES, RUNWIRE, cli, example, jsonl

CODEX = EXAMPLES / "streams/codex.jsonl"
STREAM = CODEX.read_bytes()
OTHER = jsonl(example("claude-code"))
WRITERS = ["convert --out", "convert --to otlp --out", "view --out", "watch --save"]


def shell(line, folder):
    line = line.replace("runwire", RUNWIRE, 1).replace("IN", str(CODEX))
    return subprocess.run(["bash", "-c", line], cwd=folder, capture_output=True, text=True)


def started(command, out):
    """Start a command on a pipe that stays open, and wait until it has read a whole run."""
    process = subprocess.Popen(
        [RUNWIRE, *command.split(), out], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
    )
    process.stdin.write(STREAM + b"\n" * 200_000)  # More than a pipe holds.
    process.stdin.flush()
    return process


@pytest.mark.parametrize("command", WRITERS)
def test_a_recording_is_replaced_only_by_force(tmp_path, command):
    (kept := tmp_path / "kept").write_bytes(OTHER)
    for line in (f"runwire {command} kept < IN", f"cat IN | runwire {command} kept"):
        done = shell(line, tmp_path)
        assert (done.returncode, "--force" in done.stderr, kept.read_bytes()) == (2, True, OTHER)
    assert list(tmp_path.iterdir()) == [kept]
    assert shell(f"cat IN | runwire {command} kept --force", tmp_path).returncode == 0
    assert b"21400" in kept.read_bytes().replace(b",", b"")
    assert kept.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(OTHER),
        OTHER.decode().encode("utf-16"),
        b"Starting.\n" + OTHER,
        b"[agent] " + OTHER.replace(b"\n{", b"\n[agent] {"),
        b'data: {"of": "no known format"}\n\n',
        json.dumps(example("claude-code"), indent=2).encode(),
        OTHER[:30],
    ],
    ids=len,
)
def test_a_stream_is_known_in_any_form(tmp_path, content):
    (kept := tmp_path / "kept").write_bytes(content)
    assert (cli("convert", CODEX, "--out", kept).returncode, kept.read_bytes()) == (2, content)


@pytest.mark.parametrize("to", ["runtime-events", "cloudevents", "otlp"])
def test_an_earlier_conversion_is_replaced_unless_a_recording_was_added(tmp_path, to):
    convert = ["convert", "--to", to, "--out", out := tmp_path / "out.jsonl"]
    assert cli(*convert, input=OTHER.decode()).returncode == 0
    assert cli(*convert, CODEX).returncode == 0
    assert b"claude" not in out.read_bytes()
    out.write_bytes(out.read_bytes() + OTHER)
    assert cli(*convert, CODEX).returncode == 2


def test_a_lean_stream_is_replaced_by_one_that_begins_with_it(tmp_path):
    events, source = example("productize"), tmp_path / "in.jsonl"
    codes = []
    for count in (5, 10, 5):
        source.write_bytes(jsonl(events[:count]))
        codes.append(cli("convert", source, "--to", "lean", "--out", tmp_path / "out").returncode)
    assert codes == [0, 0, 2]


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize("place", ["/dev/stdout >> log", "/dev/fd/3 3>> log"])
def test_a_redirected_descriptor_is_written_through(tmp_path, command, place):
    (log := tmp_path / "log").write_bytes(OTHER)
    before = log.stat().st_ino
    assert shell(f"runwire {command} {place} < IN", tmp_path).returncode == 0
    assert (log.stat().st_ino, log.read_bytes()[: len(OTHER)]) == (before, OTHER)
    added = log.read_bytes()[len(OTHER) :]
    assert added == STREAM if "watch" in command else b"codex" in added


def test_a_named_pipe_stays_one(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    done = shell("runwire convert IN --out pipe & cat pipe", tmp_path)
    assert done.stdout == cli("convert", CODEX).stdout
    assert (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_what_a_pipe_gave_is_kept_after_a_signal(tmp_path, command, stop):
    with started(command, out := tmp_path / "out") as process:
        for _ in range(2):  # The second one spares the wait for an agent's last events.
            process.send_signal(stop)
            time.sleep(0.05)
        assert process.wait(60) in (130, 128 + stop)
    assert b"21400" in out.read_bytes().replace(b",", b"")
    assert list(tmp_path.iterdir()) == [out]


def test_a_failure_leaves_the_old_file_and_no_new_one(tmp_path):
    (tmp_path / "old").write_text("notes")
    for out in ("old", "new"):
        assert cli("convert", "--out", out, input='{"n": 1}', cwd=tmp_path).returncode == 2
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "notes"}


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.slow
def test_a_second_writer_is_refused(tmp_path, command):
    with started("watch --save", out := tmp_path / "out") as first:
        done = shell(f"runwire {command} out --force < IN", tmp_path)
        first.stdin.close()
    assert (done.returncode, "another writer" in done.stderr) == (2, True)
    assert out.read_bytes().strip() == STREAM.strip()


@pytest.mark.parametrize("closed", ["2>&-", "<&- 2>&-"])
def test_messages_stay_out_of_the_data(tmp_path, closed):
    (tmp_path / "torn.jsonl").write_bytes(STREAM.replace(b"\n", b'\n{"ty\nnoise\n', 1))
    printed = shell(f"runwire convert torn.jsonl {closed}", tmp_path).stdout
    shell(f"runwire convert torn.jsonl --out out {closed}", tmp_path)
    assert (
        printed == (tmp_path / "out").read_text() == cli("convert", tmp_path / "torn.jsonl").stdout
    )


@pytest.mark.parametrize(
    "command",
    [
        "validate",
        "summary",
        "answer",
        "watch",
        "convert",
        "convert --to otlp",
        "view --out o",
        "infer --out o",
    ],
)
def test_every_reader_takes_a_limit(tmp_path, command):
    events = example("codex")
    events[1]["note"] = "x" * 2000
    done = cli(
        *command.split(), "--max-line-bytes", 1000, input=jsonl(events).decode(), cwd=tmp_path
    )
    assert done.returncode == 1 and "longer than 1,000 bytes" in done.stdout + done.stderr


def test_a_pipe_can_come_from_the_output(tmp_path):
    runs = b"".join(STREAM.replace(b'"thread_id":"', b'"thread_id":"%d' % n) for n in range(200))
    cli("convert", "--out", out := tmp_path / "out", input=runs.decode())
    count = out.read_bytes().count(b"\n")
    assert shell("cat out | runwire convert --to cloudevents --out out", tmp_path).returncode == 0
    assert out.read_bytes().count(b'{"specversion"') == count


@pytest.mark.slow
def test_a_saved_file_is_followed_through_a_rotation(tmp_path):
    (log := tmp_path / "log").write_bytes(STREAM[:200])
    command = [RUNWIRE, "watch", log, "--save", tmp_path / "saved"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while not (tmp_path / "saved").exists() or not (tmp_path / "saved").stat().st_size:
            assert process.poll() is None
            time.sleep(0.05)
        time.sleep(0.5)  # For its reader to have the first file open too.
        log.rename(tmp_path / "log.1")
        log.write_bytes(STREAM[200:])
    assert (tmp_path / "saved").read_bytes() == STREAM
