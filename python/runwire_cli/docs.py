from pathlib import Path

from runwire.catalog import built_in_names, load_catalog
from runwire.errors import RunwireError
from runwire.text.escaping import printable
from runwire.text.wording import counted
from runwire_cli.generate import apply
from runwire_cli.parsing import Parser
from runwire_generator.output import GeneratedFiles

USAGE = "[OPTIONS] [CATALOG...] --out DIR"
EPILOG = """\
examples:
  runwire docs events.schema.json --out docs/events
  runwire docs --site --manual docs --out site
"""


def add_arguments(parser: Parser) -> None:
    parser.add_operand(
        "catalogs",
        nargs="*",
        default=[],
        metavar="CATALOG",
        help="Names, schemas or folders. Default: all built-in ones.",
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="The folder to write to."
    )
    parser.add_argument("--site", action="store_true", help="Build a static site instead.")
    parser.add_argument(
        "--manual", type=Path, metavar="DIR", help="With --site, Markdown pages to put first."
    )


def run(catalogs: list[str], out: Path, site: bool, manual: Path | None) -> int:
    from runwire_generator.site import build_site
    from runwire_generator.targets import docs

    if manual and not site:
        raise RunwireError("--manual needs --site")
    loaded = [load_catalog(name) for name in catalogs or built_in_names()]
    if site:
        print(printable(f"wrote {counted(build_site(loaded, out, manual), 'file')} to {out}"))
        return 0
    return apply([GeneratedFiles("docs", out, docs.render(loaded))], check=False)
