import signal
from typing import Annotated, Literal

import typer

from runwire import Options, Report, RunwireError, SourceError, load_catalog, validate_many
from runwire.input.blocks import MAX_LINE_BYTES
from runwire.input.sources import size_of
from runwire.validation.streams import follow_stream
from runwire.workers import local_workers
from runwire_cli import reports
from runwire_cli.arguments import CatalogOption, LocalOption, StreamArguments, streams
from runwire_cli.terminal import complain, progress_bar


def run(
    paths: StreamArguments = None,
    local: LocalOption = False,
    catalog: CatalogOption = None,
    format: Annotated[reports.Format, typer.Option(help="How to print the findings.")] = "text",
    fail_on: Annotated[
        Literal["error", "warning", "note"],
        typer.Option(help="Exit with 1 on findings of this severity or a graver one."),
    ] = "error",
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="RULE", help="Leave out a rule. Repeatable.")
    ] = None,
    require: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND", help="Fail unless each stream has this kind. Repeatable."),
    ] = None,
    events_only: Annotated[
        bool, typer.Option("--events-only", help="Leave out the stream rules.")
    ] = False,
    every_occurrence: Annotated[
        bool, typer.Option("--all", help="List every occurrence of every finding.")
    ] = False,
    max_line_bytes: Annotated[
        int, typer.Option(min=1, metavar="N", help="Refuse longer lines.")
    ] = MAX_LINE_BYTES,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Processes for many files. Default: one per core."),
    ] = None,
    follow: Annotated[
        bool, typer.Option("--follow", help="Keep reading a growing file, until Ctrl+C.")
    ] = False,
    until_end: Annotated[
        bool, typer.Option("--until-end", help="Follow until every run in the file has ended.")
    ] = False,
) -> None:
    """Check streams against their catalogs."""
    options = Options(
        events_only=events_only,
        ignore=tuple(ignore or ()),
        require=tuple(require or ()),
        every_occurrence=every_occurrence,
        max_line_bytes=max_line_bytes,
    )
    loaded = None if catalog is None else load_catalog(catalog)
    files = streams(paths, local)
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
                files[0], loaded, options, on_finding, until_end=until_end, on_notice=complain
            )
        ]
    else:
        with (
            local_workers(files, jobs, splits_files=True) as executor,
            progress_bar(lambda: sum(map(size_of, files))) as advance,
        ):
            results = list(
                validate_many(
                    files, loaded, options=options, executor=executor, on_progress=advance
                )
            )

    checked = [result for result in results if isinstance(result, Report)]
    failures = [result for result in results if isinstance(result, SourceError)]
    is_live = follow or until_end
    reports.show(format, checked, failures, all_notes=every_occurrence, was_live=is_live)
    for failure in failures:
        complain(failure)
    raise typer.Exit(2 if failures else int(any(report.reaches(fail_on) for report in checked)))
