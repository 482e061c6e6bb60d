"""Makes up values that fit schemas, with only the fields that those declare.

It guesses and checks. For each case it tries the listed values, or else plain ones and those at
the edges of its limits, and keeps what the validator accepts: `{"type": "integer", "minimum": 5}`
refuses 1, 0 and -1, and gives 5. Objects and arrays are built from such values. The search is
bounded, so finding none proves nothing.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

import msgspec

from runwire.documents import keywords
from runwire.documents.bundle import bundled
from runwire.documents.keywords import JsonSchema
from runwire.documents.nodes import NOWHERE, Nodes, SchemaNode, as_node
from runwire.documents.validators import matcher, value_validator
from runwire.model.cases import Case
from runwire.model.schema import written_cases
from runwire.samples.scalars import LONGEST, edges_of, scalars

NO_VALUE: Any = object()
"""None was found. One may well exist."""

_OF_TYPE = {name: SchemaNode(NOWHERE, {"type": name}) for name in ("object", "array")}
_DEEPEST = 60
_FULL_DEPTH = 3
_MANY_FIELDS = 40
_MOST_TRIES = 200
_LARGEST = 50_000
"""In values. Shared types can make even the smallest event exponentially large."""


class Sampler:
    """Keeps what it has made, so serves one job."""

    def __init__(self) -> None:
        self._made: dict[tuple[object, int], Any] = {}
        self._open: set[tuple[object, int]] = set()
        self._failed: set[tuple[object, int]] = set()
        self._ways_left = _MOST_TRIES
        self._sizes: dict[int, tuple[int, Any]] = {}
        self._tests: dict[Nodes, Callable[[Any], bool]] = {}

    def one(self, nodes: Nodes, *, full: bool = False) -> Any:
        """Return the smallest value or, if `full`, one with every field, or else `NO_VALUE`."""
        return self._one(nodes, _FULL_DEPTH + 1 if full else 0)

    def of(self, case: Case, *, full: bool = False) -> Any:
        """Do the same for one case, whether or not the value fits another as well."""
        levels = _FULL_DEPTH + 1 if full else 0
        return self._kept((case, levels), lambda: self._values(case, (), levels))

    def values(self, case: Case, bounds: Sequence[JsonSchema] = ()) -> Iterator[Any]:
        """Yield several values, among them those at the edges of some further limits."""
        return self._values(case, bounds, 0)

    def fits(self, nodes: Nodes, value: Any) -> bool:
        if nodes not in self._tests:
            self._tests[nodes] = _test(msgspec.json.encode(bundled(as_node(nodes))))
        return self._tests[nodes](value)

    def is_small(self, value: Any) -> bool:
        return self._size(value) <= _LARGEST

    def _one(self, nodes: Nodes, levels: int) -> Any:
        def found() -> Iterator[Any]:
            choices = written_cases(nodes)
            for case in choices:
                has_rival = case.is_exclusive and any(
                    other is not case and other.type == case.type for other in choices
                )
                for value in self._values(case, (), levels):
                    if not has_rival or self.fits(nodes, value):
                        yield value

        return self._kept((nodes, levels), found)

    def _kept(self, key: tuple[object, int], make: Callable[[], Iterator[Any]]) -> Any:
        """A value that needs itself has none. That may be so only on this way to it."""
        if key in self._made:
            return self._made[key]
        if key in self._open or key in self._failed or len(self._open) > _DEEPEST:
            return NO_VALUE
        self._ways_left = self._ways_left if self._open else _MOST_TRIES
        self._open.add(key)
        value = next(make(), NO_VALUE)
        self._open.remove(key)
        if value is not NO_VALUE or not self._open:
            self._made[key] = value
        self._failed.update([key] if value is NO_VALUE else ())
        if not self._open:
            self._failed.clear()
        return value

    def _values(self, case: Case, bounds: Sequence[JsonSchema], levels: int) -> Iterator[Any]:
        limits = [*(limit.schema for _, limit in case.limits), *bounds]
        flat, is_scalar = (*case.flat,), case.type not in ("object", "array")
        lists = (node.schema.get("examples") for node in flat)
        stated = [value for each in lists if isinstance(each, list) for value in each]
        stated = [v for v in stated if keywords.json_type(v) == case.type and self.fits(flat, v)]
        has_union = any(keyword in keywords.UNIONS for keyword, _ in case.limits)
        # The smallest object has the fields of one branch, and not every field that there is.
        ways_go_first = case.type == "object" and has_union and not levels
        if ways_go_first:
            yield from self._by_ways(case, levels)
        if case.values is not None:
            made: Iterator[Any] = iter(case.values)
        elif is_scalar:
            yield from stated
            made = scalars(case.type, limits + _inside(case))
        elif case.type == "array":
            made = self._arrays(case, limits, levels)
        else:
            made = self._objects(case, limits, levels)
        is_free = not case.limits
        for value in made if case.values else islice(made, _MOST_TRIES):
            if self.is_small(value) and (is_free or self.fits(flat, value)):
                yield value
        if not is_scalar:
            if not ways_go_first:
                yield from self._by_ways(case, levels)
            yield from stated

    def _by_ways(self, case: Case, levels: int) -> Iterator[Any]:
        if not self._open:
            self._ways_left = _MOST_TRIES
        for way in ways(case):
            if self._ways_left <= 0:  # Each way can have all the other conditions.
                return
            self._ways_left -= 1
            value = self._one(way, levels)
            if value is not NO_VALUE and self.fits((*case.flat,), value):
                yield value

    def _arrays(self, case: Case, limits: Sequence[JsonSchema], levels: int) -> Iterator[Any]:
        length = len(case.items.prefix)
        usual = [length or int(levels > 0), 0, 1, 2, length + 1]
        wanted = tuple(limit["contains"] for limit in limits if "contains" in limit)[:1]
        for size in map(int, edges_of(limits, ("minItems", "maxItems"), usual)):
            if not 0 <= size <= LONGEST:
                continue
            items = [self._one(case.item(n), max(0, levels - 1)) for n in range(size)]
            if not any(item is NO_VALUE for item in items):
                yield items
            if size > length and (wanted or any(limit.get("uniqueItems") for limit in limits)):
                found = self._several(case.item(length) + wanted, size)
                varied = [*items[:length], *found][:size]
                yield from () if any(item is NO_VALUE for item in varied) else [varied]

    def _several(self, nodes: Nodes, count: int) -> list[Any]:
        def distinct() -> Iterator[list[Any]]:
            values = (
                v for each in written_cases(nodes) for v in islice(self.values(each), 3 * count)
            )
            yield list({repr(value): value for value in values}.values())

        found = self._kept(((nodes, count), -1), distinct)
        return [] if found is NO_VALUE else list(found)

    def _objects(self, case: Case, limits: Sequence[JsonSchema], levels: int) -> Iterator[Any]:
        def member(name: str) -> Any:
            return self._one(case.member(name), max(0, levels - 1))

        if levels <= _FULL_DEPTH and len(case.fields) > _MANY_FIELDS:
            levels = 0  # Each level multiplies the size by its number of fields.
        least = {name: member(name) for name in case.required}
        if any(value is NO_VALUE for value in least.values()):
            return

        def having(*names: str) -> dict[str, Any]:
            values = ((name, member(name)) for name in names)
            return {name: value for name, value in values if value is not NO_VALUE}

        if levels:
            keys = [] if case.fields else self.keys(case, 1)
            yield having(*case.fields, *keys) | least
        yield least
        for size in edges_of(limits, ("minProperties", "maxProperties"), [len(least) + 1]):
            lacking = max(0, min(int(size) - len(least), LONGEST))
            names = [*self.keys(case, lacking), *(n for n in case.fields if n not in least)]
            yield least | having(*names[:lacking])
        yield having(*case.fields)
        yield from (least | having(name) for name in case.fields if name not in least)

    def keys(self, case: Case, count: int) -> list[str]:
        """Make up the names of members that an object declares, but not as fields."""
        named = tuple(limit.child(k) for k, limit in case.limits if k == "propertyNames")
        texts = [f"key{n or ''}" for n in range(count)]
        texts += scalars("string", [{"pattern": p} for p in case.patterns]) if case.patterns else ()
        if named:
            strings = (each for each in written_cases(named) if each.type == "string")
            texts += (text for each in strings for text in self.values(each))
        usable = (
            text
            for text in dict.fromkeys(texts)
            if text not in case.fields
            and (case.is_map or any(matcher(pattern)(text) for pattern in case.patterns))
            and self.fits(named, text)
        )
        return list(islice(usable, count))

    def _size(self, value: Any) -> int:
        if not isinstance(value, dict | list):
            return 1
        if id(value) not in self._sizes:
            inner = value.values() if isinstance(value, dict) else value
            self._sizes[id(value)] = 1 + sum(map(self._size, inner)), value
        return self._sizes[id(value)][0]


def ways(case: Case) -> Iterator[Nodes]:
    """Yield the case with one way of meeting a condition, which may take further fields."""
    for keyword, limit in case.limits:
        base = (*case.apart_from(limit), _OF_TYPE[case.type])
        if keyword in keywords.UNIONS:
            yield from ((branch, *base) for branch in limit.branches(keyword))
        elif keyword == "if":
            yield (*limit.children(("if", "then")), *base)
            yield from ((other, *base) for other in limit.children(("else",)))


def _inside(case: Case) -> list[JsonSchema]:
    """Return the schemas inside a scalar's limits, as `anyOf` may hold its patterns."""
    inner: list[SchemaNode] = [child for _, limit in case.limits for child in limit.children()]
    return [node.schema for node in inner]


@lru_cache(maxsize=256)
def _test(schema: bytes) -> Callable[[Any], bool]:
    return value_validator(msgspec.json.decode(schema)).is_valid
