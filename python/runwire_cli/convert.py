from functools import partial
from pathlib import Path
from typing import get_args

from runwire.agents.export import Target, convert_files, is_converted
from runwire.agents.usage.prices import prices_of
from runwire.errors import RunwireError
from runwire_cli.arguments import (
    add_catalog_option,
    add_force,
    add_local,
    add_prices,
    add_streams,
    loaded,
    streams,
)
from runwire_cli.memory import collect_seldom
from runwire_cli.output import STDOUT
from runwire_cli.parsing import Parser
from runwire_cli.pipes import write_from
from runwire_cli.terminal import BadLines

USAGE = "[OPTIONS] [PATH...]"
EPILOG = """\
examples:
  runwire convert run.jsonl --out common.jsonl
  runwire convert logs/ --to otlp --content

Exits with 1 on a damaged line, or an event that breaks its schema.
"""


def add_arguments(parser: Parser) -> None:
    add_streams(parser)
    parser.add_choice(
        "--to",
        get_args(Target),
        default="runtime-events",
        metavar="FORMAT",
        help="The format to write: runtime-events (default), cloudevents, lean or otlp.",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=STDOUT,
        metavar="FILE",
        help="Write here instead of to standard output.",
    )
    add_force(parser)
    parser.add_argument(
        "--content", action="store_true", help="Put prompts, arguments and results into traces."
    )
    add_prices(parser)
    add_local(parser)
    add_catalog_option(parser, takes_any=True)


def run(
    paths: list[str],
    to: Target,
    out: Path,
    force: bool,
    content: bool,
    prices: str | None,
    model: str | None,
    local: bool,
    catalog: str | None,
    max_line_bytes: int,
) -> int:
    if content and to != "otlp":
        raise RunwireError(f"--content is for --to otlp; {to} always has the events' text")
    collect_seldom()
    named = loaded(catalog)
    files = streams(paths, named, local=local)
    bad_lines = BadLines()
    convert = partial(
        convert_files,
        to=to,
        catalog=named,
        on_error=bad_lines,
        content=content,
        max_line_bytes=max_line_bytes,
        prices=prices_of(prices, model),
    )
    stop = write_from(files, convert, out, force=force, is_ours=is_converted)
    return stop.exit_code(otherwise=int(bad_lines.count > 0))
