"""Feeds cases to a program over standard input, and judges its answers."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from runwire import pointers
from runwire.errors import RunwireError
from runwire.text.wording import counted


class Exchange(Protocol):
    """A case: some lines for the program, each of which it answers with one."""

    @property
    def name(self) -> str: ...

    @property
    def lines(self) -> Sequence[str]: ...

    def problem(self, answers: Sequence[str]) -> str | None:
        """Say what is wrong with the answers, if anything is."""


class Failure(NamedTuple):
    case: Exchange | None
    problem: str


class Result(NamedTuple):
    passed: int
    failures: list[Failure]


def run(
    command: Sequence[str], cases: Sequence[Exchange], timeout: float, program: str = "decoder"
) -> Result:
    """`program` is what messages call the command."""
    text = "".join(f"{line}\n" for case in cases for line in case.lines)
    output, mishap = _converse(command, text.encode(errors="backslashreplace"), timeout)
    answers = [line.rstrip("\r") for line in output.decode(errors="replace").split("\n")]
    if mishap or not answers[-1]:  # After a crash, the last answer may be half-written.
        answers.pop()

    passed = start = 0
    failures: list[Failure] = []
    for index, case in enumerate(cases):
        end = start + len(case.lines)
        if end > len(answers):
            left = counted(len(cases) - index, "case")
            stop = Failure(case, f"the {program} {mishap or 'stopped'}, with {left} unanswered")
            return Result(passed, [stop, *failures])
        if problem := case.problem(answers[start:end]):
            failures.append(Failure(case, problem))
        else:
            passed += 1
        start = end
    if mishap or start < len(answers):
        failures.insert(0, Failure(None, f"the {program} {mishap or 'wrote too many lines'}"))
    return Result(passed, failures)


def _converse(command: Sequence[str], lines: bytes, timeout: float) -> tuple[bytes, str | None]:
    try:
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
    except OSError as error:
        raise RunwireError(f"cannot run {command[0]}: {error.strerror}") from None
    with process:
        try:
            output, _ = process.communicate(lines, timeout)
        except subprocess.TimeoutExpired as expired:
            return expired.output or b"", f"timed out after {timeout:g} s"
        finally:
            with contextlib.suppress(OSError, AttributeError):
                os.killpg(process.pid, signal.SIGKILL)  # `go run` and `npx` have children.
            process.kill()
    return output, f"crashed (exit status {process.returncode})" if process.returncode else None


def first_difference(sent: Any, received: Any) -> str | None:
    """Return the pointer at which two JSON values differ. 1.0 equals 1, but true does not."""
    if isinstance(sent, list) and isinstance(received, list):
        sent, received = dict(enumerate(sent)), dict(enumerate(received))
    elif not (isinstance(sent, dict) and isinstance(received, dict)):
        is_same = sent == received and isinstance(sent, bool) == isinstance(received, bool)
        return None if is_same else ""
    for key in {**sent, **received}:
        is_in_both = key in sent and key in received
        inner = first_difference(sent[key], received[key]) if is_in_both else ""
        if inner is not None:
            return pointers.join([key]) + inner
    return None
