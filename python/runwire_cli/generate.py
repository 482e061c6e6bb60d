import sys
from pathlib import Path
from typing import Annotated

import typer

from runwire.catalog.files import locate
from runwire.errors import RunwireError
from runwire.wording import counted, printable
from runwire_generator import jobs, output
from runwire_generator.targets import Language


def run(
    catalog: Annotated[
        str | None,
        typer.Argument(
            metavar="[CATALOG]", help="A built-in catalog's name, a schema, or a folder."
        ),
    ] = None,
    lang: Annotated[Language | None, typer.Option(help="The target language.")] = None,
    out: Annotated[str | None, typer.Option(metavar="DIR", help="The package's folder.")] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing, and exit with 1 unless all is current.")
    ] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail where a type would be plain JSON.")
    ] = False,
) -> None:
    """Generate bindings. Without arguments, run the targets that the project lists."""
    if catalog and lang and out:
        locate(catalog)  # Fails with a suggestion for a misspelt name.
        apply([jobs.render(jobs.Target(lang, out, catalog), Path(), strict=strict)], check)
    elif catalog or lang or out:
        raise RunwireError("give CATALOG, --lang and --out together, or none of them")
    else:
        apply(jobs.project_outputs(Path(), strict=strict), check)


def apply(outputs: list[output.Output], check: bool) -> None:
    for note in dict.fromkeys(note for each in outputs for note in each.notes):
        print(printable(f"note: {note}"), file=sys.stderr)
    total = counted(sum(len(each.files) for each in outputs), "generated file")
    if not check:
        changes = output.write(outputs)
        for path, state in changes.items():
            print(printable(f"{'removed' if state == 'left over' else 'wrote'} {path}"))
    else:
        changes = {path: state for each in outputs for path, state in each.differences().items()}
        for path, state in changes.items():
            print(printable(f"{path}: {state}"))
        if changes:
            print("Run the same command without --check to bring them up to date.")
            raise typer.Exit(1)
    if not changes:
        print(f"Up to date: {total}")
