"""Applies a JSON Patch (RFC 6902) to a schema that someone else maintains."""

import json
from typing import Any

import jsonpatch
import jsonpointer

from runwire import pointers
from runwire.text.wording import suggestion

MAX_COPIED_BYTES = 64 << 20
"""A few dozen copies of a document into itself would fill any memory."""


class PatchError(Exception):
    """One operation of a patch does not apply."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index = index


def patched(document: Any, operations: list[dict[str, Any]]) -> Any:
    """Return a changed copy. The operations have passed the manifest's schema."""
    # Unlike `deepcopy`, this parts what YAML's aliases share, so an operation changes one place.
    document, operations = json.loads(json.dumps([document, operations]))
    copied = 0
    for index, operation in enumerate(operations):
        if operation["op"] == "copy":
            copied += len(json.dumps(pointers.lookup(document, operation["from"])))
            if copied > MAX_COPIED_BYTES:
                raise PatchError(index, f"the patch copies more than {MAX_COPIED_BYTES >> 20} MiB")
        try:
            document = jsonpatch.apply_patch(document, [operation], in_place=True)
        except (jsonpatch.JsonPatchException, jsonpointer.JsonPointerException, TypeError):
            # The library's messages print whole schemas.
            raise PatchError(index, _cause(document, operation)) from None
    return document


def _cause(document: Any, operation: dict[str, Any]) -> str:
    op, path = operation["op"], operation["path"]
    needed = [path] if op in ("remove", "replace", "test") else [path.rpartition("/")[0]]
    if op in ("move", "copy"):
        needed.insert(0, operation["from"])
    for pointer in needed:
        if missing := _first_missing(document, pointer):
            return missing
    if op == "test":
        return f"{path or 'the document'} has another value"
    return f'"{op}" cannot put a value at {path or "the top"}'


def _first_missing(value: Any, pointer: str) -> str | None:
    steps = pointers.split(pointer)
    for depth, step in enumerate(steps):
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            hint = suggestion(step, value) if isinstance(value, dict) else ""
            return f"there is no {pointers.join(steps[: depth + 1])}{hint}"
    return None
