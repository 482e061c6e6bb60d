"""Adds a kind to a schema's file: as a branch of its union, written as the others are."""

from urllib.parse import quote

from runwire import pointers
from runwire.bindings.plan import naming
from runwire.catalog import Catalog
from runwire.documents.nodes import SchemaNode, field_nodes, flatten, reachable
from runwire.documents.origins import Origin
from runwire.model import tags, unions
from runwire.text.wording import counted
from runwire_generator.infer.sketch import Sketch, pinned
from runwire_generator.infer.workspace import Workspace


def extendable_union(catalog: Catalog) -> tuple[SchemaNode, str] | None:
    """Return the union that a new kind would join. The messages of AsyncAPI have none."""
    envelope = catalog.main_envelope
    for owner, keyword in unions.unions_in(flatten([envelope.written])):
        document = pointers.lookup(catalog.files.read(owner.origin.file), owner.origin.pointer)
        is_written = isinstance(document, dict) and keyword in document
        if is_written and envelope.kind and unions.tags(owner, envelope.kind, listed=True):
            return owner, keyword
    return None


def add_branch(catalog: Catalog, workspace: Workspace, kind: str, sketch: Sketch) -> None:
    found = extendable_union(catalog)
    assert found
    owner, keyword = found
    union = workspace.edit(owner.origin)
    inside = reachable(owner.branches(keyword), ("$ref", "allOf", "properties"))
    has_const = any("const" in node.schema for node in inside)  # The oldest drafts have none.
    schema = {"description": f"Inferred from {counted(sketch.count, 'event')}.", **sketch.schema()}
    for path, tag in catalog.tags(catalog.main_envelope, kind).items():
        schema = pinned(schema, path, {"const": tag} if has_const else {"enum": [tag]})
    for node in flatten([catalog.main_envelope.written]):
        # Beside the union, this keyword does not see the fields of a branch.
        if "additionalProperties" in node.schema and node.child("additionalProperties").asserting:
            for name in schema.get("properties", ()):
                workspace.edit(node.origin).setdefault("properties", {}).setdefault(name, {})
    # The discriminator of a parent holds only as long as every branch takes that parent in.
    parent = None if tags.stated_name(owner) else tags.common_parent(owner, keyword)
    holder_of_mapping = union
    if parent and parent.origin.file == owner.origin.file:
        holder_of_mapping = workspace.edit(parent.origin)
        _widen_list(flatten([parent]), catalog, workspace, kind)
        inherited = {"$ref": f"#{quote(parent.origin.pointer, safe='/$')}"}
        schema = {"description": schema.pop("description"), "allOf": [inherited, schema]}
    sibling = union[keyword][-1] if union[keyword] else {}
    reference = sibling.get("$ref", "") if isinstance(sibling, dict) else ""
    if reference.startswith("#/") and Origin("", reference[1:]).is_definition:
        holder = reference.rpartition("/")[0]
        definitions = workspace.edit(Origin(owner.origin.file, holder[1:]))
        name = naming.type_name(kind)
        while name in definitions:
            name += "Event"
        definitions[name], schema = schema, {"$ref": f"{holder}/{name}"}
        if isinstance(
            mapping := pointers.lookup(holder_of_mapping, "/discriminator/mapping"), dict
        ):
            mapping[kind] = schema["$ref"]
    union[keyword].append(schema)
    _widen_list(flatten([catalog.main_envelope.written]), catalog, workspace, kind)


def _widen_list(flat: list[SchemaNode], catalog: Catalog, workspace: Workspace, kind: str) -> None:
    """The fields beside a union, or those of its parent, may list its tags once more."""
    for name in catalog.main_envelope.kind or ():
        flat = flatten(field_nodes(flat, name))
    for node in flat:
        if "enum" in node.schema:
            workspace.edit(node.origin)["enum"].append(kind)
