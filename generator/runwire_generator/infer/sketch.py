"""Infers the schema of some values with genson, telling records from maps and unions.

genson merges all objects at one place. So each object is first wrapped in another, whose only
key says what sort of object it is, and the schema is unwrapped afterwards.
"""

import re
from collections.abc import Container
from itertools import islice
from typing import Any

from genson import SchemaBuilder

from runwire.documents.keywords import JsonSchema
from runwire.documents.validators import is_time
from runwire.pointers import FieldPath
from runwire.text.names import is_field_name, is_name

DESCRIPTION = "Inferred from streams."

_RECORD, _MAP, _TIME, _ANY, _VARIANT = "record", "map", "time", "any", "variant:"
_OPEN = "\0open"  # In a record: it had keys that are data, besides its fields.
_TAG_FIELDS = ("type", "kind")
MAX_FIELDS = 200
_MAX_DEPTH = 12
_MAX_VARIANTS = 50
# Paths, file names, addresses, sentences, numbers and ids.
_DATA = re.compile(r"[/\\:~ ]|\.\w{1,4}$|.@|^\d+$|\d{4}|(\d\D+){2}\d|^(?=.*\d)[0-9a-f]{6,}$|.{49}")
# Odd in one field among others, but data where most keys are like it.
_DOUBTFUL = re.compile(r"\.|^\d|[_-]\d+$|\d\D+\d")


def is_draftable(key: str) -> bool:
    """Tell whether a key goes into a schema as a field. A wrong one stays, so this is strict."""
    return is_field_name(key) and not _DATA.search(key)


class Sketch:
    """The schema of all the values that it has been given."""

    def __init__(self, *, is_event: bool = False) -> None:
        """The members of an event or a payload are taken for fields wherever they can be."""
        self.count = 0
        self._is_event = is_event
        self._fields: set[str] = set()
        self._builder = SchemaBuilder(schema_uri=None)

    def add(self, value: Any) -> None:
        self.count += 1
        if self._is_event and isinstance(value, dict):
            new = (key for key in value if key not in self._fields and is_draftable(key))
            self._fields.update(islice(new, MAX_FIELDS - len(self._fields)))
            self._builder.add_object({_RECORD: _members(value, self._fields, 0)})
        else:
            self._builder.add_object(_wrap(value, 0))

    def schema(self) -> JsonSchema:
        return _unwrap(self._builder.to_schema(), self._is_event)


