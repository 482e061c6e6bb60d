"""What a catalog says of the server-sent events that carry its events: its `framing`."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from runwire.catalog.selectors import read_severities
from runwire.order.scopes import Severities

Naming: TypeAlias = Literal["any", "optional", "required", "kind"]

NAME_FIELD, DATA_FIELD = "event", "data"
"""Where the name is the kind, an event is an object with these two, as it is in OpenAPI 3.2."""
DEFAULT_NAME = "message"
"""What a client calls an event that has no name."""

_DEFAULT_SEVERITIES = {
    "missing-name": "error",
    "wrong-name": "error",
    "missing-blank-line": "error",
    "stray-line": "warning",
    "missing-sentinel": "warning",
    "after-sentinel": "error",
}


class Framing(Struct, frozen=True, kw_only=True):
    """How the events of one envelope are sent."""

    naming: Naming
    """What the `event:` line has to do with the kind."""
    sentinel: str | None
    """The data that ends a stream."""
    sentinel_name: str | None
    severities: Severities

    @property
    def rules(self) -> list[str]:
        """Those that some stream can break."""
        applies = {
            "missing-name": self.naming in ("required", "kind"),
            "wrong-name": self.naming in ("required", "optional"),
            "missing-sentinel": self.sentinel is not None,
            "after-sentinel": self.sentinel is not None,
        }
        return [rule for rule in _DEFAULT_SEVERITIES if applies.get(rule, True)]


def read_framing(written: Mapping[str, Any], envelope: str) -> Framing:
    sentinel = written.get("sentinel", {})
    if isinstance(sentinel, str):
        sentinel = {"data": sentinel}
    return Framing(
        naming=written.get("event", "any"),
        sentinel=sentinel.get("data"),
        sentinel_name=sentinel.get("event"),
        severities=read_severities(written, envelope, _DEFAULT_SEVERITIES),
    )
