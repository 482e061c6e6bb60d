from collections import defaultdict

from runwire.documents.files import Files, locate
from runwire.text.escaping import printable
from runwire.text.wording import counted
from runwire_cli.parsing import Parser

USAGE = "[OPTIONS] CATALOG..."
EPILOG = """\
example:
  runwire lint events.schema.json

Exits with 1 if it finds a problem.
"""


def add_arguments(parser: Parser) -> None:
    parser.add_operand(
        "catalogs",
        nargs="+",
        metavar="CATALOG",
        help="Built-in catalogs' names, schemas, or folders.",
    )
    parser.add_argument(
        "--all",
        dest="every_omission",
        action="store_true",
        help="List each missing description and example too.",
    )


def run(catalogs: list[str], every_omission: bool) -> int:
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
    return int(count > 0)
