import os
import stat
import sys
from typing import Annotated

import typer

from runwire.errors import NoAnswer
from runwire_cli.arguments import CatalogOption, NewestOption, StreamArguments, streams_or_newest
from runwire_cli.terminal import BadLines, complain, printable_lines

_RUNNERS = ("GITHUB_ACTIONS", "TF_BUILD", "TEAMCITY_VERSION")
"""Set by the CI systems that obey commands in a log."""


def run(
    paths: StreamArguments = None,
    local: NewestOption = False,
    raw: Annotated[
        bool, typer.Option("--raw", help="Escape nothing, even on a terminal or in a CI log.")
    ] = False,
    catalog: CatalogOption = None,
) -> None:
    """Print the final answer of the last run."""
    from runwire.runs.answers import last_answer

    bad_lines = BadLines()
    try:
        answer = last_answer(streams_or_newest(paths, local), catalog, bad_lines)
    except NoAnswer as why:
        complain(why)
        raise typer.Exit(1) from None
    answer += "" if answer.endswith("\n") else "\n"
    if raw or not _may_obey_text():
        sys.stdout.buffer.write(answer.encode())
    else:
        print(*printable_lines(answer), sep="\n")
    raise typer.Exit(int(bad_lines.count > 0))


def _may_obey_text() -> bool:
    is_file = stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    return sys.stdout.isatty() or (not is_file and any(map(os.environ.get, _RUNNERS)))
