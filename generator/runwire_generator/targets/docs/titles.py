"""What the reference calls a catalog, and where its pages go."""

from urllib.parse import unquote

from runwire import pointers
from runwire.catalog import Catalog
from runwire.catalog.manifest import catalog_name
from runwire.paths import is_device_name

_CONTAINERS = {
    *("$defs", "definitions", "properties"),
    *("components", "schemas", "paths", "responses", "content", "schema", "itemSchema"),
    *("channels", "messages", "message", "payload"),
}
"""The tokens of a pointer that say nothing about what it leads to."""
_TAKEN = {
    *("index.md", "rules.md"),
    *("rules", "assets", "templates"),
    *("index.html", "404.html", "search.js", "search.json", "sitemap.xml"),
}
"""Names in use beside the catalogs, in Markdown and on a site. zensical skips `templates`."""


def title_of(catalog: Catalog) -> str:
    """`api.json#/components/schemas/Event` is "api Event"."""
    fragment = unquote(catalog.location.fragment)
    tokens = pointers.split(fragment) or [fragment]  # It can be an anchor too.
    telling = [token for token in tokens if token not in _CONTAINERS] or tokens[-1:]
    return " ".join([catalog.name, *telling]).strip()


def folder_of(catalog: Catalog) -> str:
    name = catalog_name(title_of(catalog)) if catalog.location.fragment else catalog.name
    return f"{name}_" if name.lower() in _TAKEN else portable(name)


def portable(name: str) -> str:
    """Make a name that Windows can give to a file, and that is no way out of the folder."""
    name = f"_{name}" if is_device_name(name) else name
    return f"{name}_" if name.endswith(".") else name
