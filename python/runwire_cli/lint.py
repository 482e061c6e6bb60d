from collections import defaultdict
from typing import Annotated

import typer

from runwire.catalog.files import Files, locate
from runwire.wording import counted, printable


def run(
    catalogs: Annotated[
        list[str],
        typer.Argument(metavar="CATALOG...", help="Built-in catalogs' names, schemas, or folders."),
    ],
    every_omission: Annotated[
        bool, typer.Option("--all", help="List each missing description and example too.")
    ] = False,
) -> None:
    """Check catalogs for mistakes and omissions."""
    from runwire_generator.lint import LINTS, OMISSIONS, lint

    lines: dict[str, list[str]] = defaultdict(list)
    for name, location in [(name, locate(name)) for name in catalogs]:
        files = Files(location.folder, location.file)
        for origin, rule, message in lint(name):
            lines[rule].append(printable(f"{files.place(origin)}: {rule}: {message}"))
    for rule in (rule for rule in LINTS if rule in lines):
        first, *others = lines[rule]
        if rule in OMISSIONS and others and not every_omission:
            print(f"{first}; {len(others) + 1:,} like this in all, which --all lists")
        else:
            print(first, *others, sep="\n")
    count = sum(map(len, lines.values()))
    omitted = sum(len(lines.get(rule, ())) for rule in OMISSIONS)
    found = counted(count, "problem") if count else "no problems"
    found += f", {omitted:,} of them only omissions" if 0 < omitted < count else ""
    print(f"Checked {counted(len(catalogs), 'catalog')}: {found}")
    raise typer.Exit(int(count > 0))
