"""Finds the streaming responses of an OpenAPI document, and the schema of the events in one.

    text/event-stream:
      itemSchema:                       an item is the whole server-sent event
        properties:
          data: {type: string, contentSchema: {$ref: Order}}

Here the events are `Order`s. If the item's branches each fix `event` as well, the name is the kind,
and an event is the item itself, with each `data` replaced by its `contentSchema`.

Before OpenAPI 3.2 there was only `schema`, which people use for the item, for its data, and for an
array of either.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from runwire import pointers
from runwire.documents import keywords
from runwire.documents.linker import Linker
from runwire.documents.nodes import (
    SchemaNode,
    allowed_values,
    changed,
    flatten,
    item_nodes,
    reachable,
    referent,
)
from runwire.documents.origins import BrokenCatalog, Origin
from runwire.documents.resolver import Documents

STREAM_TYPES = ("event-stream", "ndjson", "jsonl", "jsonlines", "json-seq")
_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_CLIENT_FIELDS = ("id", "retry")
"""Fields of a server-sent event that are for the client, and no part of what it is told."""
_ITEM_FIELDS = frozenset(["event", "data", *_CLIENT_FIELDS])


class StreamingResponse(NamedTuple):
    place: Origin
    """Of its media type, by way of its path and whatever references lie between."""
    schema: Origin
    is_server_sent: bool

    @property
    def operation(self) -> str:
        return self.place.pointer.rpartition("/responses/")[0]


class StreamedEvents(NamedTuple):
    schema: SchemaNode
    name_is_kind: bool = False
    is_text: bool = False
    """Nothing says that the data is JSON."""


def streaming_responses(documents: Documents, top: Origin, pointer: str) -> list[StreamingResponse]:
    """Return those at, under or around a pointer.

    An operation that offers the same events in several media types has one such response.
    """
    found: dict[tuple[str, Origin], StreamingResponse] = {}
    for response in _responses(documents, top):
        own = f"{response.place.pointer}/"
        if pointer in (f"{own}itemSchema", f"{own}schema") or own.startswith(f"{pointer}/"):
            schema = _followed(documents, response.schema)
            content = schema.child("properties", "data", "contentSchema")
            events = _followed(documents, content) if documents.schema(content) else schema
            if (response.operation, events) not in found or response.is_server_sent:
                found[response.operation, events] = response
    return list(found.values())


def pointers_to(responses: list[StreamingResponse]) -> list[str]:
    """Name each response by its operation, where that is enough."""
    operations = [response.operation for response in responses]
    shortest = (
        each.operation if operations.count(each.operation) == 1 else each.place.pointer
        for each in responses
    )
    return list(map(pointers.as_fragment, shortest))


def streamed_events(linker: Linker, response: StreamingResponse) -> StreamedEvents:
    item = _named(linker.link(response.schema))
    is_item_schema = response.schema.name == "itemSchema"
    if not is_item_schema and item.types == {"array"} and (items := item_nodes(flatten([item]))):
        item = _named(items[0])
    parts = reachable([item], keywords.ADDING)
    names = {name for part in parts for name in part.fields}
    if not response.is_server_sent or "data" not in names or not names <= _ITEM_FIELDS:
        return StreamedEvents(item, is_text=item.types == {"string"})

    event_fields = [part.fields["event"] for part in parts if "event" in part.fields]
    if any(allowed_values(flatten([field])) for field in event_fields):
        return StreamedEvents(_unwrapped_item(linker, item), name_is_kind=True)
    fields = [part.fields["data"] for part in parts if "data" in part.fields]
    contents = [content for field in fields if (content := _content(linker, field))]
    if len(contents) == 1:
        return StreamedEvents(_named(contents[0]))
    schema = SchemaNode(item.origin, {"anyOf": contents} if contents else {})
    return StreamedEvents(schema, is_text=not contents)


def _unwrapped_item(linker: Linker, item: SchemaNode) -> SchemaNode:
    """What all branches say of `data` is only that it is sent as text. In one, it stays text."""
    shared = set(reachable([item], keywords.CONJOINING))
    has_branches = len(reachable([item], keywords.ADDING)) > len(shared)
    users = [
        part
        for node in reachable([item], keywords.ADDING)
        if _has_content(linker, node)
        for part in reachable([node], keywords.CONJOINING)
    ]
    only_wrapping = {*users, *(shared if has_branches else ())}

    @cache
    def unwrap(node: SchemaNode) -> SchemaNode:
        schema = dict(changed(node, unwrap, keywords.ADDING).schema)
        if data := node.fields.get("data"):
            as_text = SchemaNode(data.origin, {}) if node in only_wrapping else data
            schema["properties"] = node.fields | {"data": _content(linker, data) or as_text}
        if "required" in schema:
            schema["required"] = [name for name in schema["required"] if name not in _CLIENT_FIELDS]
        return node if schema == node.schema else SchemaNode(node.origin, schema)

    return unwrap(item)


def _has_content(linker: Linker, node: SchemaNode) -> bool:
    fields = (part.fields["data"] for part in flatten([node]) if "data" in part.fields)
    return any(_content(linker, field) for field in fields)


def _content(linker: Linker, data: SchemaNode) -> SchemaNode | None:
    """Return the schema of the JSON in a `data` field, or None if that is only said to be text."""
    for node in reachable([data], keywords.ADDING):
        place = node.origin.child("contentSchema")
        if isinstance(linker.documents.schema(place), dict | bool):
            return linker.link(place)
    is_text = "string" in data.types and data.types <= {"string", "null"}
    return None if is_text or not any(node.asserting for node in flatten([data])) else data


def _named(node: SchemaNode) -> SchemaNode:
    """A schema that only refers to a component goes by that component's name."""
    has_more = not node.schema.keys().isdisjoint(("discriminator", "x-extensible"))
    return node if has_more else referent(node) or node


def _responses(documents: Documents, top: Origin) -> Iterator[StreamingResponse]:
    def members(origin: Origin, *path: str) -> Iterator[tuple[str, Origin]]:
        holder = _followed(documents, origin).child(*path)
        if isinstance(value := documents.schema(holder), dict):
            yield from ((key, holder.child(key)) for key in value)

    for path, path_item in members(top, "paths"):
        operations: dict[tuple[str, ...], Origin]
        operations = {(m,): each for m, each in members(path_item) if m in _METHODS}
        for method, each in members(path_item, "additionalOperations"):
            operations["additionalOperations", method] = each
        for steps, operation in operations.items():
            for status, response in members(operation, "responses"):
                for media_type, content in members(response, "content"):
                    plain_type = media_type.partition(";")[0].strip().lower()
                    schemas = dict(members(content))
                    schema = schemas.get("itemSchema") or schemas.get("schema")
                    if schema and plain_type.endswith(STREAM_TYPES):
                        way = ("paths", path, *steps, "responses", status, "content", media_type)
                        place = Origin(top.file, pointers.join(way))
                        yield StreamingResponse(place, schema, plain_type.endswith("event-stream"))


def _followed(documents: Documents, origin: Origin) -> Origin:
    """Follow references. A broken one stays, as it may well be on the way to no stream."""
    seen = set()
    with suppress(BrokenCatalog):
        while origin not in seen:
            seen.add(origin)
            value = documents.schema(origin)
            if isinstance(value, dict) and isinstance(value.get("$ref"), str):
                origin = documents.target(origin.child("$ref"), value["$ref"])
    return origin
