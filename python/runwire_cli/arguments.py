"""Arguments that several commands take."""

import sys

from runwire.errors import RunwireError
from runwire.input import sources
from runwire_cli.parsing import Parser, at_least


def add_catalog(parser: Parser, nargs: str | None = None) -> None:
    parser.add_operand(
        "catalog",
        nargs=nargs,
        metavar="CATALOG",
        help="A built-in catalog's name, a schema, or a folder.",
    )


def add_catalog_option(parser: Parser, *, takes_any: bool = False) -> None:
    """Only the events of a built-in catalog have a meaning that can be summed up."""
    others = "a schema (FILE[#/pointer]), or a folder" if takes_any else "or a folder with a copy"
    parser.add_argument("--catalog", help=f"Instead of detecting one: a built-in name, {others}.")


def add_streams(parser: Parser) -> None:
    parser.add_operand(
        "paths",
        nargs="*",
        default=[],
        metavar="PATH",
        help="Files, folders, gzip or zstd files, or - for standard input.",
    )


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


def streams_or_newest(paths: list[str] | None, newest: bool) -> list[list[str]]:
    """Return the files of each path, or those of the newest session."""
    if not newest:
        return [streams([path]) for path in paths] if paths else [streams(None)]
    if paths:
        raise RunwireError("--local takes no path")
    from runwire.runs.newest import NewestSession

    return [NewestSession().files()]


def streams(paths: list[str] | None, local: bool = False) -> list[str]:
    """Return the files that the paths stand for, or standard input if it is a pipe."""
    if local:
        return [*(streams(paths) if paths else ()), *sources.local()]
    if not paths and (sys.stdin is None or sys.stdin.isatty()):
        raise RunwireError("no input: name a file or a folder, or pipe a stream in")
    return [str(source) for source in sources.expand(paths or [sources.STDIN])]
