import sys
from typing import TYPE_CHECKING, Literal, get_args

from runwire.agents.usage.display import figure
from runwire.agents.usage.groups import By
from runwire.input.sources import size_of
from runwire.workers import local_workers
from runwire_cli import summaries
from runwire_cli.arguments import (
    add_catalog_option,
    add_jobs,
    add_local,
    add_streams,
    loaded,
    streams,
)
from runwire_cli.parsing import Parser, at_least
from runwire_cli.terminal import BadLines, complain, progress_bar

if TYPE_CHECKING:
    from runwire.agents.usage.summary import Figures

Format = Literal["text", "markdown", "json", "csv"]

USAGE = "[OPTIONS] [PATH...]"
EPILOG = """\
examples:
  runwire summary logs/
  runwire summary --local --by day --since 2026-01-01
  runwire summary run.jsonl --fail-unless-succeeded --max-cost 2

Exits with 1 on a damaged line or a limit that is not met, and with 2 if a
stream could not be read.
"""


def add_arguments(parser: Parser) -> None:
    add_streams(parser)
    add_local(parser)
    add_catalog_option(parser)
    parser.add_choice(
        "--format",
        get_args(Format),
        default="text",
        metavar="FORMAT",
        help="How to print it: text (default), markdown, json or csv.",
    )
    parser.add_choice(
        "--by",
        get_args(By),
        metavar="KEY",
        help="Add up by day, week, month, model, project, agent or tool, and not by run.",
    )
    parser.add_argument("--since", metavar="DATE", help="Count from this day or time on.")
    parser.add_argument(
        "--until", metavar="DATE", help="Count up to and including this day or time."
    )
    parser.add_argument(
        "--timezone", metavar="ZONE", help="Whose days count, such as UTC; by default local ones."
    )
    parser.add_argument(
        "--fail-unless-succeeded",
        action="store_true",
        help="Exit with 1 unless every run succeeded.",
    )
    parser.add_argument(
        "--max-cost",
        type=at_least(0, float),
        metavar="USD",
        help="Exit with 1 unless the total cost is within this.",
    )
    parser.add_argument(
        "--max-denials",
        type=at_least(0, int),
        metavar="N",
        help="Exit with 1 unless at most N calls were denied.",
    )
    add_jobs(parser)


def run(
    paths: list[str],
    local: bool,
    catalog: str | None,
    format: Format,
    by: By | None,
    since: str | None,
    until: str | None,
    timezone: str | None,
    fail_unless_succeeded: bool,
    max_cost: float | None,
    max_denials: int | None,
    jobs: int | None,
    max_line_bytes: int,
) -> int:
    from runwire.agents.usage.periods import Period
    from runwire.agents.usage.summary import Summarizer

    failures = 0
    bad_lines = BadLines()
    period = Period(since, until, timezone)
    summarizer = Summarizer(
        loaded(catalog), bad_lines, period, by=by, max_line_bytes=max_line_bytes
    )
    files = streams(paths, summarizer.catalog, local=local)
    with (
        local_workers(files, jobs) as executor,
        progress_bar(lambda: sum(map(size_of, files))) as advance,
    ):
        for failure in summarizer.add_all(files, executor, advance):
            complain(failure)
            failures += 1
    outcomes, figures = summarizer.outcomes(), summarizer.total()
    if by:
        summaries.print_groups(summarizer.report(), by, format)
    elif outcomes or format != "text":
        summaries.print_runs(summarizer.finish(), figures, format)
    if not outcomes and not failures:
        complain("no run is in this period")

    sys.stdout.flush()
    limits = {"cost_usd": ("--max-cost", max_cost), "denials": ("--max-denials", max_denials)}
    breaches = [_breach(figures, name, *limit) for name, limit in limits.items()]
    for breach in filter(None, breaches):
        complain(breach)
    is_gated = fail_unless_succeeded and outcomes != {"succeeded"}
    return 2 if failures else int(is_gated or any(breaches) or bad_lines.count > 0)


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
