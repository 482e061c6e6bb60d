"""Orders declarations, and finds the cycles among them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from runwire.bindings.plan.declarations import Declaration

Edges = Callable[[Declaration], Iterable[Declaration]]


def leaves_first(
    roots: Iterable[Declaration], edges: Edges, seen: set[Declaration] | None = None
) -> list[Declaration]:
    """List what some declarations lead to, each after all that it leads to but through a cycle."""
    seen = set() if seen is None else seen
    ordered: list[Declaration] = []
    path: list[Declaration] = []
    ways = [iter(roots)]
    while ways:
        if step := next((each for each in ways[-1] if each not in seen), None):
            seen.add(step)
            path.append(step)
            ways.append(iter(edges(step)))
        else:
            ways.pop()
            ordered += [path.pop()] if path else []
    return ordered


def cycles(declarations: Sequence[Declaration], edges: Edges) -> dict[Declaration, Declaration]:
    """Map each declaration to a leader. An edge is on a cycle if both its ends have the same."""
    users = defaultdict(list)
    for declaration in declarations:
        for used in edges(declaration):
            users[used].append(declaration)
    seen: set[Declaration] = set()
    return {
        each: leader
        for leader in reversed(leaves_first(declarations, edges))
        for each in leaves_first([leader], users.__getitem__, seen)
    }
