from pathlib import Path
from typing import Annotated

import typer

from runwire.catalog import load_catalog
from runwire.errors import RunwireError
from runwire.wording import counted, printable
from runwire_cli.arguments import StreamArguments, streams
from runwire_cli.terminal import BadLines


def run(
    out: Annotated[
        Path, typer.Option(metavar="PATH", help="A new folder or file, or the one to extend.")
    ],
    paths: StreamArguments = None,
    extend: Annotated[
        str | None, typer.Option(metavar="CATALOG", help="Add to this catalog instead.")
    ] = None,
    values: Annotated[
        bool, typer.Option("--values", help="With --extend, also add new values of open enums.")
    ] = False,
    kind_field: Annotated[
        str | None, typer.Option(metavar="NAME", help="The top-level field that holds the kind.")
    ] = None,
    payload_field: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The field that holds the payload; '' for none."),
    ] = None,
) -> None:
    """Draft a catalog from streams, or extend one."""
    from runwire_generator import infer

    if extend and (kind_field or payload_field):
        raise RunwireError("--kind-field and --payload-field do not go with --extend")
    if values and not extend:
        raise RunwireError("--values needs --extend: a draft has no open enums")
    bad_lines = BadLines()
    if extend:
        written = infer.extend(load_catalog(extend), streams(paths), out, bad_lines, values=values)
    else:
        written = infer.draft(streams(paths), out, bad_lines, kind_field, payload_field)
    for path in written:
        print(printable(f"wrote {path}"))
    if not written:
        print("The streams add nothing to the catalog.")
    if bad_lines.count:
        print(f"Left out {counted(bad_lines.count, 'bad line')}.")
    raise typer.Exit(int(bad_lines.count > 0))
