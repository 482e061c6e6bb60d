from typing import Annotated, Literal

import typer

from runwire.catalog import load_catalog
from runwire.errors import RunwireError
from runwire.wording import suggestion
from runwire_cli.terminal import complain, print_json


def run(
    catalogs: Annotated[
        list[str],
        typer.Argument(metavar="[OLD] NEW", help="Built-in catalogs' names, schemas, or folders."),
    ],
    against: Annotated[
        str | None, typer.Option(metavar="GIT_REF", help="Take OLD from this revision of NEW.")
    ] = None,
    allow: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Approve an intended break. Repeatable.")
    ] = None,
    format: Annotated[
        Literal["text", "json", "markdown"], typer.Option(help="How to print the changes.")
    ] = "text",
) -> None:
    """List what changed in a catalog, and whom each change breaks."""
    from runwire_generator.diff import diff, reports
    from runwire_generator.diff.git import catalog_at

    if len(catalogs) != (1 if against else 2):
        raise RunwireError("give two catalogs, or one and --against GIT_REF")
    new = load_catalog(catalogs[-1])
    old = catalog_at(new, against) if against else load_catalog(catalogs[0])
    changes, allowed = diff(old, new), set(allow or ())
    if format == "json":
        print_json(reports.as_json(changes, allowed))
    elif format == "markdown":
        print(*reports.as_markdown(changes, f"{new.name} {new.version}".strip()), sep="\n")
    else:
        print(*reports.as_text(changes, allowed), sep="\n")
    ids = [change.id for change in changes]
    for unused in sorted(allowed.difference(ids)):
        complain(f"--allow {unused} matches no change{suggestion(unused, ids)}")
    raise typer.Exit(int(any(change.breaks and change.id not in allowed for change in changes)))
