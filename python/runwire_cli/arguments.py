"""Arguments that several commands take."""

import sys

from runwire.catalog import Catalog, load_catalog
from runwire.errors import RunwireError
from runwire.input.blocks import MAX_LINE_BYTES
from runwire.input.folders import Search
from runwire.input.sources import STDIN
from runwire_cli.parsing import Parser, at_least


def add_catalog(parser: Parser, nargs: str | None = None) -> None:
    parser.add_operand(
        "catalog",
        nargs=nargs,
        metavar="CATALOG",
        help="A built-in catalog's name, a schema, or a folder.",
    )


def add_catalog_option(parser: Parser, *, takes_any: bool = False) -> None:
    """Without `takes_any`, the command has to know what the events mean."""
    others = "or a folder with facts or with a copy of a built-in"
    if takes_any:
        others = "a schema (FILE[#/pointer]), or a folder"
    parser.add_argument("--catalog", help=f"Instead of detecting one: a built-in name, {others}.")


def add_streams(parser: Parser) -> None:
    parser.add_operand(
        "paths",
        nargs="*",
        default=[],
        metavar="PATH",
        help="Files, folders, gzip or zstd files, or - for standard input.",
    )
    add_max_line_bytes(parser)


def add_max_line_bytes(parser: Parser) -> None:
    parser.add_argument(
        "--max-line-bytes",
        type=at_least(1, int),
        default=MAX_LINE_BYTES,
        metavar="N",
        help="Refuse longer lines. Default: %(default)s.",
    )


def add_force(parser: Parser) -> None:
    parser.add_argument(
        "--force", action="store_true", help="Replace even a stream that runwire did not make."
    )


def add_prices(parser: Parser) -> None:
    parser.add_argument("--prices", metavar="FILE", help="Your own rates and aliases of models.")
    parser.add_argument("--model", metavar="NAME", help="The model of a stream that names none.")


def add_jobs(parser: Parser) -> None:
    parser.add_argument(
        "--jobs",
        type=at_least(1, int),
        metavar="N",
        help="Processes for a large input. Default: one per core.",
    )


def add_local(parser: Parser) -> None:
    parser.add_argument(
        "--local", action="store_true", help="Read the session logs of this user's agents."
    )


def add_newest(parser: Parser) -> None:
    parser.add_argument(
        "--local", action="store_true", help="Read the newest session of this user's agents."
    )


def loaded(catalog: str | None) -> Catalog | None:
    return None if catalog is None else load_catalog(catalog)


def streams_or_newest(paths: list[str], newest: bool, catalog: Catalog | None) -> list[list[str]]:
    """Return the files of each path, or those of the newest session."""
    if newest and paths:
        raise RunwireError("--local takes no path")
    if newest:
        from runwire.agents.trace.newest import NewestSession

        return [NewestSession().files()]
    search = Search(catalog)
    groups = [search.expand([path]) for path in paths or [piped_input()]]
    search.warn()
    return groups


def streams(
    paths: list[str],
    catalog: Catalog | None,
    *,
    local: bool = False,
    takes_any_format: bool = False,
) -> list[str]:
    """Return the files that the paths stand for, or standard input if it is a pipe."""
    search = Search(catalog, takes_any_format=takes_any_format)
    files = search.expand(paths if paths or local else [piped_input()])
    if local:
        files += search.local()
    search.warn()
    return files


def piped_input() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        raise RunwireError("no input: name a file or a folder, or pipe a stream in")
    return STDIN
