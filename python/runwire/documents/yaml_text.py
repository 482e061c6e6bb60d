"""Reads YAML 1.2 as JSON values, which is how OpenAPI and AsyncAPI mean it.

PyYAML's own loaders follow YAML 1.1. There `enum: [on, off]` holds two booleans, `2026-01-02` is a
date and `1e3` a string, and each of those would change a verdict.
"""

import re
from typing import Any

import yaml

MAX_DEPTH = 250
MAX_VALUES = 5_000_000
"""With each alias counted as what it stands for, since a few lines can stand for billions."""

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS: dict[str, Any] = {"": None, "~": None} | {
    spelling: value
    for word, value in {"null": None, "true": True, "false": False}.items()
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?[0-9]+|(?P<based>0o[0-7]+|0x[0-9a-fA-F]+)")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


def parse_yaml(data: bytes, *, unique_keys: bool = False) -> Any:
    """Parse one document. Raises ValueError."""
    try:
        return _Builder(unique_keys).build(data)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        at = f": line {mark.line + 1} column {mark.column + 1}" if mark else ""
        raise ValueError(f"{error.problem}{at}") from None
    except yaml.YAMLError as error:
        raise ValueError(str(error).splitlines()[0]) from None


class _Builder:
    """Builds values from the parser's events, so that PyYAML never decides a scalar's type."""

    def __init__(self, unique_keys: bool) -> None:
        self._unique_keys = unique_keys
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0

    def build(self, data: bytes) -> Any:
        self._events = yaml.parse(data, _LOADER)
        documents = [self._value(e, 0) for e in self._events if isinstance(e, yaml.NodeEvent)]
        documents = [document for document in documents if document is not None]
        if len(documents) != 1:
            raise ValueError(f"expected one document, found {len(documents)}")
        return documents[0]

    def _value(self, event: Any, depth: int, *, is_key: bool = False) -> Any:
        before = self._values
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _error(event, f"*{event.anchor} is not defined, or contains itself")
            value, size = self._anchors[event.anchor]
            self._values += size
            if self._values > MAX_VALUES:
                raise _error(event, f"its aliases stand for over {MAX_VALUES:,} values")
            return value
        self._values += 1
        if depth > MAX_DEPTH:
            raise _error(event, f"it nests over {MAX_DEPTH} levels deep")
        if isinstance(event, yaml.ScalarEvent):
            is_text = is_key or event.style or event.tag in ("!", "tag:yaml.org,2002:str")
            value = event.value if is_text else _plain(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._until_end()]
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        members: dict[str, Any] = {}
        written = set()
        for event in self._until_end():
            key = self._value(event, depth, is_key=True)
            value = self._value(next(self._events), depth)
            merged = value if isinstance(value, list) else [value]
            if not isinstance(key, str):
                raise _error(event, "a key must be text")
            if key == "<<" and all(isinstance(each, dict) for each in merged):
                for each in merged:
                    members = each | members
            elif self._unique_keys and key in written:
                raise _error(event, f'the key "{key}" comes twice')
            else:
                members[key] = value
                written.add(key)
        return members

    def _until_end(self) -> Any:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event


def _plain(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if integer := _INTEGER.fullmatch(text):
        return int(text, 0 if integer["based"] else 10)
    return float(text) if _FLOAT.fullmatch(text) else text


def _error(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
