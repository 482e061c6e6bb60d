"""Reads the `usage` of a reply in a Claude Code log as a request."""

from collections.abc import Iterator
from typing import Any

from msgspec import convert

from runwire.agents.facts import Request
from runwire.agents.figures import USAGE, count
from runwire.agents.producers.base import Fields, Scalar, are_whole, as_list, member, whole
from runwire.agents.producers.claude_terms import terms_of


class ClaudeLogWrites(Fields):
    ephemeral_1h_input_tokens: Any = None


class ClaudeLogServerUse(Fields):
    web_search_requests: Any = None


class ClaudeLogUsage(Fields):
    input_tokens: Any = None
    cache_creation_input_tokens: Any = 0
    cache_read_input_tokens: Any = 0
    output_tokens: Any = None
    server_tool_use: ClaudeLogServerUse | list[Any] | Scalar = None
    service_tier: Any = None
    cache_creation: ClaudeLogWrites | list[Any] | Scalar = None
    inference_geo: Any = None
    iterations: Any = None
    speed: Any = None


def usage_in(stated: object) -> ClaudeLogUsage | None:
    """Read a usage that was parsed without its type."""
    return convert(stated, ClaudeLogUsage) if type(stated) is dict else None


def request_of(usage: ClaudeLogUsage, id: str, model: object) -> Request:
    plain, output = usage.input_tokens, usage.output_tokens
    read, written = usage.cache_read_input_tokens, usage.cache_creation_input_tokens
    lower_bound = 0
    if not are_whole(plain, output, read, written):
        counts = [count(plain), count(output)]
        counts += [0 if each is None else count(each) for each in (read, written)]
        lower_bound = USAGE if None in counts else 0
        plain, output, read, written = [int(each or 0) for each in counts]
    name = model if type(model) is str and model else None
    request = Request(id, name, plain + read + written, read, output, written)
    request.lower_bound = lower_bound
    writes, server = usage.cache_creation, usage.server_tool_use
    if type(writes) is ClaudeLogWrites and writes.ephemeral_1h_input_tokens:
        request.cache_write_1h = whole(writes.ephemeral_1h_input_tokens)
    if type(server) is ClaudeLogServerUse and server.web_search_requests:
        request.searches = whole(server.web_search_requests)
    request.terms = terms_of(usage, id)
    return request


def advisors_of(usage: ClaudeLogUsage, request: Request) -> Iterator[Request]:
    """Yield the requests that one made to an advisor. Its other steps are in its own counts."""
    for index, step in enumerate(as_list(usage.iterations)):
        if member(step, "type") == "advisor_message" and (used := usage_in(step)):
            advice = request_of(used, f"{request.id}/{index}", step.get("model"))
            advice.stated_id = request.stated_id
            yield advice
