"""The user's schemas as they are written, and the place that each reference leads to.

The libraries' resolvers return a schema without its place, which every message, class name and
diff needs. They also refuse references that real schemas have, such as `#/$defs/Page[int]`.
"""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NoReturn
from urllib.parse import unquote, urljoin, urlsplit

from runwire import pointers
from runwire.documents import drafts, keywords, metaschemas
from runwire.documents.drafts import Draft
from runwire.documents.files import Files
from runwire.documents.keywords import JsonSchema
from runwire.documents.origins import BrokenCatalog, Origin
from runwire.text.wording import listed, suggestion

RECURSIVE_ANCHOR = ""
"""The name under which `$recursiveAnchor` counts as a dynamic anchor."""
_IDENTIFYING = frozenset(["$schema", "$id", "id", "$anchor", "$dynamicAnchor", "$recursiveAnchor"])


class Resource:
    """A file, or a schema with an `$id` of its own. References inside it start from here."""

    def __init__(self, origin: Origin, uri: str, draft: Draft, is_draft_stated: bool) -> None:
        self.origin = origin
        self.uri = uri
        """Empty for a file that has no `$id`."""
        self.draft = draft
        self.is_draft_stated = is_draft_stated
        self.anchors: dict[str, Origin] = {}
        self.dynamic_anchors: dict[str, Origin] = {}


def api_kind(document: Any) -> str | None:
    """Tell a document that describes an API, and so holds schemas but is none."""
    names = ("openapi", "swagger", "asyncapi") if isinstance(document, dict) else ()
    return next((name for name in names if isinstance(document.get(name), str | float)), None)


def is_standard(origin: Origin) -> bool:
    """Tell a place in a standard metaschema, whose file is its address."""
    return "://" in origin.file


class Documents:
    def __init__(self, files: Files, *, are_sound: bool = False) -> None:
        """With `are_sound`, schemas are not held to their metaschemas."""
        self._are_sound = are_sound
        self.files = files
        self.resources: dict[Origin, Resource] = {}
        self._contents: dict[str, Any] = {}
        self._by_uri: dict[str, Resource] = {}
        self._checked: set[Origin] = set()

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

    def check(self, origin: Origin) -> None:
        """Hold a schema to the metaschema of its draft, before anything relies on its form."""
        if self._are_sound or origin in self._checked:
            return
        resource = self.resource(origin)
        for path, cause in metaschemas.schema_violations(self.schema(origin), resource.draft):
            place = origin.child(*path)
            if self.resource(place).draft is resource.draft:
                self.files.fail(place, cause)
        self._checked.add(origin)

    def target(self, here: Origin, reference: str) -> Origin:
        """Find what a reference leads to. `here` is its keyword, which is blamed for a fault."""
        address, _, fragment = reference.partition("#")
        resource = self.resource(here)
        if address:
            resource = self._find(resource, address) or self._refuse_missing(here, reference)
        fragment = unquote(fragment)
        if fragment in resource.anchors:
            return resource.anchors[fragment]
        starts = [resource.origin] if fragment[:1] in ("", "/") else []
        if starts and self.files.source is None:  # In `kinds/`, the top of the file serves too.
            starts.append(Origin(resource.origin.file))
        for start in starts:
            target = Origin(start.file, start.pointer + fragment)
            if isinstance(self.schema(target), dict | bool):
                return target
        parent, _, name = fragment.rpartition("/")
        siblings = pointers.lookup(self.schema(resource.origin), parent)
        hint = (
            suggestion(name, siblings)
            if isinstance(siblings, dict) and name not in siblings
            else ""
        )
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
        root = Origin(file)
        if kind := api_kind(document):
            self.resources[root] = Resource(
                root, "", self._draft_of_api(root, kind, document), True
            )
            named = pointers.lookup(document, "/components/schemas")
            starts = [root.child("components", "schemas", name) for name in named or ()]
        else:
            draft = referrer.draft if referrer else drafts.LATEST
            is_stated = bool(referrer and referrer.is_draft_stated)
            self.resources[root], starts = Resource(root, "", draft, is_stated), [root]
        self._contents[file] = document
        try:
            for start in starts:
                for path, schema in _walk(self.schema(start)):
                    if not _IDENTIFYING.isdisjoint(schema):
                        self._identify(start.child(*path), schema)
        except BrokenCatalog:
            del self._contents[file]
            raise

    def _draft_of_api(self, root: Origin, kind: str, document: Any) -> Draft:
        is_old = kind == "swagger" or str(document[kind]).startswith("3.0")
        if not is_old and "jsonSchemaDialect" in document:
            return self._draft(root.child("jsonSchemaDialect"), document["jsonSchemaDialect"])
        if kind == "asyncapi":
            has_openapi = "application/vnd.oai.openapi" in str(document)
            return drafts.ASYNCAPI_WITH_OPENAPI if has_openapi else drafts.ASYNCAPI
        if kind == "swagger":
            return drafts.SWAGGER
        return drafts.OPENAPI_3_0 if is_old else drafts.LATEST

    def _identify(self, origin: Origin, schema: JsonSchema) -> None:
        """Take note of the draft, the id and the anchors that a schema gives itself."""
        resource = self.resource(origin)
        is_top = not origin.pointer
        draft, is_stated = resource.draft, resource.is_draft_stated
        if "$schema" in schema and (is_top or "$id" in schema or "id" in schema):
            draft, is_stated = self._draft(origin.child("$schema"), schema["$schema"]), True
        if "$ref" in schema and draft.ignores_ref_siblings and not is_top:
            return
        own = {k: v for k, v in schema.items() if k in _IDENTIFYING and k in draft.keywords}
        identifier = own.get(draft.id_keyword)
        address, _, anchor = (identifier if isinstance(identifier, str) else "").partition("#")
        if address or is_top:
            uri = ""
            with suppress(ValueError):
                uri = address and urljoin(resource.uri or self._file_uri(origin.file), address)
            resource = self.resources[origin] = Resource(origin, uri, draft, is_stated)
            self._by_uri.setdefault(uri, resource)
        for name in (anchor, own.get("$anchor"), own.get("$dynamicAnchor")):
            if isinstance(name, str) and name and not name.startswith("/"):
                resource.anchors.setdefault(name, origin)
        if isinstance(own.get("$dynamicAnchor"), str):
            resource.dynamic_anchors.setdefault(own["$dynamicAnchor"], origin)
        if own.get("$recursiveAnchor") is True and resource.origin == origin:
            resource.dynamic_anchors[RECURSIVE_ANCHOR] = origin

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


def _walk(root: Any) -> Iterator[tuple[tuple[str | int, ...], JsonSchema]]:
    """Yield each schema with its path, which is cheaper to make than its origin."""
    pending: list[tuple[tuple[str | int, ...], Any]] = [((), root)]
    while pending:
        path, schema = pending.pop()
        if isinstance(schema, dict):
            yield path, schema
            pending += [(path + step, inner) for step, inner in keywords.subschemas(schema)][::-1]
