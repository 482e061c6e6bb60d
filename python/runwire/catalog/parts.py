"""Parts: the schemas that apply to one value, and what can be told of it without going deeper."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from runwire.catalog import keywords
from runwire.catalog.files import Files
from runwire.catalog.shapes import Origin, Schema, json_type


class Part(NamedTuple):
    origin: Origin
    schema: Schema

    @classmethod
    def of(cls, origin: Origin, schema: Any) -> "Part":
        if isinstance(schema, bool):
            return cls(origin, {} if schema else {"type": []})
        return cls(origin, schema)

    def child(self, *tokens: Any) -> "Part":
        schema: Any = self.schema
        for token in tokens:
            schema = schema[token]
        return Part.of(self.origin.child(*tokens), schema)

    def branches(self, keyword: str) -> list["Part"]:
        return [self.child(keyword, index) for index in range(len(self.schema.get(keyword, ())))]

    def without(self, *dropped: str) -> "Part":
        return Part(self.origin, {k: v for k, v in self.schema.items() if k not in dropped})

    @property
    def asserting(self) -> set[str]:
        return self.schema.keys() & keywords.ASSERTING


def referent(files: Files, part: Part) -> Part:
    target = files.target(part.origin, part.schema["$ref"])
    return Part.of(target, files.schema(target))


def flatten(files: Files, parts: Iterable[Part]) -> list[Part]:
    """Replace each `$ref` and `allOf` by the parts that it brings in."""
    flat: dict[Origin, Part] = {}
    pending = list(parts)
    while pending:
        part = pending.pop(0)
        if part.origin in flat:
            continue
        flat[part.origin] = part.without("$ref", "allOf")
        if "$dynamicRef" in part.schema:
            files.fail(part.origin.child("$dynamicRef"), "is not supported; use $ref")
        if "$ref" in part.schema:
            pending.append(referent(files, part))
        pending += part.branches("allOf")
    return list(flat.values())


def refuse_cycles(files: Files, part: Part, sound: set[Origin], *trail: Origin) -> None:
    """Refuse a schema that comes back to itself without moving into a member or an item."""
    if part.origin in sound:
        return
    if part.origin in trail:
        cycle = " -> ".join(map(str, (*trail[trail.index(part.origin) :], part.origin)))
        files.fail(trail[-1].child("$ref"), f"reference cycle: {cycle}")
    paths = [path for path, _ in keywords.subschemas(part.schema) if path[0] in keywords.IN_PLACE]
    following = [part.child(*path) for path in paths]
    if "$ref" in part.schema:
        following.append(referent(files, part))
    for child in following:
        refuse_cycles(files, child, sound, *trail, part.origin)
    sound.add(part.origin)


def allowed_values(flat: Sequence[Part]) -> list[Any] | None:
    """Return the values that every `enum` and `const` allows, or None if there are none."""
    lists = [part.schema["enum"] for part in flat if "enum" in part.schema]
    lists += [[part.schema["const"]] for part in flat if "const" in part.schema]
    if not lists:
        return None
    typed = [[(json_type(value), value) for value in values] for values in lists]
    return [pair[1] for pair in typed[0] if all(pair in other for other in typed[1:])]


def allowed_types(files: Files, flat: Sequence[Part]) -> set[str]:
    """Return the JSON types that the parts leave possible. `number` comes with `integer`."""
    allowed = set(keywords.TYPES)
    for part in flat:
        declared = part.schema.get("type", keywords.TYPES)
        names = {declared} if isinstance(declared, str) else set(declared)
        allowed &= names | ({"integer"} if "number" in names else set())
        for keyword in part.schema.keys() & {"oneOf", "anyOf"}:
            branches = (flatten(files, [branch]) for branch in part.branches(keyword))
            allowed &= {name for branch in branches for name in allowed_types(files, branch)}
    values = allowed_values(flat)
    return allowed if values is None else allowed & set(map(json_type, values))


def field_parts(flat: Sequence[Part], name: str) -> list[Part]:
    """Return the parts that apply to one member of an object."""
    declared = [p.child("properties", name) for p in flat if name in p.schema.get("properties", ())]
    return declared + [
        part.child("additionalProperties")
        for part in flat
        if "additionalProperties" in part.schema
        and "patternProperties" not in part.schema
        and name not in part.schema.get("properties", ())
    ]


def constants(files: Files, flat: Sequence[Part]) -> dict[str, str]:
    """Return the required members that can hold only one string."""
    found = {}
    for name in (name for part in flat for name in part.schema.get("required", ())):
        values = allowed_values(flatten(files, field_parts(flat, name)))
        if values and len(values) == 1 and isinstance(values[0], str):
            found[name] = values[0]
    return found
