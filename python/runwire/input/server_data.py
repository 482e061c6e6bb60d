"""Says what the data of a server-sent event is to a format: an event, its sentinel, or nothing.

Usually the data is the event. Where a catalog says that the name is the kind, the two are put
together, so that everything else sees an ordinary event with an envelope:

    event: progress             {"event":"progress","data":{"done": 3}}
    data: {"done": 3}

    event: log                  {"event":"log","data":"hello"}
    data: hello                 if the schema of `log` takes a string
"""

import json
from collections.abc import Sequence
from functools import lru_cache

from runwire.catalog.server_framing import DATA_FIELD, DEFAULT_NAME, NAME_FIELD
from runwire.documents.nodes import allowed_types
from runwire.input import syntax
from runwire.input.formats import Format
from runwire.input.server_sent import is_empty_object
from runwire.lazy import cached_property
from runwire.model.schema import Schema
from runwire.order.scopes import SENTINEL
from runwire.text.patterns import on_first_use

KEEP_ALIVE = on_first_use(rb"\bping\b|heartbeat|keep-?alive|^(?:done|end|close)$")
_LINE_BREAK = b"\t"
"""Stands for the newline between two lines of data. JSON allows and forbids it in the same places,
and it keeps the event on one line."""


class DataReader:
    """Reads the data of one format's server-sent events."""

    def __init__(self, format: Format | None) -> None:
        framing = format.envelope.framing if format else None
        self._format = format
        self._name_is_kind = bool(framing and framing.naming == "kind")
        self.needs_names = bool(framing and framing.naming != "any")
        self._keepalives = framing.keepalives if framing else None
        self._takes_text = bool(framing and framing.takes_text)
        self._takes_only_text = bool(
            format and self._takes_text and format.envelope.schema.types == {"string"}
        )
        self.sentinel = ((framing and framing.sentinel) or SENTINEL).encode()

    def event_text(self, name: bytes, data: bytes) -> bytes | None:
        """Return the text of an event, or None if the data says nothing, as a ping's `{}` does.

        Raises `BadLine` where the name is the kind, and the two make no event.
        """
        text = data.strip().replace(b"\n", _LINE_BREAK)
        types = self._types.get(name or DEFAULT_NAME.encode())
        if types is None:
            is_keep_alive = KEEP_ALIVE.search(name) and (text == name or is_empty_object(text))
            is_empty = not (data if self._takes_text else text)  # A space is text too.
            if is_keep_alive or is_empty or self._is_stated_keepalive(name, text):
                return None
        if not self._name_is_kind:
            is_text = self._takes_only_text or (self._takes_text and not _is_json(text))
            return _as_string(data) if is_text else text
        if types is None and not name:
            message = 'the event has no "event:" line, and so no kind'
            raise syntax.BadLine("missing-name", message)
        try:
            is_json = bool(syntax.object_line(text, any_value=True))
        except syntax.BadLine:
            if types is not None and "string" not in types:
                raise
            is_json = False
        if not is_json or (types == {"string"} and not text.startswith(b'"')):
            text = _as_string(data)
        return _opening(name) + text + b"}"

    def is_survived(self, name: bytes, data: bytes) -> bool:
        """Tell whether the format's clients read on after an event that says nothing."""
        stated = self._keepalives
        if stated is None or self._is_skipped(name):
            return True
        text = data.strip()
        return ("{}" if is_empty_object(text) else text.decode(errors="replace")) in stated.data

    def _is_skipped(self, name: bytes) -> bool:
        assert self._keepalives
        if not name:
            return self._keepalives.may_be_unnamed
        return name.decode(errors="replace") in self._keepalives.names

    def _is_stated_keepalive(self, name: bytes, text: bytes) -> bool:
        """An object with members is an event all the same, and unnamed text may be a torn one."""
        if self._keepalives is None:
            return False
        if is_empty_object(text):
            return self._is_skipped(name)
        if text.startswith(b"{") and syntax.is_object(text):
            return False
        is_listed = text.decode(errors="replace") in self._keepalives.data
        return is_listed or (bool(name) and self._is_skipped(name))

    def event_texts(self, names: Sequence[bytes], objects: Sequence[bytes]) -> list[bytes] | None:
        """The same for many events, if each has an object as its data and needs no more care."""
        if self._takes_only_text or not syntax.decoded_if(
            syntax.are_objects, syntax.skip_lines, b"\n".join([*objects, b""])
        ):
            return None
        if not self._name_is_kind:
            return None if self.sentinel in objects else list(objects)
        if not all("object" in self._types.get(name, ()) for name in set(names)):
            return None
        texts = [_opening(name) + text + b"}" for name, text in zip(names, objects, strict=True)]
        # The data is now one level deeper, which may be past the limit.
        return syntax.split_if(syntax.are_objects, b"\n".join([*texts, b""]))

    @cached_property
    def _types(self) -> dict[bytes, set[str]]:
        """Where names are kinds, the JSON types that the data can have, by name."""
        if not (self._format and self._name_is_kind):
            return {}
        return data_types(self._format)


@lru_cache(maxsize=32)
def data_types(format: Format) -> dict[bytes, set[str]]:
    catalog, envelope = format
    types: dict[bytes, set[str]] = {}
    for kind in catalog.kinds:
        name = str(catalog.tags(envelope, kind).get((NAME_FIELD,), kind))
        found = types.setdefault(name.encode(), set())
        for case in Schema.of(catalog.event(envelope, kind)).by_type.get("object", ()):
            found |= allowed_types(case.member(DATA_FIELD))
    return types


def _is_json(text: bytes) -> bool:
    try:
        return bool(syntax.object_line(text, any_value=True))
    except syntax.BadLine:
        return False


def _opening(name: bytes) -> bytes:
    quoted = _as_string(name or DEFAULT_NAME.encode())
    return b'{"%b":%b,"%b":' % (NAME_FIELD.encode(), quoted, DATA_FIELD.encode())


def _as_string(text: bytes) -> bytes:
    """A client reads bad UTF-8 as the replacement character."""
    return json.dumps(text.decode(errors="replace"), ensure_ascii=False).encode()
