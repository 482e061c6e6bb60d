"""The user's schemas as they are written, and the place that each reference leads to.

A file is read once, and its *resources* are noted: the file itself, and each schema in it with an
`$id`. A reference starts from the nearest resource around it. In a file `shop.json` that holds

    {"$defs": {"n": {}, "order": {"$id": "urn:order", "$defs": {"n": {}}}}}

`#/$defs/n` leads to `shop.json#/$defs/n` from the top, and to `shop.json#/$defs/order/$defs/n`
from inside `order`. A resource also has the dialect that its schemas are read in.

The libraries' resolvers return a schema without its place, which every message, class name and
diff needs. They also refuse references that real schemas have, such as `#/$defs/Page[int]`.
"""

import json
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn
from urllib.parse import unquote, urljoin, urlsplit

from runwire import pointers
from runwire.documents import drafts, keywords, metaschemas
from runwire.documents.drafts import Dialect, Draft
from runwire.documents.files import Files
from runwire.documents.keywords import JsonSchema
from runwire.documents.origins import BrokenCatalog, Origin
from runwire.text.wording import listed, suggestion

RECURSIVE_ANCHOR = ""
"""The name under which `$recursiveAnchor` counts as a dynamic anchor."""
_IDENTIFYING = frozenset(["$schema", "$id", "id", "$anchor", "$dynamicAnchor", "$recursiveAnchor"])


@dataclass(eq=False)
class Resource:
    """A file, a schema with an `$id`, or an AsyncAPI payload: a region with one dialect."""

    origin: Origin
    """Where the pointers in its references start. For a payload without `$id`, that is its file."""
    uri: str
    """Empty for a file that has no `$id`."""
    dialect: Dialect
    has_own_dialect: bool = False
    """False if it only has that of the document around it, or of the schema that first used it."""
    is_in_asyncapi: bool = False
    """Whether it is part of an AsyncAPI document, or of a file that one refers to."""
    anchors: dict[str, Origin] = field(default_factory=dict)
    dynamic_anchors: dict[str, Origin] = field(default_factory=dict)
    linked_in: dict[Origin, set[Dialect]] = field(default_factory=dict)
    """For each schema that AsyncAPI payloads use, the dialects that they read it in."""

    def dialect_under(self, payload_draft: Draft | None) -> Dialect:
        """Return the dialect that it has when a payload of some draft uses it."""
        if payload_draft is None or self.has_own_dialect:
            return self.dialect
        return Dialect(payload_draft, "implied")


def api_kind(document: Any) -> str | None:
    """Tell a document that describes an API, and so holds schemas but is none."""
    if isinstance(document, dict):
        for name in ("openapi", "swagger", "asyncapi"):
            if isinstance(document.get(name), str | float):
                return name
    return None


def is_multi_format(value: Any) -> bool:
    """Tell AsyncAPI's `{"schemaFormat": ..., "schema": ...}`, whose format may be left out."""
    if not isinstance(value, dict) or "schema" not in value:
        return False
    return "schemaFormat" in value or all(key == "schema" or key.startswith("x-") for key in value)


def is_standard(origin: Origin) -> bool:
    """Tell a place in a standard metaschema, whose file is its address."""
    return "://" in origin.file


