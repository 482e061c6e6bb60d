"""Prints runs, groups, requests and calls as a table, as Markdown, as JSON or as CSV."""

from __future__ import annotations

import csv
import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from runwire.agents.figures import USAGE, names_of
from runwire.agents.usage.display import brief_duration, column, figure
from runwire.text.escaping import printable, printable_json
from runwire.text.wording import counted, shorten
from runwire_cli.terminal import print_json_rows, print_table, width_of

if TYPE_CHECKING:
    from runwire.agents.usage.results import Figures, RunSummary, UsageReport

_WIDTH = 100
_SHORTEST_NAME = 24
_LONGEST_COMMAND = 60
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


class SummaryPrinter:
    """Prints in one format. `causes` says why the gate failed, and is None without a gate."""

    def __init__(self, format: str, causes: Sequence[str] | None) -> None:
        self._format, self._causes = format, causes

    def runs(self, runs: Sequence[RunSummary], total: Figures, member: str) -> None:
        first = dict.fromkeys(_RUN_FIELDS)
        if self._format == "json":
            self._json(member, (first | vars(each) for each in runs), total=vars(total))
        elif self._format == "csv":
            self._csv([*first | vars(total)], map(vars, runs))
        else:
            _print_runs(runs, total, self._format)

    def groups(self, report: UsageReport, by: Sequence[str]) -> None:
        first: dict[str, Any] = dict.fromkeys(("key", "runs"))
        groups, total = [first | vars(each) for each in report.groups], first | vars(report.total)
        if self._format == "json":
            del total["key"], total["keys"]
            self._json("groups", groups, total=total)
        elif self._format == "csv":
            columns = [name for name in total if name not in ("keys", "outcomes")]
            columns += [*report.total.outcomes, *(by if len(by) > 1 else ())]
            self._csv(columns, (each | each["keys"] | each["outcomes"] for each in groups))
        else:
            _print_groups(report, by, self._format)

    def items(self, table: str, rows: Iterable[Any], *, has_content: bool) -> None:
        """Print the rows of requests, or those of calls."""
        from runwire.agents.usage.rows import CallContentRow, CallRow, RequestRow

        if self._format == "json":
            self._json("rows", map(vars, rows))
        elif self._format == "csv" and has_content:
            cells = (vars(row) | {"paths": _as_array(row.paths)} for row in rows)
            self._csv([*CallContentRow.__dataclass_fields__], cells)
        elif self._format == "csv":
            row_class = RequestRow if table == "requests" else CallRow
            self._csv([*row_class.__dataclass_fields__], map(vars, rows))
        else:
            _print_items(table, rows, self._format, has_content)

    def verdict(self) -> None:
        """End a table with the gate's verdict. JSON and CSV have it inside."""
        if self._causes is None:
            return
        word = "failed" if self._causes else "passed"
        if self._format == "markdown":
            print(f"**Gate {word}**", end="\n\n")
            print("".join(f"- {_code(cause)}\n" for cause in self._causes))
        elif self._format == "text":
            print("\n".join(f"gate failed: {cause}" for cause in self._causes) or "gate passed")

    def _json(self, name: str, rows: Iterable[dict[str, Any]], **others: Any) -> None:
        if self._causes is not None:
            others["gate"] = {"passed": not self._causes, "causes": self._causes}
        print_json_rows(name, rows, others)

    def _csv(self, columns: list[str], rows: Iterable[dict[str, Any]]) -> None:
        gate = {}
        if self._causes is not None:
            word = "failed" if self._causes else "passed"
            gate = {"gate": word, "gate_causes": _for_spreadsheet("; ".join(self._causes))}
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow([*columns, *gate])
        cells = None
        for values in map(itemgetter(*columns), rows):
            cells = [_for_spreadsheet(v) if isinstance(v, (str, tuple)) else v for v in values]
            writer.writerow([*cells, *gate.values()])
        if gate and cells is None:  # The verdict needs a row to stand in.
            writer.writerow([*[None] * len(columns), *gate.values()])


def _print_runs(runs: Sequence[RunSummary], total: Figures, format: str) -> None:
    runs_in = Counter([each.path for each in runs])
    rows = [["RUN", "OUTCOME", *_COLUMNS.values()]]
    names = [
        f"{each.path} {_short_id(each.run_id)}"
        if each.run_id and runs_in[each.path] > 1
        else each.path
        for each in runs
    ]
    outcomes = [each.outcome for each in runs]
    rows += map(list, zip(names, outcomes, *(column(runs, name) for name in _COLUMNS), strict=True))
    succeeded = f"{outcomes.count('succeeded'):,} succeeded"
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
    room = _room_for_names(rows)
    for row in rows[1:-1]:
        row[0] = _fitted(row[0], room)
    if len(rows[-1][0]) > room:
        rows[-1][0] = "total"
    _print_with_legend(rows, 2, total)
    for each in runs:
        if each.outcome != "succeeded":
            print(printable(f"{each.outcome} at {each.path}:{each.line}: {each.reason}"))


def _short_id(run_id: str) -> str:
    return f"...{run_id[-12:]}" if len(run_id) > 12 else run_id


