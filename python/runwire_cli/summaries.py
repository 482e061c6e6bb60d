"""Prints runs and groups as a table, as Markdown, as JSON or as CSV."""

from __future__ import annotations

import csv
import re
import sys
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from runwire.agents.usage.display import figure
from runwire.text.escaping import printable
from runwire.text.wording import counted, shorten
from runwire_cli.terminal import print_json, print_table, width_of

if TYPE_CHECKING:
    from runwire.agents.usage.summary import Figures, RunSummary, UsageReport

_WIDTH = 100
_SHORTEST_NAME = 24
_COLUMNS = {
    "duration_ms": "TIME",
    "input_tokens": "INPUT",
    "cached_tokens": "CACHED",
    "output_tokens": "OUTPUT",
    "cost_usd": "COST",
    "tool_calls": "TOOLS",
    "tool_failures": "FAILED",
}
_RARE = {"denials": "denied", "warnings": "warned", "compactions": "compacted"}
_RUN_FIELDS = (
    "path",
    "catalog",
    "run_id",
    "outcome",
    "reason",
    "line",
    "started",
    "models",
    "project",
)
_MAX_MARKDOWN_ROWS = 1000
"""GitHub drops a step's summary that is larger than 1 MiB."""
_LEGEND = "- not stated   ~ estimate   + at least"


def print_runs(runs: Sequence[RunSummary], total: Figures, format: str) -> None:
    first = dict.fromkeys(_RUN_FIELDS)
    if format == "json":
        return print_json({"runs": [first | vars(each) for each in runs], "total": vars(total)})
    if format == "csv":
        return _print_csv(first | vars(total), [vars(each) for each in runs])
    runs_in = Counter(each.path for each in runs)
    rows = [["RUN", "OUTCOME", *_COLUMNS.values()]]
    for each in runs:
        id = (each.run_id or "") if runs_in[each.path] > 1 else ""
        if len(id) > 12:
            id = f"...{id[-12:]}"
        name = f"{each.path} {id}" if id else each.path
        rows.append([name, each.outcome, *(figure(each, name) for name in _COLUMNS)])
    succeeded = f"{sum(each.outcome == 'succeeded' for each in runs):,} succeeded"
    rows.append(
        [
            f"total of {counted(len(runs), 'run')}",
            succeeded,
            *(figure(total, name) for name in _COLUMNS),
        ]
    )
    if format == "markdown":
        for row, each in zip(rows[1:], runs, strict=False):
            row[1] = f"**{each.outcome}**: {_code(each.reason)}" if each.reason else each.outcome
        if len(runs) > _MAX_MARKDOWN_ROWS:  # Successes go last, to be the rows that are left out.
            rows[1:-1] = sorted(rows[1:-1], key=lambda row: row[1] == "succeeded")
        return _print_markdown(rows, 2, total)
    _print_fitted(rows, 2, total)
    for each in runs:
        if each.outcome != "succeeded":
            print(printable(f"{each.outcome} at {each.path}:{each.line}: {each.reason}"))


def print_groups(report: UsageReport, by: str, format: str) -> None:
    first = dict.fromkeys(("key", "runs"))
    groups, total = [first | vars(each) for each in report.groups], first | vars(report.total)
    if format == "json":
        return print_json(
            {"groups": groups, "total": {k: v for k, v in total.items() if k != "key"}}
        )
    if format == "csv":
        return _print_csv(total, groups)
    stated = [
        name
        for name in _COLUMNS
        if getattr(report.total, name) is not None or (name == "cost_usd" and by != "tool")
    ]
    if by in ("day", "week", "month", "model"):  # A run's time falls on no one request.
        stated = [name for name in stated if name != "duration_ms"]
    rows = [[by.upper(), "RUNS", *(_COLUMNS[name] for name in stated)]]
    for group in (*report.groups, report.total):
        name = "total" if group is report.total else group.key or "-"
        rows.append([name, f"{group.runs:,}", *(figure(group, name) for name in stated)])
    if format == "markdown":
        _print_markdown(rows, 1, report.total)
    else:
        _print_fitted(rows, 1, report.total)


def _print_markdown(rows: list[list[str]], first_number: int, total: Figures) -> None:
    head, *body, last = rows
    rule = ["---" if index < first_number else "--:" for index in range(len(head))]
    named = [[_code(name), *rest] for name, *rest in body[:_MAX_MARKDOWN_ROWS]]
    if left_out := len(body) - len(named):
        named.append([f"and {left_out:,} more", *[""] * (len(head) - 1)])
    for row in ([name.capitalize() for name in head], rule, *named, [f"**{last[0]}**", *last[1:]]):
        print(f"| {' | '.join(row)} |")
    print(f"\n`-` not stated, `~` estimate, `+` at least {_rare(total)}".rstrip(), end="\n\n")


def _code(text: str) -> str:
    """In a code span nothing is markup, a link or a mention. Only a pipe still ends the cell."""
    text = printable(shorten(text, 300)).replace("\\|", "\\x5c|").replace("|", "\\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"


def _rare(total: Figures) -> str:
    rare = [f"{figure(total, name)} {word}" for name, word in _RARE.items() if getattr(total, name)]
    return f"({', '.join(rare)})" if rare else ""


def _print_fitted(rows: list[list[str]], first_number: int, total: Figures) -> None:
    """Cut the start off names that would make the table too wide."""
    others = sum(max(map(len, column)) + 2 for column in [*zip(*rows, strict=True)][1:])
    room = max(_SHORTEST_NAME, _WIDTH - others)
    for row in rows:
        row[0] = name = printable(row[0])
        if width_of(name) > room:
            ends = (name[start:] for start in range(max(0, len(name) - room), len(name)))
            kept = next(end for end in ends if width_of(end) <= room - 3)
            row[0] = "total" if row is rows[-1] else f"...{kept}"
    print_table(rows, right=range(first_number, len(rows[0])))
    print(f"{_LEGEND}   {_rare(total)}".rstrip())


def _print_csv(columns: dict[str, Any], rows: Sequence[dict[str, Any]]) -> None:
    writer = csv.DictWriter(sys.stdout, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _for_spreadsheet(value) for name, value in row.items()} for row in rows)


def _for_spreadsheet(value: object) -> object:
    """An apostrophe keeps a spreadsheet from taking text for a formula."""
    value = " ".join(value) if isinstance(value, tuple) else value
    if not isinstance(value, str):
        return value
    is_like_formula = value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{printable(value)}" if is_like_formula else printable(value)