class Documents:
    """The files of one catalog that have been opened, with their resources and anchors."""

    def __init__(self, files: Files, *, are_sound: bool = False) -> None:
        """With `are_sound`, schemas are not held to their metaschemas."""
        self._are_sound = are_sound
        self.files = files
        self.resources: dict[Origin, Resource] = {}
        self._contents: dict[str, Any] = {}
        self._by_uri: dict[str, Resource] = {}
        self._checked: set[tuple[Origin, Dialect]] = set()
        self._indexed: set[Origin] = set()
        self._identified: set[Origin] = set()

    def open(self, file: str, referrer: Resource | None = None) -> Origin:
        """Read a file. One that does not state its draft has that of the schema which uses it."""
        if file not in self._contents:
            self._add(file, self.files.read(file), referrer)
        return Origin(file)

    def schema(self, origin: Origin) -> Any:
        return pointers.lookup(self._contents[origin.file], origin.pointer)

    def resource(self, origin: Origin) -> Resource:
        while origin not in self.resources:
            origin = Origin(origin.file, origin.pointer.rpartition("/")[0])
        return self.resources[origin]

    def schemas_in(self, origin: Origin) -> Iterator[tuple[Origin, JsonSchema]]:
        """Yield a schema and then all those written inside it, definitions included."""
        return ((origin.child(*path), schema) for path, schema in _walk(self.schema(origin)))

    def add_payload(self, origin: Origin, draft: Draft) -> None:
        """Take note of an AsyncAPI payload, in the draft that its `schemaFormat` names."""
        if origin not in self.resources:
            outer = self.resource(origin)
            dialect = Dialect(draft, "implied")
            self.resources[origin] = Resource(outer.origin, outer.uri, dialect, True, True)
        self._index(origin)

    def draft_of_format(self, here: Origin, schema_format: object) -> Draft:
        """Return the draft that a `schemaFormat` names. Without one, it is AsyncAPI's own."""
        if schema_format is None:
            return drafts.ASYNCAPI
        if draft := drafts.by_schema_format(str(schema_format)):
            return draft
        self.files.fail(here, f'"{schema_format}" is not JSON Schema of draft 4 or later')

    def schema_in_asyncapi(self, origin: Origin) -> Origin:
        """Take note of a place that AsyncAPI uses as a schema, and return where the schema is.

        Such a place can be anywhere in a file, and can wrap its schema in a multi-format object.
        """
        value = self.schema(origin)
        if not is_multi_format(value):
            self._index(origin)
            return origin
        draft = self.draft_of_format(origin.child("schemaFormat"), value.get("schemaFormat"))
        self.add_payload(origin.child("schema"), draft)
        return origin.child("schema")

    def check(self, origin: Origin, payload_draft: Draft | None = None) -> None:
        """Hold a schema to the metaschema of its draft, before anything relies on its form."""
        if self._are_sound:
            return
        dialect = self.resource(origin).dialect_under(payload_draft)
        if (origin, dialect) in self._checked:
            return
        schema = self.schema(origin)
        if any(metaschemas.schema_violations(schema, dialect.draft)):
            # What is ignored may have any form. Few schemas get here, so the copy costs little.
            kept = _without_ignored(schema, dialect)
            for path, cause in metaschemas.schema_violations(kept, dialect.draft):
                place = origin.child(*path)
                if self.resource(place).dialect_under(payload_draft).draft is dialect.draft:
                    self.files.fail(place, cause)
        self._checked.add((origin, dialect))

    def target(self, here: Origin, reference: str) -> Origin:
        """Find what a reference leads to. `here` is its keyword, which is blamed for a fault."""
        address, _, fragment = reference.partition("#")
        resource = self.resource(here)
        if address:
            resource = self._find(resource, address) or self._refuse_missing(here, reference)
        fragment = unquote(fragment)
        for holder in (resource, self.resources[resource.origin]):  # They differ for a payload.
            if fragment in holder.anchors:
                return holder.anchors[fragment]
        if not fragment or fragment.startswith("/"):
            starts = [resource.origin]
            # In these, people write pointers from the top of the file even beneath an `$id`.
            if self.files.source is None or resource.is_in_asyncapi:
                starts.append(Origin(resource.origin.file))
            for start in starts:
                target = Origin(start.file, start.pointer + fragment)
                if isinstance(self.schema(target), dict | bool):
                    return target
        parent, _, name = fragment.rpartition("/")
        siblings = pointers.lookup(self.schema(resource.origin), parent)
        hint = ""
        if isinstance(siblings, dict) and name not in siblings:
            hint = suggestion(name, siblings)
        self.files.fail(here, f'"{reference}" does not point at a schema{hint}')

    def _find(self, base: Resource, address: str) -> Resource | None:
        """Look for a document by its `$id`, and by its path."""
        try:
            file = self._file_at(base.origin.file, address)
            if file and file in self._contents and not base.uri:
                return self.resources[Origin(file)]
            uri = urljoin(base.uri or self._file_uri(base.origin.file), address)
        except ValueError:
            return None
        if uri == base.uri:
            return base
        known = self._by_uri.get(uri)
        if known and known.origin.file == base.origin.file and self.files.source:
            return known
        by_path = None
        if file and self.files.reaches(file) and self.files.exists(file):
            by_path = self.resources[self.open(file, base)]
            if not (base.uri and by_path.uri) or by_path.uri == uri or self.files.source is None:
                return by_path
        return known or self._standard(uri) or self._search(uri, base) or by_path

    def _file_uri(self, file: str) -> str:
        return self.files.path(file).absolute().as_uri()

    def _file_at(self, referring: str, address: str) -> str | None:
        """Read an address as a path, if it is one."""
        parts = urlsplit(address)
        path = unquote(parts.path)
        if parts.scheme not in ("", "file") or parts.netloc or "://" in referring or "\0" in path:
            return None
        if path.startswith("/"):
            return self.files.name_of(self.files.folder / path)
        return posixpath.normpath(posixpath.join(posixpath.dirname(referring), path))

    def _standard(self, uri: str) -> Resource | None:
        document = "json-schema.org/" in uri and metaschemas.metaschema(uri)
        if not document:
            return None
        if uri not in self._contents:
            self._add(uri, document, None)
        return self.resources[Origin(uri)]

    def _search(self, uri: str, base: Resource) -> Resource | None:
        """Find the file with an `$id` or, failing that, a copy that has its name and no `$id`."""
        name = uri.rstrip("/").rpartition("/")[2]
        for file in self.files.mentioning(name):
            with suppress(BrokenCatalog):
                self.open(file, base)
            if uri in self._by_uri:
                return self._by_uri[uri]
        beside = self._file_at(base.origin.file, f"./{name}") if uri.startswith("http") else None
        if beside and self.files.exists(beside) and beside != base.origin.file:
            copy = self.resources[self.open(beside, base)]
            return None if copy.uri else copy
        return None

    def _refuse_missing(self, here: Origin, reference: str) -> NoReturn:
        file = None
        with suppress(ValueError):
            file = self._file_at(here.file, reference.partition("#")[0])
        if file is None:
            cause = "is outside this catalog, and runwire never reads from the network"
        elif self.files.reaches(file):
            cause = "names a file that does not exist"
        else:
            cause = "is outside this catalog's folder and the working directory"
        self.files.fail(here, f'"{reference}" {cause}; put a copy beside the schema')

    def _add(self, file: str, document: Any, referrer: Resource | None) -> None:
        root, kind = Origin(file), api_kind(document)
        if kind:
            is_asyncapi = kind == "asyncapi"
            dialect = self._dialect_of_api(root, kind, document)
            self.resources[root] = resource = Resource(
                root, "", dialect, not is_asyncapi, is_asyncapi
            )
            if kind == "openapi" and isinstance(address := document.get("$self"), str):
                resource.uri = self._absolute(resource, address)
                self._by_uri.setdefault(resource.uri, resource)
        elif referrer:
            self.resources[root] = Resource(
                root, "", referrer.dialect, is_in_asyncapi=referrer.is_in_asyncapi
            )
        else:
            self.resources[root] = Resource(root, "", Dialect(drafts.LATEST, "default"))
        self._contents[file] = document
        try:
            if kind:
                self._index_components(root)
            else:
                self._index(root)
        except BrokenCatalog:
            del self._contents[file]
            self._identified = {origin for origin in self._identified if origin.file != file}
            raise

    def _dialect_of_api(self, root: Origin, kind: str, document: Any) -> Dialect:
        if kind == "asyncapi":
            return Dialect(drafts.ASYNCAPI, "implied")
        if kind == "swagger":
            return Dialect(drafts.SWAGGER, "implied")
        if str(document[kind]).startswith("3.0"):
            return Dialect(drafts.OPENAPI_3_0, "implied")
        if "jsonSchemaDialect" in document:
            draft = self._draft(root.child("jsonSchemaDialect"), document["jsonSchemaDialect"])
            return Dialect(draft, "stated")
        return Dialect(drafts.LATEST, "implied")

    def _index_components(self, root: Origin) -> None:
        holder = root.child("components", "schemas")
        named = self.schema(holder)
        if not isinstance(named, dict):
            return
        for name in named:
            if self.resources[root].is_in_asyncapi:
                with suppress(BrokenCatalog):  # One in Avro, say, is refused only if it is used.
                    self.schema_in_asyncapi(holder.child(name))
            else:
                self._index(holder.child(name))

    def _index(self, start: Origin) -> None:
        """Take note of the resources and anchors in a schema."""
        if start in self._indexed:
            return
        for path, schema in _walk(self.schema(start)):
            if not _IDENTIFYING.isdisjoint(schema):
                origin = start.child(*path)
                if origin not in self._identified:
                    self._identify(origin, schema, is_root=not path)
                    self._identified.add(origin)
        self._indexed.add(start)

    def _identify(self, origin: Origin, schema: JsonSchema, *, is_root: bool) -> None:
        """Take note of the dialect, the id and the anchors that a schema gives itself."""
        outer = self.resource(origin)
        is_top = not origin.pointer
        # The standard reads `$schema` only where a resource starts. A payload need not be one.
        may_state = is_top or outer.is_in_asyncapi or "$id" in schema or "id" in schema
        states_dialect = may_state and "$schema" in schema
        dialect = outer.dialect
        if states_dialect:
            dialect = Dialect(self._draft(origin.child("$schema"), schema["$schema"]), "stated")
        draft = dialect.draft
        has_own_dialect = states_dialect or outer.has_own_dialect

        known = _IDENTIFYING & draft.keywords
        if outer.is_in_asyncapi and not has_own_dialect:
            known |= _IDENTIFYING - {"id"}  # Payloads of any draft may come to use it.
        is_whole = is_top or (is_root and outer.is_in_asyncapi)
        if "$ref" in schema and draft.ignores_ref_siblings and not is_whole:
            known = frozenset()
        own = {keyword: schema[keyword] for keyword in known if keyword in schema}
        identifier = own.get(draft.id_keyword)
        address, _, anchor = (identifier if isinstance(identifier, str) else "").partition("#")

        resource = outer
        if address or is_top:
            uri = self._absolute(outer, address) if address else ""
            resource = Resource(origin, uri, dialect, has_own_dialect, outer.is_in_asyncapi)
            self.resources[origin] = resource
            self._by_uri.setdefault(uri, resource)
        elif states_dialect and outer.is_in_asyncapi:
            resource = Resource(outer.origin, outer.uri, dialect, True, True)
            self.resources[origin] = resource

        for name in (anchor, own.get("$anchor"), own.get("$dynamicAnchor")):
            if isinstance(name, str) and name and not name.startswith("/"):
                resource.anchors.setdefault(name, origin)
                self.resources[resource.origin].anchors.setdefault(name, origin)
        if isinstance(own.get("$dynamicAnchor"), str):
            resource.dynamic_anchors.setdefault(own["$dynamicAnchor"], origin)
        if own.get("$recursiveAnchor") is True and resource.origin == origin:
            resource.dynamic_anchors[RECURSIVE_ANCHOR] = origin

    def _absolute(self, base: Resource, address: str) -> str:
        """Resolve an `$id`. One that is no URI gives none."""
        try:
            return urljoin(base.uri or self._file_uri(base.origin.file), address)
        except ValueError:
            return ""

    def _draft(self, here: Origin, uri: object) -> Draft:
        """Return the draft that a `$schema` names, or that the metaschema which it names has."""
        if isinstance(uri, str) and (draft := drafts.by_uri(uri) or self._draft_of_metaschema(uri)):
            return draft
        known = listed(draft.name for draft in drafts.STANDARD)
        self.files.fail(here, f'"{uri}" is not {known}, nor a metaschema beside the schema')

    def _draft_of_metaschema(self, uri: str) -> Draft | None:
        """Find a metaschema of the user's own among the files, and return its draft."""
        wanted = uri.rstrip("#")
        for file in self.files.mentioning(wanted):
            try:
                document = self.files.read(file)
            except BrokenCatalog:
                continue
            match document:
                case {"$id": str(own), "$schema": str(outer)} if own.rstrip("#") == wanted:
                    if draft := drafts.by_uri(outer):
                        return draft
        return None


def _without_ignored(schema: Any, dialect: Dialect) -> Any:
    """Return a copy of a schema without the keywords that it has from other drafts."""
    copy = json.loads(
        json.dumps(schema)
    )  # Unlike `deepcopy`, this parts what YAML's aliases share.
    for _, inner in _walk(copy):
        for keyword in drafts.ignored(inner, dialect):
            del inner[keyword]
    return copy


def _walk(root: Any) -> Iterator[tuple[tuple[str | int, ...], JsonSchema]]:
    """Yield each schema with its path, which is cheaper to make than its origin."""
    pending: list[tuple[tuple[str | int, ...], Any]] = [((), root)]
    while pending:
        path, schema = pending.pop()
        if isinstance(schema, dict):
            yield path, schema
            inside = [(path + step, inner) for step, inner in keywords.subschemas(schema)]
            pending += reversed(inside)
