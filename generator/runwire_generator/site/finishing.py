"""Finishes what zensical has built, so that it works from disk and its tables read well."""

import json
import re
from html import escape
from pathlib import Path

import jinja2

from runwire.errors import RunwireError

ASSETS = Path(__file__).parent / "assets"
FROM_DISK = "assets/from-disk.js"
_FOLDER_LINK = re.compile(r'(<a\b[^>]*? href="(?![a-z]+:|/)(?:[^"#]*/|(?:[^"#]*/)?\.\.?))(?=["#])')
_TITLE = re.compile(r"(?<=<title>).*?(?=</title>)", re.DOTALL)
_HEADING = re.compile(r'<h1[^>]*>(.*?)(?:<a class="headerlink"|</h1>)', re.DOTALL)
_CELL = re.compile(r"<td\b.*?</td>", re.DOTALL)
_LONG_CODE = re.compile(r"(?<=<code>)[^<]{30,}")
_JOINT = re.compile(r"(?<=[^\s./])[./](?=[A-Za-z_*])")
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


def finish(files: dict[str, bytes], title: str) -> None:
    for name in [name for name in files if name.endswith("index.html")]:
        files[name] = _page(files[name].decode(), title).encode()
    missing = jinja2.Template((ASSETS / "404.html").read_text("utf-8"), autoescape=True)
    files["404.html"] = missing.render(title=title).encode()
    workers = [data for name, data in files.items() if "/workers/search." in name]
    if len(workers) != 1:
        raise RunwireError("this version of zensical has another search: install the `site` extra")
    files[FROM_DISK] = (_WORKER_FROM_TEXT % json.dumps(workers[0].decode())).encode()


def _page(html: str, site: str) -> str:
    """A link to a folder shows its listing when there is no server."""
    html = _FOLDER_LINK.sub(lambda link: f"{link[1].removesuffix('/')}/index.html", html)
    html = _CELL.sub(lambda cell: _LONG_CODE.sub(_breakable, cell[0]), html)
    heading = _HEADING.search(html)
    own = re.sub("<[^>]*>", "", heading[1]).strip() if heading else ""
    title = " - ".join(dict.fromkeys(filter(None, [own, escape(site, quote=False)])))
    return _TITLE.sub(lambda _: title, html, count=1)


def _breakable(code: re.Match[str]) -> str:
    """A long path, such as `message.usage.cache_read_input_tokens`, may break between its names."""
    return _JOINT.sub(r"\g<0><wbr>", code[0])
