"""Words the findings of the order rules. This module needs only the standard library."""

from collections.abc import Iterable

from runwire.order.tables import OrderTables, StateRow


def scope_phrase(tables: OrderTables, scope: int) -> str:
    return "the run" if scope == tables.run_scope else f"this {tables.scopes[scope].name}"


def one_of(words: Iterable[str]) -> str:
    *rest, last = list(words) or [""]
    return f"{', '.join(rest)} or {last}" if rest else last


def cell_message(rule: str, this: str, row: StateRow, event: str | None) -> str:
    """`this` names the instance, and `event` is what the catalog calls the event, if anything."""
    expected = one_of(word for word in row.expected if word != event)
    if rule == "missing-start":
        return f"the run has not started: expected {expected or 'its start'} first"
    if rule == "already-open":
        return f"{this} is already open"
    if rule == "reused":
        return f"{this} has ended, and cannot begin again"
    if rule == "out-of-order":
        hint = f": expected {expected}" if expected else ""
        return f"{this} cannot have {event or 'this event'} here{hint}"
    if row.has_ended:
        return f"{this} has ended"
    return f"{this} is not open" + (f": expected {expected} first" if expected else "")
