from typing import Annotated

import typer

from runwire.catalog.files import find_folder, located
from runwire.wording import counted, printable


def run(
    catalogs: Annotated[
        list[str],
        typer.Argument(metavar="CATALOG...", help="Built-in catalogs' names, or folders."),
    ],
) -> None:
    """Check catalogs for mistakes and omissions."""
    from runwire_generator.lint import lint

    count = 0
    for folder in [find_folder(catalog) for catalog in catalogs]:
        for origin, rule, message in lint(folder):
            count += 1
            print(printable(f"{located(folder, origin)}: {rule}: {message}"))
    found = counted(count, "problem") if count else "no problems"
    print(f"Checked {counted(len(catalogs), 'catalog')}: {found}")
    raise typer.Exit(int(count > 0))
