"""Reads a catalog whose events one schema describes, and finds its kinds in that schema.

The tag is the field that the manifest names, or else the one that best tells the branches of the
union apart. Each of its values is a kind, whose shape is the schema narrowed to that value. So
`{"oneOf": [A, B]}`, where `type` is `"a"` in A and `"b"` in B, has the kinds `a` and `b`. Without a
tag there is one kind, named after the schema, or one for each message of an AsyncAPI document.
"""

from typing import Any

from msgspec.structs import replace

from runwire.catalog import event_shapes, joining
from runwire.catalog.catalog import Envelope, Kind, kind_tags
from runwire.catalog.compiler import Compiler
from runwire.catalog.manifest import envelope_settings, splits_of
from runwire.catalog.rules import StreamRules
from runwire.catalog.shapes import Record, Shape, Variants, resolve
from runwire.documents import api_documents, keywords
from runwire.documents.linker import Linker
from runwire.documents.nodes import SchemaNode, flatten, reachable
from runwire.documents.origins import Origin
from runwire.documents.resolver import api_kind
from runwire.model import unions
from runwire.pointers import FieldPath

_ENVELOPE = "main"


class Source:
    def __init__(self, linker: Linker, manifest: dict[str, Any], file: str, fragment: str) -> None:
        self.types = Compiler(file)
        self._messages: dict[str, SchemaNode] = {}
        """Those of an AsyncAPI document."""
        self.root = root = self._link(linker, file, fragment)
        self._shared = {node.origin for node in flatten([root])}
        declared = {n for node in reachable([root], keywords.IN_PLACE) for n in node.fields}
        name = next(iter(manifest.get("envelopes", ())), _ENVELOPE)
        settings = envelope_settings(manifest, name, declared)
        self._splits = splits_of(manifest)
        self._path = settings["kind"] = settings["kind"] or _find_kind(root)
        self._tags = unions.tags(root, self._path, listed=True) if self._path else None
        if self._path and not self._tags:  # The manifest names a field that can hold any kind.
            self._tags = {kind: kind for kind in _kinds_in_rules(settings["rules"])}
        self.kinds = self._tagged_kinds() if self._path else {}
        self.kinds |= {n: kind for n, kind in self._untagged_kinds().items() if n not in self.kinds}
        self.envelopes = {name: self._envelope(settings)}

    def _link(self, linker: Linker, file: str, fragment: str) -> SchemaNode:
        documents = linker.documents
        top = documents.open(file)
        kind = api_kind(documents.schema(top))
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

    def _untagged_kinds(self) -> dict[str, Kind]:
        named = self._messages or {self.root.origin.name: self.root}
        if self._path:
            untagged = _untagged(self.root, self._path)
            named = {name: node for name, node in self._messages.items() if node in untagged}
        shapes = {name: self.types.compile(flatten([node])) for name, node in named.items()}
        return {name: Kind(name, shape, is_tagged=False) for name, shape in shapes.items()}

    def _tagged_kinds(self) -> dict[str, Kind]:
        assert self._path
        narrowed = {}
        for name, tag in (self._tags or {}).items():
            node = unions.narrowed(self.root, self._path, tag, listed=True)
            if name not in self._splits:
                narrowed[name] = node
                continue
            second = self._splits[name]
            for tail, value in (unions.tags(node, second, listed=True) or {}).items():
                narrowed[f"{name}/{tail}"] = unions.narrowed(node, second, value, listed=True)
        return {name: Kind(name, self._kind_shape(node)) for name, node in narrowed.items()}

    def _kind_shape(self, narrowed: SchemaNode) -> Shape:
        """Compile a branch with what stands beside its union, and describe it as the branch."""
        flat = flatten([narrowed])
        own = [node for node in flat if node.origin not in self._shared]
        shared = [node for node in flat if node.origin in self._shared]
        shape = self.types.compile([*own, *shared, SchemaNode(narrowed.origin, {"type": "object"})])
        nearest = own[: next((n + 1 for n, node in enumerate(own) if node.asserting), None)] or flat

        def first(keyword: str, of_type: type) -> Any:
            stated = (node.schema.get(keyword) for node in nearest)
            return next((value for value in stated if isinstance(value, of_type)), None)

        return replace(
            shape,
            origin=nearest[-1].origin if own else narrowed.origin,
            description=first("description", str) or "",
            name=first("x-name", str) if own else None,
            examples=tuple(first("examples", list) or ()) if own else (),
        )

    def _envelope(self, settings: dict[str, Any]) -> Envelope:
        path, origin = self._path, self.root.origin
        records = {name: self._record(kind) for name, kind in self.kinds.items()}
        outer = _common(origin, list(records.values()) if path else [])
        if path:
            outer = event_shapes.tagged(outer, {path: None}, self.types)
        other = replace(outer, rest=Shape(origin=origin))
        unknown = event_shapes.unknown_records(other, path, self._splits, self.types)
        return Envelope(
            schema=joining.with_version(self.root, settings["version"]),
            written=self.root,
            record=outer,
            events=self._union(path) if path else self.types.compile(flatten([self.root])),
            records=records,
            unknown=unknown,
            body=(),
            untagged=_untagged(self.root, path) if path else (),
            **settings,
        )

    def _record(self, kind: Kind) -> Record:
        shape = resolve(kind.shape, self.types)
        if not isinstance(shape, Record):
            shape = replace(self.types.record(shape.nodes), origin=shape.origin)
        names = kind_tags(self._path, self._splits, kind.name) if kind.is_tagged else {}
        tags = {path: (self._tags or {}).get(name, name) for path, name in names.items()}
        return event_shapes.tagged(shape, tags, self.types, required=False)

    def _union(self, path: FieldPath) -> Variants:
        root, origin = self.root, self.root.origin
        alike = reachable([root], ("$ref", "allOf", *keywords.UNIONS))
        is_open = any(node.schema.get(keywords.UNKNOWN_VARIANT) == path for node in alike)
        anything = Record(origin=origin, fields={}, rest=Shape(origin=origin))
        fallbacks = dict.fromkeys(["", *self._splits], anything) if is_open else {}
        shapes = {name: kind.shape for name, kind in self.kinds.items() if kind.is_tagged}
        return replace(
            event_shapes.union_of_kinds(origin, path, self._splits, shapes, fallbacks),
            values={name: tag for name, tag in (self._tags or {}).items() if name != tag},
            is_tag_optional=not unions.requires(root, path),
            has_catch_all=not is_open and _takes_any_tag(root, path),
        )


