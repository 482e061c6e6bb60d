"""Reads the stream rules of a manifest, and holds them to the catalog's kinds."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from runwire.catalog.catalog import Kind
from runwire.catalog.fact_reader import kinds_named_by_facts
from runwire.catalog.lifecycle import lifecycle_kinds, lowered_scopes
from runwire.catalog.rules import Counter, Sequence, StreamRules
from runwire.catalog.scope_reader import ScopeReader, refuse_rule
from runwire.catalog.selectors import read_severities, with_origins
from runwire.documents.files import Files, split_fragment
from runwire.documents.linker import Linker
from runwire.documents.nodes import SchemaNode
from runwire.documents.origins import BrokenCatalog, Origin
from runwire.order.compiler import kinds_taken
from runwire.order.scopes import SENTINEL, OrderScope, Selector
from runwire.pointers import FieldPath, field_path
from runwire.text.wording import suggestion


class RulesReader:
    """Make it before `extensions.apply`, as it links the schemas that `cases` refer to."""

    def __init__(self, linker: Linker, manifest: Mapping[str, Any]) -> None:
        self._files: Files = linker.documents.files
        self._stream: Mapping[str, Any] = manifest.get("stream", {})
        self._origin = self._files.manifest.child("stream")
        self._kinds_of_facts = kinds_named_by_facts(manifest)
        for member in ("lifecycle", "pairs"):
            if member in self._stream and "scopes" in self._stream:
                refuse_rule(self._files, self._origin.child(member), 'does not go with "scopes"')
        self._schemas = {
            reference: self._link(linker, reference, origin)
            for reference, origin in self._references()
        }

    def named_kinds(self) -> list[str]:
        """Return the kinds that the rules and the facts name, for a schema that lists none."""
        selectors = (s for scope in self._scopes("", ()) for s in scope.selectors)
        kinds = [kind for kind, _ in self._listed_kinds()]
        kinds += [kind for selector in selectors for kind in selector.kinds if "*" not in kind]
        return [kind for kind in kinds + self._kinds_of_facts if kind != SENTINEL]

    def run_field(self, top_level: Collection[str]) -> FieldPath | None:
        return field_path(self._stream["run"], top_level) if "run" in self._stream else None

    def read(
        self,
        envelope: str,
        top_level: Collection[str],
        kinds: Mapping[str, Kind],
        *,
        lists_all_kinds: bool = True,
    ) -> StreamRules:
        """Return the rules as they apply to an envelope, which has the fields `top_level`."""
        stream, scopes = self._stream, self._scopes(envelope, kinds)
        for kind, origin in self._listed_kinds():
            self._check_kind(kind, origin, kinds)
        for scope in scopes:
            for selector in scope.selectors:
                self._check_selector(scope, selector, kinds, lists_all_kinds)
        return StreamRules(
            run=self.run_field(top_level),
            sequence=self._sequence(envelope, top_level),
            counters=tuple(
                Counter(rule["pointer"], read_severities(rule, envelope))
                for rule in stream.get("counters", ())
            ),
            scopes=scopes,
            kinds=tuple(kinds),
            keys={name: kind.key for name, kind in kinds.items() if kind.key},
            lists_all_kinds=lists_all_kinds,
            schemas=self._schemas,
            ids_prove_runs="lifecycle" in stream and "inside" not in stream["lifecycle"],
        )

    def _scopes(self, envelope: str, kinds: Collection[str]) -> tuple[OrderScope, ...]:
        if "scopes" in self._stream:
            return ScopeReader(self._files, self._stream["scopes"], envelope).read()
        return lowered_scopes(self._stream, self._origin, envelope, kinds)

    def _sequence(self, envelope: str, top_level: Collection[str]) -> Sequence | None:
        rule = self._stream.get("sequence")
        if rule is None:
            return None
        # In a catalog from before scopes, a sequence without a `report` checks nothing.
        is_strict = "report" not in rule and ("scopes" in self._stream or "from" in rule)
        errors = ("sequence-order", "sequence-gap") if is_strict else ()
        return Sequence(
            field=field_path(rule["field"], top_level),
            kinds=tuple(rule.get("kinds", ())),
            severities=read_severities(rule, envelope, dict.fromkeys(errors, "error")),
            first=int(rule.get("from", 1)),
            may_restart="from" in rule,
        )

    def _listed_kinds(self) -> Iterator[tuple[str, Origin]]:
        """Yield the kinds that stand in plain lists, and not in selectors."""
        yield from lifecycle_kinds(self._stream, self._origin)
        numbered = self._stream.get("sequence", {}).get("kinds", ())
        yield from with_origins(numbered, self._origin.child("sequence", "kinds"))

    def _check_selector(
        self, scope: OrderScope, selector: Selector, kinds: Collection[str], lists_all_kinds: bool
    ) -> None:
        for kind in selector.kinds:
            if kind in kinds or kind == SENTINEL:
                continue
            if "*" not in kind:
                children = self._stream.get("scopes", {}).keys() - {scope.name}
                if kind in children:
                    message = f'"{kind}" is a scope, but lacks "in": "{scope.name}"'
                    refuse_rule(self._files, selector.origin, message)
                names = scope.events.keys() - {kind}
                self._check_kind(kind, selector.origin, [*kinds, *names, *children])
                self._check_kind(kind, selector.origin, kinds)
            if lists_all_kinds and not kinds_taken(scope, Selector(scope.origin, (kind,)), kinds):
                message = f'"{kind}" fits no kind, or only those that the scope names exactly'
                refuse_rule(self._files, selector.origin, message + suggestion(kind, kinds))

    def _check_kind(self, kind: str, origin: Origin, known: Collection[str]) -> None:
        if kind not in known:
            refuse_rule(self._files, origin, f'there is no kind "{kind}"{suggestion(kind, known)}')

    def _references(self) -> Iterator[tuple[str, Origin]]:
        for name, scope in self._stream.get("scopes", {}).items():
            origin = self._origin.child("scopes", name, "match")
            for match, place in with_origins(scope.get("match", ()), origin):
                cases = match.get("cases", {}) if isinstance(match, dict) else {}
                for value, case in cases.items():
                    if isinstance(case, str):
                        yield case, place.child("cases", value)

    def _link(self, linker: Linker, reference: str, origin: Origin) -> SchemaNode:
        files, documents = self._files, linker.documents
        if reference.startswith("#") and files.source:
            file, fragment = files.source, reference[1:]
        else:
            path, fragment = split_fragment(files.folder, reference)
            file = files.name_of(path)
        if not files.exists(file):
            message = f'there is no file "{reference.partition("#")[0]}"; put values in a list'
            refuse_rule(files, origin, message)
        if not files.reaches(file):
            refuse_rule(files, origin, f'"{reference}" is outside this catalog')
        top = documents.open(file)
        try:
            target = documents.target(top, f"#{fragment}")
        except BrokenCatalog as broken:
            refuse_rule(files, origin, broken.message)
        return linker.link(target)