def _wrap(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return {_TIME: True} if is_time(value) else ""
    if not isinstance(value, list | dict):
        return value
    if depth > _MAX_DEPTH:
        return {_ANY: True}
    if isinstance(value, list):
        return [_wrap(item, depth + 1) for item in value]
    is_record = len(value) <= MAX_FIELDS and all(map(is_draftable, value))
    if not is_record or 2 * sum(bool(_DOUBTFUL.search(key)) for key in value) > len(value):
        return {_MAP: [_wrap(member, depth + 1) for member in value.values()]}
    record = _members(value, value, depth)
    for tag in _TAG_FIELDS:
        if isinstance(name := value.get(tag), str) and is_name(name):
            return {f"{_VARIANT}{tag}:{name}": record}
    return {_RECORD: record}


def _members(value: dict[str, Any], fields: Container[str], depth: int) -> dict[str, Any]:
    record = {key: _wrap(member, depth + 1) for key, member in value.items() if key in fields}
    return record if len(record) == len(value) else {**record, _OPEN: True}


def _unwrap(schema: JsonSchema, is_event: bool = False) -> JsonSchema:
    by_type = {
        name: option
        for option in schema.get("anyOf", [schema])
        for name in (
            option["type"] if isinstance(option.get("type"), list) else [option.get("type")]
        )
    }
    sorts = dict(by_type.pop("object", {}).get("properties", {}))
    if _ANY in sorts:
        return {}
    options = {name: {"type": name} for name in by_type if name}
    if sorts.pop(_TIME, None):
        options.setdefault("string", {"type": "string", "format": "date-time"})
    if items := by_type.get("array", {}).get("items"):
        options["array"] = {"type": "array", "items": _unwrap(items)}
    if sorts:
        options["object"] = _objects(sorts, is_event)

    if options.keys() <= {"null"}:  # A value that was always null could be anything.
        return {}
    choices = [options[name] for name in sorted(options, key=lambda name: (name == "null", name))]
    if len(choices) == 1:
        return choices[0]
    if any("oneOf" in choice for choice in choices):
        return {"anyOf": choices}
    keywords = {keyword: value for choice in choices for keyword, value in choice.items()}
    return {**keywords, "type": [choice["type"] for choice in choices]}


def _objects(sorts: dict[str, JsonSchema], is_event: bool) -> JsonSchema:
    if _is_union(sorts):
        branches = []
        for sort, schema in sorts.items():
            tag, name = sort.removeprefix(_VARIANT).split(":", 1)
            branches.append(pinned(_record(schema), (tag,), {"const": name}))
        return {"oneOf": branches, "x-extensible": True}
    values = sorts.pop(_MAP, None)
    record = _merged(list(sorts.values()))
    if values is None and (is_event or not _is_keyed_by_data(record)):
        return _record(record)
    members = [*record.get("properties", {}).values(), (values or {}).get("items", {})]
    return {"type": "object", "additionalProperties": _unwrap(_merged(members)) or True}


def _is_union(sorts: dict[str, JsonSchema]) -> bool:
    tag_fields = {tuple(sort.split(":")[:2]) for sort in sorts}
    field_sets = {frozenset(schema.get("properties", ())) for schema in sorts.values()}
    return len(tag_fields) == 1 and len(field_sets) > 1 and len(sorts) <= _MAX_VARIANTS


def _is_keyed_by_data(record: JsonSchema) -> bool:
    """Tell keys that look like names, such as those of users, by the likeness of their values."""
    members = list(record.get("properties", {}).values())
    outlines = {(str(member.get("type")), *_field_names(member)) for member in members}
    if len(outlines) != 1:
        return len(members) > MAX_FIELDS
    are_records = bool(_field_names(members[0]))
    if record.get("required"):
        return len(members) >= (3 if are_records else 20)
    return len(members) >= (2 if are_records else 4)


def _field_names(wrapped: JsonSchema) -> list[str]:
    sorts = wrapped.get("properties", {}).values()
    return sorted({name for sort in sorts for name in sort.get("properties", ())})


def _record(schema: JsonSchema) -> JsonSchema:
    members = dict(schema.get("properties", {}))
    is_open = members.pop(_OPEN, None)
    fields = {name: {"description": DESCRIPTION, **_unwrap(s)} for name, s in members.items()}
    required = [name for name in fields if name in schema.get("required", ())]
    record = {
        "type": "object",
        "properties": fields,
        "required": required,
        "additionalProperties": bool(is_open),
    }
    return {keyword: value for keyword, value in record.items() if value or keyword == "properties"}


def pinned(record: JsonSchema, path: FieldPath, tag: JsonSchema) -> JsonSchema:
    """Require a tag with this schema, and make it the first field."""
    name, fields = path[0], record.get("properties", {})
    inner = pinned(fields.get(name, {}), path[1:], tag) if len(path) > 1 else tag
    return {
        **record,
        "type": "object",
        "properties": {name: inner, **fields} | {name: inner},
        "required": list(dict.fromkeys([name, *record.get("required", ())])),
    }


def _merged(schemas: list[JsonSchema]) -> JsonSchema:
    builder = SchemaBuilder(schema_uri=None)
    for schema in filter(None, schemas):
        builder.add_schema(_with_required(schema))
    merged: JsonSchema = builder.to_schema()
    return merged


def _with_required(schema: JsonSchema) -> JsonSchema:
    """Spell out an empty `required`. In a merge, genson takes a missing one for "no opinion"."""
    spelt = dict(schema)
    if "anyOf" in schema:
        spelt["anyOf"] = list(map(_with_required, schema["anyOf"]))
    elif isinstance(schema.get("type"), list):
        return {"anyOf": [_with_required({"type": name}) for name in schema["type"]]}
    if "items" in schema:
        spelt["items"] = _with_required(schema["items"])
    if schema.get("type") == "object":
        members = schema.get("properties", {})
        spelt["properties"] = {name: _with_required(member) for name, member in members.items()}
        spelt.setdefault("required", [])
    return spelt
