"""What each producer's events mean: a module for each, with its events in and facts out."""

from functools import cache
from importlib import import_module

from runwire.agents.producers.base import Producer
from runwire.catalog import Catalog, CatalogLike, built_in_names, load_catalog
from runwire.errors import CatalogError

COMMON = "runtime-events"
"""The catalog into which every other converts."""
CONVERTER = "runwire"
"""The `app` of converted events. Their `process.provider` is the catalog of the source."""


@cache
def producer_of(catalog: str) -> type[Producer]:
    """Find a producer by name: for `claude-code` it is `claude_code.ClaudeCodeProducer`."""
    module = import_module(f"{__name__}.{catalog.replace('-', '_')}")
    found: type[Producer] = getattr(module, f"{catalog.title().replace('-', '')}Producer")
    return found


def interpretable(catalog: CatalogLike | None) -> Catalog | None:
    """Load a catalog whose events have a known meaning: a built-in one, or one of that name."""
    loaded = None if catalog is None else load_catalog(catalog)
    if loaded and loaded.name not in built_in_names():
        raise CatalogError(
            "runwire knows what events mean only for the built-in catalogs and copies of them, "
            f'not "{loaded.name}"'
        )
    return loaded
