import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from runwire.input.sources import size_of
from runwire.runs.display import figure
from runwire.workers import local_workers
from runwire_cli import summaries
from runwire_cli.arguments import CatalogOption, LocalOption, StreamArguments, streams
from runwire_cli.terminal import BadLines, complain, progress_bar

if TYPE_CHECKING:
    from runwire.runs.summary import Figures


def run(
    paths: StreamArguments = None,
    local: LocalOption = False,
    catalog: CatalogOption = None,
    format: Annotated[
        Literal["text", "markdown", "json", "csv"], typer.Option(help="How to print it.")
    ] = "text",
    by: Annotated[
        Literal["day", "week", "month", "model", "project", "agent", "tool"] | None,
        typer.Option(help="Add up by this, and not by run."),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="Count from this day or time on.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="Count up to and including this day or time.")
    ] = None,
    timezone: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="Whose days count, such as UTC; by default local ones."),
    ] = None,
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
    from runwire.runs.periods import Period
    from runwire.runs.summary import Summarizer, total

    failures = 0
    bad_lines = BadLines()
    summarizer = Summarizer(catalog, bad_lines, Period(since, until, timezone), by=by)
    files = streams(paths, local)
    with (
        local_workers(files, None) as executor,
        progress_bar(lambda: sum(map(size_of, files))) as advance,
    ):
        for failure in summarizer.add_all(files, executor, advance):
            complain(failure)
            failures += 1
    runs = summarizer.finish()
    figures = total(runs)
    if by:
        summaries.print_groups(summarizer.report(), by, format)
    elif runs or format != "text":
        summaries.print_runs(runs, figures, format)
    if not runs and not failures:
        complain("no run is in this period")

    sys.stdout.flush()
    limits = {"cost_usd": ("--max-cost", max_cost), "denials": ("--max-denials", max_denials)}
    breaches = [_breach(figures, name, *limit) for name, limit in limits.items()]
    for breach in filter(None, breaches):
        complain(breach)
    is_gated = fail_unless_succeeded and {each.outcome for each in runs} != {"succeeded"}
    raise typer.Exit(2 if failures else int(is_gated or any(breaches) or bad_lines.count > 0))


def _breach(total: "Figures", name: str, option: str, limit: float | None) -> str | None:
    """Say why a figure is not known to be within a limit."""
    value = getattr(total, name)
    if limit is None:
        return None
    if value is not None and not value <= limit:
        return f"{option} {limit:g}: the total is {figure(total, name)}"
    if value is None or name in total.lower_bound:
        return f"{option} {limit:g}: the input does not state the whole figure"
    return None
