import sys
from pathlib import Path
from typing import get_args

from runwire.documents.files import locate
from runwire.errors import RunwireError
from runwire.text.escaping import printable
from runwire.text.wording import counted
from runwire_cli.arguments import add_catalog
from runwire_cli.parsing import Parser
from runwire_generator import jobs, output
from runwire_generator.targets import Language

USAGE = "[OPTIONS] [CATALOG --lang LANGUAGE --out DIR]"
EPILOG = """\
examples:
  runwire generate events.schema.json --lang typescript --out src/events
  runwire generate --check

Without CATALOG, --lang and --out, it runs the targets that the project lists.
"""


def add_arguments(parser: Parser) -> None:
    add_catalog(parser, nargs="?")
    parser.add_choice("--lang", get_args(Language), metavar="LANGUAGE", help="One of %(choices)s.")
    parser.add_argument("--out", metavar="DIR", help="The package's folder.")
    parser.add_argument(
        "--package", metavar="NAME", help="Write a project that can be published under this name."
    )
    parser.add_argument(
        "--check", action="store_true", help="Write nothing, and exit with 1 unless all is current."
    )
    parser.add_argument(
        "--strict", action="store_true", help="Fail where a type would be plain JSON."
    )


def run(
    catalog: str | None,
    lang: Language | None,
    out: str | None,
    package: str | None,
    check: bool,
    strict: bool,
) -> int:
    if catalog and lang and out:
        locate(catalog)  # Fails with a suggestion for a misspelt name.
        target = jobs.Target(lang, out, catalog, package=package)
        return apply([jobs.render(target, Path(), strict=strict)], check)
    if package is not None:
        raise RunwireError("--package needs CATALOG, --lang and --out")
    if catalog or lang or out:
        raise RunwireError("give CATALOG, --lang and --out together, or none of them")
    return apply(jobs.project_outputs(Path(), strict=strict), check)


def apply(outputs: list[output.GeneratedFiles], check: bool) -> int:
    """Write the outputs, or only compare them, and return the exit code."""
    for note in dict.fromkeys(note for each in outputs for note in each.notes):
        print(printable(f"note: {note}"), file=sys.stderr)
    total = counted(sum(len(each.files) for each in outputs), "generated file")
    faults = []
    for each in outputs:
        for path, finding in each.version_findings().items():
            line = printable(f"{path}: {finding.message}")
            if check and finding.is_fault:
                faults.append(line)
            elif check or finding.is_fault:
                print(f"note: {line}", file=sys.stderr)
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
        for line in faults:
            print(line)
        if changes or faults:
            return 1
    if not changes:
        print(f"Up to date: {total}")
    return 0
