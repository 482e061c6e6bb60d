from collections.abc import Callable, Sequence

from runwire.catalog import Catalog, load_catalog
from runwire.text.escaping import printable
from runwire.text.wording import counted, shorten
from runwire_cli.arguments import add_catalog
from runwire_cli.parsing import Parser, at_least
from runwire_generator.conformance import cases, readers, runner, streams

CASES: dict[str, Callable[[Catalog], Sequence[runner.Exchange]]] = {
    "decoder": cases.cases,
    "verifier": streams.stream_cases,
    "reader": readers.reader_cases,
}
SHOWN_FAILURES = 10
USAGE = "[OPTIONS] CATALOG -- COMMAND..."
EPILOG = """\
examples:
  runwire conformance events.schema.json -- python adapter.py
  runwire conformance events --test verifier -- python verifier.py

Exits with 1 if a case fails.
"""


def add_arguments(parser: Parser) -> None:
    add_catalog(parser)
    parser.add_operand(
        "command", nargs="+", metavar="COMMAND", help="The program, with its arguments."
    )
    parser.add_choice(
        "--test", list(CASES), default="decoder", help="What the program is. Default: %(default)s."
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


def run(catalog: str, command: list[str], test: str, timeout: float, every_failure: bool) -> int:
    derived = CASES[test](load_catalog(catalog))
    passed, failures = runner.run(command, derived, timeout, test)
    shown = failures if every_failure else failures[:SHOWN_FAILURES]
    for case, problem in shown:
        print(printable(f"FAIL {case.name}: {problem}" if case else f"FAIL {problem}"))
        for line in filter(None, case.lines if case else ()):
            print(f"     {printable(line if every_failure else shorten(line, 300))}")
    if len(shown) < len(failures):
        print(f"... and {counted(len(failures) - len(shown), 'more failure')}; --all lists them")
    print(f"{passed:,} of {counted(len(derived), 'case')} passed")
    return int(bool(failures))
