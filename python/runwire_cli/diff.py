from typing import Annotated, Literal

import typer

from runwire.catalog import load_catalog
from runwire.errors import RunwireError
from runwire.wording import listed, suggestion
from runwire_cli.terminal import complain, print_json


def run(
    catalogs: Annotated[
        list[str],
        typer.Argument(metavar="[OLD] NEW", help="Built-in catalogs' names, schemas, or folders."),
    ],
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="GIT_REF", help="Take OLD from this revision of NEW. Repeatable."),
    ] = None,
    allow: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Approve an intended break. Repeatable.")
    ] = None,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="BREAKS",
            help="The breaks that count. Default: old-streams,old-readers,bindings.",
        ),
    ] = None,
    lenient_readers: Annotated[
        bool,
        typer.Option("--lenient-readers", help="Judge as if readers ignored unknown fields."),
    ] = False,
    format: Annotated[
        Literal["text", "json", "markdown", "github"],
        typer.Option(help="How to print the changes."),
    ] = "text",
) -> None:
    """List what changed in a catalog, and whom each change breaks."""
    from runwire_generator.diff import diff, merged, reports
    from runwire_generator.diff.git import catalog_at

    if len(catalogs) != (1 if against else 2):
        raise RunwireError("give two catalogs, or one and --against GIT_REF")
    gate = reports.Gate(_breaks(fail_on), frozenset(allow or ()))
    new = load_catalog(catalogs[-1])
    if against:
        olds = {revision: catalog_at(new, revision) for revision in against}
        for revision in (revision for revision, old in olds.items() if old is None):
            complain(f"{catalogs[0]} does not exist at {revision}, so all of it is new")
        changes = merged(
            {r: diff(old, new, lenient_readers=lenient_readers) for r, old in olds.items()}
        )
        for change in changes if len(olds) == 1 else ():
            change.against.clear()
    else:
        changes = diff(load_catalog(catalogs[0]), new, lenient_readers=lenient_readers)
    if format == "json":
        print_json(reports.as_json(changes, gate))
    elif format == "markdown":
        print(*reports.as_markdown(changes, f"{new.name} {new.version}".strip()), sep="\n")
    elif format == "github":
        print(*reports.as_annotations(changes, gate, new), sep="\n")
    else:
        print(*reports.as_text(changes, gate), sep="\n")
    ids = [change.id for change in changes]
    for unused in sorted(gate.allowed.difference(ids)):
        complain(f"--allow {unused} matches no change{suggestion(unused, ids)}")
    raise typer.Exit(int(any(map(gate.fails, changes))))


def _breaks(given: list[str] | None) -> frozenset[str]:
    from runwire_generator.diff.changes import BREAKS

    names = [name.strip() for each in given or BREAKS for name in each.split(",")]
    for name in names:
        if name not in BREAKS:
            raise RunwireError(f'--fail-on: "{name}" is no break; give {listed(BREAKS)}')
    return frozenset(names)
