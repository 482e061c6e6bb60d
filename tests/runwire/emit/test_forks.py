import os
import subprocess
import sys

import pytest

import runwire

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

PRELUDE = """
import os, signal, sys, threading, time
from runwire.emit import *

def in_child(work):
    if not (child := os.fork()):
        signal.alarm(20)
        try:
            work()
            sys.stdout.flush()
        except SinkError:
            os._exit(7)
        except BaseException:
            os._exit(1)
        os._exit(0)
    return child

def code(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
"""


def run(folder, program):
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", PRELUDE + program]
    return subprocess.check_output(command, cwd=folder, timeout=120)


def test_a_child_neither_keeps_the_lock_nor_frees_it(tmp_path):
    program = """
sink = FileSink("a.jsonl")
code(in_child(sink.close))
print(code(in_child(lambda: FileSink("a.jsonl"))))
sleeper = in_child(signal.pause)
sink.close()
FileSink("a.jsonl").close()
os.kill(sleeper, signal.SIGKILL)
"""
    assert run(tmp_path, program) == b"7\n"


def test_a_child_that_outlives_its_parent_does_not_hold_the_file(tmp_path):
    program = """
started, parent_ended = os.pipe(), os.pipe()
def orphan():
    os.write(started[1], b".")
    os.read(parent_ended[0], 1)
    FileSink("a.jsonl")
    print("opened")
def parent():
    sink = FileSink("a.jsonl")
    in_child(orphan)
    os.read(started[0], 1)
    os._exit(0)
code(in_child(parent))
os.write(parent_ended[1], b".")
"""
    assert run(tmp_path, program) == b"opened\n"


@pytest.mark.parametrize(
    ("sink", "with_new_emitter"),
    [("FileSink('a.jsonl')", 7), ("Bus()", 7), ("StreamSink(sys.stdout)", 0), ("MemorySink()", 0)],
)
@pytest.mark.slow
def test_a_child_raises_and_never_hangs_while_a_thread_emits(tmp_path, sink, with_new_emitter):
    program = f"""
journal, is_busy = Journal(sink := {sink}, "r"), True
def work():
    journal.emit("run.started")
    while is_busy:
        journal.emit("job.queued", {{"index": 0}})
    journal.emit("run.completed")
(thread := threading.Thread(target=work)).start()
try:
    for n in range(8):
        assert code(in_child(lambda: journal.emit("run.queued"))) == 7
        child = in_child(lambda: Journal(sink, str(n)).emit("run.failed"))
        assert code(child) == {with_new_emitter}
finally:
    is_busy = False
    thread.join()
"""
    written = run(tmp_path, program) + b"".join(p.read_bytes() for p in tmp_path.iterdir())
    if written:
        assert runwire.validate(written).findings == []


def test_a_child_emits_while_a_thread_is_still_compiling_the_schema(tmp_path):
    program = """
from runwire.validation import event_checks
is_compiling, may_go_on = threading.Event(), threading.Event()
def hold_up(frame, event, _):
    if frame.f_globals is vars(event_checks) and frame.f_back.f_code.co_name == "__get__":
        is_compiling.set()
        may_go_on.wait()
def work():
    Journal(MemorySink(), "r").emit("run.started")
threading.settrace(hold_up)
threading.Thread(target=work, daemon=True).start()
assert is_compiling.wait(20)
print(code(in_child(work)))
"""
    assert run(tmp_path, program) == b"0\n"


def test_a_child_that_a_sink_forks_writes_at_once(tmp_path):
    program = """
def work():
    Journal(StreamSink(sys.stdout), "child").emit("run.failed")
Journal(lambda entry: code(in_child(work)), "r").emit("run.started")
"""
    assert [event.run_id for event in runwire.read(run(tmp_path, program))] == ["child"]


def test_a_subscription_ends_in_a_child(tmp_path):
    program = """
subscription = (bus := Bus()).subscribe()
Journal(bus, "r").emit("run.started")
code(in_child(lambda: print(list(subscription))))
print(subscription.get().kind)
"""
    assert run(tmp_path, program) == b"[]\nrun.started\n"
