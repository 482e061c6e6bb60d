from typing import Annotated

import typer

from runwire.catalog import load_catalog
from runwire.wording import counted, printable, shorten
from runwire_cli.arguments import CatalogArgument
from runwire_generator.conformance import cases, runner

SHOWN_FAILURES = 10


def run(
    catalog: CatalogArgument,
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="The decoder.")],
    timeout: Annotated[
        float, typer.Option(min=0.1, metavar="SECONDS", help="Time allowed for all the cases.")
    ] = 30,
    every_failure: Annotated[bool, typer.Option("--all", help="List every failure.")] = False,
) -> None:
    """Test a decoder, written in any language."""
    derived = cases.cases(load_catalog(catalog))
    passed, failures = runner.run(command, derived, timeout)
    shown = failures if every_failure else failures[:SHOWN_FAILURES]
    for case, problem in shown:
        print(printable(f"FAIL {case.name}: {problem}" if case else f"FAIL {problem}"))
        if case:
            print(f"     {printable(case.line if every_failure else shorten(case.line, 300))}")
    if len(shown) < len(failures):
        print(f"... and {counted(len(failures) - len(shown), 'more failure')}; --all lists them")
    print(f"{passed:,} of {counted(len(derived), 'case')} passed")
    raise typer.Exit(int(bool(failures)))
