"""Reads a catalog that has an envelope's file and a file for each kind."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from runwire import pointers
from runwire.catalog import event_shapes, joining
from runwire.catalog.catalog import Envelope, Kind, kind_tags
from runwire.catalog.compiler import Compiler
from runwire.catalog.manifest import ORIGIN, envelope_settings, splits_of
from runwire.catalog.shapes import (
    Customary,
    Nothing,
    Record,
    Scalar,
    Shape,
    is_anything,
    resolve,
)
from runwire.documents.linker import Linker
from runwire.documents.nodes import SchemaNode
from runwire.pointers import FieldPath


def envelope_file(entry: Mapping[str, Any]) -> str:
    return str(entry.get("schema", "envelope.json"))


class Folder:
    def __init__(self, linker: Linker, manifest: dict[str, Any]) -> None:
        self._linker, self._manifest = linker, manifest
        self._files = files = linker.documents.files
        self._splits = splits_of(manifest)
        self._keys: dict[str, str] = manifest.get("keys", {})
        self.types = Compiler()
        for _, file in files.under("types"):
            self.types.declare(linker.link_file(file))
        self._nodes = {name: linker.link_file(file) for name, file in files.under("kinds")}
        self.kinds = {
            name: Kind(
                name,
                replace(self.types.compile([node]), implied=False),
                name not in self._keys,
                self._keys.get(name),
            )
            for name, node in self._nodes.items()
        }
        for name in self._keys:
            if name not in self.kinds:
                files.fail(ORIGIN.child("keys", name), "is no kind: it has no file under kinds/")
            self.kinds[name] = self.kinds.pop(name)  # Keys are tried in the manifest's order.
        for name in self.kinds.keys() & self._splits.keys():
            files.fail(self._nodes[name].origin, f"a split kind has its files under kinds/{name}/")
        self.envelopes = {name: self._envelope(name) for name in manifest["envelopes"]}
        self.documents = {name: self._document(name) for name in manifest.get("documents", ())}

    def _document(self, name: str) -> Envelope:
        if name in self.envelopes:
            self._files.fail(ORIGIN.child("documents", name), "has the name of an envelope")
        node = self._linker.link_file(f"types/{name}.json")
        record = self._object(self.types.compile([node]), "a document")
        only_run = {k: v for k, v in self._manifest.get("stream", {}).items() if k == "run"}
        return Envelope(
            schema=SchemaNode(node.origin, {"type": "object", "$ref": node}),
            written=node,
            record=record,
            events=record,
            records={name: record},
            unknown={"": record},
            body=(),
            **envelope_settings({"stream": only_run}, name, record.fields),
        )

    def _envelope(self, name: str) -> Envelope:
        node = self._linker.link_file(envelope_file(self._manifest["envelopes"][name]))
        outer = self._object(self.types.compile([node]), "an envelope")
        settings = envelope_settings(self._manifest, name, outer.fields)
        kind, payload = settings["kind"], settings["payload"]
        outer = self._with_named_fields(outer, settings)

        records = {
            each.name: event_shapes.tagged(
                self._in_envelope(outer, kind, payload, each),
                kind_tags(kind, self._splits, each.name) if each.is_tagged else {},
                self.types,
            )
            for each in self.kinds.values()
        }
        other = outer if payload else replace(outer, rest=Shape(origin=outer.origin))
        unknown = event_shapes.unknown_records(other, kind, self._splits, self.types)
        schema = joining.event_node(
            joining.with_version(node, settings["version"]),
            self._nodes,
            kind=kind,
            payload=payload,
            splits=self._splits,
            keys=self._keys,
            conventions=self._manifest.get("conventions", False),
        )
        tagged = {name: record for name, record in records.items() if name not in self._keys}
        events = event_shapes.union_of_kinds(outer.origin, kind, self._splits, tagged, unknown)
        return Envelope(
            schema=schema,
            written=node,
            record=outer,
            events=replace(events, is_tag_optional=bool(self._keys)),
            records=records,
            unknown=unknown,
            body=payload or (),
            **settings,
        )

    def _object(self, declared: Shape, what: str) -> Record:
        shape = resolve(declared, self.types)
        if isinstance(shape, Record):
            return replace(shape, implied=False)
        if not all("object" in node.types for node in shape.nodes):
            self._files.fail(declared.origin, f'{what} must have "type": "object"')
        return self.types.record(shape.nodes)

    def _with_named_fields(self, outer: Record, settings: dict[str, Any]) -> Record:
        """Check the fields that the manifest names, and add what it demands of them."""
        version = settings["version"]
        named = {role: settings[role] for role in ("kind", "payload", "time")}
        for role, path in {**named, "version": version and (version.field,)}.items():
            declared = path and event_shapes.field_at(outer, path, self.types)
            if path and not declared:
                message = f'{outer.origin.file} has no field "{pointers.label(path)}"'
                self._files.fail(ORIGIN.child("envelopes", settings["name"], role), message)
            if not declared or role not in ("kind", "version"):
                continue
            text = resolve(declared, self.types)
            if not isinstance(text, Scalar) or text.type != "string":
                self._files.fail(declared.origin, f'the {role} field must have "type": "string"')
            if role == "version":
                declared = replace(
                    text, constraints=text.constraints | {"pattern": version.pattern}
                )
            outer = event_shapes.with_field(
                outer, path, declared, self.types, required=role == "kind"
            )
        return outer

    def _in_envelope(
        self, outer: Record, tag: FieldPath, payload: FieldPath | None, kind: Kind
    ) -> Record:
        if kind.key:
            fields = {name: shape for name, shape in outer.fields.items() if name != tag[0]}
            required = [name for name in outer.required if name != tag[0]]
            outer = replace(outer, fields=fields, required=(*required, kind.key))
        return self._with_payload(outer, payload, kind) if payload else self._flat(outer, kind)

    def _with_payload(self, outer: Record, path: FieldPath, kind: Kind) -> Record:
        payload, body = kind.shape, resolve(kind.shape, self.types)
        if self._manifest.get("conventions"):
            payload = Customary(origin=payload.origin, shape=payload)
        elif is_anything(body) and not body.constraints:
            return outer
        return event_shapes.with_field(outer, path, payload, self.types, required=False)

    def _flat(self, outer: Record, kind: Kind) -> Record:
        body = self._object(kind.shape, "a kind of a flat format")
        both = [
            SchemaNode(each.origin, each.constraints) for each in (outer, body) if each.constraints
        ]
        is_limited = outer.rest and not is_anything(outer.rest)
        is_own = isinstance(body.rest, Nothing) or not is_limited or body.hidden_structure
        return replace(
            body,
            fields={**outer.fields, **body.fields},
            required=tuple(dict.fromkeys((*outer.required, *body.required))),
            rest=body.rest if is_own else outer.rest,
            constraints={"allOf": both} if both[1:] else dict(*(node.schema for node in both)),
        )
