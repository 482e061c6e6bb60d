"""What the streams of model APIs share. Each reply is a run of one request."""

from functools import lru_cache

from runwire.agents import facts
from runwire.agents.facts import Fact, Request, Terms, ended
from runwire.agents.figures import (
    COMPACTIONS,
    DENIALS,
    OUTPUT,
    WARNINGS,
    FigureSet,
    count,
)
from runwire.agents.ids import looks_random
from runwire.agents.producers.base import member, text, whole
from runwire.agents.producers.requests import request_from
from runwire.agents.reasons import cause

NOT_IN_A_REPLY: FigureSet = DENIALS | WARNINGS | COMPACTIONS
SUCCEEDED = ended("succeeded")
REFUSED = ended("failed", "refusal")
AT_OUTPUT_LIMIT = ended("incomplete", "output limit")
STOPPED_EARLY = ended("incomplete", "stopped early")

_API_ERROR = "API error"
_TICKS_PER_DOLLAR = 10**10


def run_of_reply(id: object) -> str | None:
    """Some servers give every reply the same id, which must not make one run of them all."""
    return id if isinstance(id, str) and looks_random(id) else None


def failure(error: object) -> list[Fact]:
    """Read an error, which is an object or just its message."""
    message = text(error) or text(member(error, "message"))
    names = [str(member(error, name) or "").replace("_", " ") for name in ("code", "type")]
    causes = (cause(said, default=_API_ERROR) for said in (*names, message))
    reason = next((each for each in causes if each != _API_ERROR), _API_ERROR)
    return [facts.TurnEnd(message or reason), ended("failed", reason)]


def openai_request(
    id: str, model: str | None, usage: object, names: tuple[str, str], tier: object
) -> Request:
    """Read a usage as OpenAI and its imitators write it. `names` are those of input and output."""
    input, output = (member(usage, name) for name in names)
    of_input, of_output = (member(usage, f"{name}_details") for name in names)
    cached = [member(of_input, "cached_tokens")]
    cached += [member(usage, name) for name in ("cached_tokens", "prompt_cache_hit_tokens")]
    reasoning = whole(member(of_output, "reasoning_tokens"))
    if reasoning and member(usage, "total_tokens") == whole(input) + whole(output) + reasoning:
        output = whole(output) + reasoning  # xAI counts it apart.
    request = request_from(
        id,
        model,
        input,
        next((each for each in cached if each is not None), None),
        output,
        member(of_input, "cache_write_tokens"),
        _stated_cost(usage),
    )
    if reasoning > request.output:
        request.lower_bound |= OUTPUT
    request.terms = _terms(text(tier))
    return request


def _stated_cost(usage: object) -> float | None:
    """With the user's own key, a gateway's `cost` is only its fee."""
    if ticks := count(member(usage, "cost_in_usd_ticks")):
        return ticks / _TICKS_PER_DOLLAR
    return None if member(usage, "is_byok") else count(member(usage, "cost"))


@lru_cache(maxsize=16)
def _terms(tier: str) -> Terms | None:
    return Terms(service_tier=tier) if tier else None
