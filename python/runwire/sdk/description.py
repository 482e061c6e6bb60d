"""What an SDK knows of its catalog beyond types. The generator writes it for every language.

In JSON each class here and in the order tables is an object with the same names, and a member that
has its default is left out. Many kinds share an action, so `by_kind` and `by_pattern` hold indexes
into a further member, `actions`:

    {"actions": [{"scope": 0, "column": 1}], "by_kind": {"delta": [0], "ping": []}, ...}

Types go by their generated names, and severities by their index in `LEVELS`.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from runwire.order.tables import (
    Action,
    Cell,
    FieldRef,
    JoinCheck,
    JsonScalar,
    KeyField,
    MatchCheck,
    OrderTables,
    PatternAction,
    ScopeTable,
    StateRow,
    ValueTest,
)

Steps: TypeAlias = Sequence[str]
"""The names that lead to a field."""
DataForm: TypeAlias = Literal["json", "text", "either"]


class KindRules(NamedTuple):
    """How an event's kind is found: by `tag` and `splits`, else `keys`, else `by_type`."""

    tag: Steps | None
    splits: Mapping[str, Steps]
    """By the value of the tag, the field whose text follows it after a slash."""
    keys: Sequence[tuple[str, str]]
    """Members, each with the kind that it tells. The first that is there counts, even if null."""
    by_type: Mapping[str, str | None]
    """Every class of this envelope's events, with the kind of one that states none."""
    tags: Mapping[str, Sequence[tuple[Steps, JsonScalar]]]
    """By kind, the fields that a writer fills in."""


class SequenceRule(NamedTuple):
    field: Steps
    pointer: str
    kinds: Sequence[str]
    """Those that are numbered. Empty for all events."""
    first: int
    may_restart: bool
    gap_level: int
    order_level: int


class CounterRule(NamedTuple):
    field: Steps
    pointer: str
    level: int
    is_sequence: bool
    """The sequence has this field too, and reports a fall in the kinds that it lists."""


class StatedKeepAlives(NamedTuple):
    """The `keepalive` of a framing. Without one, the lists are empty."""

    names: Sequence[str]
    """An empty name is for an event that has none."""
    data: Sequence[str]


class ServerFraming(NamedTuple):
    naming: Literal["any", "optional", "required", "kind"]
    sentinel: str | None
    sentinel_name: str | None
    keep_alives: StatedKeepAlives
    data_form: DataForm
    """Unless the name is the kind, what the data of every event is."""
    data_forms: Mapping[str, DataForm]
    """Where the name is the kind, what the data is, by name. That of any other name is `either`."""


class EnvelopeDescription(NamedTuple):
    name: str
    kinds: KindRules
    run: Steps | None
    ids_prove_runs: bool
    """A run with an id needs an end, even if none of its events has begun it."""
    sequence: SequenceRule | None
    counters: Sequence[CounterRule]
    order: OrderTables
    framing: ServerFraming | None


class KindConstant(NamedTuple):
    kind: str
    pascal_name: str
    upper_name: str


class SdkDescription(NamedTuple):
    catalog: str
    version: str
    envelopes: Sequence[EnvelopeDescription]
    """The main one is first."""
    constants: Sequence[KindConstant]
    case_types: Mapping[str, str]
    """By a reference in the `cases` of a `match`, the type that the value has to decode as."""
    result_types: Mapping[str, str]
    """For JSON-RPC, the type of each method's result."""


def load_description(text: str) -> SdkDescription:
    written = json.loads(text)
    written["envelopes"] = [_envelope(each) for each in written["envelopes"]]
    written["constants"] = [KindConstant(**each) for each in written["constants"]]
    return SdkDescription(**written)


def _envelope(written: Any) -> EnvelopeDescription:
    sequence, framing = written["sequence"], written["framing"]
    written["kinds"] = KindRules(**written["kinds"])
    written["sequence"] = SequenceRule(**sequence) if sequence else None
    written["counters"] = [CounterRule(**each) for each in written["counters"]]
    written["order"] = _tables(written["order"])
    if framing:
        framing["keep_alives"] = StatedKeepAlives(**framing["keep_alives"])
    written["framing"] = ServerFraming(**framing) if framing else None
    return EnvelopeDescription(**written)


def _tables(written: Any) -> OrderTables:
    actions = [_action(each) for each in written["actions"]]
    return OrderTables(
        scopes=tuple(_scope(each) for each in written["scopes"]),
        run_scope=written["run_scope"],
        fields=tuple(FieldRef(**each) for each in written["fields"]),
        by_kind={
            kind: tuple(actions[index] for index in indexes)
            for kind, indexes in written["by_kind"].items()
        },
        by_pattern=tuple(
            PatternAction(each["patterns"], actions[each["action"]])
            for each in written["by_pattern"]
        ),
    )


def _scope(written: Any) -> ScopeTable:
    for row in written["rows"]:
        row["cells"] = [Cell(**cell) for cell in row["cells"]]
    written["rows"] = [StateRow(**row) for row in written["rows"]]
    if written["in_parent"]:
        written["in_parent"] = _action(written["in_parent"])
    return ScopeTable(**written)


def _action(written: Any) -> Action:
    matches = written.get("matches", ())
    for match in matches:
        match["inherited_key"] = [KeyField(**each) for each in match["inherited_key"]]
    written["matches"] = [MatchCheck(**match) for match in matches]
    written["where"] = [ValueTest(**each) for each in written.get("where", ())]
    written["key"] = [KeyField(**each) for each in written.get("key", ())]
    if "join" in written:
        written["join"] = JoinCheck(**written["join"])
    return Action(**written)
