import os
import stat
import sys

from runwire.errors import NoAnswer
from runwire_cli.arguments import (
    add_catalog_option,
    add_newest,
    add_streams,
    loaded,
    streams_or_newest,
)
from runwire_cli.parsing import Parser
from runwire_cli.terminal import BadLines, complain, printable_lines

_RUNNERS = ("GITHUB_ACTIONS", "TF_BUILD", "TEAMCITY_VERSION")
"""Set by the CI systems that obey commands in a log."""
USAGE = "[OPTIONS] [PATH...]"
EPILOG = """\
examples:
  runwire answer run.jsonl > answer.md
  runwire answer --local

Exits with 1 if there is no answer, or on a damaged line.
"""


def add_arguments(parser: Parser) -> None:
    add_streams(parser)
    add_newest(parser)
    add_catalog_option(parser)
    parser.add_argument(
        "--raw", action="store_true", help="Escape nothing, even on a terminal or in a CI log."
    )


def run(paths: list[str], local: bool, catalog: str | None, raw: bool, max_line_bytes: int) -> int:
    from runwire.agents.trace.answers import last_answer

    bad_lines = BadLines()
    named = loaded(catalog)
    groups = streams_or_newest(paths, local, named)
    try:
        answer = last_answer(groups, named, bad_lines, max_line_bytes)
    except NoAnswer as why:
        complain(why)
        return 1
    answer += "" if answer.endswith("\n") else "\n"
    if raw or not _may_obey_text():
        sys.stdout.buffer.write(answer.encode())
    else:
        print(*printable_lines(answer), sep="\n")
    return int(bad_lines.count > 0)


def _may_obey_text() -> bool:
    is_file = stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    return sys.stdout.isatty() or (not is_file and any(map(os.environ.get, _RUNNERS)))
