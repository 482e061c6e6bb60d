"""The formats that a line can be in, and the tests by which catalogs claim their lines."""

import json
from collections.abc import Callable, Iterator, Mapping, Set
from functools import cache, lru_cache
from typing import Any, NamedTuple

import msgspec

from runwire.catalog import Catalog, Envelope, built_in_names, load_catalog
from runwire.documents.files import BUILT_IN, MANIFEST
from runwire.documents.keywords import ADDING, JsonSchema
from runwire.documents.nodes import reachable
from runwire.documents.validators import text_validator
from runwire.lazy import cached_property

OWN_FORMAT_GUIDE = "docs/own-agent.md"
"""The page of the manual that leads from an unknown format to a summary."""
_LARGE_VALUE = 1 << 20


class Format(NamedTuple):
    """One envelope of one catalog, which is what each event of a stream is in."""

    catalog: Catalog
    envelope: Envelope


class Claim:
    """The `detect` schema of an envelope, a document or a look-alike."""

    def __init__(self, catalog: str, name: str, detect: Mapping[str, Any]) -> None:
        self.catalog, self.name = catalog, name
        self.schema: JsonSchema = {"type": "object", **detect}

    @cached_property
    def matches(self) -> Callable[[bytes], bool]:
        return text_validator(self.schema).is_valid


class Candidates:
    """The formats of the catalog that the user named or, without one, of all built-in ones."""

    def __init__(self, catalog: Catalog | None) -> None:
        self.catalog = catalog
        manifests = [catalog.manifest] if catalog else built_in_manifests()
        self.claims = [claim for manifest in manifests for claim in _claims(manifest)]
        self.lookalikes = [claim for manifest in manifests for claim in _lookalikes(manifest)]
        self._manifests = manifests
        self._framed = {manifest["name"] for manifest in manifests if "framing" in manifest}
        self._beside = cache(self._claims_beside)
        self.has_no_other = cache(self._has_no_other)
        self.claims_all = cache(self._claims_all)

    def claimant(self, text: bytes, after: Format | None = None) -> Claim | None:
        """Return the one claim that a line matches, if there is just one.

        `after` is the format that the stream is in so far.
        """
        text = outline(text)
        claims = self._beside(after) if after else self.claims
        matching = [claim for claim in claims if claim.matches(text)]
        return matching[0] if len(matching) == 1 else None

    def fallback(self, objects: list[bytes]) -> Claim | None:
        """Return the one envelope whose `fallback` every object matches, if there is just one.

        That is for events like `{"type": "start"}`, which any format may have among others.
        """
        claims = (claim for manifest in self._manifests for claim in _fallbacks(manifest))
        matching = [claim for claim in claims if objects and all(map(claim.matches, objects))]
        return matching[0] if len(matching) == 1 else None

    def may_have_lookalike(self, objects: list[bytes]) -> bool:
        """Rule out all look-alikes in one pass, which nearly every stream allows."""
        try:
            return self._has_lookalike(b"[%b]" % b",".join(objects))
        except ValueError:  # Inside an array, an event at the limit of depth is over it.
            return True

    @cached_property
    def _has_lookalike(self) -> Callable[[bytes], bool]:
        schemas = [claim.schema for claim in self.lookalikes]
        if _has_references(schemas):
            return lambda _: True
        return text_validator({"contains": {"anyOf": schemas}}).is_valid

    def format(self, claim: Claim) -> Format:
        catalog = self.catalog or load_catalog(claim.catalog)
        return Format(catalog, catalog.envelopes.get(claim.name) or catalog.documents[claim.name])

    def _claims_beside(self, format: Format) -> list[Claim]:
        """Return the claims of the formats that can share a stream with one.

        A catalog with `framing` describes the body of a response. That has one format throughout,
        so a foreign event in it is a fault, and an agent's log does not turn into one.
        """
        own = format.catalog.name
        return [c for c in self.claims if c.catalog == own or not self._framed & {own, c.catalog}]

    def _claims_all(self, format: Format) -> Callable[[bytes], bool]:
        """Return a test of a JSON array, which passes if a format claims each event in it."""
        own = (format.catalog.name, format.envelope.name)
        schemas = [claim.schema for claim in self.claims if (claim.catalog, claim.name) == own]
        if not schemas or _has_references(schemas):
            return lambda _: False
        return text_validator({"items": schemas[0]}).is_valid

    def _has_no_other(self, format: Format) -> Callable[[bytes], bool]:
        """Return a test of a JSON array, which passes if no other format claims an event in it."""
        own = (format.catalog.name, format.envelope.name)
        others = [c.schema for c in self._beside(format) if (c.catalog, c.name) != own]
        event: JsonSchema = {} if "array" in format.envelope.schema.types else {"type": "object"}
        if _has_references(others):
            return lambda _: False
        exact = text_validator({"items": _none_of(others, event)}).is_valid
        # Most claims need a field that this format never has, and one look rules out all those.
        alike = reachable([format.envelope.schema], ADDING)
        own_fields = {name for node in alike for name in node.fields}
        gates = [_gate(schema, own_fields) for schema in others]
        foreign = {name: False for gate in gates for name in gate or ()}
        left = [schema for schema, gate in zip(others, gates, strict=True) if gate is None]
        quick = text_validator({"items": _none_of(left, {**event, "properties": foreign})}).is_valid
        return lambda array: quick(array) or exact(array)


