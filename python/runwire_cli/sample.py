import sys

from runwire.samples.streams import sample
from runwire.samples.wire import FORMATS, WireFormat
from runwire_cli.arguments import add_catalog
from runwire_cli.parsing import Parser, at_least

USAGE = "[OPTIONS] CATALOG"
EPILOG = """\
examples:
  runwire sample ag-ui > run.sse
  runwire sample events.schema.json --seed 7 --runs 3
  runwire sample anthropic-messages --break unclosed
"""


def add_arguments(parser: Parser) -> None:
    add_catalog(parser)
    parser.add_argument(
        "--seed",
        type=at_least(0, int),
        default=0,
        metavar="N",
        help="The same seed gives the same bytes. Default: %(default)s.",
    )
    parser.add_argument(
        "--runs",
        type=at_least(1, int),
        default=1,
        metavar="N",
        help="How many runs to write. Default: %(default)s.",
    )
    parser.add_choice(
        "--format", FORMATS, help="Default: sse if the catalog has a framing, and else jsonl."
    )
    parser.add_argument(
        "--break",
        dest="break_rule",
        metavar="RULE",
        help="Give the stream one fault, of this rule of validate.",
    )


def run(
    catalog: str, seed: int, runs: int, format: WireFormat | None, break_rule: str | None
) -> int:
    stream = sample(catalog, seed=seed, runs=runs, format=format, break_rule=break_rule)
    sys.stdout.buffer.write(stream)
    return 0
