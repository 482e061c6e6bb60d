"""Every rule, declared once. The rule reference is generated from this table."""

from typing import NamedTuple

from runwire.catalog.rules import Severity
from runwire.input.syntax import MAX_DEPTH


class Rule(NamedTuple):
    """One sort of finding, as the reference lists it."""

    severity: Severity | None
    """None where each catalog chooses."""
    purpose: str


RULES = {
    "not-json": Rule(
        "error",
        "A line is not UTF-8 with one JSON object, or one value if the schema takes others.",
    ),
    "truncated-line": Rule("error", "The input ends in the middle of a line."),
    "line-too-long": Rule("error", "A line is over the size limit, and was not checked."),
    "too-deep": Rule("error", f"A line nests over {MAX_DEPTH} levels deep, and was not checked."),
    "empty-stream": Rule("error", "The input has no lines, or only blank ones."),
    "no-known-kinds": Rule("error", "No event of a flat format with `kinds/` has a known kind."),
    "unsupported-version": Rule("error", "An event has a version that the catalog does not cover."),
    "schema": Rule("error", "An event breaks its schema."),
    "missing-kind": Rule("error", "A kind that `--require` names does not occur."),
    "sequence-order": Rule(None, "A sequence number repeats or falls, or a counter falls."),
    "sequence-gap": Rule(
        None, "A run skips sequence numbers, or a scope skips a number of its key."
    ),
    "missing-start": Rule(None, "An event that belongs inside a run comes before any start."),
    "missing-end": Rule(None, "The input ends before a run does."),
    "after-end": Rule(None, "An event follows the end of its run."),
    "unopened": Rule(None, "An event uses or closes something that is not open."),
    "unclosed": Rule(None, "Something is still open when its parent moves on, or the input ends."),
    "already-open": Rule(None, "An event opens something that is still open."),
    "reused": Rule(None, "An event opens something again whose key may be used only once."),
    "out-of-order": Rule(
        None, "An event comes where the expression of its scope does not allow it."
    ),
    "mismatch": Rule(None, "A value does not go with the event that opened its scope."),
    "bad-join": Rule(None, "Parts of a text do not add up to the stated whole, or to JSON."),
    "order-limit": Rule(
        "warning", "The stream rules reached a limit, and left something unchecked."
    ),
    "missing-name": Rule(None, "A server-sent event lacks the `event:` line that clients go by."),
    "wrong-name": Rule(None, "The `event:` line of a server-sent event is not its kind."),
    "missing-blank-line": Rule(None, "No blank line ends a server-sent event."),
    "stray-line": Rule(None, "JSON stands among server-sent events, but in no `data:` line."),
    "missing-sentinel": Rule(None, "Server-sent events end without the catalog's sentinel."),
    "after-sentinel": Rule(None, "An event that starts no run follows the sentinel."),
    "bad-keepalive": Rule(None, "Clients fail on a server-sent event that says nothing."),
    "second-run": Rule(None, "With `--one-response`, server-sent events begin another run."),
    "byte-order-mark": Rule(
        None, "With `--one-response`, a byte order mark stands before the first event."
    ),
    "not-server-sent": Rule(
        "warning",
        "Events are sent like server-sent ones, but without `data:`. "
        "With `--one-response`, any other form than server-sent events is this error.",
    ),
    "lone-surrogate": Rule("warning", "A string holds half a surrogate pair; many parsers fail."),
    "other-form": Rule(
        "note",
        "The events are in an array, indented, behind a log's prefix, "
        "or server-sent while the catalog has no `framing`.",
    ),
    "unknown-kind": Rule(
        "note",
        "An event has a kind that the catalog does not list. "
        "This is an error where one schema lists the kinds, unless its union is `x-extensible`.",
    ),
    "unknown-field": Rule("note", "An object has a field that the catalog does not list."),
    "unknown-value": Rule(
        "note", "An open enum or union has a value that the catalog does not list."
    ),
    "payload-convention": Rule("note", "An opaque payload departs from the custom for its kind."),
}

SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
"""Most severe first."""
