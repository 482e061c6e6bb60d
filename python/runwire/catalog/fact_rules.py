"""The `facts` of a manifest, which say what its events mean for a run.

An entry is a selector, a fact, and where that fact's members come from:

    {kind: spent, fact: request, model: haiku, input_tokens: [/fresh, /cached]}

    FactRule(selector=Selector(kinds=("spent",)), fact="request", members={
        "model": Constant("haiku"),
        "input_tokens": Pointers(("/fresh", "/cached")),
    })
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

from msgspec import Struct

from runwire.order.scopes import Selector


class MemberType(Struct, frozen=True):
    """What a member of a fact can hold."""

    description: str
    json_types: tuple[str, ...] | None = None
    """Those that a pointer to it may find. None means any."""
    choices: tuple[str, ...] | None = None
    takes_constant: bool = True
    takes_list: bool = False


_NAME = MemberType("a string", ("string",))
_ID = MemberType("a string or an integer", ("string", "integer", "number"), takes_constant=False)
_TEXT = MemberType("a string", ("string",), takes_constant=False)
_ANY = MemberType("any value", takes_constant=False)
_FLAG = MemberType("a boolean", ("boolean",))
_COUNT = MemberType("a number", ("integer", "number"), takes_list=True)
_EXIT_CODE = MemberType("an integer", ("integer", "number"))
_COMMAND = MemberType("a string or a list of words", ("string", "array"), takes_constant=False)
_PATHS = MemberType(
    "a string or a list of them", ("string", "array"), takes_constant=False, takes_list=True
)
_REASON = MemberType("a string or a status code", ("string", "integer", "number"))
_OUTCOME = MemberType("an outcome", ("string",), ("succeeded", "failed", "cancelled", "incomplete"))
_CATEGORY = MemberType(
    "a category", ("string",), ("shell", "read", "edit", "search", "web", "agent", "other")
)
_USAGE = {
    "model": _NAME,
    "input_tokens": _COUNT,
    "cached_tokens": _COUNT,
    "cache_write_tokens": _COUNT,
    "output_tokens": _COUNT,
    "cost_usd": _COUNT,
}

FACTS: Mapping[str, Mapping[str, MemberType]] = {
    "start": {"model": _NAME, "project": _NAME, "prompt": _TEXT},
    "context": {"model": _NAME, "project": _NAME},
    "prompt": {"text": _TEXT},
    "text": {"text": _TEXT, "is_fragment": _FLAG, "id": _ID},
    "text_start": {"id": _ID},
    "reasoning": {"text": _TEXT, "is_fragment": _FLAG},
    "answer": {"text": _ANY},
    "tool_call": {
        "id": _ID,
        "name": _NAME,
        "input": _ANY,
        "category": _CATEGORY,
        "command": _COMMAND,
        "paths": _PATHS,
    },
    "tool_result": {"id": _ID, "output": _ANY, "is_error": _FLAG, "exit_code": _EXIT_CODE},
    "request": {"id": _ID, **_USAGE},
    "total": _USAGE,
    "denial": {"id": _ID, "name": _NAME},
    "warning": {"text": _NAME},
    "compaction": {},
    "end": {"outcome": _OUTCOME, "reason": _REASON},
}
"""Each fact, with its members."""
REQUIRED = {
    **dict.fromkeys(("prompt", "text", "reasoning", "answer"), "text"),
    "text_start": "id",
    "tool_call": "name",
    "end": "outcome",
}
"""The member that a fact cannot do without."""


class Constant(Struct, frozen=True):
    """A member that is the same for every event."""

    value: str | int | float | bool


class Pointers(Struct, frozen=True):
    """A member that events hold. Several counts are added up, and several paths are listed."""

    pointers: tuple[str, ...]


Member: TypeAlias = Constant | Pointers


class FactRule(Struct, frozen=True):
    """One entry of `facts`."""

    selector: Selector
    """As it is written, perhaps with patterns."""
    kinds: tuple[str, ...]
    """The catalog's kinds that it takes."""
    fact: str
    members: Mapping[str, Member]

    @property
    def pointers(self) -> list[str]:
        """Those of its conditions and its members."""
        found = [condition.pointer for condition in self.selector.where]
        for member in self.members.values():
            if isinstance(member, Pointers):
                found += member.pointers
        return found

    def as_entry(self) -> dict[str, Any]:
        """Write it in one way, however its manifest spelt it."""
        entry: dict[str, Any] = {"kind": sorted(self.kinds)}
        if self.selector.each:
            entry["each"] = self.selector.each
        if self.selector.where:
            entry["where"] = {}
            for each in self.selector.where:
                values = sorted(each.values, key=repr)
                entry["where"][each.pointer] = {"not": values} if each.is_negated else values
        entry["fact"] = self.fact
        for name, member in self.members.items():
            if isinstance(member, Constant):
                entry[name] = {"const": member.value}
            else:
                first, *others = member.pointers
                entry[name] = [first, *others] if others else first
        return entry
