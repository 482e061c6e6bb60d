from runwire.catalog import load_catalog
from runwire.errors import RunwireError
from runwire.text.wording import listed, suggestion
from runwire_cli.parsing import Parser
from runwire_cli.terminal import complain, print_json

USAGE = "[OPTIONS] [OLD] NEW"
EPILOG = """\
examples:
  runwire diff old.schema.json new.schema.json
  runwire diff events.schema.json --against origin/main --format github

Exits with 1 on a break that counts and is not approved.
"""


def add_arguments(parser: Parser) -> None:
    parser.add_operand(
        "catalogs",
        nargs="+",
        metavar="[OLD] NEW",
        help="Built-in catalogs' names, schemas, or folders.",
    )
    parser.add_argument(
        "--against",
        action="append",
        default=[],
        metavar="GIT_REF",
        help="Take OLD from this revision of NEW. Repeatable.",
    )
    parser.add_argument(
        "--allow",
        action="append",
        default=[],
        metavar="ID",
        help="Approve an intended break. Repeatable.",
    )
    parser.add_argument(
        "--fail-on",
        action="append",
        default=[],
        metavar="BREAKS",
        help="The breaks that count, with commas between. "
        "By default all: old-streams, old-readers and bindings.",
    )
    parser.add_argument(
        "--lenient-readers",
        action="store_true",
        help="Judge as if readers ignored unknown fields and kinds.",
    )
    parser.add_choice(
        "--format",
        ["text", "json", "markdown", "github"],
        default="text",
        metavar="FORMAT",
        help="How to print the changes: text (default), json, markdown or github.",
    )


def run(
    catalogs: list[str],
    against: list[str],
    allow: list[str],
    fail_on: list[str],
    lenient_readers: bool,
    format: str,
) -> int:
    from runwire_generator.diff import diff, merged, reports
    from runwire_generator.diff.git import catalog_at

    if len(catalogs) != (1 if against else 2):
        raise RunwireError("give two catalogs, or one and --against GIT_REF")
    gate = reports.Gate(_breaks(fail_on), frozenset(allow))
    new = load_catalog(catalogs[-1])
    if against:
        olds = {revision: catalog_at(new, revision) for revision in against}
        for revision, old in olds.items():
            if old is None:
                complain(f"{catalogs[0]} does not exist at {revision}, so all of it is new")
        changes = merged(
            {r: diff(old, new, lenient_readers=lenient_readers) for r, old in olds.items()}
        )
        if len(olds) == 1:
            for change in changes:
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
    return int(any(map(gate.fails, changes)))


def _breaks(given: list[str]) -> frozenset[str]:
    from runwire_generator.diff.changes import BREAKS

    names = [name.strip() for each in given or BREAKS for name in each.split(",")]
    for name in names:
        if name not in BREAKS:
            raise RunwireError(f'--fail-on: "{name}" is no break; give {listed(BREAKS)}')
    return frozenset(names)
