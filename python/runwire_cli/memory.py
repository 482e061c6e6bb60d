"""Spares a command the time that it takes to free a large result just before it exits."""


def leave_to_exit(result: object) -> None:
    """Put a result in a cycle. Only a collection frees that, and `main` ends without one."""
    cycle = [result]
    cycle.append(cycle)
