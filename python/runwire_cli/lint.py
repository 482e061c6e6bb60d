from typing import Annotated

import typer

from runwire.catalog.files import Files, locate
from runwire.wording import counted, printable


def run(
    catalogs: Annotated[
        list[str],
        typer.Argument(metavar="CATALOG...", help="Built-in catalogs' names, schemas, or folders."),
    ],
) -> None:
    """Check catalogs for mistakes and omissions."""
    from runwire_generator.lint import lint

    count = 0
    for name, location in [(name, locate(name)) for name in catalogs]:
        files = Files(location.folder, location.file)
        for origin, rule, message in lint(name):
            count += 1
            print(printable(f"{files.place(origin)}: {rule}: {message}"))
    found = counted(count, "problem") if count else "no problems"
    print(f"Checked {counted(len(catalogs), 'catalog')}: {found}")
    raise typer.Exit(int(count > 0))
