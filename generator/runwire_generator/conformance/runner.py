"""Feeds cases to a decoder over standard input, and judges its answers."""

import contextlib
import json
import os
import signal
import subprocess
from collections.abc import Sequence
from typing import Any, NamedTuple

from runwire import pointers
from runwire.errors import RunwireError
from runwire.text.wording import counted, shorten
from runwire_generator.conformance.cases import ConformanceCase


class Failure(NamedTuple):
    case: ConformanceCase | None
    problem: str


class Result(NamedTuple):
    passed: int
    failures: list[Failure]


def run(command: Sequence[str], cases: Sequence[ConformanceCase], timeout: float) -> Result:
    lines = "".join(f"{case.line}\n" for case in cases).encode(errors="backslashreplace")
    output, mishap = _converse(command, lines, timeout)
    answers = output.decode(errors="replace").split("\n")
    if mishap or not answers[-1]:  # After a crash, the last answer may be half-written.
        answers.pop()

    judged = ((case, _judge(case, answer)) for case, answer in zip(cases, answers, strict=False))
    failures = [Failure(case, problem) for case, problem in judged if problem]
    passed = min(len(cases), len(answers)) - len(failures)
    if len(answers) < len(cases):
        left = counted(len(cases) - len(answers), "case")
        problem = f"the decoder {mishap or 'stopped'}, with {left} unanswered"
        failures.insert(0, Failure(cases[len(answers)], problem))
    elif mishap or len(answers) > len(cases):
        failures.insert(0, Failure(None, f"the decoder {mishap or 'wrote too many lines'}"))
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


def _judge(case: ConformanceCase, answer: str) -> str | None:
    verdict, _, rest = answer.rstrip("\r").partition(" ")
    if verdict == "error":
        if case.expected == "kept":
            return f"refused a valid event: {shorten(rest, 200)}"
        return None if case.pointer in rest else f"the refusal does not name {case.pointer}"
    if verdict != "ok":
        return f'expected "ok JSON" or "error MESSAGE", got: {shorten(answer, 60)}'
    if case.expected == "refused":
        return "accepted an invalid event"
    try:
        difference = first_difference(json.loads(case.line), json.loads(rest))
    except (ValueError, RecursionError):
        return 'what follows "ok" is not JSON'
    return None if difference is None else f"the event came back changed at {difference or '/'}"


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
