"""Finds the events in a document that describes an API: OpenAPI's schemas, AsyncAPI's messages."""

from collections.abc import Iterator
from typing import Any, NoReturn

from runwire import pointers
from runwire.documents.keywords import UNIONS
from runwire.documents.linker import Linker
from runwire.documents.nodes import SchemaNode
from runwire.documents.origins import Origin
from runwire.documents.resolver import Documents

_SHOWN_POINTERS = 6
_STREAM_TYPES = ("event-stream", "ndjson", "jsonl", "json-seq")
_SCHEMA_FORMATS = ("asyncapi", "schema+json", "schema+yaml", "openapi")


def likely_pointers(document: Any) -> str:
    """List the schemas of a document that are likeliest to be events, for a message."""
    streamed = set(_streamed(document, is_stream=False))
    named = {
        f"#{holder}{pointers.join([name])}": schema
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
    more = f" and {len(ranked) - _SHOWN_POINTERS:,} more" if ranked[_SHOWN_POINTERS:] else ""
    return ", ".join(ranked[:_SHOWN_POINTERS]) + more


def _streamed(value: Any, is_stream: bool) -> Iterator[str]:
    """Yield the references that stand under a streaming media type."""
    for key, member in value.items() if isinstance(value, dict) else ():
        if key == "$ref" and is_stream and isinstance(member, str):
            yield member
        yield from _streamed(member, is_stream or key.endswith(_STREAM_TYPES))


def refuse_without_pointer(documents: Documents, root: Origin) -> NoReturn:
    likely = likely_pointers(documents.schema(root))
    hint = f"likely ones are {likely}" if likely else "it has none under #/components/schemas"
    documents.files.fail(root, f"is an OpenAPI document, so add the pointer of a schema; {hint}")


def messages(linker: Linker, origin: Origin) -> dict[str, SchemaNode]:
    """Return the payloads of an AsyncAPI document, or of one channel or message, by name."""
    documents = linker.documents
    found: dict[Origin, str] = {}
    for name, place in _message_places(documents, origin):
        found.setdefault(place, name)
    if not found:  # Where channels have messages, one that none of them uses is no event.
        for name, place in _message_places(documents, origin.child("components")):
            found.setdefault(place, name)
    payloads: dict[str, SchemaNode] = {}
    for place, name in found.items():
        message = documents.schema(place)
        if "payload" in message:
            stated = (message.get("name"), message.get("messageId"), name)
            name = next(each for each in stated if isinstance(each, str))
            while name in payloads:
                name += "_"
            payloads[name] = _payload(linker, place, message)
    return payloads


def _message_places(documents: Documents, start: Origin) -> Iterator[tuple[str, Origin]]:
    """Yield each message under a place, with the name that its key gives it."""
    pending, seen = [(start, pointers.split(start.pointer or "/")[-1])], set()
    while pending:
        origin, name = pending.pop()
        value = documents.schema(origin)
        if origin in seen or not isinstance(value, dict):
            continue
        seen.add(origin)
        if isinstance(value.get("$ref"), str):
            target = documents.target(origin.child("$ref"), value["$ref"])
            pending.append((target, target.name))
        elif "payload" in value:
            yield name, origin
        else:
            inside = [(origin.child(key), name) for key in ("publish", "subscribe", "message")]
            for holder in ("channels", "messages"):
                keys = value[holder] if isinstance(value.get(holder), dict) else ()
                inside += [(origin.child(holder, key), key) for key in keys]
            for holder in ("oneOf", "messages"):
                count = len(value[holder]) if isinstance(value.get(holder), list) else 0
                inside += [(origin.child(holder, n), f"{name}.{n}") for n in range(count)]
            if "action" in value and "messages" not in value:  # An operation takes its channel's.
                inside.append((origin.child("channel"), name))
            pending += reversed(inside)


def _payload(linker: Linker, place: Origin, message: dict[str, Any]) -> SchemaNode:
    documents = linker.documents
    origin, holder, format = place.child("payload"), place, message.get("schemaFormat")
    payload, at = message["payload"], origin
    if isinstance(payload, dict) and isinstance(payload.get("$ref"), str) and format is None:
        at = documents.target(origin.child("$ref"), payload["$ref"])
        payload = documents.schema(at)
    if isinstance(payload, dict) and "schemaFormat" in payload and "schema" in payload:
        origin, holder, format = at.child("schema"), at, payload["schemaFormat"]
    if format is not None and not any(word in str(format) for word in _SCHEMA_FORMATS):
        documents.files.fail(holder.child("schemaFormat"), f'"{format}" is not JSON Schema')

    schema: dict[str, Any] = {"$ref": linker.link(origin)}
    texts = (message.get(key) for key in ("description", "summary", "title"))
    if description := next((text for text in texts if isinstance(text, str)), ""):
        schema["description"] = description
    if isinstance(examples := message.get("examples"), list):
        schema["examples"] = [
            e["payload"] for e in examples if isinstance(e, dict) and "payload" in e
        ]
    return SchemaNode(place, schema)
