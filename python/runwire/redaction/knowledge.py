"""What has to survive for a stream to sum up as it did, beyond what its catalog lists."""

from collections.abc import Callable, Hashable, Mapping, Sequence, Set
from typing import Any, Protocol, TypeAlias

from msgspec import Struct

from runwire.catalog import Catalog
from runwire.documents.keywords import JsonSchema
from runwire.redaction.pseudonyms import Pseudonyms, mask

Rewrite: TypeAlias = Callable[[str, Pseudonyms], str]
"""Returns a replacement in which something of the text is left."""


class Settled(Struct, gc=False):
    """Stands in an event for a value that has been dealt with."""

    replacement: Any


class Marker(Protocol):
    """What `Knowledge.mark` can do to an event. A pointer has `*` for each item of an array."""

    def rewrite(self, event: Any, pointer: str, how: Rewrite) -> None:
        """Have the strings at a pointer rewritten, unless the catalog lists them."""

    def continue_json(self, event: Any, pointer: str, key: Hashable) -> None:
        """Take a string as the next piece of a JSON text."""

    def end_json(self, key: Hashable) -> None:
        """The next piece with this key begins another text."""

    def nested(self, event: Any, pointer: str, catalog: Catalog) -> None:
        """Take an object as an event of another catalog."""


class Knowledge(Struct, frozen=True, kw_only=True):
    """Of one producer."""

    words: Set[str] = frozenset()
    """They stay as keys, and as values other than text."""
    fields: Mapping[str, Rewrite] = {}
    """By name, for the fields that the catalog declares."""
    arguments: Mapping[str, Rewrite] = {}
    """The same for any member, as no catalog declares the arguments of tools."""
    keys: Mapping[str, Rewrite] = {}
    """The same for the keys of maps."""
    demands: Sequence[tuple[str, JsonSchema]] = ()
    """Pointers, each with a schema in the keywords of `demands`."""
    mark: Callable[[dict[str, Any], Marker], None] | None = None
    """Sees each event first, for what depends on its kind or on its other fields."""


def keeping(find: Callable[[str], Any]) -> Rewrite:
    """Mask a text but for what a regular expression finds, given its `match` or its `search`."""

    def rewrite(text: str, _: Pseudonyms) -> str:
        if not (found := find(text)):
            return mask(text)
        return mask(text[: found.start()]) + str(found[0]) + mask(text[found.end() :])

    return rewrite
