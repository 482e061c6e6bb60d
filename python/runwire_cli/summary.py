import sys
from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from runwire.errors import SourceError
from runwire.wording import counted, printable
from runwire_cli.arguments import CatalogOption, StreamArguments, streams
from runwire_cli.terminal import BadLines, complain, print_json, print_table

if TYPE_CHECKING:
    from runwire.runs.summary import Figures, RunSummary

_COLUMNS = {
    "duration_ms": "TIME",
    "input_tokens": "INPUT",
    "cached_tokens": "CACHED",
    "output_tokens": "OUTPUT",
    "cost_usd": "COST",
    "tool_calls": "TOOLS",
    "tool_failures": "FAILED",
    "denials": "DENIED",
    "warnings": "WARNED",
    "compactions": "COMPACTED",
}


def run(
    paths: StreamArguments = None,
    catalog: CatalogOption = None,
    format: Annotated[Literal["text", "json"], typer.Option(help="How to print it.")] = "text",
    fail_unless_succeeded: Annotated[
        bool,
        typer.Option("--fail-unless-succeeded", help="Exit with 1 unless every run succeeded."),
    ] = False,
    max_cost: Annotated[
        float | None,
        typer.Option(
            min=0, metavar="USD", help="Exit with 1 unless the total cost is within this."
        ),
    ] = None,
    max_denials: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Exit with 1 unless at most N calls were denied."),
    ] = None,
) -> None:
    """Sum up each run: outcome, tokens, cost and tools."""
    from runwire.runs.summary import Summarizer, total

    files = streams(paths)
    failures = 0
    bad_lines = BadLines()
    summarizer = Summarizer(catalog, bad_lines)
    for file in files:
        try:
            summarizer.add(file)
        except SourceError as error:
            complain(error)
            failures += 1
    runs = summarizer.finish()
    figures = total(runs)
    if format == "json":
        first = dict.fromkeys(("path", "catalog", "run_id", "outcome", "reason", "line"))
        print_json({"runs": [first | asdict(each) for each in runs], "total": asdict(figures)})
    elif runs:
        _print_text(runs, figures)

    sys.stdout.flush()
    limits = {"cost_usd": ("--max-cost", max_cost), "denials": ("--max-denials", max_denials)}
    breaches = [_breach(figures, name, *limit) for name, limit in limits.items()]
    for breach in filter(None, breaches):
        complain(breach)
    is_gated = fail_unless_succeeded and any(each.outcome != "succeeded" for each in runs)
    raise typer.Exit(2 if failures else int(is_gated or any(breaches) or bad_lines.count > 0))


def _breach(total: "Figures", name: str, option: str, limit: float | None) -> str | None:
    """Say why a figure is not known to be within a limit."""
    value = getattr(total, name)
    if limit is None:
        return None
    if value is not None and not value <= limit:
        return f"{option} {limit:g}: the total is {_cell(total, name)}"
    if value is None or name in total.lower_bound:
        return f"{option} {limit:g}: the input does not state the whole figure"
    return None


def _print_text(runs: "list[RunSummary]", total: "Figures") -> None:
    runs_in = Counter(each.path for each in runs)
    rows = [["RUN", "OUTCOME", *_COLUMNS.values()]]
    for each in runs:
        name = (
            f"{each.path} ...{(each.run_id or '')[-12:]}" if runs_in[each.path] > 1 else each.path
        )
        outcome = f"{each.outcome} ({each.reason})" if each.reason else each.outcome
        rows.append([name, outcome, *(_cell(each, name) for name in _COLUMNS)])
    succeeded = sum(each.outcome == "succeeded" for each in runs)
    label = f"total of {counted(len(runs), 'run')}"
    rows.append([label, f"{succeeded:,} succeeded", *(_cell(total, name) for name in _COLUMNS)])
    print_table(rows, right=range(2, len(rows[0])))
    print("- not stated   ~ estimate   + at least")
    for each in runs:
        if each.outcome != "succeeded":
            print(printable(f"{each.outcome} at {each.path}:{each.line}: {each.reason}"))


def _cell(figures: "Figures", name: str) -> str:
    value = getattr(figures, name)
    if value is None:
        return "-"
    if name == "duration_ms":
        text = f"{value / 1000:.1f}s" if value < 120_000 else f"{value / 60_000:,.1f}m"
    else:
        text = f"${value:,.4f}" if name == "cost_usd" else f"{value:,}"
    return "~" * (name in figures.estimated) + text + "+" * (name in figures.lower_bound)
