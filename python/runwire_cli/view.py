from functools import partial
from pathlib import Path

from runwire.errors import RunwireError
from runwire_cli.arguments import (
    add_catalog_option,
    add_force,
    add_newest,
    add_prices,
    add_streams,
    loaded,
    streams_or_newest,
)
from runwire_cli.parsing import Parser
from runwire_cli.pipes import write_from
from runwire_cli.terminal import BadLines

USAGE = "[OPTIONS] [PATH...] --out FILE"
EPILOG = """\
examples:
  runwire view run.jsonl --out run.html
  runwire view --local --out session.html

Exits with 1 on a damaged line.
"""


def add_arguments(parser: Parser) -> None:
    add_streams(parser)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="The HTML file to write."
    )
    add_force(parser)
    add_newest(parser)
    add_catalog_option(parser)
    add_prices(parser)


def run(
    paths: list[str],
    out: Path,
    force: bool,
    local: bool,
    catalog: str | None,
    prices: str | None,
    model: str | None,
    max_line_bytes: int,
) -> int:
    from runwire.agents.export.page import is_page, render
    from runwire.agents.usage.prices import prices_of

    named = loaded(catalog)
    files = [file for group in streams_or_newest(paths, local, named) for file in group]
    # `--out *.jsonl` is a slip even where the first file is empty, or a converted one.
    if out.name.endswith((".jsonl", ".ndjson", ".json")) and not force:
        raise RunwireError(
            f"{out}: is named as a stream; write to a file such as run.html, or insist with --force"
        )
    bad_lines = BadLines()
    page = partial(
        render,
        catalog=named,
        on_error=bad_lines,
        max_line_bytes=max_line_bytes,
        prices=prices_of(prices, model),
    )
    stop = write_from(files, page, out, force=force, is_ours=is_page)
    return stop.exit_code(otherwise=int(bad_lines.count > 0))
