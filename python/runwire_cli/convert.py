import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from runwire_cli.arguments import CatalogOption, LocalOption, StreamArguments, streams
from runwire_cli.output import refuse_own_input, write_privately
from runwire_cli.terminal import BadLines


def run(
    paths: StreamArguments = None,
    to: Annotated[
        Literal["runtime-events", "cloudevents", "lean", "otlp"],
        typer.Option(help="The format to write."),
    ] = "runtime-events",
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write here instead of to standard output.")
    ] = None,
    content: Annotated[
        bool, typer.Option("--content", help="Put prompts, arguments and results into traces.")
    ] = False,
    local: LocalOption = False,
    catalog: CatalogOption = None,
) -> None:
    """Convert streams to a format that all agents share, or to OpenTelemetry traces."""
    from runwire.export import convert_files

    files = streams(paths, local)
    refuse_own_input(files, out)
    bad_lines = BadLines()
    lines = convert_files(files, to, catalog, bad_lines, content)
    if out is None:
        is_live = not all(Path(file).is_file() for file in files)
        for line in lines:
            sys.stdout.buffer.write(line)
            if is_live:
                sys.stdout.buffer.flush()
    else:
        write_privately(out, lines)
    raise typer.Exit(int(bad_lines.count > 0))
