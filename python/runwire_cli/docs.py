from pathlib import Path
from typing import Annotated

import typer

from runwire.catalog import built_in_names, load_catalog
from runwire.errors import RunwireError
from runwire.wording import counted, printable
from runwire_cli.generate import apply
from runwire_generator.output import Output


def run(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")],
    catalogs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[CATALOG...]", help="Names, schemas or folders. Default: all built-in ones."
        ),
    ] = None,
    site: Annotated[bool, typer.Option("--site", help="Build a static site instead.")] = False,
    manual: Annotated[
        Path | None, typer.Option(metavar="DIR", help="With --site, Markdown pages to put first.")
    ] = None,
) -> None:
    """Write the reference, as Markdown or as a site."""
    from runwire_generator.site import build_site
    from runwire_generator.targets import docs

    if manual and not site:
        raise RunwireError("--manual needs --site")
    loaded = [load_catalog(name) for name in catalogs or built_in_names()]
    if site:
        print(printable(f"wrote {counted(build_site(loaded, out, manual), 'file')} to {out}"))
    else:
        apply([Output("docs", out, docs.render(loaded))], check=False)
