"""The pages of one catalog: an overview, one for each family of kinds, and its types."""

import json
import re
from collections.abc import Iterator
from typing import Any

from runwire import pointers
from runwire.catalog import Catalog, Envelope, Kind, event_schema
from runwire.documents.nodes import (
    SchemaNode,
    declared_names,
    description_of,
    flatten,
    note,
    required_names,
)
from runwire.documents.validators import value_validator
from runwire.samples import events
from runwire.samples.kinds import lone_event
from runwire.samples.sampler import NO_VALUE, Sampler
from runwire_generator import markdown
from runwire_generator.descriptions import described, summary
from runwire_generator.markdown import code, text
from runwire_generator.targets.docs import plain_words
from runwire_generator.targets.docs.layout import Layout, Row, Section, Slugs, Table, link
from runwire_generator.targets.docs.names import Names
from runwire_generator.targets.docs.tables import FIELD_HEAD, Tables
from runwire_generator.targets.docs.titles import folder_of, portable, title_of

SCHEMA_FILE = "schema.json"
_LONGEST_COLOURED = 3000
_LONGEST_EXAMPLE = 40_000
_MADE_UP = "A made-up example:\n\n"


class Book:
    """Writes the pages of one catalog into a layout."""

    def __init__(self, catalog: Catalog, layout: Layout, *, has_schema: bool) -> None:
        self._catalog, self._layout, self._has_schema = catalog, layout, has_schema
        self._names = Names(catalog)
        self._tables = Tables(title_of(catalog), self._names)
        self._sampler = Sampler()
        self._is_valid = value_validator(event_schema(catalog)).is_valid

    def write(self) -> None:
        catalog, add, name = self._catalog, self._layout.add, text(title_of(self._catalog))
        folder = folder_of(catalog)
        add(f"{folder}/index.md", name, list(self._overview()))
        families: dict[str, list[Kind]] = {}
        for kind in catalog.kinds.values():
            family, *rest = re.split(r"[./]", kind.name)
            families.setdefault(family if rest else "", []).append(kind)
        pages, anchors = Slugs(), Slugs()
        anchor_of = {kind: anchors.new(kind) for kind in catalog.kinds}
        for family, kinds in families.items():
            page = portable(pages.new(portable(family) or "events"))
            sections = [Section("", [self._opening_of_kinds()])]
            sections += (self._kind(kind, anchor_of[kind.name]) for kind in kinds)
            add(
                f"{folder}/kinds/{page}.md",
                f"{name}: {text(family) + ' ' if family else ''}events",
                sections,
            )
        if types := self._types():
            opening = Section("", ["Bindings have each under this name, unless another is given."])
            add(f"{folder}/types.md", f"{name}: shared types", [opening, *types])

    def _opening_of_kinds(self) -> str:
        catalog = self._catalog
        said = "The [overview](../index.md) has the envelope and the stream rules."
        if catalog.main_envelope.rules.are_any or catalog.main_envelope.framing:
            name = catalog.name if catalog.is_built_in else "CATALOG"
            said += (
                " An example is one event and no whole stream, so check it with "
                f"`runwire validate --events-only --catalog {name}`."
            )
        return said

    def _overview(self) -> Iterator[Section]:
        catalog = self._catalog
        version = f"Catalog version {code(catalog.version)}." if catalog.version else ""
        opening: list[str | Table] = [described(catalog.description), version]
        if catalog.conventions:
            opening.append(
                "Payloads are opaque. The kinds describe conventions, and a departure is a note, "
                "never an error."
            )
        if self._has_schema:
            attributes = f'class="schema" href="{SCHEMA_FILE}" download="{saved_name(catalog)}"'
            opening.append(f"<a {attributes}>Download the JSON Schema</a> of an event.")
        yield Section("", opening)
        for envelope in (each for each in catalog.envelopes.values() if each.kind):
            heading = (
                f"Envelope: {text(envelope.name)}" if len(catalog.envelopes) > 1 else "Envelope"
            )
            key = f"envelope {envelope.name}"
            blocks = list(self._envelope(envelope, link("the envelope", key)))
            yield Section(heading, blocks, "envelope", Slugs().new(envelope.name), key)
        rows = [
            Row([link(code(name), f"kind {name}"), summary(kind.description)])
            for name, kind in catalog.kinds.items()
        ]
        yield Section("Kinds", [Table(["Kind", "Description"], rows)])
        untagged = catalog.main_envelope.untagged
        if untagged and all(kind.is_tagged for kind in catalog.kinds.values()):
            union = SchemaNode(untagged[0].origin, {"anyOf": list(untagged)})
            blocks = self._tables.blocks((union,), link("events without a kind", "untagged"))
            yield Section("Events without a kind", blocks, anchor="without-a-kind", key="untagged")
        if framing := plain_words.framing_blocks(catalog):
            yield Section("Framing", framing)
        if rules := plain_words.rule_blocks(catalog):
            yield Section("Stream rules", rules)
        if facts := plain_words.fact_blocks(catalog):
            yield Section("Facts", facts)

    def _envelope(self, envelope: Envelope, own_link: str) -> Iterator[str | Table]:
        where = (
            f"are in {code(pointers.label(envelope.body))}"
            if envelope.body
            else "stand beside these"
        )
        kind = code(pointers.label(envelope.kind or ()))
        yield described(description_of([envelope.written]) if envelope.outer else "")
        yield f"The kind is in {kind}, and its fields {where}."
        yield from self._tables.blocks(
            (envelope.written,) if envelope.outer else envelope.shared.given, own_link
        )
        if envelope.filter:
            yield "Every kind is valid here, but the filter lets writers put only these in it:"
            yield "\n".join(f"- {plain_words.selector_words(s)}" for s in envelope.filter)

    def _kind(self, kind: Kind, anchor: str) -> Section:
        envelope = self._catalog.main_envelope
        nodes = kind.nodes
        if envelope.outer and not envelope.body:
            nodes = (*nodes, _insisted_on(kind, envelope))
        key = f"kind {kind.name}"
        blocks: list[str | Table] = [described(kind.description)]
        blocks += self._tables.blocks(nodes, link(code(kind.name), key))
        blocks += [self._example(kind), self._names.of_kind(kind)]
        return Section(code(kind.name), blocks, kind.name, anchor, key)

    def _example(self, kind: Kind) -> str:
        """It is on one line, as it would be in a stream."""
        catalog, envelope = self._catalog, self._catalog.main_envelope

        def candidates() -> Iterator[tuple[Any, str]]:
            for event in events.example_events(catalog, envelope, kind.name):
                yield event, ""
            yield lone_event(catalog, kind.name), _MADE_UP
            # The smallest, in case that is too long or was not found.
            yield events.made_up_event(catalog, envelope, kind.name, self._sampler), _MADE_UP

        for event, caption in candidates():
            if event is not NO_VALUE and self._is_valid(event):
                line = json.dumps(event, ensure_ascii=False)
                line = line if line.isprintable() else json.dumps(event)
                if len(line) <= _LONGEST_EXAMPLE:
                    language = "json" if len(line) <= _LONGEST_COLOURED else "text"
                    return caption + markdown.fenced(line, language)
        return ""

    def _types(self) -> list[Section]:
        catalog, tables = self._catalog, self._tables
        for node in catalog.types:
            tables.link_to(node)
        sections = {}
        while waiting := [node for origin, node in tables.types.items() if origin not in sections]:
            for node in waiting:  # Each can link to further ones.
                found, name = note((node,), "description"), self._names.heading(node.origin)
                said = found.schema["description"] if found else ""
                blocks = [
                    described(said),
                    *tables.blocks((node,), tables.link_to(node)),
                    self._names.of_type(node.origin),
                ]
                sections[node.origin] = Section(text(name), blocks, name, key=f"type {node.origin}")
        anchors = Slugs()
        in_order = sorted(sections, key=self._names.stem)
        for origin in in_order:
            sections[origin].anchor = anchors.new(self._names.stem(origin))
            self._add_variant_uses(sections[origin].blocks, tables.types[origin])
        return [sections[origin] for origin in in_order]

    def _add_variant_uses(self, blocks: list[str | Table], node: SchemaNode) -> None:
        """Only now are all unions known. The description comes first, and the names last."""
        uses = self._tables.variant_uses
        if rows := uses.tag_rows(node):
            fields = blocks[-2]
            if isinstance(fields, Table) and fields.head == FIELD_HEAD:
                blocks[-2] = Table(FIELD_HEAD, [*rows, *fields.rows])
            else:
                blocks.insert(-1, Table(FIELD_HEAD, rows))
        blocks.insert(1, uses.sentences(node))


def _insisted_on(kind: Kind, envelope: Envelope) -> SchemaNode:
    """Return the fields of a flat envelope that a kind requires without declaring them."""
    flat = flatten(kind.nodes)
    names = required_names(flat).keys() - declared_names(flat).keys()
    shared = envelope.shared.fields.items()
    fields = {name: nodes[0] for name, nodes in shared if name in names and nodes}
    return SchemaNode(kind.origin, {"properties": fields} if fields else {})


def saved_name(catalog: Catalog) -> str:
    """What a browser calls the schema that it downloads."""
    return f"{folder_of(catalog)}.{SCHEMA_FILE}"
