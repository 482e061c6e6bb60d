from runwire.catalog import event_schema, load_catalog
from runwire.errors import RunwireError
from runwire.text.wording import listed
from runwire_cli.arguments import add_catalog
from runwire_cli.parsing import Parser
from runwire_cli.terminal import print_json

USAGE = "[OPTIONS] CATALOG"
EPILOG = """\
examples:
  runwire schema events > events.schema.json
  runwire schema events --envelope lean
"""


def add_arguments(parser: Parser) -> None:
    add_catalog(parser)
    parser.add_argument("--envelope", metavar="NAME", help="Describe this envelope only.")


def run(catalog: str, envelope: str | None) -> int:
    loaded = load_catalog(catalog)
    if envelope is not None and envelope not in loaded.envelopes:
        raise RunwireError(f'no envelope "{envelope}": expected {listed(loaded.envelopes)}')
    print_json(event_schema(loaded, loaded.envelopes.get(envelope or "")))
    return 0
