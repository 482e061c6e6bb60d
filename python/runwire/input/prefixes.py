"""What logs put before each line of a program's output."""

import re
from functools import cache

RUNNER_MARKS = (b"##[group]", b"##[endgroup]")
"""Lines of GitHub's own, which are neither events nor noise."""

_CLOCK = rb"\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d)?"
_TIME = rb"(?:\d{4}[-/]\d\d[-/]\d\d[T ])?" + _CLOCK
_PARTS = [
    rb"(?P<service>(?:\d+\|)?[\w.:/@-]+ +\||\[[^\]{]+\] +\|"  # docker compose, foreman, pm2, act
    rb"|\[\d+\]|\[pod/[^\]\s]+\]"  # concurrently, kubectl logs --prefix
    rb"|Step #\d+(?: - \"[^\"]*\")?:)",  # Cloud Build
    rb"#\d+ \d+\.\d+",  # docker build
    _TIME + rb"(?: std(?:out|err) F| \d\d[OE])?:?",  # CI, Kubernetes' files, GitLab
    rb"\[%b\]" % _TIME,  # Jenkins
    rb"[A-Z][a-z]{2} [ \d]\d %b(?: \S+ [\w.@-]+(?:\[\d+\])?:)?" % _CLOCK,  # syslog, ts
    rb"(?:[\w.-]+ )?[\w.@-]+\[(?:\w+\.)?\d+\]:",  # journalctl or Heroku, after an ISO time
]


def split_prefix(line: bytes) -> tuple[bytes, bytes] | None:
    """Return the service that a prefix names, if any, and the rest of the line."""
    match = _pattern().match(line)
    if not match:
        return None
    return (match["service"] or b"").replace(b" ", b""), line[match.end() :]  # Padding can grow.


@cache
def _pattern() -> re.Pattern[bytes]:
    """A clean stream never pays for compiling this."""
    return re.compile(
        rb"(?:[^\t{]+\t[^\t{]+\t(?=\d{4}-|\xef))?"  # gh run view: the job and the step
        rb"(?:\xef\xbb\xbf)?(?:(?:%b)(?:[ \t]|$)){1,4}" % b"|".join(_PARTS)
    )
