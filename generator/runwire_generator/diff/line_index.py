"""Finds the line of each schema in a JSON or YAML file, for annotations."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from runwire import pointers
from runwire.documents.files import YAML_SUFFIXES

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\],:\n]|[^\s{}\[\],:"]+')


class LineIndex:
    """The line at which each value of one file starts, by its pointer."""

    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        is_yaml = path.name.lower().endswith(YAML_SUFFIXES)
        self._lines: dict[str, int] = {}
        for tokens, line in _walk(_of_yaml(data) if is_yaml else _of_json(data)):
            self._lines.setdefault(pointers.join(tokens), line)

    def of(self, pointer: str) -> int:
        """Return the line of a value, or of the nearest one around it."""
        while pointer and pointer not in self._lines:
            pointer = pointer.rpartition("/")[0]
        return self._lines.get(pointer, 1)


def _walk(marks: Iterator[tuple[str, Any, int]]) -> Iterator[tuple[list[Any], int]]:
    """Each mark is `{`, `[`, `end` or `scalar`, with its value and its line."""
    path: list[Any] = []  # In an object, None stands for a key that has yet to come.
    for mark, value, line in marks:
        if mark == "scalar" and path and path[-1] is None:
            path[-1] = str(value)
            yield path, line
            continue
        if mark == "end":
            path.pop()
        else:
            yield path, line
        if mark in "{[":
            path.append(None if mark == "{" else 0)
        elif path:
            path[-1] = path[-1] + 1 if isinstance(path[-1], int) else None


def _of_json(data: bytes) -> Iterator[tuple[str, Any, int]]:
    line = 1
    for token in _TOKEN.findall(data.decode(json.detect_encoding(data), "replace")):
        if token == "\n":
            line += 1
        elif token in "{[":
            yield token, None, line
        elif token in "}]":
            yield "end", None, line
        elif token not in ",:":
            yield "scalar", json.loads(token) if token[0] == '"' else token, line


def _of_yaml(data: bytes) -> Iterator[tuple[str, Any, int]]:
    import yaml

    marks: dict[type, str] = {yaml.MappingStartEvent: "{", yaml.SequenceStartEvent: "["}
    for event in yaml.parse(data, yaml.BaseLoader):
        if isinstance(event, yaml.NodeEvent | yaml.CollectionEndEvent):
            mark = "end" if isinstance(event, yaml.CollectionEndEvent) else "scalar"
            line = event.start_mark.line + 1 if event.start_mark else 1
            yield marks.get(type(event), mark), getattr(event, "value", None), line
