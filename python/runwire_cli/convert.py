import sys
from pathlib import Path
from typing import get_args

from runwire.errors import RunwireError
from runwire.export import Target, convert_files
from runwire_cli.arguments import add_catalog_option, add_local, add_streams, streams
from runwire_cli.output import refuse_own_input, write_privately
from runwire_cli.parsing import Parser
from runwire_cli.terminal import BadLines

_BUFFER_BYTES = 1 << 16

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
        "--out", type=Path, metavar="FILE", help="Write here instead of to standard output."
    )
    parser.add_argument(
        "--content", action="store_true", help="Put prompts, arguments and results into traces."
    )
    add_local(parser)
    add_catalog_option(parser, takes_any=True)


def run(
    paths: list[str], to: Target, out: Path | None, content: bool, local: bool, catalog: str | None
) -> int:
    if content and to != "otlp":
        raise RunwireError(f"--content is for --to otlp; {to} always has the events' text")
    files = streams(paths, local)
    refuse_own_input(files, out)
    bad_lines = BadLines()
    lines = convert_files(files, to, catalog, bad_lines, content)
    if out is None:
        is_live = not all(Path(file).is_file() for file in files)
        # Its own buffer, as PYTHONUNBUFFERED would otherwise cost a system call a line.
        with open(sys.stdout.fileno(), "wb", _BUFFER_BYTES, closefd=False) as output:
            for line in lines:
                output.write(line)
                if is_live:
                    output.flush()
    else:
        write_privately(out, lines)
    return int(bad_lines.count > 0)
