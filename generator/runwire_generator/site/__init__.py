"""Builds the reference, and perhaps a manual around it, as a static site with zensical."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from runwire.catalog import Catalog, event_schema
from runwire.errors import RunwireError
from runwire.paths import entries_under, resolved
from runwire.replacing import replace_all
from runwire_generator.files import first_link, not_ours, refuse_links
from runwire_generator.site import search
from runwire_generator.site.finishing import ASSETS, FROM_DISK, finish
from runwire_generator.site.manual import copy_manual, heading_of
from runwire_generator.targets import docs
from runwire_generator.targets.docs.book import SCHEMA_FILE, saved_name
from runwire_generator.targets.docs.titles import folder_of, title_of

_LISTING = ".runwire-site"
"""Names the files of the last build. Pages and assets cannot carry a mark of their own."""
_MOST_IN_MENU = 80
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
    resolved(out)  # A loop is refused before the work, and not after it.
    with tempfile.TemporaryDirectory() as project:
        source = Path(project, "docs")
        prefix = "reference/" if manual else ""
        manual_pages = copy_manual(manual, source, out) if manual else []
        pages, entries = docs.reference(catalogs, is_for_site=True)
        for name, text in (pages | _schemas(catalogs)).items():
            (source / prefix / name).parent.mkdir(parents=True, exist_ok=True)
            (source / prefix / name).write_bytes(text.encode())
        (source / "assets").mkdir(exist_ok=True)
        for name in ("runwire.css", "runwire.js"):
            shutil.copy(ASSETS / name, source / "assets")
        navigation = _navigation(catalogs, list(pages), prefix)
        if manual:
            own = ({page.title: page.path} for page in manual_pages)
            navigation = [{"Home": "index.md"}, *own, {"Reference": navigation}]
            title = heading_of(source / "index.md")
        else:
            title = "Events" if len(catalogs) > 1 else title_of(catalogs[0])
        files = _built(Path(project), _settings(title, navigation))
    finish(files, title)
    entries = [entry._replace(page=prefix + entry.page) for entry in entries]
    search.extend(files, entries, manual_pages)
    return _publish(files, out)


def _schemas(catalogs: Sequence[Catalog]) -> dict[str, str]:
    """Each comes as a script too, by which `runwire.js` saves it when the site is on disk."""
    files = {}
    for catalog in catalogs:
        name = f"{folder_of(catalog)}/{SCHEMA_FILE}"
        files[name] = json.dumps(event_schema(catalog), indent=2)
        files[f"{name}.js"] = f"saveFile(...{json.dumps([saved_name(catalog), files[name]])});\n"
    return files


def _built(project: Path, settings: dict[str, Any]) -> dict[str, bytes]:
    """Run zensical on the pages in a project's `docs`, and return the files that it makes."""
    (project / "mkdocs.yml").write_text(json.dumps(settings), encoding="utf-8")
    command = [sys.executable, "-m", "zensical", "build", "--strict"]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    if done.returncode:
        said = re.sub(r"\x1b\[[0-9;]*m", "", done.stdout + done.stderr)
        said = re.sub(r"(?m)^Traceback .*(?:\n .*)*", "", said)
        raise RunwireError(f"zensical failed: {' '.join(said.split())[:600]}")
    return {name: Path(entry).read_bytes() for name, entry in entries_under(project / "site")}


def _settings(title: str, navigation: list[Any]) -> dict[str, Any]:
    return {
        "site_name": title,
        "nav": navigation,
        # Without `font: false`, every page would load fonts from Google.
        "theme": {
            "font": False,
            "palette": _PALETTE,
            "features": [
                "content.code.copy",
                "navigation.indexes",
                "navigation.prune",
                "search.highlight",
            ],
        },
        "extra": {"generator": False, "polyfills": [FROM_DISK]},
        "extra_css": ["assets/runwire.css"],
        "extra_javascript": ["assets/runwire.js"],
        # Few extensions, so that a description has few ways to be taken for markup.
        "markdown_extensions": [
            "tables",
            {"toc": {"permalink": True}},
            {"pymdownx.highlight": {"pygments_lang_class": True}},
            "pymdownx.superfences",
        ],
    }


def _navigation(catalogs: Sequence[Catalog], pages: list[str], prefix: str) -> list[Any]:
    def section(catalog: Catalog) -> list[Any]:
        own = [page for page in pages if page.startswith(f"{folder_of(catalog)}/")]
        # A page that goes on from another is reached from that one, and many from the overview.
        firsts = [page for page in own[1:] if "." not in Path(page).stem]
        shown = firsts if len(firsts) <= _MOST_IN_MENU else firsts[-1:]
        return [prefix + own[0], *({Path(page).stem: prefix + page} for page in shown)]

    sections = [{title_of(catalog): section(catalog)} for catalog in catalogs]
    return [f"{prefix}index.md", *sections, {"Rules": f"{prefix}rules.md"}]


def _publish(contents: dict[str, bytes], out: Path) -> int:
    refuse_links(out, _LISTING)
    listing = out / _LISTING
    owned = set(listing.read_text("utf-8", "replace").splitlines()) if listing.is_file() else set()
    for name in contents:
        refuse_links(out, name)
        if name not in owned and (out / name).exists():
            raise not_ours(out / name)

    def record(names: Iterable[str]) -> None:
        replace_all({listing: ["\n".join(sorted(names)).encode()]})

    record(owned | contents.keys())
    # Before the new files are written, as an old name can differ from a new one only in its case.
    for name in owned - contents.keys():
        is_inside = not first_link(out, name) and resolved(out / name).is_relative_to(resolved(out))
        if is_inside and (out / name).is_file():
            (out / name).unlink()
    replace_all({out / name: [data] for name, data in contents.items()})
    record(contents)
    return len(contents)
