"""Finds the events in a document that describes an API: OpenAPI's schemas, AsyncAPI's messages.

In OpenAPI they are those of a streaming response (`api_streams`), or the user names a schema. In
AsyncAPI, they are the payloads of the messages that its channels have:

    channels:
      jobs:
        messages:
          first: {payload: {type: object}, traits: [{name: started}]}

gives one event. Its trait names it `started`; without a name, it would be `first`.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn

from runwire import pointers
from runwire.documents.api_streams import STREAM_TYPES
from runwire.documents.keywords import UNIONS
from runwire.documents.linker import Linker
from runwire.documents.nodes import SchemaNode
from runwire.documents.origins import BrokenCatalog, Origin
from runwire.documents.resolver import Documents, is_multi_format

_SHOWN_POINTERS = 6


class _Message(NamedTuple):
    """An AsyncAPI message with its traits applied."""

    origin: Origin
    fields: dict[str, Any]
    format_origin: Origin
    """Where its `schemaFormat` is written, which may be in a trait."""


def likely_pointers(document: Any) -> str:
    """List the schemas of a document that are likeliest to be events, for a message."""
    streamed = set(_streamed(document, is_stream=False))
    named = {
        pointers.as_fragment(holder + pointers.join([name])): schema
        for holder in ("/components/schemas", "/definitions", "/$defs")
        if isinstance(schemas := pointers.lookup(document, holder), dict)
        for name, schema in schemas.items()
        if isinstance(schema, dict)
    }

    def unlikeliness(pointer: str) -> tuple[bool, ...]:
        is_union = not named[pointer].keys().isdisjoint(UNIONS)
        is_event = "event" in pointer.lower()
        return pointer not in streamed, not (is_union and is_event), not is_event, not is_union

    ranked = sorted(named, key=unlikeliness)
    shown = ", ".join(ranked[:_SHOWN_POINTERS])
    if len(ranked) > _SHOWN_POINTERS:
        return f"{shown} and {len(ranked) - _SHOWN_POINTERS:,} more"
    return shown


def _streamed(value: Any, is_stream: bool) -> Iterator[str]:
    """Yield the references that stand under a streaming media type."""
    if not isinstance(value, dict):
        return
    for key, member in value.items():
        if key == "$ref" and is_stream and isinstance(member, str):
            yield member
        yield from _streamed(member, is_stream or key.endswith(STREAM_TYPES))


def refuse_without_pointer(documents: Documents, root: Origin) -> NoReturn:
    cause = "is an OpenAPI document without a streaming response, so add the pointer of a schema"
    likely = likely_pointers(documents.schema(root))
    hint = f"likely ones are {likely}" if likely else "it has none under #/components/schemas"
    documents.files.fail(
        root,
        f"{cause}; {hint}",
    )


def messages(linker: Linker, origin: Origin) -> dict[str, SchemaNode]:
    """Return the payloads of an AsyncAPI document, or of one channel or message, by name."""
    documents = linker.documents
    top = Origin(origin.file)
    version = str(documents.schema(top)["asyncapi"])
    do_traits_win = version.startswith(("1", "2"))

    # A payload may refer to any other, which must then be known by its `$id` and its dialect.
    for start in (top, top.child("components")):
        for place in _message_places(documents, start, skip_broken=True):
            with suppress(BrokenCatalog):  # It is refused below, if it is used.
                _add_payload(documents, _with_traits(documents, place, do_traits_win))

    places = _message_places(documents, origin)
    if not places:  # Where channels have messages, one that none of them uses is no event.
        places = _message_places(documents, origin.child("components"))
    payloads: dict[str, SchemaNode] = {}
    for place, key in places.items():
        message = _with_traits(documents, place, do_traits_win)
        name = _first_text(message.fields, "name", "messageId") or key
        while name in payloads:
            name += "_"
        payloads[name] = _described(message, linker.link(_add_payload(documents, message)))
    return payloads


def _message_places(
    documents: Documents, start: Origin, *, skip_broken: bool = False
) -> dict[Origin, str]:
    """Return each message with a payload under a place, with the name that its key gives it."""
    found: dict[Origin, str] = {}
    seen: set[Origin] = set()
    pending = [(start, start.name if start.pointer else "")]
    while pending:
        origin, name = pending.pop()
        value = documents.schema(origin)
        if origin in seen or not isinstance(value, dict):
            continue
        seen.add(origin)
        if isinstance(value.get("$ref"), str):
            try:
                target = documents.target(origin.child("$ref"), value["$ref"])
            except BrokenCatalog:
                if skip_broken:
                    continue
                raise
            pending.append((target, target.name))
        elif "payload" in value:
            found[origin] = name
        else:
            pending += reversed(_places_inside(origin, name, value))
    return found


def _places_inside(origin: Origin, name: str, value: dict[str, Any]) -> list[tuple[Origin, str]]:
    """Return where a document, a channel or an operation may have messages, in either version."""
    inside = [(origin.child(key), name) for key in ("publish", "subscribe", "message")]
    for holder in ("channels", "messages"):
        if isinstance(value.get(holder), dict):
            inside += [(origin.child(holder, key), key) for key in value[holder]]
    for holder in ("oneOf", "messages"):
        if isinstance(value.get(holder), list):
            inside += [(origin.child(holder, n), f"{name}.{n}") for n in range(len(value[holder]))]
    if "action" in value and "messages" not in value:  # An operation takes its channel's.
        inside.append((origin.child("channel"), name))
    return inside


def _with_traits(documents: Documents, origin: Origin, do_traits_win: bool) -> _Message:
    """Apply traits in order: over the message in AsyncAPI 2, and under it from 3 on.

    The standard merges by JSON Merge Patch, where `null` removes a field. The fields that are read
    here are texts and lists, which a patch replaces whole, so nothing is merged further down.
    """
    written = documents.schema(origin)
    listed = written.get("traits") or []
    if not isinstance(listed, list):
        documents.files.fail(origin.child("traits"), "must be a list")
    traits = [_trait(documents, origin.child("traits", index)) for index in range(len(listed))]
    fields: dict[str, Any] = {}
    format_origin = origin.child("schemaFormat")
    for layer in [origin, *traits] if do_traits_win else [*traits, origin]:
        patch = documents.schema(layer)
        fields |= patch
        if "schemaFormat" in patch:
            format_origin = layer.child("schemaFormat")
    return _Message(origin, fields, format_origin)


def _trait(documents: Documents, origin: Origin) -> Origin:
    """Follow references to where a trait is written."""
    seen = set()
    while origin not in seen:
        seen.add(origin)
        match documents.schema(origin):
            case {"$ref": str(reference)}:
                origin = documents.target(origin.child("$ref"), reference)
            case dict():
                return origin
            case [dict(), *_]:  # AsyncAPI 2 also has a pair of a trait and its variables.
                origin = origin.child(0)
            case _:
                documents.files.fail(origin, "must be a trait, or a reference to one")
    documents.files.fail(origin.child("$ref"), "reference cycle among traits")


def _add_payload(documents: Documents, message: _Message) -> Origin:
    """Take note of a message's payload in its own dialect, and return where its schema is."""
    origin = message.origin.child("payload")
    if is_multi_format(documents.schema(origin)):
        return documents.schema_in_asyncapi(origin)
    draft = documents.draft_of_format(message.format_origin, message.fields.get("schemaFormat"))
    documents.add_payload(origin, draft)
    return origin


def _described(message: _Message, payload: SchemaNode) -> SchemaNode:
    """Return a payload with the description and the examples of its message."""
    schema: dict[str, Any] = {"$ref": payload}
    if description := _first_text(message.fields, "description", "summary", "title"):
        schema["description"] = description
    if isinstance(examples := message.fields.get("examples"), list):
        schema["examples"] = [
            each["payload"] for each in examples if isinstance(each, dict) and "payload" in each
        ]
    return SchemaNode(message.origin, schema)


def _first_text(fields: dict[str, Any], *keys: str) -> str:
    return next((fields[key] for key in keys if isinstance(fields.get(key), str)), "")