candidates = lru_cache(maxsize=16)(Candidates)


def _has_references(schemas: list[JsonSchema]) -> bool:
    """Such a schema has to be the root."""
    return "$ref" in json.dumps(schemas)


def _none_of(schemas: list[JsonSchema], event: JsonSchema) -> JsonSchema:
    return {**event, "not": {"anyOf": schemas}} if schemas else event


def _gate(schema: Any, own_fields: Set[str]) -> list[str] | None:
    """Return foreign fields of which an object needs one to fit a schema, if there are such."""
    if not isinstance(schema, dict):
        return None
    if needed := [name for name in schema.get("required", ()) if name not in own_fields]:
        return needed[:1]
    gates = [_gate(branch, own_fields) for branch in schema.get("anyOf", [True])]
    return None if None in gates else [name for gate in gates for name in gate or ()]


def outline(value: bytes, depth: int = 3) -> bytes:
    """Empty the large parts of a JSON value, which would otherwise be parsed for every test."""
    if len(value) < _LARGE_VALUE:
        return value
    value = value.strip()
    if not depth or not value.startswith(b"{"):
        return {b"{": b"{}", b"[": b"[]", b'"': b'""'}.get(value[:1], b"0")
    members = msgspec.json.decode(value, type=dict[str, msgspec.Raw]).items()
    return msgspec.json.encode({k: msgspec.Raw(outline(bytes(v), depth - 1)) for k, v in members})


def _claims(manifest: Mapping[str, Any]) -> Iterator[Claim]:
    for name, entry in (manifest.get("envelopes", {}) | manifest.get("documents", {})).items():
        if "detect" in entry:
            yield Claim(manifest["name"], name, entry["detect"])


def _fallbacks(manifest: Mapping[str, Any]) -> Iterator[Claim]:
    for name, entry in manifest.get("envelopes", {}).items():
        if "fallback" in entry:
            yield Claim(manifest["name"], name, entry["fallback"])


def _lookalikes(manifest: Mapping[str, Any]) -> Iterator[Claim]:
    for entry in manifest.get("lookalikes", ()):
        yield Claim(manifest["name"], entry["name"], entry["detect"])


@cache
def built_in_manifests() -> list[Any]:
    """Read them without loading any catalog whole."""
    return [json.loads((BUILT_IN / name / MANIFEST).read_bytes()) for name in built_in_names()]


@cache
def producer_names() -> list[str]:
    """Return the built-in catalogs whose events have a known meaning."""
    return [each["name"] for each in built_in_manifests() if "producer" in each or "facts" in each]


@cache
def agent_names() -> list[str]:
    """Return the built-in catalogs of agents. The others are protocols, and have a `framing`."""
    return [manifest["name"] for manifest in built_in_manifests() if "framing" not in manifest]
