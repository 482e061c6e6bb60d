"""What each producer's events mean: a module for each, with its events in and facts out.

`declared` serves every catalog whose manifest has `facts`.
"""

from functools import cache, lru_cache
from importlib import import_module

from msgspec.structs import replace

from runwire.agents.producers.base import Producer
from runwire.catalog import Catalog, CatalogLike, built_in_names, load_catalog
from runwire.errors import CatalogError
from runwire.input.formats import OWN_FORMAT_GUIDE, built_in_manifests, producer_names
from runwire.text.wording import suggestion

COMMON = "runtime-events"
"""The catalog into which every other converts."""
CONVERTER = "runwire"
"""The `app` of converted events. Their `process.provider` is the catalog of the source."""


def producer_of(catalog: Catalog | str) -> type[Producer]:
    """Return what reads the events of a catalog that `interpretable` has passed.

    A leg has only a name. For a user's catalog that gives what all declared producers share.
    """
    if isinstance(catalog, Catalog):
        return _declared(catalog) if catalog.facts else _built_in(catalog.name)
    return _built_in(catalog) if catalog in producer_names() else _declared(None)


@cache
def _built_in(name: str) -> type[Producer]:
    """For `claude-code` it is `claude_code.ClaudeCodeProducer`."""
    if name not in _written_in_python():
        return _declared(load_catalog(name))
    module = import_module(f"{__name__}.{name.replace('-', '_')}")
    found: type[Producer] = getattr(module, f"{name.title().replace('-', '')}Producer")
    return found


@lru_cache(maxsize=32)
def _declared(catalog: Catalog | None) -> type[Producer]:
    from runwire.agents.producers.declared import DeclaredProducer  # Most streams do without.

    return DeclaredProducer.of(catalog) if catalog else DeclaredProducer


def _written_in_python() -> list[str]:
    return [manifest["name"] for manifest in built_in_manifests() if "producer" in manifest]


def interpretable(catalog: CatalogLike | None) -> Catalog | None:
    """Load a catalog whose events have a known meaning, under the name of its producer.

    Runs, summaries and converted events go by that name, whatever a copy calls itself. A catalog
    with `facts` is its own producer.
    """
    if catalog is None:
        return None
    loaded = load_catalog(catalog)
    if loaded.facts:
        if loaded.name in _written_in_python():
            raise CatalogError(
                f'{loaded.location}: "{loaded.name}" is the name of a built-in producer; '
                'a catalog with "facts" needs a name of its own'
            )
        return loaded
    producer = producer_name(loaded)
    if producer is None:
        raise CatalogError(
            f'runwire cannot tell what the events of "{loaded.name}" mean, as it has no "facts" '
            f'and no "producer" in a catalog.json; {OWN_FORMAT_GUIDE} shows how to add facts'
        )
    if producer not in producer_names():
        hint = suggestion(producer, producer_names()) or "; `runwire catalogs` lists the names"
        raise CatalogError(f'{loaded.location}: there is no producer "{producer}"{hint}')
    if producer == loaded.name:
        return loaded
    return replace(loaded, name=producer, manifest={**loaded.manifest, "name": producer})


def known_producer(catalog: Catalog) -> type[Producer] | None:
    """Return the producer of any catalog's events, if it has one."""
    if catalog.facts:
        return _declared(catalog)
    name = producer_name(catalog)
    return _built_in(name) if name and name in producer_names() else None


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
