"""Plans the bindings of a catalog: its types, its events, and the names of both."""

from collections.abc import Callable, Collection, Sequence

from runwire.bindings import events, graph, naming
from runwire.bindings.alternatives import Splitter
from runwire.bindings.declarations import Declaration, Plan, Remark, Struct, unwrapped, used_by
from runwire.bindings.lowering import Lowering
from runwire.bindings.naming import Name, Rank
from runwire.bindings.outline import Outline
from runwire.bindings.type_names import TypeNames
from runwire.catalog import Catalog
from runwire.catalog.origins import Origin


def plan_bindings(
    catalog: Catalog, reserved: Collection[str] = (), spelling: Callable[[str], str] = str
) -> Plan:
    """Plan bindings for a target, which may reserve some names and spell others its own way."""
    envelopes = [*catalog.envelopes.values()]
    shared = [] if catalog.has_source else [*catalog.types.values()]
    shared = [shape for shape in shared if shape.origin.is_shared_type]
    files = [] if catalog.has_source else [*shared, *(k.shape for k in catalog.kinds.values())]
    outline = Outline([*(e.written for e in envelopes), *(shape.parts[0] for shape in files)])
    flat = [] if catalog.has_source else [each for each in envelopes if not each.body]
    splitter = Splitter(outline.original, {name for each in flat for name in each.record.fields})
    root = envelopes[0].written if catalog.has_source else None
    names = TypeNames(outline, splitter, _names_of_files(catalog), root, envelopes[0].kind)
    lowering = Lowering(outline, splitter, names)

    used = [lowering.lower(shape.parts) for shape in shared]
    if catalog.has_source:
        groups = [events.of_source(catalog, splitter, lowering)]
        aliases = events.kind_aliases(catalog, groups[0])
    else:
        groups, aliases = (
            [*map(events.FolderEvents(catalog, splitter, names, lowering).group, envelopes)],
            [],
        )
    lowering.finish()

    whole: list[Declaration] = []
    for group in groups:
        bases = dict.fromkeys(variant.base for variant in group.union.variants if variant.base)
        whole += [*bases, *group.union.variants, group.union]
    used += [
        type for d in whole if isinstance(d, Struct) for type in d.uses() if type is not d.base
    ]
    used += [option.type for group in groups for option in group.others]
    types = graph.leaves_first(
        (t for t in map(unwrapped, used) if isinstance(t, Declaration)), used_by
    )
    among_types = set(types)
    whole = [declaration for declaration in whole if declaration not in among_types]
    _name_kinds_as_types(catalog, types)
    clashes = _give_names([*types, *whole], reserved, spelling)
    whole += _with_free_names(aliases, {d.name for d in (*types, *whole)}, spelling)
    remarks = [*lowering.remarks, *clashes]
    return Plan(catalog.name, catalog.description, types, whole, groups, remarks)


def _names_of_files(catalog: Catalog) -> dict[Origin, Name]:
    """Name the envelopes and kinds of a folder, after which the types inside them are named."""
    if catalog.has_source:
        return {}
    envelopes = catalog.envelopes.values()
    names = {e.written.origin: events.envelope_name(catalog, e) for e in reversed([*envelopes])}
    name_of = events.payload_name if any(each.body for each in envelopes) else events.kind_name
    return names | {kind.shape.origin: name_of(kind) for kind in catalog.kinds.values()}


def _name_kinds_as_types(catalog: Catalog, types: Sequence[Declaration]) -> None:
    """A flat kind that a field refers to has no envelope there, and so is no event."""
    kinds = () if catalog.has_source else catalog.kinds.values()
    labels = {events.kind_name(kind): kind.shape.name or kind.name for kind in kinds}
    for declaration in types:
        if label := labels.get(declaration.wish):
            declaration.wish = naming.wish(label, Rank.KIND)


def _give_names(
    declarations: Sequence[Declaration], reserved: Collection[str], spelling: Callable[[str], str]
) -> list[Remark]:
    def usable(name: Name) -> Name:
        text, longer = (spelling(naming.exported(each)) for each in name[:2])
        if name.rank != Rank.FIXED:
            text, longer = (naming.unreserved(each, reserved) for each in (text, longer))
        return name._replace(text=text, longer=longer)

    wishes = [usable(declaration.wish) for declaration in declarations]
    clashes = []
    for declaration, wish, name in zip(declarations, wishes, naming.settled(wishes), strict=True):
        declaration.name = name
        if wish.rank == Rank.GIVEN and name != wish.text:
            message = f'another type is {wish.text} too, so this is {name}; change an "x-name"'
            clashes.append(Remark(declaration.origin, "name-collision", message))
    return clashes


def _with_free_names(
    aliases: Sequence[Declaration], taken: set[str], spelling: Callable[[str], str]
) -> list[Declaration]:
    wishes = [alias.wish._replace(text=spelling(alias.wish.text)) for alias in aliases]
    for alias, name in zip(aliases, naming.settled(wishes, taken), strict=True):
        alias.name = name
    return [alias for alias, wish in zip(aliases, wishes, strict=True) if alias.name == wish.text]
