"""Tells quickly that two schemas say the same, so that most of a catalog needs no closer look."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from runwire.documents import keywords
from runwire.documents.nodes import SchemaNode
from runwire.documents.origins import Origin

_COMPARED = keywords.ASSERTING | {"default", "deprecated", "discriminator", "x-name"}
_COMPARED |= {keywords.UNKNOWN_VARIANT}
_Pair = tuple[SchemaNode, SchemaNode]


class Sameness:
    """Called with old and new schemas, it tells whether they match keyword for keyword."""

    def __init__(self, old_names: Mapping[Origin, str], new_names: Mapping[Origin, str]) -> None:
        self._names = old_names, new_names
        self._known: dict[_Pair, bool] = {}

    def __call__(self, old: tuple[SchemaNode, ...], new: tuple[SchemaNode, ...]) -> bool:
        return len(old) == len(new) and all(map(self._is_same, zip(old, new, strict=True)))

    def _is_same(self, first: _Pair) -> bool:
        """Pairs are alike unless a difference can be reached from them, which settles cycles."""
        if first in self._known:
            return self._known[first]
        users: dict[_Pair, list[_Pair]] = defaultdict(list)
        differing, pending = [], [first]
        self._known[first] = True
        for pair in pending:
            inner = list(self._inner(*pair))
            if None in inner:
                differing.append(pair)
                continue
            for each in filter(None, inner):
                users[each].append(pair)
                if each not in self._known:
                    self._known[each] = True
                    pending.append(each)
                elif not self._known[each]:
                    differing.append(pair)
        for pair in differing:
            if self._known[pair]:
                self._known[pair] = False
                differing += users[pair]
        return self._known[first]

    def _inner(self, old: SchemaNode, new: SchemaNode) -> Iterator[_Pair | None]:
        """Yield the subschemas that go together, and None for any difference."""
        was, now = old.schema.keys() & _COMPARED, new.schema.keys() & _COMPARED
        if was != now or self._names[0].get(old.origin) != self._names[1].get(new.origin):
            yield None
            return
        for keyword in was:
            a, b = old.schema[keyword], new.schema[keyword]
            if keyword not in keywords.APPLYING:
                if a != b or json_key(a) != json_key(b):
                    yield None
            elif isinstance(a, SchemaNode):
                yield a, b
            elif isinstance(a, list) and len(a) == len(b):
                yield from zip(a, b, strict=True)
            elif isinstance(a, dict) and a.keys() == b.keys():
                yield from ((a[key], b[key]) for key in a)
            else:
                yield None


def json_key(value: Any) -> bytes:
    """Return a key by which to compare values. To Python `True` is 1, and to JSON it is not."""
    is_whole = isinstance(value, float) and value.is_integer()
    return msgspec.json.encode(int(value) if is_whole else value, order="sorted")
