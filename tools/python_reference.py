"""Makes the reference of the Python API from its signatures and docstrings."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import griffe

# Each entry is a name below `runwire`, and then the members that users need.
_SECTIONS = {
    "Checking streams": [
        "validate",
        "Report ok reaches",
        "Finding",
        "Checker feed close report",
        "validate_many",
        "Options",
    ],
    "Reading and making up events": [
        "read",
        "aread",
        "sample",
        "load_catalog",
        "Catalog name version kinds",
    ],
    "Agents' runs": [
        "summarize",
        "RunSummary",
        "summarize_by",
        "UsageReport",
        "Group",
        "summarize_rows",
        "RequestRow",
        "CallRow",
        "CallContentRow",
        "answer",
        "convert",
        "redact",
    ],
    "Following a run": [
        "Tracker feed runs close",
        "facts.TrackedFact to_json",
        *("facts.StartFact", "facts.PromptFact", "facts.TextFact", "facts.CallFact"),
        *("facts.CallDetailFact", "facts.ResultFact", "facts.DenialFact", "facts.RequestFact"),
        *("facts.WarningFact", "facts.CompactionFact", "facts.EndFact", "facts.DamageFact"),
    ],
    "Writing streams": [
        "emit.RuntimeEmitter emit set_process set_provider_session_id",
        *("emit.new_session_id", "emit.new_turn_id", "emit.new_event_id"),
        "emit.Sequencer",
        "emit.Journal emit",
        "emit.Streamer dropped join",
        "emit.AgentCodeEmitter emit session_start turn_start text_delta thinking tool_call"
        " tool_result permission_denied turn_complete warning error compact session_end notify"
        " on_notification",
        *("emit.Sink", "emit.Entry", "emit.FileSink close", "emit.StreamSink"),
        *("emit.MemorySink events content", "emit.FanOut"),
        *("emit.Bus subscribe close", "emit.Subscription get dropped close"),
    ],
    "Errors and warnings": [
        *("RunwireError", "CatalogError", "SourceError", "DetectionError", "LineError"),
        *("NoAnswer", "emit.EmitError", "emit.SinkError", "CatalogWarning", "StreamWarning"),
    ],
}
_MADE_ONLY_BY_RUNWIRE = {"Catalog", "Subscription"}
"""Their constructors and fields are private."""
_ALIASES = [
    "order.scopes.Severity",
    "agents.facts.Outcome",
    "agents.facts.Category",
    "agents.usage.rows.CallResult",
    "agents.usage.groups.By",
    "agents.usage.summary.Table",
    "agents.usage.periods.When",
    "agents.export.Target",
    "samples.wire.WireFormat",
    "validation.parallel.Result",
    "emit.productize.Mode",
    "emit.agent_code.NotificationType",
    "emit.core.Clock",
]
_WIDTH = 88


def body() -> str:
    _check_that_all_are_listed()
    blocks = []
    for title, entries in _SECTIONS.items():
        blocks.append(f"## {title}")
        for name, *members in map(str.split, entries):
            blocks += _entry(name, members)
    aliases = (_package()[name] for name in _ALIASES)
    blocks.append("## Types in the signatures")
    blocks.append(_code("\n".join(f"{alias.name} = {alias.value}" for alias in aliases)))
    return "\n\n".join(blocks) + "\n"


@cache
def _package() -> Any:
    return griffe.load("runwire", search_paths=[Path(__file__).parents[1] / "python"])


def _check_that_all_are_listed() -> None:
    package = _package()
    public = {*package.exports, *(f"emit.{name}" for name in package["emit"].exports)}
    for name, member in package["facts"].members.items():
        if not member.is_alias and member.is_class:
            public.add(f"facts.{name}")
    listed = {entry.split()[0] for entries in _SECTIONS.values() for entry in entries}
    if missing := public - listed:
        raise SystemExit(f"{__file__} has no place for {', '.join(sorted(missing))}")


def _entry(name: str, members: list[str]) -> Iterator[str]:
    member = _package()[name]
    yield f"### {member.name}"
    is_private = member.name in _MADE_ONLY_BY_RUNWIRE
    is_tuple = member.is_class and "NamedTuple" in map(str, member.bases)
    has_fields = is_tuple or "dataclass" in member.labels
    if member.is_function:
        yield _code(_signature(f"runwire.{name}", member))
    elif "__init__" in member.members and not (has_fields or is_private):
        yield _code(_signature(f"runwire.{name}", member["__init__"], with_result=False))
    else:
        bases = ", ".join(base.name for base in member.resolved_bases if _is_listed(base.name))
        yield _code(f"class runwire.{name}({bases})" if bases else f"class runwire.{name}")
    if member.docstring:
        yield member.docstring.value
    if has_fields and (rows := list(_field_rows(member))):
        yield "\n".join(["| Field | Type | Notes |", "|---|---|---|", *rows])
    signatures = []  # Members without a docstring share a block.
    for name in members:
        part = member[name]
        if part.is_function:
            signatures.append(_signature(f"{member.name}.{name}", part))
        else:
            signatures.append(f"{member.name}.{name}: {part.annotation}")
        if part.docstring:
            yield from map(_code, filter(None, ["\n".join(signatures[:-1]), signatures[-1]]))
            yield part.docstring.value
            signatures = []
    if signatures:
        yield _code("\n".join(signatures))


def _is_listed(class_name: str) -> bool:
    names = (entry.split()[0] for entries in _SECTIONS.values() for entry in entries)
    return any(name.rpartition(".")[2] == class_name for name in names)


def _field_rows(record: Any) -> Iterator[str]:
    """The fields of a base class are repeated only where that has no entry of its own."""
    for base in record.resolved_bases:
        if not _is_listed(base.name):
            yield from _field_rows(base)
    for name, field in record.members.items():
        if field.is_attribute and field.annotation and "property" not in field.labels:
            annotation = str(field.annotation).replace("|", "\\|")
            notes = " ".join(field.docstring.value.split()) if field.docstring else ""
            yield f"| `{name}` | `{annotation}` | {notes} |"


def _signature(name: str, function: Any, *, with_result: bool = True) -> str:
    kinds = griffe.ParameterKind
    stars = {kinds.var_positional: "*", kinds.var_keyword: "**"}
    parts: list[str] = []
    for parameter in function.parameters:
        if parameter.name == "self":
            continue
        if parameter.kind is kinds.keyword_only and not any(p.startswith("*") for p in parts):
            parts.append("*")
        part = f"{stars.get(parameter.kind, '')}{parameter.name}: {parameter.annotation}"
        has_default = parameter.default is not None and parameter.kind not in stars
        parts.append(f"{part} = {parameter.default}" if has_default else part)
    result = f" -> {function.returns}" if with_result else ""
    if len(one_line := f"{name}({', '.join(parts)}){result}") <= _WIDTH:
        return one_line
    return "\n".join([f"{name}(", *(f"    {part}," for part in parts), f"){result}"])


def _code(text: str) -> str:
    return f"```py\n{text}\n```"
