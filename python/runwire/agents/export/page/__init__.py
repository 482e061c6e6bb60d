"""Writes runs as one HTML page, which loads nothing and in which a stream's text stays text."""

import base64
import hashlib
import io
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC
from pathlib import Path

import jinja2
from markupsafe import Markup

from runwire.agents.export.page import texts
from runwire.agents.export.page.run_section import RunSection
from runwire.agents.trace.traced_runs import RunTracer, TracedRun
from runwire.agents.usage import display
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.results import total
from runwire.catalog import Catalog
from runwire.errors import OnError
from runwire.input import sources
from runwire.input.sources import Source
from runwire.text.wording import counted
from runwire.validation.findings import Finding
from runwire.validation.options import Options
from runwire.validation.streams import check_stream

_FOLDER = Path(__file__).parent
_LONG = 400
"""From this many steps on, the browser parses them after it has shown the page."""


def render(
    files: Sequence[Source],
    catalog: Catalog | None,
    on_error: OnError | None,
    max_line_bytes: int,
    prices: Prices,
) -> Iterator[bytes]:
    tracer = RunTracer(catalog, on_error, max_line_bytes, prices)
    findings: list[Finding] = []
    for file in files:
        first, second = _twice(file)
        tracer.add(first)
        findings += check_stream(second, catalog, Options(max_line_bytes=max_line_bytes))
    traced_runs = list(tracer.traced_runs())
    runs = [RunSection(traced, number, prices) for number, traced in enumerate(traced_runs, 1)]
    _share_out(findings, traced_runs, runs)
    style, early_script = _asset("page.css", "transcript.css", "phone.css"), _asset("theme.js")
    script = _asset("places.js", "search.js", "list.js", "controls.js")
    pieces = _template().stream(
        runs=runs,
        total=total([run.summary for run in runs]),
        is_long=sum(len(run.transcript.rows) for run in runs) > _LONG,
        style=style,
        early_script=early_script,
        script=script,
        hash=_hash,
    )
    pieces.enable_buffering(1000)
    return map(str.encode, pieces)


def is_page(file: Path) -> bool:
    """Tell whether `render` wrote a file."""
    with file.open("rb") as page:
        head = page.read(1024)
    return (
        head.startswith(b"<!doctype html>") and b'<meta name="generator" content="runwire">' in head
    )


def _twice(source: Source) -> tuple[Source, Source]:
    """A pipe can be read only once."""
    if source != sources.STDIN and isinstance(source, str) and Path(source).is_file():
        return source, source
    with sources.opened(source) as file:
        content = (
            file.read() if isinstance(file, io.BufferedIOBase) else b"".join(sources.chunks(file))
        )
    first, second = io.BytesIO(content), io.BytesIO(content)
    first.name = second.name = sources.name_of(source)
    return first, second


def _share_out(
    findings: list[Finding], traced_runs: list[TracedRun], runs: list[RunSection]
) -> None:
    """Give each finding to the run that began last before it."""
    starts: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for index, traced in enumerate(traced_runs):
        for path, line in traced.places:
            starts[path].append((line, index))
    for each in starts.values():
        each.sort()
    for finding in findings:
        if places := starts.get(finding.path):
            at = bisect_right(places, finding.line, key=lambda place: place[0])
            runs[places[max(0, at - 1)][1]].findings.append(finding)


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        finalize=texts.visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(figure=display.figure, counted=counted)
    environment.filters.update(
        took=display.brief_duration,
        one_line=display.one_line,
        number="{:,}".format,
        utc=lambda time: f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S}",
        plain=texts.plain,
        markdown=texts.markdown,
        whole_markdown=texts.whole_markdown,
        stretches=texts.stretches,
    )
    return environment.get_template("page.html.j2")


def _asset(*names: str) -> Markup:
    return Markup("\n".join((_FOLDER / "assets" / name).read_text("utf-8") for name in names))


def _hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
