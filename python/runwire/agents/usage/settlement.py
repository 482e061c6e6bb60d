"""Settles the ledger: which rows count for which run, and how each run ended.

Nothing is final before the last file, as any can continue, repeat or fork a run. What shows a copy
depends on the evidence that a format gives:

    Rows with ids, as in session logs     `families` joins sub-agents to their sessions, and
                                          `repeats` gives each row to the oldest that has it.
    Rows without, as in most streams      `copies` drops whole legs and orders the rest, and
                                          `meter` turns their totals and counters into rows.

Either way a run ends as an `Account` of priced rows.
"""

from collections.abc import Hashable
from itertools import chain

from runwire.agents.figures import TOKENS
from runwire.agents.reading.ledger import Leg, Runs
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.log_accounts import accounts_of_logs
from runwire.agents.usage.logged_streams import join_logged_streams
from runwire.agents.usage.packed_legs import pack_rows
from runwire.agents.usage.periods import Period
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.stream_accounts import accounts_of_streams


def settle(
    legs: list[Leg], prices: Prices, period: Period | None = None
) -> dict[Hashable, Account]:
    """Return the runs by their keys, in the order of reading. The legs only gain their prices.

    A stream and its own log share one account. If `period` cuts it, that has the log's rows.
    """
    logs: Runs = {}
    streams: Runs = {}
    for leg in legs:
        (logs if leg.has_ids else streams).setdefault(leg.run_key, []).append(leg)
        if not leg.overview:
            prices.price(leg.requests)
        elif prices.are_users:  # It has the list prices.
            leg.unpack()
            prices.price(leg.requests)
            pack_rows(leg)
    accounts = dict(chain(accounts_of_logs(logs), accounts_of_streams(streams, prices)))
    period = period or Period()
    for account in accounts.values():
        if account.has_undated_usage and period.cuts([leg.earliest for leg in account.legs]):
            account.estimated |= TOKENS
    if not (logs and streams):
        return accounts
    join_logged_streams(accounts, period)
    return {leg.run_key: accounts[leg.run_key] for leg in legs if leg.run_key in accounts}
