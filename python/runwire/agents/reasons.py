"""Why a run failed, in our own few words. A producer's message can quote a prompt or a key."""

import re
from functools import lru_cache

from runwire.text.names import is_name
from runwire.text.patterns import on_first_use

_CAUSES = [
    ("quota", r"\b402\b|quota|billing|credit|usage limit"),
    (
        "authentication",
        r"\b40[13]\b|unauthori[sz]ed|authenticat|\bauth\b|api.key|forbidden|log ?in\b|credential",
    ),
    ("rate limit", r"\b429\b|rate.?limit|too many requests|resource.exhausted"),
    ("overloaded", r"\b529\b|overloaded|at capacity"),
    ("context limit", r"\b413\b|context (window|length|limit)|too (long|large)"),
    ("refusal", r"\brefusal\b|safety|safeguard|content.(filter|policy)"),
    ("timeout", r"time(d )?out|deadline"),
    ("empty reply", r"empty (response|reply)"),
    ("network", r"connect|network|fetch failed"),
    ("API error", r"\b[45]\d\d\b|\bapi\b|retry limit|unavailable|server.error"),
]
_READ = 400
_OTHERS = on_first_use(
    r"(turn|output) limit|output retries|no (final answer|answer|events|model call)|job failed"
    r"|exit (code -?\d{1,10}|status)|cut off|damaged event|unanswered call|stopped early"
    r"|(unfinished|queued) turn|sub-agent (stopped|still running)"
)


def cause(*said: object, default: str = "error") -> str:
    """Name the cause that the first of some statuses, codes or messages gives away."""
    texts = (str(each)[:_READ].lower() for each in said if isinstance(each, (str, int)))
    return next(filter(None, map(_cause_in, texts)), default)


@lru_cache(maxsize=64)  # Runs tend to fail alike.
def _cause_in(text: str) -> str | None:
    return next((name for name, pattern in _CAUSES if re.search(pattern, text)), None)


def restated(reason: str) -> str:
    """Keep the reason in a converted stream if it is ours or a name, as anyone can write one."""
    is_ours = any(reason == name for name, _ in _CAUSES) or _OTHERS.fullmatch(reason)
    return reason if is_ours or is_name(reason) else "error"
