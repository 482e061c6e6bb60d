"""Reads the `usage` of a reply in a Claude Code log as requests."""

from functools import lru_cache
from sys import intern
from typing import Any

from msgspec import Struct, convert

from runwire.agents.facts import Fact, Request, Terms, count
from runwire.agents.producers.base import Fields, Scalar, member, text, whole


class ClaudeLogWrites(Fields):
    ephemeral_1h_input_tokens: Any = None


class ClaudeLogServerUse(Fields):
    web_search_requests: Any = None


class ClaudeLogUsage(Fields):
    input_tokens: Any = None
    cache_read_input_tokens: Any = None
    cache_creation_input_tokens: Any = None
    output_tokens: Any = None
    cache_creation: ClaudeLogWrites | list[Any] | Scalar = None
    server_tool_use: ClaudeLogServerUse | list[Any] | Scalar = None
    iterations: Any = None
    speed: Any = None
    service_tier: Any = None
    inference_geo: Any = None


class Counts(Struct, gc=False):
    """The tokens of a usage. Its input is the whole, with the cache's part."""

    usage: ClaudeLogUsage | None = None
    input: int = 0
    cached: int = 0
    output: int = 0
    written: int = 0
    is_faulty: bool = False


def counts_of(usage: object) -> Counts:
    usage = convert(usage, ClaudeLogUsage) if type(usage) is dict else usage
    if type(usage) is not ClaudeLogUsage:
        return Counts()
    plain, output = usage.input_tokens, usage.output_tokens
    read, written = usage.cache_read_input_tokens, usage.cache_creation_input_tokens
    is_faulty = False
    # This runs for each line of a reply, and nearly all have four plain counts.
    are_integers = type(plain) is type(output) is type(read) is type(written) is int
    if not (are_integers and 0 <= plain | output | read | written < 10**18):
        counts = [count(plain), count(output)]
        counts += [0 if each is None else count(each) for each in (read, written)]
        is_faulty = None in counts
        plain, output, read, written = [int(each or 0) for each in counts]
    return Counts(usage, plain + read + written, read, output, written, is_faulty)


def requests_of(
    key: str,
    id: str,
    model: str | None,
    counts: Counts,
    cost: float | None = None,
    *,
    is_lower_bound: bool = False,
) -> list[Fact]:
    """Return the request itself, and those that it made to an advisor."""
    if (usage := counts.usage) is None:
        return []
    writes, server = usage.cache_creation, usage.server_tool_use
    request = Request(
        key,
        model and intern(model),  # Each request is kept to the end.
        counts.input,
        counts.cached,
        counts.output,
        counts.written,
        whole(writes.ephemeral_1h_input_tokens) if type(writes) is ClaudeLogWrites else 0,
        whole(server.web_search_requests) if type(server) is ClaudeLogServerUse else 0,
        cost,
        is_lower_bound or counts.is_faulty,
        terms=_terms(text(usage.speed), text(usage.service_tier), text(usage.inference_geo)),
        stated_id=id,
    )
    found: list[Fact] = [request]
    if type(usage.iterations) is list:
        for index, step in enumerate(usage.iterations):
            if member(step, "type") == "advisor_message":  # Other steps are in the counts already.
                found += requests_of(f"{key}/{index}", id, text(step.get("model")), counts_of(step))
    return found


@lru_cache(maxsize=16)
def _terms(speed: str, service_tier: str, inference_geo: str) -> Terms | None:
    """Most requests are ordinary, and without terms they are quicker to send and to price."""
    terms = Terms(speed=speed, service_tier=service_tier, inference_geo=inference_geo)
    is_ordinary = {speed, service_tier, inference_geo} <= {"", "standard", "not_available"}
    return None if is_ordinary else terms
