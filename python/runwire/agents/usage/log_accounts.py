"""Settles the runs whose rows have ids, as those of session logs do.

A session's latest file of its own decides the outcome. If it names a sub-agent whose file is
missing, its figures are lower bounds.
"""

from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime

from runwire.agents.facts import CUT_OFF, NO_MODEL_CALL, MissingFigures
from runwire.agents.figures import COUNTS, DURATION, EVERY_FIGURE, TOKENS
from runwire.agents.moments import EARLIEST
from runwire.agents.reading.ledger import Leg, Repeat, Rows, Runs
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.durations import after_copies, elapsed_in
from runwire.agents.usage.families import Families
from runwire.agents.usage.log_pieces import join_pieces
from runwire.agents.usage.repeats import own_rows
from runwire.input import logs


def accounts_of_logs(runs: Runs) -> Iterator[tuple[Hashable, Account]]:
    pieces = join_pieces(runs)
    families = Families(runs)
    own = own_rows(families, {leg: piece.rows for leg, piece in pieces.items()})
    repeats = {leg: Repeat(time=piece.repeats_until) for leg, piece in pieces.items()}
    named = {legs[0].catalog for legs in runs.values() if legs[0].run_id is not None}
    for key, legs in families.sessions.items():
        parts = legs if own.keys().isdisjoint(legs) else [own.get(leg, leg) for leg in legs]
        account = account_of_log(legs, parts, families)
        account.repeats = repeats
        is_piece = legs[0].run_id is None and (legs[0].catalog in named or _lacks_head(legs))
        if is_piece and len(families.sessions) > 1:
            account.estimated = EVERY_FIGURE  # It may overlap another, where no row shows that.
        yield key, account


def account_of_log(legs: list[Leg], parts: Sequence[Rows], families: Families) -> Account:
    decisive = max(legs, key=_recency) if len(legs) > 1 else legs[0]
    end = decisive.end or CUT_OFF
    lower_bound = 0 if decisive.has_ended and not _lacks_head(legs) else EVERY_FIGURE
    elapsed = elapsed_in(legs)
    if own := after_copies(elapsed, legs, parts):
        elapsed, lower_bound = own, lower_bound | DURATION
    estimated, unfinished = elapsed.estimated, None
    for gap in _gaps(legs):
        lower_bound |= gap.figures
        unfinished = unfinished or gap.end
    for leg in legs:
        if leg.replays and families.lacks_parent(leg):
            estimated |= TOKENS | COUNTS  # It may repeat the rows of that one.
        if leg.is_damaged:
            lower_bound = EVERY_FIGURE
    stated = COUNTS & ~decisive.not_reported
    account = Account(
        legs[0], legs, parts, decisive, end, elapsed.started, stated, lower_bound, estimated
    )
    account.duration_ms = elapsed.duration_ms
    if end.outcome == "succeeded":
        is_copy = parts != legs and account.is_empty and not decisive.is_empty
        account.end = NO_MODEL_CALL if is_copy else unfinished or end
    return account


def _lacks_head(legs: list[Leg]) -> bool:
    """Tell whether the earliest file of a run, or of one of its sub-agents, begins in mid-log."""
    if legs[0].run_id is None:  # A log on disk always names its run. A stream need not.
        return logs.are_kept(legs[0].catalog) or not legs[0].has_start
    if len(legs) == 1:
        return legs[0].has_lost_head
    firsts: dict[tuple[str, ...], Leg] = {}
    for leg in sorted(legs, key=lambda leg: (leg.earliest or EARLIEST, leg.has_lost_head)):
        firsts.setdefault(() if leg.has_begun else tuple(leg.identities[:1]), leg)
    return any(leg.has_lost_head for leg in firsts.values())


def _gaps(legs: list[Leg]) -> list[MissingFigures]:
    """Return what some files miss, and none of them has."""
    gaps: list[MissingFigures] = []
    for leg in legs:
        gaps += leg.gaps
    if not gaps:
        return gaps
    found = {identity for leg in legs for identity in leg.identities}
    return [gap for gap in gaps if gap.unless not in found]


def _recency(leg: Leg) -> tuple[bool, datetime, bool]:
    """The leg with the greatest decides the outcome. A sub-agent's has not begun."""
    return leg.has_begun, leg.latest or EARLIEST, leg.has_ended