def _find_kind(root: SchemaNode) -> FieldPath | None:
    found = unions.unions_in(flatten([root]))
    for owner, keyword in found:
        path = unions.unknown_variant(owner, keyword) or unions.find_tag(
            owner, keyword, depth=unions.TAG_DEPTH, of_kinds=True
        )
        if path and unions.tags(root, path, listed=True):
            return path
    # A lone object has a tag if a field of a usual name is constant.
    paths = [] if found else [(name,) for name in unions.USUAL_NAMES]
    return next((path for path in paths if len(unions.tags(root, path) or ()) == 1), None)


def _untagged(node: SchemaNode, path: FieldPath) -> tuple[SchemaNode, ...]:
    """Return the branches that list no tag, where others of their union do."""
    found: list[SchemaNode] = []
    for owner, keyword in unions.unions_in(flatten([node])):
        branches = unions.written_branches(owner, keyword)
        tagged = [b for b in branches if unions.tags(b, path, listed=True)]
        for branch in branches if tagged else ():
            found += _untagged(branch, path) if branch in tagged else [branch]
    return tuple(found)


def _takes_any_tag(node: SchemaNode, path: FieldPath) -> bool:
    """Tell whether a branch declares the tag, and leaves it free. One that lacks it does not."""
    if unions.tags(node, path) is not None:
        return False
    flat = flatten([node])
    branches = [b for union in unions.unions_in(flat) for b in unions.object_branches(*union)]
    if not branches:
        return any(path[0] in each.fields for each in flat) or not any(p.fields for p in flat)
    return not unions.tags(node, path, listed=True) or any(
        _takes_any_tag(b, path) for b in branches
    )


def _common(origin: Origin, records: list[Record]) -> Record:
    """Return the fields that all kinds have from one place, as from a base schema."""
    first, *others = records if records[1:] else [Record(origin=origin, fields={})]
    fields = {
        name: shape
        for name, shape in first.fields.items()
        if all(other.fields.get(name) is shape for other in others)
    }
    required = [n for n in first.required if n in fields and all(n in o.required for o in others)]
    return Record(origin=origin, fields=fields, required=tuple(required))


def _kinds_in_rules(rules: StreamRules) -> list[str]:
    life = rules.lifecycle
    selectors = (s for pair in rules.pairs for s in pair.selectors)
    numbered = rules.sequence.kinds if rules.sequence else ()
    kinds = [*life.start, *life.inside, *life.end, *life.trailing, *numbered]
    return [*kinds, *(selector.kind for selector in selectors)]
