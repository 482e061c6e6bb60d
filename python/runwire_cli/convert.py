import os
import stat
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer

from runwire.catalog import load_catalog
from runwire.errors import RunwireError
from runwire.input.sources import STDIN
from runwire.paths import resolved
from runwire_cli.arguments import CatalogOption, streams
from runwire_cli.terminal import BadLines


def run(
    path: Annotated[
        str | None,
        typer.Argument(metavar="[PATH]", help="A file, a folder, or - for standard input."),
    ] = None,
    to: Annotated[
        Literal["runtime-events", "cloudevents", "lean"], typer.Option(help="The format to write.")
    ] = "runtime-events",
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write here instead of to standard output.")
    ] = None,
    catalog: CatalogOption = None,
) -> None:
    """Convert a stream to a format that all agents share."""
    from runwire.export import convert

    files = streams([path] if path else None)
    _refuse_own_input(files, out)
    loaded = None if catalog is None else load_catalog(catalog)
    bad_lines = BadLines()
    lines = convert(path or STDIN, to, loaded, on_error=bad_lines)
    if out is None:
        is_live = not all(Path(file).is_file() for file in files)
        for line in lines:
            sys.stdout.buffer.write(line)
            if is_live:
                sys.stdout.buffer.flush()
    else:
        _write_privately(out, lines)
    raise typer.Exit(int(bad_lines.count > 0))


def _refuse_own_input(files: list[str], out: Path | None) -> None:
    if out is not None and not out.is_file():
        return
    target = out.stat() if out else os.fstat(sys.stdout.fileno())
    for file in files:
        source = os.fstat(sys.stdin.fileno()) if file == STDIN else Path(file).stat()
        if stat.S_ISREG(target.st_mode) and os.path.samestat(source, target):
            raise RunwireError(f"{out or 'standard output'}: is the input; write to another file")


def _write_privately(out: Path, lines: Iterable[bytes]) -> None:
    """Replace a file once its new content is whole. A temporary file is for its owner alone."""
    if out.exists() and not out.is_file():
        with out.open("wb") as device:
            device.writelines(lines)
        return
    out = resolved(out)
    if not out.parent.is_dir():
        raise RunwireError(f"{out.parent}: no such folder")
    descriptor, name = tempfile.mkstemp(dir=out.parent, prefix=f".{out.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.writelines(lines)
        Path(name).replace(out)
    finally:
        Path(name).unlink(missing_ok=True)
