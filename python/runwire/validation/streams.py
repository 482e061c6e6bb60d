"""Validates one source: opens it, detects its format, and feeds a checker."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from runwire.catalog import Catalog, CatalogLike, load_catalog
from runwire.catalog.rules import Severity
from runwire.errors import RunwireError
from runwire.input import folders, sources
from runwire.input.blocks import MAX_LINE_BYTES
from runwire.input.formats import Format
from runwire.input.sources import Source, Sources
from runwire.input.stream import open_stream
from runwire.validation.checker import StreamChecker
from runwire.validation.findings import Finding, Report
from runwire.validation.options import Options, as_names

if TYPE_CHECKING:
    from concurrent.futures import Executor

_QUIET_SECONDS = 2
"""How long a run that may stop where it is has to be silent, before `until_end` believes that."""


def validate(
    source: Sources,
    catalog: CatalogLike | None = None,
    *,
    events_only: bool = False,
    one_way: bool = False,
    one_response: bool = False,
    ignore: Iterable[str] = (),
    require: Iterable[str] = (),
    every_occurrence: bool = False,
    max_line_bytes: int = MAX_LINE_BYTES,
) -> Report:
    """Check a stream against a catalog, which is detected unless one is given.

    A folder or a list of paths gives one report with all their findings. Raises `RunwireError` if
    the source cannot be read, its format cannot be told, or the catalog is broken.
    """
    options = Options(
        events_only=events_only,
        one_way=one_way,
        one_response=one_response,
        ignore=as_names(ignore),
        require=as_names(require),
        every_occurrence=every_occurrence,
        max_line_bytes=max_line_bytes,
    )
    loaded = None if catalog is None else load_catalog(catalog)
    reports = [check_stream(each, loaded, options) for each in folders.streams_of(source, loaded)]
    name = sources.name_of(source)
    return reports[0] if [each.path for each in reports] == [name] else _merged(name, reports)


def check_stream(
    source: Source,
    catalog: Catalog | None,
    options: Options,
    on_progress: Callable[[int], None] | None = None,
    executor: "Executor | None" = None,
) -> Report:
    """With an executor, the source is the path of a file, and workers share the work on it."""
    limit = options.max_line_bytes
    lookahead = None
    if executor:
        from runwire.validation.lookahead import Lookahead

        lookahead = Lookahead(executor, sources.name_of(source), on_progress)
        on_progress = lookahead.advance
    with open_stream(source, catalog, max_line_bytes=limit, on_progress=on_progress) as stream:
        checker = StreamChecker(
            stream.path, stream.router, options, is_live=sources.is_pipe(source)
        )
        for item in stream.items(partial(checker.fast_path, lookahead=lookahead)):
            checker.feed(item)
    checker.finish()
    return checker.report()


def follow_stream(
    source: Source,
    catalog: Catalog | None,
    options: Options,
    on_finding: Callable[[Finding], None],
    *,
    until_end: bool = False,
    on_notice: Callable[[str], object],
) -> Report:
    """Check a growing file until Ctrl+C or, with `until_end`, until every run in it has ended."""
    pending: deque[Finding] = deque()

    def pass_on() -> None:
        """Only between two items, as whoever sees a finding may stop us at once."""
        while pending:
            on_finding(pending.popleft())

    checker = StreamChecker(sources.name_of(source), None, options, pending.append)
    interruptions = []
    try:
        with open_stream(
            source,
            catalog,
            follow=on_notice,
            until_interrupted=lambda: interruptions.append(True),
            max_line_bytes=options.max_line_bytes,
        ) as stream:
            if stream.router and until_end:
                refuse_endless(stream.router.format)
            checker = StreamChecker(
                stream.path, stream.router, options, pending.append, is_live=sources.is_pipe(source)
            )
            last_heard = time.monotonic()
            for item in stream.items(checker.fast_path):
                checker.feed(item)
                pass_on()
                if not stream.is_at_rest(item):
                    last_heard = time.monotonic()
                elif until_end:
                    is_quiet = time.monotonic() - last_heard > _QUIET_SECONDS
                    if checker.all_ended or (is_quiet and checker.all_complete):
                        break
    except KeyboardInterrupt:
        interruptions.append(True)
    if until_end and not checker.all_complete:
        checker.demand_end()
        checker.interrupt()
    elif interruptions:
        checker.interrupt()
    else:
        checker.finish()
    pass_on()
    return checker.report()


def refuse_endless(format: Format) -> None:
    if not format.envelope.rules.can_end:
        raise RunwireError(
            f'cannot wait for the end: no kind of "{format.catalog.name}" ends a run'
        )


def _merged(path: str, reports: list[Report]) -> Report:
    formats = {(report.catalog, report.envelope) for report in reports}
    catalog, envelope = formats.pop() if len(formats) == 1 else (None, None)
    omitted: Counter[Severity] = Counter()
    for report in reports:
        omitted.update(report.omitted)
    events = sum(report.events for report in reports)
    findings = [finding for report in reports for finding in report]
    catalogs = tuple(dict.fromkeys(name for report in reports for name in report.catalogs))
    return Report(path, catalog, envelope, events, findings, dict(omitted), catalogs)
