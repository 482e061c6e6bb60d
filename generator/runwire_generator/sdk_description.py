"""Builds what every language's SDK is told of a catalog: see `runwire.sdk.description`."""

import json
from collections.abc import Mapping
from typing import Any

from runwire import pointers
from runwire.bindings.plan import naming
from runwire.bindings.plan.declarations import EventGroup, Plan
from runwire.catalog import Catalog, Envelope
from runwire.catalog.rules import Severities, StreamRules
from runwire.catalog.server_framing import KeepAlives
from runwire.input.formats import Format
from runwire.input.server_data import data_types
from runwire.order.tables import LEVELS, Action, OrderTables
from runwire.sdk.description import (
    CounterRule,
    DataForm,
    EnvelopeDescription,
    KindConstant,
    KindRules,
    SdkDescription,
    SequenceRule,
    ServerFraming,
    StatedKeepAlives,
)


def describe(catalog: Catalog, plan: Plan) -> SdkDescription:
    case_types = {reference: each.name for reference, each in plan.case_types.items()}
    envelopes = zip(catalog.envelopes.values(), plan.groups, strict=True)
    return SdkDescription(
        catalog=catalog.name,
        version=catalog.version,
        envelopes=[_envelope(catalog, envelope, group) for envelope, group in envelopes],
        constants=_constants(catalog),
        case_types=case_types,
        result_types=_result_types(catalog.main_envelope.rules, case_types),
    )


def as_json(description: SdkDescription) -> str:
    """Write a description on one line, in ASCII."""
    return json.dumps(_plain(description), separators=(",", ":"))


def _envelope(catalog: Catalog, envelope: Envelope, group: EventGroup) -> EnvelopeDescription:
    rules = envelope.rules
    numbered = pointers.join(rules.sequence.field) if rules.sequence else None
    return EnvelopeDescription(
        name=envelope.name,
        kinds=_kind_rules(catalog, envelope, group),
        run=rules.run,
        ids_prove_runs=rules.ids_prove_runs,
        sequence=_sequence(rules),
        counters=[
            CounterRule(
                field=pointers.split(counter.pointer),
                pointer=counter.pointer,
                level=_level(counter.severities, "sequence-order"),
                is_sequence=counter.pointer == numbered,
            )
            for counter in rules.counters
        ],
        order=rules.tables,
        framing=_framing(catalog, envelope),
    )


def _kind_rules(catalog: Catalog, envelope: Envelope, group: EventGroup) -> KindRules:
    by_type: dict[str, str | None] = {variant.name: None for variant in group.union.variants}
    if envelope.may_lack_tag:
        for kind, structs in reversed(list(group.by_kind.items())):  # The first kind wins.
            by_type.update({struct.name: kind for struct in structs})
    if envelope.kind is None and len(envelope.kinds) == 1:
        by_type = dict.fromkeys(by_type, next(iter(envelope.kinds)))
    return KindRules(
        tag=envelope.kind,
        splits=catalog.splits,
        keys=[(kind.key, name) for name, kind in catalog.kinds.items() if kind.key],
        by_type=by_type,
        tags={kind: list(catalog.tags(envelope, kind).items()) for kind in catalog.kinds},
    )


def _sequence(rules: StreamRules) -> SequenceRule | None:
    sequence = rules.sequence
    if sequence is None:
        return None
    return SequenceRule(
        field=sequence.field,
        pointer=pointers.join(sequence.field),
        kinds=sequence.kinds,
        first=sequence.first,
        may_restart=sequence.may_restart,
        gap_level=_level(sequence.severities, "sequence-gap"),
        order_level=_level(sequence.severities, "sequence-order"),
    )


def _level(severities: Severities, rule: str) -> int:
    return LEVELS.index(severities.get(rule, "none"))


def _framing(catalog: Catalog, envelope: Envelope) -> ServerFraming | None:
    framing = envelope.framing
    if framing is None:
        return None
    types = data_types(Format(catalog, envelope)) if framing.naming == "kind" else {}
    data_form: DataForm = "json"
    if framing.takes_text:
        data_form = "text" if envelope.schema.types == {"string"} else "either"
    return ServerFraming(
        naming=framing.naming,
        sentinel=framing.sentinel,
        sentinel_name=framing.sentinel_name,
        keep_alives=_keep_alives(framing.keepalives),
        data_form=data_form,
        data_forms={name.decode(): _data_form(allowed) for name, allowed in types.items()},
    )


def _keep_alives(stated: KeepAlives | None) -> StatedKeepAlives:
    if stated is None:
        return StatedKeepAlives([], [])
    return StatedKeepAlives([*stated.names, *([""] if stated.may_be_unnamed else [])], stated.data)


def _data_form(types: set[str]) -> DataForm:
    if "string" not in types:
        return "json"
    return "text" if len(types) == 1 else "either"


def _constants(catalog: Catalog) -> list[KindConstant]:
    kinds = catalog.kinds.values()
    preferred = [naming.preferred(kind.given_name or kind.name, naming.Rank.KIND) for kind in kinds]
    usable = [
        name._replace(text=naming.exported(name.text), longer=naming.exported(name.longer))
        for name in preferred
    ]
    constants: dict[str, KindConstant] = {}
    for kind, name in zip(kinds, naming.settled(usable), strict=True):
        upper = "_".join(naming.words(name)).upper()
        while upper in constants:
            upper += "_"
        constants[upper] = KindConstant(kind.name, name, upper)
    return list(constants.values())


def _result_types(rules: StreamRules, case_types: Mapping[str, str]) -> dict[str, str]:
    """A `match` of the result against the method of its request says what each method returns."""
    found = {}
    for match in (match for scope in rules.scopes for match in scope.matches):
        if "/result" in match.field and "/method" in match.opener:
            for method, case in (match.cases or {}).items():
                if isinstance(case, str) and case in case_types:
                    found[method] = case_types[case]
    return found


def _plain(value: Any) -> Any:
    if isinstance(value, OrderTables):
        return _plain_tables(value)
    if hasattr(value, "_asdict"):
        defaults = value._field_defaults
        members = value._asdict().items()
        return {k: _plain(v) for k, v in members if k not in defaults or v != defaults[k]}
    if isinstance(value, Mapping):
        return {name: _plain(each) for name, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value


def _plain_tables(tables: OrderTables) -> dict[str, Any]:
    indexes: dict[str, int] = {}

    def index(action: Action) -> int:
        return indexes.setdefault(json.dumps(_plain(action)), len(indexes))

    by_kind = {kind: list(map(index, actions)) for kind, actions in tables.by_kind.items()}
    by_pattern = [{"patterns": each, "action": index(action)} for each, action in tables.by_pattern]
    return {
        "scopes": _plain(tables.scopes),
        "run_scope": tables.run_scope,
        "fields": _plain(tables.fields),
        "actions": [json.loads(text) for text in indexes],
        "by_kind": by_kind,
        "by_pattern": by_pattern,
    }
