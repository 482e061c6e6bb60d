"""Finishes what zensical has built, so that it works from disk and its search finds rows."""

import json
import re
from collections.abc import Sequence
from html import escape
from pathlib import Path

import jinja2

from runwire.errors import RunwireError
from runwire_generator.targets.docs.layout import SearchEntry

ASSETS = Path(__file__).parent / "assets"
FROM_DISK = "assets/from-disk.js"
_FOLDER_LINK = re.compile(r'(<a\b[^>]*? href="(?![a-z]+:|/)(?:[^"#]*/|(?:[^"#]*/)?\.\.?))(?=["#])')
_TITLE = re.compile(r"(?<=<title>).*?(?=</title>)", re.DOTALL)
_HEADING = re.compile(r'<h1[^>]*>(.*?)(?:<a class="headerlink"|</h1>)', re.DOTALL)
# A page on disk may start no worker from a file, but may start one from text.
_WORKER_FROM_TEXT = """\
if (location.protocol === "file:") {
  const source = new Blob([%s]);
  window.Worker = class extends Worker {
    constructor() {
      super(URL.createObjectURL(source));
    }
  };
}
"""


def finish(files: dict[str, bytes], title: str, entries: Sequence[SearchEntry]) -> None:
    for name in [name for name in files if name.endswith("index.html")]:
        files[name] = _page(files[name].decode(), title).encode()
    missing = jinja2.Template((ASSETS / "404.html").read_text("utf-8"), autoescape=True)
    files["404.html"] = missing.render(title=title).encode()
    workers = [data for name, data in files.items() if "/workers/search." in name]
    if len(workers) != 1:
        raise RunwireError("this version of zensical has another search: install the `site` extra")
    files[FROM_DISK] = (_WORKER_FROM_TEXT % json.dumps(workers[0].decode())).encode()
    index = json.loads(files["search.json"])
    for item in index["items"]:
        item["location"] = re.sub(r"^((?:[^#]*/)?)(?=#|$)", r"\1index.html", item["location"])
    # Among equal matches the earlier comes first, and the shortest name is the most exact.
    index["items"][:0] = map(_item, sorted(entries, key=lambda entry: len(entry.name)))
    files["search.json"] = json.dumps(index, separators=(",", ":")).encode()
    files["search.js"] = b"var __index = %b;\n" % files["search.json"]


def _page(html: str, site: str) -> str:
    """A link to a folder shows its listing when there is no server."""
    html = _FOLDER_LINK.sub(lambda link: f"{link[1].removesuffix('/')}/index.html", html)
    heading = _HEADING.search(html)
    own = re.sub("<[^>]*>", "", heading[1]).strip() if heading else ""
    title = " - ".join(dict.fromkeys(filter(None, [own, escape(site, quote=False)])))
    return _TITLE.sub(lambda _: title, html, count=1)


def _item(entry: SearchEntry) -> dict[str, object]:
    folder = entry.page.removesuffix(".md").removesuffix("/index")
    return {
        "location": f"{folder}/index.html#{entry.anchor}",
        "level": 3,
        "title": escape(entry.name),
        "text": f"<p>{escape(entry.text[:200])}</p>",
        "path": [escape(each) for each in entry.within],
        "tags": [],
    }
