"""The common envelope. Each origin in a converted stream is redacted as its own format."""

from typing import Any

from runwire.agents.figures import FIGURES_BY_NAME
from runwire.agents.producers import CONVERTER
from runwire.agents.producers.base import member
from runwire.agents.reasons import restated
from runwire.catalog import load_catalog
from runwire.input.formats import producer_names
from runwire.redaction.knowledge import Knowledge, Marker
from runwire.redaction.producers.common import mark_failures, of_agent
from runwire.redaction.pseudonyms import Pseudonyms
from runwire.text.names import is_name

_WORDS = """
    cachedReadTokens cachedWriteTokens completed succeeded failed cancelled incomplete
    max_turn_requests execute fetch move delete search
    error interrupted budget hook loop crashed start-up
    quota authentication overloaded refusal timeout network
"""
"""The last two lines have those of our own reasons that are one word."""


def runtime_events() -> Knowledge:
    words = " ".join([_WORDS, CONVERTER, *FIGURES_BY_NAME, *producer_names()])
    made_up_id = ("/session_id", {"pattern": "^ses_[0-9a-f]{32}$"})
    return of_agent(_mark, words, [made_up_id])


def _mark(event: dict[str, Any], marker: Marker) -> None:
    if event.get("kind") in ("turn.failed", "process.exited"):
        mark_failures(event, marker, "/payload/error")
        marker.rewrite(event, "/payload/reason", _reason)
    source = member(event, "process", "provider")
    if event.get("app") == CONVERTER and source in producer_names():
        marker.nested(event, "/payload/origin", load_catalog(source))


def _reason(text: str, pseudonyms: Pseudonyms) -> str:
    is_ours = restated(text) == text and not is_name(text)
    return text if is_ours else pseudonyms.of(text)
