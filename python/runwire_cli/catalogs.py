from runwire.catalog import built_in_names, load_catalog
from runwire_cli.parsing import Parser
from runwire_cli.terminal import print_table

USAGE = ""
EPILOG = """\
Any of these names can stand where a command takes a CATALOG.
"""


def add_arguments(parser: Parser) -> None:
    """It takes none."""


def run() -> int:
    rows = [
        (catalog.name, str(len(catalog.kinds)), catalog.description)
        for catalog in map(load_catalog, built_in_names())
    ]
    print_table([("CATALOG", "KINDS", "DESCRIPTION"), *rows], right=[1])
    return 0
