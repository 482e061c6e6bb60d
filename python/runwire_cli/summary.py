import sys
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Literal, get_args

from runwire.agents.usage.groups import By, checked, units_in
from runwire.errors import RunwireError
from runwire.input.sources import size_of
from runwire.text.wording import counted
from runwire.workers import local_workers
from runwire_cli import summaries
from runwire_cli.arguments import (
    add_catalog_option,
    add_jobs,
    add_local,
    add_prices,
    add_streams,
    loaded,
    streams,
)
from runwire_cli.gate import SummaryGate
from runwire_cli.memory import collect_seldom, leave_to_exit
from runwire_cli.parsing import Parser, at_least
from runwire_cli.terminal import BadLines, complain, progress_bar

if TYPE_CHECKING:
    from runwire.agents.usage.summary import Table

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
        action="append",
        metavar="KEY",
        help="Add up by day, week, month, model, project, agent, tool or outcome, and not by run."
        " Repeat it for several.",
    )
    parser.add_choice(
        "--rows",
        ("runs", "requests", "calls"),
        metavar="TABLE",
        help="Give a row for each of the runs, requests or calls.",
    )
    parser.add_argument(
        "--content",
        action="store_true",
        help="Give the rows of calls their category, command, paths and exit code.",
    )
    add_prices(parser)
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
    parser.add_argument(
        "--accept-lower-bound",
        action="store_true",
        help="Let a figure that may be too low pass its limit.",
    )
    parser.add_argument(
        "--no-cache", action="store_true", help="Read every session log, and keep nothing of it."
    )
    add_jobs(parser)


def run(
    paths: list[str],
    local: bool,
    catalog: str | None,
    format: Format,
    by: list[By] | None,
    rows: "Table | None",
    content: bool,
    prices: str | None,
    model: str | None,
    since: str | None,
    until: str | None,
    timezone: str | None,
    fail_unless_succeeded: bool,
    max_cost: float | None,
    max_denials: int | None,
    accept_lower_bound: bool,
    no_cache: bool,
    jobs: int | None,
    max_line_bytes: int,
) -> int:
    from runwire.agents.reading.streams import StreamReader
    from runwire.agents.usage.many_files import read_files
    from runwire.agents.usage.periods import Period
    from runwire.agents.usage.prices import prices_of
    from runwire.agents.usage.summary import Summary

    if by and rows:
        raise RunwireError("give --by or --rows, not both")
    if content and rows != "calls":
        raise RunwireError("--content is for --rows calls")
    collect_seldom()
    names = checked(by) if by else ()
    failures = 0
    bad_lines = BadLines()
    period = Period(since, until, timezone, units=units_in(names))
    rates = prices_of(prices, model)
    reader = StreamReader(loaded(catalog), bad_lines, max_line_bytes=max_line_bytes)
    if content:
        reader.keep_content()
    files = streams(paths, reader.catalog, local=local)
    uses_cache = not no_cache and files != paths  # Files that are named are just read.
    workers = partial(local_workers, jobs=jobs)
    with (
        progress_bar(lambda: sum(map(size_of, files))) as advance,
        closing(read_files(reader, files, workers, advance, uses_cache=uses_cache)) as unreadable,
    ):
        for failure in unreadable:
            complain(failure)
            failures += 1
    summary = Summary(reader, rates, period).warn()
    outcomes = summary.outcomes()
    gate = SummaryGate(fail_unless_succeeded, max_cost, max_denials, accept_lower_bound)
    breaches = [*gate.breaches(summary.total())] if gate.is_set else []
    causes = [*gate.unmet_outcomes(outcomes), *breaches]
    if gate.is_set and summary.undated:
        runs = counted(summary.undated, "run")
        causes.append(f"{runs} without any time may be in the period")
    if failures:
        causes.append(f"{counted(failures, 'stream')} could not be read")
    if bad_lines.count:
        causes.append(f"the input has {counted(bad_lines.count, 'damaged line')}")

    printer = summaries.SummaryPrinter(format, causes if gate.is_set else None)
    if names:
        printer.groups(summary.report(names), names)
    elif rows == "requests" or rows == "calls":
        printer.items(rows, summary.rows(rows), has_content=content)
    elif outcomes or format != "text":
        printer.runs(summary.runs(), summary.total(), member="rows" if rows else "runs")
    printer.verdict()
    if not outcomes and not failures:
        complain("no run is in this period")

    leave_to_exit(summary)
    sys.stdout.flush()
    if not sys.stdout.isatty():  # There, the verdict has just said so.
        for breach in breaches:
            complain(breach)
    return 2 if failures else int(bool(causes))
