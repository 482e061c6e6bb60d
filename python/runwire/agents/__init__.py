"""What each producer's events mean, in one vocabulary. `convert` and `summarize` build on this."""

from importlib import import_module

from runwire.agents.facts import Interpreter
from runwire.catalog import Catalog, CatalogLike, built_in_names, load_catalog
from runwire.errors import CatalogError


def interpreter(catalog: str) -> type[Interpreter]:
    """Return the interpreter of a built-in catalog: the class `Run` in the module of its name."""
    found: type[Interpreter] = import_module(f"{__name__}.{catalog.replace('-', '_')}").Run
    return found


def interpretable(catalog: CatalogLike | None) -> Catalog | None:
    """Return the built-in catalog that a catalog is, or is a copy of."""
    if catalog is None:
        return None
    name = load_catalog(catalog).name
    if name not in built_in_names():
        raise CatalogError(
            f'runwire knows what events mean only for built-in catalogs, not "{name}"'
        )
    return load_catalog(name)
