"""Makes up strings and numbers, among them those at the edges of some limits."""

import re
import string
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from operator import itemgetter
from typing import Any

from runwire.documents.keywords import JsonSchema

TIME = "2026-01-02T03:04:05.123456789Z"
_FORMATS = {
    "date-time": TIME,
    "date": "2026-01-02",
    "time": "03:04:05Z",
    "duration": "PT1S",
    "email": "name@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uri": "https://example.com/",
    "iri": "https://example.com/",
    "idn-email": "name@example.com",
    "json-pointer": "/a",
    "relative-json-pointer": "0/a",
    "uuid": "00000000-0000-4000-8000-000000000000",
}
LONGEST = 100_000
_MAX_VARIED = 64
"""In a longer repetition, one character stands for all."""


def edges_of(limits: Sequence[JsonSchema], keywords: Sequence[str], usual: list[Any]) -> list[Any]:
    stated = [limit[keyword] for limit in limits for keyword in keywords if keyword in limit]
    return [*usual, *(edge + step for edge in stated for step in (0, 1, -1))]


def scalars(type: str, limits: Sequence[JsonSchema]) -> Iterator[Any]:
    if type == "string":
        seeds = [_FORMATS[limit["format"]] for limit in limits if limit.get("format") in _FORMATS]
        patterns = [limit["pattern"] for limit in limits if "pattern" in limit]
        yield from ["text", *seeds, "", "A", "0", "a b", "-", "other"]
        for length in edges_of(limits, ("minLength", "maxLength"), [1, 2, 40]):
            if 0 <= length <= LONGEST:
                yield "a" * int(length)
                yield from (
                    t
                    for p in patterns
                    for end in (0, -1)
                    for t in matching(p, int(length), itemgetter(end))
                )
    elif type in ("integer", "number"):
        keywords = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
        edges = edges_of(limits, keywords, [1, 0, -1])
        steps = [limit["multipleOf"] for limit in limits if "multipleOf" in limit]
        multiples = [step * (edge // step + 1) for step in steps for edge in edges]
        middles = [a / 2 + b / 2 for a, b in combinations(edges[3::3], 2)]
        for number in (*edges, *multiples, *middles, 2):
            yield from ((number, number + 0.5, number - 0.5) if type == "number" else [int(number)])
    else:
        yield from [True, False] if type == "boolean" else [None]


def matching(pattern: str, repeats: int, choose: Callable[[Sequence[Any]], Any]) -> Iterator[str]:
    """Yield a string that a simple pattern may match, by walking Python's parse of it."""
    parser = re._parser  # type: ignore[attr-defined]
    compiler = re._compiler  # type: ignore[attr-defined]

    def write(nodes: Any) -> str:
        text = ""
        for code, argument in nodes:
            if code is parser.LITERAL:
                text += chr(argument)
            elif code in (parser.IN, parser.ANY, parser.NOT_LITERAL):
                matches = compiler.compile(
                    parser.SubPattern(parser.State(), [(code, argument)])
                ).match
                pool = string.ascii_lowercase + string.digits + string.ascii_uppercase + "-_ ."
                text += choose([*filter(matches, pool)] or [""])
            elif code in (parser.MAX_REPEAT, parser.MIN_REPEAT):
                least, most, body = argument
                piece = write(body)
                count = min(max(least, min(repeats, most)), LONGEST // (len(piece) + 1))
                is_varied = count <= _MAX_VARIED and len(piece) == 1
                text += "".join(write(body) for _ in range(count)) if is_varied else piece * count
            elif code is parser.SUBPATTERN:
                text += write(argument[-1])
            elif code is parser.BRANCH:
                text += write(choose(argument[1]))
        return text

    try:
        yield write(parser.parse(pattern))
    except re.error:  # JavaScript's syntax is wider than Python's.
        return
