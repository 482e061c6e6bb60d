"""Catalogs: JSON Schema files, loaded into a frozen model."""

from runwire.catalog.files import built_in_names
from runwire.catalog.loader import CatalogLike, load_catalog
from runwire.catalog.model import Catalog, Envelope, Kind
from runwire.catalog.printing import event_schema

__all__ = [
    "Catalog",
    "CatalogLike",
    "Envelope",
    "Kind",
    "built_in_names",
    "event_schema",
    "load_catalog",
]
