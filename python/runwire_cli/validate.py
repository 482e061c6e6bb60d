import signal
from typing import get_args

from runwire import Options, Report, RunwireError, SourceError, validate_many
from runwire.catalog.rules import Severity
from runwire.input.sources import size_of
from runwire.validation.rules import SEVERITIES
from runwire.validation.streams import follow_stream
from runwire.workers import local_workers
from runwire_cli import reports
from runwire_cli.arguments import (
    add_catalog_option,
    add_jobs,
    add_local,
    add_streams,
    loaded,
    streams,
)
from runwire_cli.parsing import Parser
from runwire_cli.terminal import complain, progress_bar

USAGE = "[OPTIONS] [PATH...]"
EPILOG = """\
examples:
  runwire validate run.jsonl
  runwire validate logs/ --catalog events.schema.json --fail-on warning
  my-agent --json | runwire validate
  curl -sN localhost:8000/chat | runwire validate --one-response --follow

Exits with 1 on findings, and with 2 if a stream could not be checked.
"""


def add_arguments(parser: Parser) -> None:
    add_streams(parser)
    add_local(parser)
    add_catalog_option(parser, takes_any=True)
    parser.add_choice(
        "--format",
        get_args(reports.Format),
        default="text",
        metavar="FORMAT",
        help="How to print the findings: text (default), json or github.",
    )
    parser.add_choice(
        "--fail-on",
        SEVERITIES,
        default="error",
        metavar="SEVERITY",
        help="Exit with 1 on findings of this severity or a more severe one: "
        "error (default), warning or note.",
    )
    parser.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="RULE[:POINTER]",
        help="Leave out a rule, everywhere or at one place in the events. Repeatable.",
    )
    parser.add_argument(
        "--require",
        action="append",
        default=[],
        metavar="KIND",
        help="Fail unless each stream has this kind. Repeatable.",
    )
    parser.add_argument("--events-only", action="store_true", help="Leave out the stream rules.")
    parser.add_argument(
        "--one-way",
        action="store_true",
        help="Leave out the rules that need both directions of a connection.",
    )
    parser.add_argument(
        "--one-response",
        action="store_true",
        help="Demand what one HTTP response needs: server-sent events, and a single run.",
    )
    parser.add_argument(
        "--all",
        dest="every_occurrence",
        action="store_true",
        help="List every occurrence of every finding.",
    )
    add_jobs(parser)
    parser.add_argument(
        "--follow",
        action="store_true",
        help="Report findings as they come, until Ctrl+C or the end of a pipe.",
    )
    parser.add_argument(
        "--until-end", action="store_true", help="Follow until every run in the file has ended."
    )


def run(
    paths: list[str],
    local: bool,
    catalog: str | None,
    format: reports.Format,
    fail_on: Severity,
    ignore: list[str],
    require: list[str],
    events_only: bool,
    one_way: bool,
    one_response: bool,
    every_occurrence: bool,
    max_line_bytes: int,
    jobs: int | None,
    follow: bool,
    until_end: bool,
) -> int:
    options = Options(
        events_only=events_only,
        one_way=one_way,
        one_response=one_response,
        ignore=tuple(ignore),
        require=tuple(require),
        every_occurrence=every_occurrence,
        max_line_bytes=max_line_bytes,
    )
    named = loaded(catalog)
    files = streams(paths, named, local=local)
    results: list[Report | SourceError]
    if follow or until_end:
        if len(files) > 1:
            raise RunwireError("--follow takes one file")
        # A script's background job has SIGINT ignored, and is as likely to be sent SIGTERM.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.default_int_handler)
        on_finding = reports.live_printer(format)
        results = [
            follow_stream(
                files[0], named, options, on_finding, until_end=until_end, on_notice=complain
            )
        ]
    else:
        with (
            local_workers(files, jobs, splits_files=True) as executor,
            progress_bar(lambda: sum(map(size_of, files))) as advance,
        ):
            results = list(
                validate_many(files, named, options=options, executor=executor, on_progress=advance)
            )

    checked = [result for result in results if isinstance(result, Report)]
    failures = [result for result in results if isinstance(result, SourceError)]
    is_live = follow or until_end
    reports.show(format, checked, failures, all_notes=every_occurrence, was_live=is_live)
    for failure in failures:
        complain(failure)
    return 2 if failures else int(any(report.reaches(fail_on) for report in checked))
