"""Builds the reference, and perhaps a manual around it, as a static site with zensical."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from runwire.catalog import Catalog, event_schema
from runwire.errors import RunwireError
from runwire_generator.targets import docs

_LISTING = ".runwire-site"
"""Names the files of the last build. Pages and assets cannot carry a mark of their own."""
_PALETTE = [
    {
        "media": f"(prefers-color-scheme: {look})",
        "scheme": scheme,
        "toggle": {"icon": f"lucide/{icon}", "name": f"Switch to {other} mode"},
    }
    for look, scheme, icon, other in [
        ("light", "default", "sun", "dark"),
        ("dark", "slate", "moon", "light"),
    ]
]


def build_site(catalogs: Sequence[Catalog], out: Path, manual: Path | None = None) -> int:
    """Write the site to `out`, and return the number of its files."""
    if find_spec("zensical") is None:
        raise RunwireError("--site needs zensical: install runwire with its `site` extra")
    with tempfile.TemporaryDirectory() as project:
        source = Path(project, "docs")
        prefix = "reference/" if manual else ""
        navigation = _copy_manual(manual, source, out) if manual else []
        pages = docs.render(catalogs, with_schemas=True)
        schemas = {
            f"{c.name}/{docs.SCHEMA_FILE}": json.dumps(event_schema(c), indent=2) for c in catalogs
        }
        for name, text in (pages | schemas).items():
            (source / prefix / name).parent.mkdir(parents=True, exist_ok=True)
            (source / prefix / name).write_text(text, encoding="utf-8")
        reference = _navigation(catalogs, list(pages), prefix)
        navigation += [{"Reference": reference}] if manual else reference
        title = (
            _title(source / "index.md")
            if manual
            else catalogs[0].name
            if not catalogs[1:]
            else "Events"
        )
        Path(project, "mkdocs.yml").write_text(
            json.dumps(_settings(title, navigation)), encoding="utf-8"
        )

        command = [sys.executable, "-m", "zensical", "build", "--strict"]
        done = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
        if done.returncode:
            said = re.sub(r"\x1b\[[0-9;]*m", "", done.stdout + done.stderr)
            raise RunwireError(f"zensical failed: {' '.join(said.split())[:600]}")
        return _publish(Path(project, "site"), out)


def _settings(title: str, navigation: list[Any]) -> dict[str, Any]:
    return {
        "site_name": title,
        "nav": navigation,
        # Without `font: false`, every page would load fonts from Google.
        "theme": {
            "font": False,
            "palette": _PALETTE,
            "features": ["content.code.copy", "navigation.indexes", "search.highlight"],
        },
        "extra": {"generator": False},
        # Few extensions, so that a description has few ways to be taken for markup.
        "markdown_extensions": [
            "tables",
            {"toc": {"permalink": True}},
            "pymdownx.highlight",
            "pymdownx.superfences",
        ],
    }


def _copy_manual(manual: Path, source: Path, out: Path) -> list[Any]:
    """Copy a manual, and return its pages in the order in which its index links to them."""
    if not (manual / "index.md").is_file():
        raise RunwireError(f"{manual}: a manual needs an index.md")
    left_out = {(manual / "reference").resolve(), out.resolve()}
    shutil.copytree(
        manual,
        source,
        ignore=lambda at, names: [n for n in names if Path(at, n).resolve() in left_out],
    )
    linked = re.findall(r"\]\(([\w/-]+\.md)", (source / "index.md").read_text(encoding="utf-8"))
    pages = [page for page in dict.fromkeys(linked) if (source / page).is_file()]
    return [{"Home": "index.md"}, *({_title(source / page): page} for page in pages)]


def _title(page: Path) -> str:
    heading = re.search(r"^# (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return heading[1] if heading else page.stem


def _navigation(catalogs: Sequence[Catalog], pages: list[str], prefix: str) -> list[Any]:
    def section(catalog: Catalog) -> list[Any]:
        own = [page for page in pages if page.startswith(f"{catalog.name}/")]
        return [prefix + own[0], *({Path(page).stem: prefix + page} for page in own[1:])]

    sections = [{catalog.name: section(catalog)} for catalog in catalogs]
    return [f"{prefix}index.md", *sections, {"Rules": f"{prefix}rules.md"}]


def _publish(built: Path, out: Path) -> int:
    names = {path.relative_to(built).as_posix() for path in built.rglob("*") if path.is_file()}
    listing = out / _LISTING
    owned = set(listing.read_text(encoding="utf-8").splitlines()) if listing.is_file() else set()
    for name in sorted(names - owned):
        if os.path.lexists(out / name):
            raise RunwireError(
                f"{out / name}: will not overwrite a file that runwire did not generate"
            )
    out.mkdir(parents=True, exist_ok=True)
    listing.write_text("\n".join(sorted(names | owned)), encoding="utf-8")
    shutil.copytree(built, out, dirs_exist_ok=True)
    for name in owned - names:
        if (out / name).resolve().is_relative_to(out.resolve()):
            (out / name).unlink(missing_ok=True)
    listing.write_text("\n".join(sorted(names)), encoding="utf-8")
    return len(names)