def _print_groups(report: UsageReport, by: Sequence[str], format: str) -> None:
    stated = [
        name
        for name in _COLUMNS
        if getattr(report.total, name) is not None or (name == "cost_usd" and "tool" not in by)
    ]
    if "tool" not in by and not {"day", "week", "month", "model"}.isdisjoint(by):
        stated = [name for name in stated if name != "duration_ms"]  # It falls on no one request.
    rows = [[" / ".join(by).upper(), "RUNS", "SUCCEEDED", *(_COLUMNS[name] for name in stated)]]
    for group in (*report.groups, report.total):
        name = "total" if group is report.total else group.key or "-"
        counts = (f"{count:,}" for count in (group.runs, group.outcomes["succeeded"]))
        rows.append([name, *counts, *(figure(group, name) for name in stated)])
    if format == "markdown":
        _print_markdown(rows, 1, report.total)
    else:
        room = _room_for_names(rows)
        for row, group in zip(rows[1:], report.groups, strict=False):
            row[0] = _fitted_keys(list(group.keys.values()), room) if group.key else "-"
        _print_with_legend(rows, 1, report.total)


def _print_items(table: str, items: Iterable[Any], format: str, has_content: bool) -> None:
    if table == "requests":
        head, first_number = (
            ["RUN", "AT", "MODEL", *(_COLUMNS[name] for name in names_of(USAGE))],
            3,
        )
    else:
        head, first_number = ["RUN", "AT", "TOOL", "RESULT", "TIME"], 4
    numbers = range(first_number, len(head))
    if has_content:
        head, numbers = [*head, "EXIT", "CATEGORY", "COMMAND OR PATHS"], range(4, 6)
    shown = cache(_code if format == "markdown" else lambda text: printable(shorten(text, 30)))
    rows = []
    for item in items:
        row = [shown(_short_id(item.run_id or item.path)), item.time[:19] if item.time else "-"]
        if table == "requests":
            row += [shown(item.model or "-"), *(figure(item, name) for name in names_of(USAGE))]
        else:
            row += [
                shown(item.tool or "-"),
                item.result or "-",
                brief_duration(item.duration_ms) or "-",
            ]
        if has_content:
            row += _content_cells(item, format)
        rows.append(row)
    if format == "markdown":
        _print_markdown_table(head, rows, numbers)
        print()
    else:
        print_table([head, *rows], right=numbers)


def _content_cells(call: Any, format: str) -> list[str]:
    named = ", ".join(call.paths or ()) or call.command or "-"
    shown = _code(named) if format == "markdown" else shorten(named, _LONGEST_COMMAND)
    return ["-" if call.exit_code is None else str(call.exit_code), call.category or "-", shown]


def _as_array(paths: Sequence[str] | None) -> str | None:
    """Any separator can be part of a path, so a cell has JSON. In ASCII, it needs no escaping."""
    return None if paths is None else printable_json(json.dumps(paths))


def _print_markdown(rows: list[list[str]], first_number: int, total: Figures) -> None:
    head, *body, last = rows
    named = [[_code(name), *rest] for name, *rest in body]
    _print_markdown_table(head, named, range(first_number, len(head)))
    print(f"| **{last[0]}** | {' | '.join(last[1:])} |")
    print(f"\n`-` not stated, `~` estimate, `+` at least {_rare(total)}".rstrip(), end="\n\n")


def _print_markdown_table(head: list[str], body: list[list[str]], numbers: range) -> None:
    rule = ["--:" if index in numbers else "---" for index in range(len(head))]
    shown = body[:_MAX_MARKDOWN_ROWS]
    if left_out := len(body) - len(shown):
        shown.append([f"and {left_out:,} more", *[""] * (len(head) - 1)])
    for row in ([name.capitalize() for name in head], rule, *shown):
        print(f"| {' | '.join(row)} |")


def _code(text: str) -> str:
    """In a code span nothing is markup, a link or a mention. Only a pipe still ends the cell."""
    text = printable(shorten(text, 300)).replace("\\|", "\\x5c|").replace("|", "\\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"


def _rare(total: Figures) -> str:
    rare = [f"{figure(total, name)} {word}" for name, word in _RARE.items() if getattr(total, name)]
    return f"({', '.join(rare)})" if rare else ""


def _room_for_names(rows: list[list[str]]) -> int:
    others = sum(max(map(len, cells)) + 2 for cells in [*zip(*rows, strict=True)][1:])
    return max(_SHORTEST_NAME, _WIDTH - others)


def _fitted(name: str, room: int) -> str:
    """Cut the start off a name that would make the table too wide."""
    name = printable(name)
    if width_of(name) <= room:
        return name
    kept = name[3 - room :]
    while width_of(kept) > room - 3:
        kept = kept[1:]
    return f"...{kept}"


def _fitted_keys(keys: list[str | None], room: int) -> str:
    """Shorten only the longest, such as a project, so that the others still tell groups apart."""
    names = [printable(key or "-") for key in keys]
    longest = max(names, key=width_of)
    room -= width_of(" / ".join(names)) - width_of(longest)
    names[names.index(longest)] = _fitted(longest, max(_SHORTEST_NAME, room))
    return " / ".join(names)


def _print_with_legend(rows: list[list[str]], first_number: int, total: Figures) -> None:
    print_table(rows, right=range(first_number, len(rows[0])))
    print(f"{_LEGEND}   {_rare(total)}".rstrip())


@lru_cache(maxsize=256)
def _for_spreadsheet(value: str | tuple[str, ...]) -> str:
    """An apostrophe keeps a spreadsheet from taking text for a formula."""
    text = value if isinstance(value, str) else " ".join(value)
    is_like_formula = text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{printable(text)}" if is_like_formula else printable(text)
