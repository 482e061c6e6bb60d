from pathlib import Path
from typing import Annotated

import typer

from runwire.catalog import load_catalog
from runwire.errors import RunwireError
from runwire_cli.arguments import CatalogOption, NewestOption, StreamArguments, streams_or_newest
from runwire_cli.output import refuse_own_input, write_privately
from runwire_cli.terminal import BadLines


def run(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The HTML file to write.")],
    paths: StreamArguments = None,
    local: NewestOption = False,
    catalog: CatalogOption = None,
) -> None:
    """Write runs as one HTML page: outcome, answer, timeline and transcript."""
    from runwire.export.page import render

    files = [file for group in streams_or_newest(paths, local) for file in group]
    refuse_own_input(files, out)
    if out.name.endswith((".jsonl", ".ndjson", ".json")):  # As `--out *.jsonl` would have it.
        raise RunwireError(f"{out}: is named as a stream; write to a file such as run.html")
    loaded = None if catalog is None else load_catalog(catalog)
    bad_lines = BadLines()
    write_privately(out, render(files, loaded, bad_lines))
    raise typer.Exit(int(bad_lines.count > 0))
