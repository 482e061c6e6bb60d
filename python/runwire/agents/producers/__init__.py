"""What each producer's events mean: a module for each, with its events in and facts out."""

from functools import cache
from importlib import import_module

from msgspec.structs import replace

from runwire.agents.producers.base import Producer
from runwire.catalog import Catalog, CatalogLike, built_in_names, load_catalog
from runwire.errors import CatalogError
from runwire.input.formats import producer_names
from runwire.text.wording import suggestion

COMMON = "runtime-events"
"""The catalog into which every other converts."""
CONVERTER = "runwire"
"""The `app` of converted events. Their `process.provider` is the catalog of the source."""


@cache
def producer_of(catalog: str) -> type[Producer]:
    """Find a producer by name: for `claude-code` it is `claude_code.ClaudeCodeProducer`."""
    if catalog not in producer_names():
        raise CatalogError(without_producer(catalog))
    module = import_module(f"{__name__}.{catalog.replace('-', '_')}")
    found: type[Producer] = getattr(module, f"{catalog.title().replace('-', '')}Producer")
    return found


def without_producer(catalog: str) -> str:
    """Say why a command cannot take the events of a built-in catalog."""
    return (
        f'the catalog "{catalog}" has no "producer", so runwire cannot tell what its events mean '
        "for a run; `runwire validate` checks them"
    )


def interpretable(catalog: CatalogLike | None) -> Catalog | None:
    """Load a catalog whose events have a known meaning, under the name of its producer.

    Runs, summaries and converted events go by that name, whatever a copy calls itself.
    """
    if catalog is None:
        return None
    loaded = load_catalog(catalog)
    producer = producer_name(loaded)
    if producer in built_in_names() and producer not in producer_names():
        raise CatalogError(without_producer(producer))
    if producer is None:
        raise CatalogError(
            "runwire knows what events mean only for the built-in catalogs and copies of them, "
            f'not "{loaded.name}", which has no "producer" in a catalog.json'
        )
    if producer not in producer_names():
        hint = suggestion(producer, producer_names()) or "; `runwire catalogs` lists the names"
        raise CatalogError(f'{loaded.location}: there is no producer "{producer}"{hint}')
    if producer == loaded.name:
        return loaded
    return replace(loaded, name=producer, manifest={**loaded.manifest, "name": producer})


def known_producer(catalog: Catalog) -> type[Producer] | None:
    """Return the producer of any catalog's events, if it has one."""
    name = producer_name(catalog)
    return producer_of(name) if name and name in producer_names() else None


def producer_name(catalog: Catalog) -> str | None:
    return catalog.manifest.get("producer") or _copied_from(catalog)


def _copied_from(catalog: Catalog) -> str | None:
    """Know a copy that is older than `producer` by its manifest's name, and most of its kinds."""
    if catalog.manifest.get("name") not in built_in_names():
        return None
    own, original = catalog.kinds.keys(), load_catalog(catalog.name).kinds.keys()
    # Kinds may have been added since, or removed, on either side.
    is_copy = 2 * len(own & original) > min(len(own), len(original))
    return catalog.name if is_copy else None
