from typing import Annotated

import typer

from runwire.catalog import event_schema, load_catalog
from runwire.errors import RunwireError
from runwire.wording import listed
from runwire_cli.arguments import CatalogArgument
from runwire_cli.terminal import print_json


def run(
    catalog: CatalogArgument,
    envelope: Annotated[
        str | None, typer.Option(metavar="NAME", help="Describe this envelope only.")
    ] = None,
) -> None:
    """Print one self-contained JSON Schema of an event."""
    loaded = load_catalog(catalog)
    if envelope is not None and envelope not in loaded.envelopes:
        raise RunwireError(f'no envelope "{envelope}": expected {listed(loaded.envelopes)}')
    print_json(event_schema(loaded, loaded.envelopes.get(envelope or "")))
