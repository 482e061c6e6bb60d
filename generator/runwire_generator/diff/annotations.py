"""Finds the edits that no validator sees: to defaults, deprecations and the names of types."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from runwire.documents.nodes import Nodes, SchemaNode, is_deprecated, note, referent
from runwire.documents.origins import Origin
from runwire.model.schema import written_cases
from runwire.model.structural import type_source
from runwire.text.wording import shorten
from runwire_generator.diff.blame import edited_origin, identity, subject_of
from runwire_generator.diff.comparison import Comparison
from runwire_generator.diff.graph import SchemaEdit
from runwire_generator.diff.sameness import json_key

_LONGEST_WHOLE_DEFAULT = 60


class _NamedType(NamedTuple):
    origin: Origin
    name: str


def default_edits(old: Nodes, new: Nodes, origin: Origin) -> Iterator[SchemaEdit]:
    was, now = _with_default(old), _with_default(new)
    before, after = (node and json_key(node.schema["default"]) for node in (was, now))
    if before != after:
        origin = now.origin if now else edited_origin(old, new, origin, ["default"])
        message = f"the default of {subject_of(origin)} {_default_change(was, now)}"
        yield SchemaEdit("default-changed", origin, message)


def deprecation_edits(old: Nodes, new: Nodes, origin: Origin) -> Iterator[SchemaEdit]:
    if is_deprecated(old) != is_deprecated(new):
        marked = note(new, "deprecated")
        origin = marked.origin if marked else edited_origin(old, new, origin, ["deprecated"])
        message = deprecation_message(subject_of(origin), new)
        yield SchemaEdit("deprecation-changed", origin, message)


def deprecation_message(subject: str, new: Nodes) -> str:
    return f"{subject} is {'deprecated' if is_deprecated(new) else 'no longer deprecated'}"


def name_edits(comparison: Comparison, old: Nodes, new: Nodes) -> Iterator[SchemaEdit]:
    old_names, new_names = comparison.old_names, comparison.new_names
    was, now = _named(old, old_names.by_origin), _named(new, new_names.by_origin)
    if was and not now:
        is_inlined = was.name in new_names.inline_enums and was.name not in old_names.inline_enums
        if is_inlined and not was.origin.is_definition:
            message = f"the alias {was.name} is no longer generated"
            yield SchemaEdit("type-removed", was.origin, message, breaks_bindings=True)
    if not (was and now) or was.name == now.name:
        return
    is_gone = was.name not in new_names.taken
    if is_gone:
        comparison.renamed.add(was.name)
    is_moved = identity(was.origin) != identity(now.origin) and comparison.still_defines(was.origin)
    if is_gone and now.name not in old_names.taken and not is_moved:
        message = f"{was.name} is renamed to {now.name}"
        yield SchemaEdit("renamed", was.origin, message, breaks_bindings=True)
        return
    origin = new[0].origin
    if subject_of(origin) == was.name:
        message = f"{was.name} becomes a union, and its old form has the type {now.name}"
    else:
        message = f"{subject_of(origin)} has the type {now.name} in place of {was.name}"
    are_aliases = {was.name, now.name} <= old_names.aliases | new_names.aliases
    yield SchemaEdit("type-changed", origin, message, breaks_bindings=is_gone or not are_aliases)


def _named(nodes: Nodes, names: Mapping[Origin, str]) -> _NamedType | None:
    """Return the first type with a name, of the first schema and those that it only refers to."""
    node = nodes[0] if nodes else None
    while node:
        if node.origin in names:
            return _NamedType(node.origin, names[node.origin])
        source = referent(node) or type_source(node)
        node = None if source is node else source
    return None


def _with_default(nodes: Nodes) -> SchemaNode | None:
    """A generator may put it beside a nullable type, or inside."""
    if beside := note(nodes, "default"):
        return beside
    typed = [case for case in written_cases(nodes) if case.type != "null"]
    return note(typed[0].flat, "default") if len(typed) == 1 else None


def _default_change(was: SchemaNode | None, now: SchemaNode | None) -> str:
    old, new = (node.schema["default"] if node else None for node in (was, now))
    if not was:
        return f"is now {_shown(new)}"
    if not now:
        return f"was {_shown(old)}, and is removed"
    is_long = len(_shown(new)) > _LONGEST_WHOLE_DEFAULT
    if isinstance(old, dict) and isinstance(new, dict) and is_long:
        names = [n for n in {**old, **new} if (n in old, old.get(n)) != (n in new, new.get(n))]
        old, new = ({n: side[n] for n in names if n in side} for side in (old, new))
        return f"changes in part, from {_shown(old)} to {_shown(new)}"
    return f"changes from {_shown(old)} to {_shown(new)}"


def _shown(value: Any) -> str:
    return shorten(json.dumps(value, ensure_ascii=False), 80)
