"""Writes all that runwire asks of a format's strings as schemas, so that `places` needs only those.

where: {/status: [done]}       {"properties": {"status": {"enum": ["done"]}}}
key: /id                       {"properties": {"id": {COMPARED: true}}}
kind: tool.*                   {"properties": {"type": {"pattern": "^tool\\..*$"}}}
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import starmap
from typing import Any

from runwire import pointers
from runwire.catalog import Envelope
from runwire.documents import keywords
from runwire.documents.nodes import NOWHERE, SchemaNode
from runwire.input.formats import Format, built_in_manifests
from runwire.input.server_data import KEEP_ALIVE
from runwire.order.tables import Action, OrderTables
from runwire.redaction.knowledge import Knowledge
from runwire.redaction.pseudonyms import version_of

COMPARED = "x-runwire-compared"
"""Different values must stay different, here and in all that is inside."""
JOINED = "x-runwire-joined"
"""A part or the whole of a text. It holds whether that may be JSON."""
TEXT = "x-runwire-text"
"""It is masked, whatever its field is called."""
REWRITE = "x-runwire-rewrite"
"""Holds the function that makes a replacement."""
JSON_FIELD = "arguments"
"""What nearly every API calls the string that has a call's input as JSON."""

_USUAL_NAMES = ["message", "ping", "heartbeat", "keep-alive", "keepalive", "done", "end", "close"]
"""Of server-sent events."""


def schemas_of(format: Format | None, knowledge: Knowledge) -> list[SchemaNode]:
    """Return the schemas that apply to a whole event, besides its own."""
    found = [*_built_in_tests(), *starmap(at_pointer, knowledge.demands)]
    if format:
        found += _tests_of_format(format.catalog.manifest)
        found += _of_envelope(format.envelope)
        found += _of_rules(format.envelope)
    return found


def of_names(format: Format | None) -> SchemaNode:
    """Return the schema for the name of a server-sent event, which is often its kind."""
    names = [*_USUAL_NAMES]
    patterns = [KEEP_ALIVE.pattern.decode()]
    if format:
        envelope = format.envelope
        names += [*envelope.rules.kinds, *envelope.rules.keys.values(), *envelope.splits]
        if framing := envelope.framing:
            names += [framing.sentinel_name or "", *getattr(framing.keepalives, "names", ())]
        for kinds, _ in envelope.rules.tables.by_pattern:
            patterns += ("^" + ".*".join(map(_literal, kind.split("*"))) + "$" for kind in kinds)
    limits = [SchemaNode(NOWHERE, {"pattern": pattern}) for pattern in patterns]
    return SchemaNode(NOWHERE, {"enum": names, "allOf": limits, COMPARED: True})


def at_pointer(pointer: str, schema: keywords.JsonSchema) -> SchemaNode:
    node = SchemaNode(NOWHERE, schema)
    for name in reversed(pointers.split(pointer)):
        items = {"items": node} if name == "*" or name.isdecimal() else {}
        node = SchemaNode(NOWHERE, items if name == "*" else {"properties": {name: node}, **items})
    return node


def _literal(text: str) -> str:
    """`re.escape` escapes more than JavaScript allows."""
    return re.sub(r"[][\\^$.|?+(){}]", r"\\\g<0>", text)


@cache
def _built_in_tests() -> list[SchemaNode]:
    return [test for manifest in built_in_manifests() for test in _tests_of_format(manifest)]


def _tests_of_format(manifest: Any) -> Iterator[SchemaNode]:
    forms = [*manifest.get("envelopes", {}).values(), *manifest.get("documents", {}).values()]
    for entry in (*forms, *manifest.get("lookalikes", ())):
        yield from (_as_node(entry[test]) for test in ("detect", "fallback") if test in entry)


def _as_node(schema: Any) -> SchemaNode:
    members = schema.items() if isinstance(schema, dict) else ()
    linked = {k: keywords.map_subschemas(k, v, _as_node) for k, v in members if k != "$ref"}
    return SchemaNode(NOWHERE, linked)


def _of_envelope(envelope: Envelope) -> Iterator[SchemaNode]:
    if envelope.rules.run:
        yield at_pointer(pointers.join(envelope.rules.run), {COMPARED: True})
    if version := envelope.version:
        schema = {"pattern": version.pattern, "enum": [version.current], REWRITE: version_of}
        yield at_pointer(pointers.join([version.field]), schema)
    for selector in envelope.filter or ():
        yield from (at_pointer(each.pointer, {"enum": each.values}) for each in selector.where)


def _of_rules(envelope: Envelope) -> Iterator[SchemaNode]:
    tables = envelope.rules.tables

    def at(fields: Iterable[int], schema: keywords.JsonSchema) -> Iterator[SchemaNode]:
        return (at_pointer(tables.fields[field].pointer, schema) for field in fields)

    compared = set[int]()
    for action in _actions(tables):
        compared.update(key.field for key in action.key)
        for test in action.where:
            yield from at([test.field], {"enum": test.values})
        for match in action.matches:
            compared.update(key.field for key in match.inherited_key)
            if match.cases is None:
                compared.update(match.fields, match.opener_fields)
                continue
            yield from at(match.opener_fields, {"enum": list(match.cases)})
            for allowed in match.cases.values():
                if isinstance(allowed, str):
                    yield from at(match.fields, {"$ref": envelope.rules.schemas[allowed]})
                else:
                    yield from at(match.fields, {"enum": allowed})
        if join := action.join:
            yield from at([*join.parts, *join.equals], {JOINED: may_join_json(tables, action)})
    yield from at(compared, {COMPARED: True})


def _actions(tables: OrderTables) -> list[Action]:
    by_kind = [action for actions in tables.by_kind.values() for action in actions]
    return by_kind + [each.action for each in tables.by_pattern]


def may_join_json(tables: OrderTables, action: Action) -> bool:
    assert action.join
    wholes = (tables.fields[field].path[-1:] for field in action.join.equals)
    return bool(tables.scopes[action.scope].joined_json) or (JSON_FIELD,) in wholes
