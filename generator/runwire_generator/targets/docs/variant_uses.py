"""Tells a type which unions have it as a variant, as it cannot know that itself.

    Block: {"oneOf": [{"$ref": Text, "properties": {"type": {"const": "text"}}}, ...]}

The section of `Text` then says "It is a variant in Block, where `type` is `text`", and its table
gets a row for `type`, without which no `Text` is valid there.
"""

import json
from collections import defaultdict
from typing import NamedTuple

from runwire.documents.nodes import SchemaNode, declared_names, flatten, required_names
from runwire.documents.origins import Origin
from runwire.model import unions
from runwire.text.wording import counted, listed
from runwire_generator.markdown import code
from runwire_generator.targets.docs.layout import Row
from runwire_generator.targets.docs.written import are_rivals, take_apart, variants_of

_MOST_LISTED = 8


class _Selection(NamedTuple):
    """How a union selects a variant. Without a tag, it has no values."""

    tag: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    """As JSON."""
    is_required: bool = False


class VariantUses:
    """For each type, the sections whose unions list it."""

    def __init__(self) -> None:
        self._links: dict[Origin, dict[_Selection, dict[str, None]]] = defaultdict(dict)

    def add(self, owner: SchemaNode, keyword: str, section_link: str) -> None:
        tag, variants = variants_of(owner, keyword)
        if not are_rivals(variants):
            return  # It only makes one type nullable.
        for _, branch in variants:
            selection = _Selection()
            if tag and "object" in branch.types and (tags := unions.tags(branch, tag, listed=True)):
                values = tuple(json.dumps(value, ensure_ascii=False) for value in tags.values())
                selection = _Selection(tag, values, tag[0] in required_names(flatten([branch])))
            for node in take_apart((branch,)).references:
                self._links[node.origin].setdefault(selection, {})[section_link] = None

    def sentences(self, node: SchemaNode) -> str:
        said = []
        for (tag, values, _), links in self._links[node.origin].items():
            where = f", where {code('.'.join(tag))} is {_some([*map(code, values)])}" if tag else ""
            said.append(f"It is a variant in {_some([*links], 'and')}{where}.")
        return " ".join(said[:_MOST_LISTED])

    def tag_rows(self, node: SchemaNode) -> list[Row]:
        """Return a row for each tag that the type itself does not declare."""
        declared = declared_names(flatten([node]))
        return [
            Row(
                [
                    code(".".join(tag)),
                    _some([*map(code, values)]),
                    f"{'required' if is_required else 'optional'} in {_some([*links], 'and')}",
                    "The tag that the union adds.",
                ]
            )
            for (tag, values, is_required), links in self._links[node.origin].items()
            if tag and tag[0] not in declared
        ]


def _some(items: list[str], conjunction: str = "or") -> str:
    if len(items) > _MOST_LISTED + 1:
        items = [*items[:_MOST_LISTED], counted(len(items) - _MOST_LISTED, "other")]
    return listed(items, conjunction)
