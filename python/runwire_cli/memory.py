"""Spares the commands that keep a whole ledger the time that Python takes to look after it."""

import gc


def collect_seldom() -> None:
    """Reading streams leaves next to no cycles, and to search a large ledger for them is slow."""
    gc.set_threshold(5_000_000)


def leave_to_exit(result: object) -> None:
    """Put a result in a cycle. Only a collection frees that, and `main` ends without one."""
    cycle = [result]
    cycle.append(cycle)
