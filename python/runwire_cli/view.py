from pathlib import Path

from runwire.catalog import load_catalog
from runwire.errors import RunwireError
from runwire_cli.arguments import add_catalog_option, add_newest, add_streams, streams_or_newest
from runwire_cli.output import refuse_own_input, write_privately
from runwire_cli.parsing import Parser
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
    add_newest(parser)
    add_catalog_option(parser)


def run(paths: list[str], out: Path, local: bool, catalog: str | None) -> int:
    from runwire.export.page import render

    files = [file for group in streams_or_newest(paths, local) for file in group]
    refuse_own_input(files, out)
    if out.name.endswith((".jsonl", ".ndjson", ".json")):  # As `--out *.jsonl` would have it.
        raise RunwireError(f"{out}: is named as a stream; write to a file such as run.html")
    loaded = None if catalog is None else load_catalog(catalog)
    bad_lines = BadLines()
    write_privately(out, render(files, loaded, bad_lines))
    return int(bad_lines.count > 0)
