"""Reads a catalog whose events one schema describes, and finds its kinds in that schema.

The tag is the field that the manifest names, or else the one that best tells the branches of the
union apart. Each of its values is a kind, whose schema is the whole narrowed to that value. So
`{"oneOf": [A, B]}`, where `type` is `"a"` in A and `"b"` in B, has the kinds `a` and `b`. Without a
tag there is one kind, named after the schema, or one for each message of an AsyncAPI document.
An event that lacks the tag can also be told by a member that it has, as a response of JSON-RPC is.
"""

from typing import Any
from urllib.parse import unquote

from msgspec import structs

from runwire.catalog import extensions, joining
from runwire.catalog.catalog import Envelope, Kind
from runwire.catalog.manifest import envelope_settings, splits_of
from runwire.catalog.server_framing import DATA_FIELD, NAME_FIELD, Naming
from runwire.catalog.stream_rules import RulesReader
from runwire.documents import keywords
from runwire.documents.files import Files
from runwire.documents.linker import Linker
from runwire.documents.nodes import (
    Nodes,
    SchemaNode,
    description_of,
    examples_of,
    flatten,
    reachable,
)
from runwire.documents.origins import Origin
from runwire.documents.resolver import api_kind
from runwire.model import tags, unions
from runwire.pointers import FieldPath

_ENVELOPE = "main"


