from pathlib import Path

from runwire.catalog import load_catalog
from runwire.errors import RunwireError
from runwire.text.escaping import printable
from runwire.text.wording import counted
from runwire_cli.arguments import add_streams, streams
from runwire_cli.parsing import Parser
from runwire_cli.terminal import BadLines

USAGE = "[OPTIONS] [PATH...] --out PATH"
EPILOG = """\
examples:
  runwire infer logs/ --out events
  runwire infer new.jsonl --extend events --out events

Exits with 1 if it left out a bad line.
"""


def add_arguments(parser: Parser) -> None:
    add_streams(parser)
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="PATH",
        help="A new folder or file, or the one to extend.",
    )
    parser.add_argument("--extend", metavar="CATALOG", help="Add to this catalog instead.")
    parser.add_argument(
        "--values", action="store_true", help="With --extend, also add new values of open enums."
    )
    parser.add_argument(
        "--kind-field", metavar="NAME", help="The top-level field that holds the kind."
    )
    parser.add_argument(
        "--payload-field", metavar="NAME", help="The field that holds the payload; '' for none."
    )


def run(
    paths: list[str],
    out: Path,
    extend: str | None,
    values: bool,
    kind_field: str | None,
    payload_field: str | None,
    max_line_bytes: int,
) -> int:
    from runwire_generator import infer

    if extend and (kind_field or payload_field):
        raise RunwireError("--kind-field and --payload-field do not go with --extend")
    if values and not extend:
        raise RunwireError("--values needs --extend: a draft has no open enums")
    bad_lines = BadLines()
    catalog = load_catalog(extend) if extend else None
    files = streams(paths, catalog, takes_any_format=not extend)
    if catalog:
        written = infer.extend(
            catalog, files, out, bad_lines, values=values, max_line_bytes=max_line_bytes
        )
    else:
        written = infer.draft(files, out, bad_lines, kind_field, payload_field, max_line_bytes)
    for path in written:
        print(printable(f"wrote {path}"))
    if not written:
        print("The streams add nothing to the catalog.")
    if bad_lines.count:
        print(f"Left out {counted(bad_lines.count, 'bad line')}.")
    return int(bad_lines.count > 0)
