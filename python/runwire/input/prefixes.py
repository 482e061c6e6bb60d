"""What logs put before each line of a program's output."""

import re
from collections.abc import Hashable
from functools import cache
from typing import NamedTuple

RUNNER_MARKS = (b"##[group]", b"##[endgroup]")
"""Lines of GitHub's own, which are neither events nor noise."""

_CLOCK = rb"\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d)?"
TIME = rb"(?:\d{4}[-/]\d\d[-/]\d\d[T ])?" + _CLOCK
_PARTS = [
    rb"(?P<service>(?:\d+\|)?[\w.:/@-]++ ++\||\[[^\]{]+\] +\|"  # docker compose, foreman, pm2, act
    rb"|\[\d+\]|\[pod/[^\]\s]+\]"  # concurrently, kubectl logs --prefix
    rb"|Step #\d+(?: - \"[^\"]*\")?:)",  # Cloud Build
    rb"#\d+ \d+\.\d+",  # docker build
    TIME + rb"(?: std(?:out|err) F| \d\d[OE])?:?",  # CI, Kubernetes' files, GitLab
    rb"\[%b\]" % TIME,  # Jenkins
    rb"[A-Z][a-z]{2} [ \d]\d %b(?: \S+ [\w.@-]+(?:\[\d+\])?:)?" % _CLOCK,  # syslog, ts
    rb"(?:[\w.-]++ )?[\w.@-]++\[(?:\w+\.)?\d+\]:",  # journalctl or Heroku, after an ISO time
]


def split_prefix(line: bytes) -> tuple[bytes, bytes] | None:
    """Return the service that a prefix names, if any, and the rest of the line."""
    match = _pattern().match(line)
    if not match:
        return None
    return _service(match), line[match.end() :]


class Prefixed(NamedTuple):
    """The lines of a block without their prefixes."""

    rests: list[bytes]
    services: dict[int, Hashable]
    """By index, where a prefix names one."""


def split_prefixes(block: bytes) -> Prefixed | None:
    """Split each line of a block. Returns None if one has no prefix, or has more to be removed."""
    block = block.replace(b"\r\n", b"\n") if b"\r" in block else block
    if b"\r" in block or b"\x1b" in block:
        return None
    matches = list(filter(None, map(_pattern().match, lines := block.split(b"\n")[:-1])))
    if len(matches) < len(lines):
        return None
    services = {n: _service(match) for n, match in enumerate(matches) if match["service"]}
    return Prefixed([match.string[match.end() :] for match in matches], {**services})


def _service(match: re.Match[bytes]) -> bytes:
    return (match["service"] or b"").replace(b" ", b"")  # Padding can grow.


@cache
def _pattern() -> re.Pattern[bytes]:
    """A clean stream never pays for compiling this."""
    return re.compile(
        rb"(?:[^\t{]++\t[^\t{]++\t(?=\d{4}-|\xef))?"  # gh run view: the job and the step
        rb"(?:\xef\xbb\xbf)?(?:(?!\{)(?:%b)(?:[ \t]|$)){1,4}" % b"|".join(_PARTS)
    )
