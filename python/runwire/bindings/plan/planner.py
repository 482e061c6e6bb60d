"""Plans the bindings of a catalog: its types, its events, and the names of both.

`event_classes` declares a class for each kind, and `lowering` the types of its fields. So far each
declaration only has a preferred name. Those that an event or a shared type leads to are put in
order, and then named all at once, so that no name depends on which was declared first.
"""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from runwire.bindings.plan import event_classes, graph, naming
from runwire.bindings.plan.declarations import (
    JSON,
    Alias,
    Declaration,
    EventGroup,
    Plan,
    Remark,
    Struct,
    Type,
    is_inline_enum,
    unwrapped,
    used_by,
)
from runwire.bindings.plan.lowering import Lowering
from runwire.bindings.plan.naming import Name, Rank
from runwire.bindings.plan.nesting import Nesting
from runwire.bindings.plan.type_names import TypeNames
from runwire.catalog import Catalog
from runwire.documents.origins import Origin
from runwire.model.structural import structure_of


def plan_bindings(
    catalog: Catalog, reserved: Collection[str] = (), spelling: Callable[[str], str] = str
) -> Plan:
    """Plan bindings for a target, which may reserve some names and spell others its own way."""
    groups, aliases, shared, remarks, case_types = (
        _of_source(catalog) if catalog.has_source else _of_folder(catalog)
    )
    whole: list[Declaration] = []
    for group in groups:
        bases = dict.fromkeys(variant.base for variant in group.union.variants if variant.base)
        whole += [*bases, *group.union.variants, group.union]
    structs = (each for each in whole if isinstance(each, Struct))
    used = [
        *shared,
        *(type for struct in structs for type in struct.uses() if type is not struct.base),
        *(option.type for group in groups for option in group.others),
    ]
    roots = (type for type in map(unwrapped, used) if isinstance(type, Declaration))
    types = graph.leaves_first(roots, used_by)
    among_types = set(types)
    whole = [declaration for declaration in whole if declaration not in among_types]
    _name_kinds_as_types(catalog, types)
    clashes = _give_names([*types, *whole], reserved, spelling)
    whole += _with_free_names(aliases, {d.name for d in (*types, *whole)}, spelling)
    # Types that only order rules use are named last, so that a new rule renames nothing.
    named = {*types, *whole}
    further = [d for d in graph.leaves_first(case_types.values(), used_by) if d not in named]
    clashes += _give_names(further, reserved, spelling, {d.name for d in named})
    uses_events = any(used in whole for each in further for used in used_by(each))
    (whole if uses_events else types).extend(further)
    remarks += clashes
    return Plan(catalog.name, catalog.description, types, whole, groups, remarks, case_types)


class _Declared(NamedTuple):
    groups: list[EventGroup]
    aliases: list[Declaration]
    shared: list[Type]
    """The types under `types/`, which are generated even if no event uses them."""
    remarks: list[Remark]
    case_types: dict[str, Declaration]


def _of_source(catalog: Catalog) -> _Declared:
    envelope = catalog.main_envelope
    nesting = Nesting([envelope.written, *envelope.rules.schemas.values()])
    names = TypeNames(nesting, {}, envelope.written, envelope.kind)
    lowering = Lowering(nesting, names)
    group = event_classes.of_source(catalog, lowering)
    aliases = event_classes.kind_aliases(catalog, group)
    lowering.finish()
    case_types = _case_types(catalog, names, lowering)
    return _Declared([group], aliases, [], [*lowering.remarks], case_types)


def _of_folder(catalog: Catalog) -> _Declared:
    envelopes = catalog.envelopes.values()
    kinds = (kind.nodes[0] for kind in catalog.kinds.values())
    cases = catalog.main_envelope.rules.schemas.values()
    nesting = Nesting([*(each.written for each in envelopes), *catalog.types, *kinds, *cases])
    names = TypeNames(nesting, _names_of_files(catalog), None, catalog.main_envelope.kind)
    lowering = Lowering(nesting, names)
    shared = [lowering.lower([node]) for node in catalog.types]
    folder = event_classes.FolderEvents(catalog, names, lowering)
    groups = [folder.group(envelope) for envelope in envelopes]
    lowering.finish()
    case_types = _case_types(catalog, names, lowering)
    return _Declared(groups, [], shared, [*lowering.remarks], case_types)


def _case_types(catalog: Catalog, names: TypeNames, lowering: Lowering) -> dict[str, Declaration]:
    """Declare the schemas that `cases` refer to. A verifier needs a name for each."""
    found: dict[str, Declaration] = {}
    for reference, node in catalog.main_envelope.rules.schemas.items():
        type = lowering.lower([node])
        if isinstance(type, Declaration) and not is_inline_enum(type):
            found[reference] = type
        elif type != JSON:
            name = names.of(structure_of([node])).child("value")
            origin = node.origin.child("type")  # The node's own is that of the inner type.
            found[reference] = Alias(preferred_name=name, origin=origin, type=type)
    lowering.finish()
    return found


def _names_of_files(catalog: Catalog) -> dict[Origin, Name]:
    """Name the envelopes and kinds of a folder, after which the types inside them are named."""
    envelopes = catalog.envelopes.values()
    names = {
        e.written.origin: event_classes.envelope_name(catalog, e) for e in reversed([*envelopes])
    }
    name_of = (
        event_classes.payload_name
        if any(each.body for each in envelopes)
        else event_classes.kind_name
    )
    return names | {kind.origin: name_of(kind) for kind in catalog.kinds.values()}


def _name_kinds_as_types(catalog: Catalog, types: Sequence[Declaration]) -> None:
    """A flat kind that a field refers to has no envelope there, and so is no event."""
    kinds = () if catalog.has_source else catalog.kinds.values()
    labels = {event_classes.kind_name(kind): kind.given_name or kind.name for kind in kinds}
    for declaration in types:
        if label := labels.get(declaration.preferred_name):
            declaration.preferred_name = naming.preferred(label, Rank.KIND)


def _give_names(
    declarations: Sequence[Declaration],
    reserved: Collection[str],
    spelling: Callable[[str], str],
    taken: Collection[str] = (),
) -> list[Remark]:
    def usable(name: Name) -> Name:
        text, longer = (spelling(naming.exported(each)) for each in name[:2])
        if name.rank != Rank.FIXED:
            text, longer = (naming.unreserved(each, reserved) for each in (text, longer))
        return name._replace(text=text, longer=longer)

    preferred_names = [usable(declaration.preferred_name) for declaration in declarations]
    clashes = []
    for declaration, preferred_name, name in zip(
        declarations, preferred_names, naming.settled(preferred_names, taken), strict=True
    ):
        declaration.name = name
        if preferred_name.rank == Rank.GIVEN and name != preferred_name.text:
            message = (
                f'another type is {preferred_name.text} too, so this is {name}; change an "x-name"'
            )
            clashes.append(Remark(declaration.origin, "name-collision", message))
    return clashes


def _with_free_names(
    aliases: Sequence[Declaration], taken: set[str], spelling: Callable[[str], str]
) -> list[Declaration]:
    preferred_names = [
        alias.preferred_name._replace(text=spelling(alias.preferred_name.text)) for alias in aliases
    ]
    for alias, name in zip(aliases, naming.settled(preferred_names, taken), strict=True):
        alias.name = name
    return [
        alias
        for alias, preferred_name in zip(aliases, preferred_names, strict=True)
        if alias.name == preferred_name.text
    ]
