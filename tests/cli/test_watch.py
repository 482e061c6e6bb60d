import json
import os
import pty
import re
import shutil
import signal
import subprocess
import threading
from contextlib import contextmanager, suppress

import pytest

from tests.made_up import Run
from tests.support import EXAMPLES, RUNWIRE, cli, example, jsonl

FAILED = (EXAMPLES / "failed-run.jsonl").read_text()


@contextmanager
def watching(*arguments, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([RUNWIRE, "watch", *arguments], bufsize=0, **pipes | options) as process:
        timer = threading.Timer(60, process.kill)
        timer.start()
        yield process
        timer.cancel()
        process.kill()


def line_with(process, text):
    return next(line for line in map(bytes.decode, process.stdout) if text in line).rstrip()


def test_the_exit_code_is_the_gates():
    done = cli("watch", input=FAILED)
    lines = done.stdout.splitlines()
    assert done.returncode == 1
    assert "> Bash pytest -q  failed 9.3s" in lines
    assert "  > Read shop/tax.py  ok 200ms" in lines
    assert lines[-2:] == [
        "failed at <stdin>:24: overloaded",
        "46.8s | input 155,900 | output 616 | calls 7 | ~$0.1873",
    ]
    good = jsonl(example("codex")).decode()
    assert cli("watch", input=good).returncode == 0
    assert cli("watch", input=good.replace("\n", '\n{"type":"it\n', 1)).returncode == 1
    assert cli("watch", input="").returncode == 1


def test_lines_come_as_events_do_and_are_saved(tmp_path):
    run, saved = Run(), tmp_path / "saved.jsonl"
    [call] = run.say("Starting.", ("Bash", {"command": "make"}))
    first = b"a banner\r\n" + bytes(run)
    with watching("--save", saved) as process:
        process.stdin.write(first)
        assert line_with(process, "Bash") == "> Bash make  running"
        assert saved.read_bytes() == first
        run.events.clear()
        run.answer(call, "", after=3)
        process.stdin.write(bytes(run))
        assert line_with(process, "Bash") == "> Bash make  ok 3.0s"
        process.stdin.close()
        assert process.wait() == 1
    assert saved.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("stream", [FAILED * 300, '{"of":"no known format"}\n' * 50_000], ids=len)
def test_all_is_saved_though_it_cannot_be_shown(tmp_path, stream):
    with watching("--save", tmp_path / "saved") as process:
        process.stdout.close()
        with os.fdopen(os.dup(process.stdin.fileno()), "wb") as pipe:
            pipe.write(stream.encode())
        process.stdin.close()
        assert process.wait() in (2, 141)
    assert (tmp_path / "saved").read_text() == stream


def test_what_an_agent_writes_after_ctrl_c_is_kept(tmp_path):
    run = Run()
    run.say("Working.")
    with watching("--save", tmp_path / "saved") as process:
        process.stdin.write(bytes(run))
        line_with(process, "Working.")
        process.send_signal(signal.SIGINT)
        process.stdin.write(jsonl(run.end("", terminal_reason="aborted_streaming").events[-1:]))
        process.stdin.close()
        assert line_with(process, "cancelled") == "cancelled at <stdin>:3: interrupted"
        assert process.wait() == 130
    assert (tmp_path / "saved").read_bytes() == bytes(run)


@pytest.mark.slow
def test_a_file_is_followed_until_its_run_ends(tmp_path):
    path, (*head, last) = tmp_path / "run.jsonl", example("codex")
    path.write_bytes(jsonl(head))
    with watching(path) as process:
        assert b"waiting for more" in process.stderr.readline()
        with path.open("ab") as file:
            file.write(jsonl([last]))
        assert line_with(process, "input").startswith("input 21,400 | output 410")
        assert process.wait() == 0


def test_the_newest_session_gains_a_subagent(tmp_path):
    home = shutil.copytree(EXAMPLES / "claude-home", tmp_path / ".claude")
    [log] = home.rglob("*.jsonl")
    *_, last = map(json.loads, log.open("rb"))
    with watching("--local", env={"HOME": str(tmp_path)}) as process:
        line_with(process, last["message"]["content"][0]["text"])
        last["message"] |= {"id": "inner", "content": [{"type": "text", "text": "Inside."}]}
        inner = log.with_suffix("") / "subagents/agent-a1.jsonl"
        inner.parent.mkdir(parents=True)
        inner.write_bytes(jsonl([last | {"isSidechain": True, "agentId": "a1"}]))
        assert line_with(process, "Inside.") == "  Inside."
        process.send_signal(signal.SIGINT)
        assert line_with(process, "input").split(" | ")[1] == "input 68,310"


def hostile_stream():
    bad = "::error::a\n  ::warning::b\r::notice::c\x1b]0;title\x07\x9b2J ##[error]d\u2028::debug::e"
    run = Run()
    run.hear(bad)
    [call] = run.say(bad, {"type": "thinking", "thinking": bad}, (bad, {"subagent_type": bad}))
    run.say(bad, agent=call)
    run.answer(call, bad, is_error=True)
    init, *_, result = example("gemini-cli")
    chunk = {"type": "message", "timestamp": init["timestamp"], "role": "assistant"}
    split = [chunk | {"content": character} for character in bad]
    return bytes(run.end(bad, is_error=True)) + jsonl([init, *split, result])


def assert_is_inert(output):
    assert output.count("warning") >= 6
    assert not re.search(r"^\s*::|##\[|[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028]", output, re.MULTILINE)


def test_text_steers_no_runner():
    assert_is_inert(cli("watch", input=hostile_stream().decode()).stdout)


def test_text_steers_no_terminal():
    screen, terminal = pty.openpty()
    output = b""
    with watching(stdout=terminal, env={"TERM": "xterm", "COLUMNS": "200"}) as process:
        os.close(terminal)
        process.stdin.write(hostile_stream())
        process.stdin.close()
        with suppress(OSError):
            while chunk := os.read(screen, 1 << 16):
                output += chunk
    os.close(screen)
    own = r"\x1b\[(?:[0-9;]*m|\?25[hl]|2K|1A)|\r"
    assert_is_inert(re.sub(own, "", output.decode()))


def test_paths_are_relative_to_the_project_and_commands_are_whole():
    run = Run(cwd="/work/shop")
    for call in run.say(
        ("Read", {"file_path": "/work/shop/src/a.py"}),
        ("Read", {"file_path": "/work/shop-old/b.py"}),
        ("Bash", {"command": "/work/shop/check.sh http://x//y"}),
    ):
        run.answer(call, "", after=0)
    lines = cli("watch", input=bytes(run).decode()).stdout.splitlines()
    assert [line.partition("  ")[0] for line in lines[:3]] == [
        "> Read src/a.py",
        "> Read /work/shop-old/b.py",
        "> Bash /work/shop/check.sh http://x//y",
    ]
