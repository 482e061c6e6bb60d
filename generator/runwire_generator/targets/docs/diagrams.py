"""Draws a scope from its table, as text that any Markdown viewer shows.

Only the cells without a rule are drawn. For `start delta* stop`:

    (0) ── start ──> (1)
    (1) ┬─ delta ──> (1)
        └─ stop ───> ((2))
"""

from collections.abc import Iterator
from textwrap import wrap

from runwire.order.tables import ScopeTable
from runwire_generator.rendering import paragraph

LEGEND = "In its diagram, it begins at `(0)`, and may stop at a state in double parentheses."
_LABEL_WIDTH = 60


def diagram(table: ScopeTable) -> Iterator[str]:
    arrows = {state: _arrows(table, state) for state in range(len(table.rows))}
    labels = [label for each in arrows.values() for label, _ in each]
    width = max(map(len, labels), default=0)
    margin = max((len(_state(table, state)) for state in arrows if arrows[state]), default=0)
    for state, each in arrows.items():
        for index, (label, target) in enumerate(each):
            is_last = index == len(each) - 1
            if index == 0:
                head = f"{_state(table, state):<{margin}} {'─' if is_last else '┬'}"
            else:
                head = f"{'':<{margin}} {'└' if is_last else '├'}"
            yield f"{head}─ {label + ' ':─<{width + 1}}──> {_state(table, target)}"


def _arrows(table: ScopeTable, state: int) -> list[tuple[str, int]]:
    """Return labels with their targets. Names share an arrow, as far as they fit on a line."""
    by_target: dict[int, list[str]] = {}
    for name, cell in zip(table.columns, table.rows[state].cells, strict=True):
        begins_another = cell.begins and state != 0
        if not cell.rule and not begins_another:
            by_target.setdefault(cell.state, []).append(paragraph(name))
    return [
        (line.removesuffix(" |").removeprefix("| ").replace("\0", " "), target)
        for target, names in sorted(by_target.items())
        for line in wrap(
            " | ".join(name.replace(" ", "\0") for name in names),
            _LABEL_WIDTH,
            break_long_words=False,
            break_on_hyphens=False,
        )
    ]


def _state(table: ScopeTable, state: int) -> str:
    return f"(({state}))" if state and table.rows[state].is_complete else f"({state})"
