from runwire.catalog import built_in_names, load_catalog
from runwire_cli.terminal import print_table


def run() -> None:
    """List the built-in catalogs."""
    rows = [
        (catalog.name, str(len(catalog.kinds)), catalog.description)
        for catalog in map(load_catalog, built_in_names())
    ]
    print_table([("CATALOG", "KINDS", "DESCRIPTION"), *rows], right=[1])
