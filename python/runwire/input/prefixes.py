"""What logs put before each line of a program's output."""

import re
from functools import cache

RUNNER_MARKS = (b"##[group]", b"##[endgroup]")
"""Lines of GitHub's own, which are neither events nor noise."""

_CLOCK = rb"\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d)?"
_TIME = rb"(?:\d{4}[-/]\d\d[-/]\d\d[T ])?" + _CLOCK
_PARTS = [
    rb"[\w.:/@-]+ +\|",  # docker compose, foreman
    _TIME + rb"(?: std(?:out|err) F| \d\d[OE])?:?",  # CI, Kubernetes' files, GitLab
    rb"\[%b\]" % _TIME,  # Jenkins
    rb"\[pod/[^\]\s]+\]",  # kubectl logs --prefix
    rb"[A-Z][a-z]{2} [ \d]\d %b(?: \S+ [\w.@-]+(?:\[\d+\])?:)?" % _CLOCK,  # syslog, ts
    rb"[\w.-]+ [\w.@-]+\[\d+\]:",  # journalctl, after an ISO time
]


def prefix_length(line: bytes) -> int:
    match = _pattern().match(line)
    return match.end() if match else 0


@cache
def _pattern() -> re.Pattern[bytes]:
    """A clean stream never pays for compiling this."""
    return re.compile(
        rb"(?:[^\t{]+\t[^\t{]+\t(?=\d{4}-|\xef))?"  # gh run view: the job and the step
        rb"(?:\xef\xbb\xbf)?(?:(?:%b)(?:[ \t]|$)){1,4}" % b"|".join(_PARTS)
    )