class EventSchema:
    """The kinds and the one envelope of such a catalog."""

    def __init__(self, linker: Linker, manifest: dict[str, Any], file: str, fragment: str) -> None:
        self._messages: dict[str, SchemaNode] = {}
        """Those of an AsyncAPI document."""
        self._implied: dict[str, Any] = {}
        """What an OpenAPI document says of the framing, as a manifest would."""
        self.stated = self._link(linker, file, fragment)
        """The schema that the user named."""
        if self._implied:
            manifest = manifest | {"framing": self._implied | manifest.get("framing", {})}
        rules = RulesReader(linker, manifest)
        self.root = root = extensions.apply(linker, self.stated) or self.stated
        self._shared = {node.origin for node in flatten([root])}
        declared = {n for node in reachable([root], keywords.IN_PLACE) for n in node.fields}
        name = next(iter(manifest.get("envelopes", ())), _ENVELOPE)
        settings = envelope_settings(linker.documents.files, manifest, name, declared)
        self._splits = splits_of(manifest)
        self._path = settings["kind"] = settings["kind"] or tags.find_kind(root)
        self._tags = unions.tags(root, self._path, listed=True) if self._path else None
        takes_any_kind = bool(self._path and not self._tags)
        is_json_rpc = "jsonrpc" in declared and self._path == ("method",)
        keys: dict[str, str] = manifest.get("keys", self._response_keys() if is_json_rpc else {})
        if takes_any_kind:
            self._tags = {kind: kind for kind in rules.named_kinds() if kind not in keys}
        self.kinds = self._tagged_kinds() if self._path else {}
        for kind in keys.keys() & self.kinds.keys():
            files = linker.documents.files
            files.fail(files.manifest.child("keys", kind), "is also a value of the kind's field")
        others = self._keyed_kinds(keys) or self._untagged_kinds()
        self.kinds |= {name: kind for name, kind in others.items() if name not in self.kinds}
        if framing := settings["framing"]:
            self._check_naming(linker.documents.files, framing.naming, declared, keys)
        self.envelopes = {
            name: Envelope(
                schema=joining.with_version(root, settings["version"]),
                written=root,
                outer=None,
                kinds={kind.name: kind.nodes for kind in self.kinds.values()},
                splits=self._splits,
                untagged=_untagged(root, self._path) if self._path else (),
                rules=rules.read(name, declared, self.kinds, lists_all_kinds=not takes_any_kind),
                **settings,
            )
        }

    def _check_naming(
        self, files: Files, naming: Naming, declared: set[str], keys: dict[str, str]
    ) -> None:
        """Refuse a framing under which every event would be an error."""
        origin = files.manifest.child("framing", "event")
        if naming == "kind" and declared and declared.isdisjoint((NAME_FIELD, DATA_FIELD)):
            message = f'needs a schema of objects with "{NAME_FIELD}" and "{DATA_FIELD}"'
            files.fail(origin, f"makes the name the kind, and so {message}")
        if naming in ("optional", "required") and not (self._path or keys or self._messages):
            message = 'compares names with kinds, but no field is a tag; give the envelope a "kind"'
            files.fail(origin, message)

    def _link(self, linker: Linker, file: str, fragment: str) -> SchemaNode:
        documents = linker.documents
        top = documents.open(file)
        kind = api_kind(documents.schema(top))
        if kind:  # Few catalogs need this module.
            from runwire.documents import api_documents
        if kind == "openapi" and (streamed := self._streamed(linker, top, fragment)):
            return streamed
        if not fragment and kind in ("openapi", "swagger"):
            api_documents.refuse_without_pointer(documents, top)
        if not fragment and not isinstance(documents.schema(top), dict | bool):
            documents.files.fail(top, "is no schema: it holds neither an object nor a boolean")
        if fragment[:1] not in ("", "/") and fragment not in documents.resource(top).anchors:
            fragment = f"/{fragment}"
        origin = documents.target(top, f"#{fragment}")
        if kind == "asyncapi" and not origin.pointer.startswith("/components/schemas/"):
            self._messages = api_documents.messages(linker, origin)
            if self._messages:
                return SchemaNode(origin, {"anyOf": list(self._messages.values())})
            if not fragment:
                documents.files.fail(top, "is an AsyncAPI document, but no message has a payload")
        return linker.link(origin)

    def _streamed(self, linker: Linker, top: Origin, fragment: str) -> SchemaNode | None:
        """Return the events of the one streaming response that a pointer leads to, if any."""
        from runwire.documents import api_streams

        pointer = f"/{unquote(fragment).removeprefix('/')}" if fragment else ""
        responses = api_streams.streaming_responses(linker.documents, top, pointer)
        if len(responses) > 1:
            choices = ", ".join(api_streams.pointers_to(responses))
            message = f"has {len(responses)} streaming responses, so add one pointer of {choices}"
            linker.documents.files.fail(Origin(top.file, pointer), message)
        if not responses:
            return None
        events = api_streams.streamed_events(linker, responses[0])
        if responses[0].is_server_sent:
            self._implied = {"event": "kind" if events.name_is_kind else "any"}
            if events.is_text:
                self._implied["data"] = "text"
        return events.schema

    def _response_keys(self) -> dict[str, str]:
        """A response of JSON-RPC has no method, and is told by its `result` or its `error`."""
        parts = reachable([self.root], keywords.ADDING)
        declared = {name for part in parts for name in part.fields}
        taken = self._tags or {}
        return {key: key for key in ("result", "error") if key in declared and key not in taken}

    def _keyed_kinds(self, keys: dict[str, str]) -> dict[str, Kind]:
        kinds = {}
        absent = list((self._path or ())[:1])
        for name, key in keys.items():
            narrowed = unions.keyed(self.root, key, absent)
            demands = joining.told_by_key(narrowed.origin, key, absent)
            kind = self._kind(name, name, narrowed)
            nodes = (*kind.nodes, SchemaNode(narrowed.origin, demands))
            kinds[name] = structs.replace(kind, nodes=nodes, is_tagged=False, key=key)
            absent = [*absent, key]
        return kinds

    def _untagged_kinds(self) -> dict[str, Kind]:
        named = self._messages or {self.root.origin.name: self.root}
        if self._path:
            untagged = _untagged(self.root, self._path)
            named = {name: node for name, node in self._messages.items() if node in untagged}
        return {
            name: Kind(
                name=name,
                nodes=(*flatten([node]),),
                origin=node.origin,
                description=description_of([node]),
                given_name=node.schema.get("x-name"),
                examples=examples_of(node),
                is_tagged=False,
            )
            for name, node in named.items()
        }

    def _tagged_kinds(self) -> dict[str, Kind]:
        assert self._path
        kinds = []
        for name, tag in (self._tags or {}).items():
            node = unions.narrowed(self.root, self._path, tag, listed=True)
            if name not in self._splits:
                kinds.append(self._kind(name, tag, node))
                continue
            second = self._splits[name]
            for tail, value in (unions.tags(node, second, listed=True) or {}).items():
                narrowed = unions.narrowed(node, second, value, listed=True)
                kinds.append(self._kind(f"{name}/{tail}", tag, narrowed))
        return {kind.name: kind for kind in kinds}

    def _kind(self, name: str, tag: Any, narrowed: SchemaNode) -> Kind:
        """Take a branch with what stands beside its union, and describe it as the branch."""
        flat = flatten([narrowed])
        own = [node for node in flat if node.origin not in self._shared]
        shared = [node for node in flat if node.origin in self._shared]
        asserting = next((index + 1 for index, node in enumerate(own) if node.asserting), None)
        nearest = own[:asserting] or flat

        def first(keyword: str, of_type: type) -> Any:
            stated = (node.schema.get(keyword) for node in nearest)
            return next((value for value in stated if isinstance(value, of_type)), None)

        return Kind(
            name=name,
            nodes=(*own, *shared, SchemaNode(narrowed.origin, {"type": "object"})),
            origin=nearest[-1].origin if own else narrowed.origin,
            description=first("description", str) or "",
            given_name=first("x-name", str) if own else None,
            examples=tuple(first("examples", list) or ()) if own else (),
            tag=None if isinstance(tag, str) else tag,
        )


def _untagged(node: SchemaNode, path: FieldPath) -> Nodes:
    """Return the branches that list no tag, where others of their union do."""
    found: list[SchemaNode] = []
    for owner, keyword in unions.unions_in(flatten([node])):
        branches = unions.written_branches(owner, keyword)
        tagged = [b for b in branches if unions.tags(b, path, listed=True)]
        if not tagged:
            continue
        for branch in branches:
            found += _untagged(branch, path) if branch in tagged else [branch]
    return tuple(found)
