from runwire.catalog import load_catalog
from runwire.text.escaping import printable
from runwire.text.wording import counted, shorten
from runwire_cli.arguments import add_catalog
from runwire_cli.parsing import Parser, at_least
from runwire_generator.conformance import cases, runner

SHOWN_FAILURES = 10
USAGE = "[OPTIONS] CATALOG -- COMMAND..."
EPILOG = """\
example:
  runwire conformance events.schema.json -- python adapter.py

Exits with 1 if a case fails.
"""


def add_arguments(parser: Parser) -> None:
    add_catalog(parser)
    parser.add_operand(
        "command", nargs="+", metavar="COMMAND", help="The decoder, with its arguments."
    )
    parser.add_argument(
        "--timeout",
        type=at_least(0.1, float),
        default=30,
        metavar="SECONDS",
        help="Time allowed for all the cases. Default: %(default)s.",
    )
    parser.add_argument(
        "--all", dest="every_failure", action="store_true", help="List every failure."
    )


def run(catalog: str, command: list[str], timeout: float, every_failure: bool) -> int:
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
    return int(bool(failures))
