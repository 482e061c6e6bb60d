"""Reads a catalog that has an envelope's file and a file for each kind."""

from collections.abc import Mapping
from typing import Any

from runwire import pointers
from runwire.catalog import extensions, joining
from runwire.catalog.catalog import Envelope, Kind
from runwire.catalog.manifest import envelope_settings, splits_of
from runwire.catalog.rules import StreamRules
from runwire.catalog.stream_rules import RulesReader
from runwire.documents.keywords import UNSPLIT
from runwire.documents.linker import Linker
from runwire.documents.nodes import (
    Nodes,
    SchemaNode,
    allowed_types,
    declared_names,
    description_of,
    examples_of,
    flatten,
)
from runwire.model.unions import unions_in
from runwire.pointers import FieldPath


def envelope_file(entry: Mapping[str, Any]) -> str:
    return str(entry.get("schema", "envelope.json"))


class Folder:
    """The kinds and envelopes of such a catalog. An envelope has one schema for all events."""

    def __init__(self, linker: Linker, manifest: dict[str, Any]) -> None:
        self._manifest = manifest
        self._files = files = linker.documents.files
        self._splits = splits_of(manifest)
        self._keys: dict[str, str] = manifest.get("keys", {})
        self.types = tuple(linker.link_file(file) for _, file in files.under("types"))
        self._bodies = {name: linker.link_file(file) for name, file in files.under("kinds")}
        self.kinds = self._kinds()
        entries = manifest["envelopes"].items()
        outers = {name: linker.link_file(envelope_file(entry)) for name, entry in entries}
        documents = {
            name: linker.link_file(f"types/{name}.json") for name in manifest.get("documents", ())
        }
        self._rules = RulesReader(linker, manifest)
        extensions.apply(linker)
        self.envelopes = {name: self._envelope(name, node) for name, node in outers.items()}
        self.documents = {name: self._document(name, node) for name, node in documents.items()}

    def _kinds(self) -> dict[str, Kind]:
        kinds = {
            name: Kind(
                name=name,
                nodes=(body,),
                origin=body.origin,
                description=description_of([body.own]),
                given_name=body.schema.get("x-name"),
                examples=examples_of(body),
                is_tagged=name not in self._keys,
                key=self._keys.get(name),
            )
            for name, body in self._bodies.items()
        }
        for name in self._keys:
            if name not in kinds:
                message = "is no kind: it has no file under kinds/"
                self._files.fail(self._files.manifest.child("keys", name), message)
            kinds[name] = kinds.pop(name)  # Keys are tried in the manifest's order.
        for name in kinds.keys() & self._splits.keys():
            self._files.fail(kinds[name].origin, f"a split kind has its files under kinds/{name}/")
        return kinds

    def _document(self, name: str, node: SchemaNode) -> Envelope:
        if name in self.envelopes:
            self._files.fail(
                self._files.manifest.child("documents", name), "has the name of an envelope"
            )
        self._demand_object(node, "a document")
        top_level = declared_names(flatten([node]))
        return Envelope(
            schema=SchemaNode(node.origin, {"type": "object", "$ref": node}),
            written=node,
            outer=node,
            kinds={name: (node,)},
            splits={},
            rules=StreamRules(run=self._rules.run_field(top_level)),
            **envelope_settings(self._files, {}, name, top_level),
        )

    def _envelope(self, name: str, node: SchemaNode) -> Envelope:
        self._demand_object(node, "an envelope")
        top_level = declared_names(flatten([node]))
        settings = envelope_settings(self._files, self._manifest, name, top_level)
        kind, payload = settings["kind"], settings["payload"]
        self._check_named_fields(node, settings)
        for owner, _ in unions_in(flatten([node])):
            owner.whole.rewrite(owner.whole.schema | {UNSPLIT: True})
        if payload is None:
            for body in self._bodies.values():
                self._demand_object(body, "a kind of a flat format")
        schema = joining.event_schema(
            joining.with_version(node, settings["version"]),
            self._bodies,
            kind=kind,
            payload=payload,
            splits=self._splits,
            keys=self._keys,
            conventions=self._manifest.get("conventions", False),
        )
        has_kind = {"type": "object", "required": [kind[0]]}
        return Envelope(
            schema=schema,
            written=node,
            outer=SchemaNode(node.origin, {"allOf": [SchemaNode(node.origin, has_kind), node]}),
            kinds={name: each.nodes for name, each in self.kinds.items()},
            splits=self._splits,
            body=payload or (),
            rules=self._rules.read(name, top_level, self.kinds),
            needs_known_kind=payload is None,
            **settings,
        )

    def _demand_object(self, node: SchemaNode, what: str) -> None:
        if "object" not in node.types:
            self._files.fail(node.origin, f'{what} must have "type": "object"')

    def _check_named_fields(self, outer: SchemaNode, settings: dict[str, Any]) -> None:
        version = settings["version"]
        named = {role: settings[role] for role in ("kind", "payload", "time")}
        for role, path in {**named, "version": version and (version.field,)}.items():
            if not path:
                continue
            declared = _declared_at(outer, path)
            if not declared:
                message = f'{outer.origin.file} has no field "{pointers.label(path)}"'
                self._files.fail(
                    self._files.manifest.child("envelopes", settings["name"], role), message
                )
            is_text = allowed_types(declared) == {"string"} or any(
                "x-extensible-enum" in node.schema for node in flatten(declared)
            )
            if role in ("kind", "version") and not is_text:
                message = f'the {role} field must have "type": "string"'
                self._files.fail(declared[0].origin, message)


def _declared_at(outer: SchemaNode, path: FieldPath) -> Nodes:
    nodes: Nodes = (outer,)
    for name in path:
        nodes = tuple(node.fields[name] for node in flatten(nodes) if name in node.fields)
    return nodes
