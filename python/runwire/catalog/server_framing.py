"""What a catalog says of the server-sent events that carry its events: its `framing`."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from runwire.catalog.selectors import as_tuple, read_severities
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
    "bad-keepalive": "error",
    "second-run": "error",
    "byte-order-mark": "note",
}


class KeepAlives(Struct, frozen=True, kw_only=True):
    """The events that say nothing, and that the clients of a protocol survive."""

    names: tuple[str, ...]
    """Clients skip an event with one of these names, whatever its data."""
    data: tuple[str, ...]
    """They survive any other keep-alive that has this data."""
    may_be_unnamed: bool
    """They skip an event without a name, which is harmless if it says nothing that they know."""


class Framing(Struct, frozen=True, kw_only=True):
    """How the events of one envelope are sent."""

    naming: Naming
    """What the `event:` line has to do with the kind."""
    sentinel: str | None
    """The data that ends a stream."""
    sentinel_name: str | None
    severities: Severities
    keepalives: KeepAlives | None = None
    """None if the catalog does not say, and so takes all the usual ones."""
    takes_text: bool = False
    """Data that is not JSON is a string."""

    @property
    def rules(self) -> list[str]:
        """Those that some stream can break."""
        applies = {
            "missing-name": self.naming in ("required", "kind"),
            "wrong-name": self.naming in ("required", "optional"),
            "missing-sentinel": self.sentinel is not None,
            "after-sentinel": self.sentinel is not None,
            "bad-keepalive": self.keepalives is not None,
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
        keepalives=_read_keepalives(written["keepalive"]) if "keepalive" in written else None,
        takes_text=written.get("data") == "text",
    )


def _read_keepalives(written: Mapping[str, Any]) -> KeepAlives:
    return KeepAlives(
        names=as_tuple(written.get("event", ())),
        data=as_tuple(written.get("data", ())),
        may_be_unnamed=written.get("unnamed", False),
    )
