"""Validates one source: opens it, detects its format, and feeds a checker."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from runwire.catalog import Catalog, CatalogLike, load_catalog
from runwire.catalog.model import Severity
from runwire.errors import RunwireError
from runwire.lines import framing, sources
from runwire.lines.detection import Format, detect
from runwire.lines.sources import Source
from runwire.validation.checker import Checker, LineChecker, Options
from runwire.validation.findings import Finding, Report


def validate(
    source: Source,
    catalog: CatalogLike | None = None,
    *,
    events_only: bool = False,
    ignore: Iterable[str] = (),
    require: Iterable[str] = (),
    every_occurrence: bool = False,
    max_line_bytes: int = framing.MAX_LINE_BYTES,
) -> Report:
    """Check a stream against a catalog, which is detected unless one is given.

    A folder gives one report with the findings of all its streams. Raises `RunwireError` if the
    source cannot be read, its format cannot be told, or the catalog is broken.
    """
    options = Options(
        events_only=events_only,
        ignore=(ignore,) if isinstance(ignore, str) else tuple(ignore),
        require=(require,) if isinstance(require, str) else tuple(require),
        every_occurrence=every_occurrence,
        max_line_bytes=max_line_bytes,
    )
    loaded = None if catalog is None else load_catalog(catalog)
    found = sources.expand([source])
    reports = [check_stream(each, loaded, options) for each in found]
    return reports[0] if found == [source] else _merged(sources.name_of(source), reports)


def check_stream(
    source: Source,
    catalog: Catalog | None,
    options: Options,
    on_progress: Callable[[int], None] | None = None,
) -> Report:
    path = sources.name_of(source)
    with closing(sources.chunks(source, on_progress=on_progress)) as chunks:
        format, blocks = detect(path, framing.blocks(chunks, options.max_line_bytes), catalog)
        checker = Checker(path, format, options) if format else LineChecker(path, options)
        for block in blocks:
            checker.feed(block)
    checker.finish()
    return checker.report()


def follow_stream(
    source: Source,
    catalog: Catalog | None,
    options: Options,
    on_finding: Callable[[Finding], None],
    *,
    until_end: bool = False,
) -> Report:
    """Check a growing file until Ctrl+C or, with `until_end`, until every run in it has ended."""
    path = sources.name_of(source)
    checker = LineChecker(path, options, on_finding)
    was_interrupted = False

    def until_interrupted(blocks: Iterator[bytes]) -> Iterator[bytes]:
        """End the input instead, so that lines which detection has held back are still judged."""
        nonlocal was_interrupted
        try:
            yield from blocks
        except KeyboardInterrupt:
            was_interrupted = True

    try:
        with closing(sources.chunks(source, follow=True)) as chunks:
            live = until_interrupted(framing.blocks(chunks, options.max_line_bytes))
            format, blocks = detect(path, live, catalog)
            if format:
                if until_end:
                    refuse_endless(format)
                checker = Checker(path, format, options, on_finding)
            for block in blocks:
                checker.feed(block)
                if not block:
                    checker.pause()
                    if until_end and checker.all_ended:
                        break
    except KeyboardInterrupt:
        was_interrupted = True
    if was_interrupted:
        checker.interrupt()
    else:
        checker.finish()
    return checker.report()


def refuse_endless(format: Format) -> None:
    if not format.envelope.rules.lifecycle.end:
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
    return Report(path, catalog, envelope, events, findings, dict(omitted))
