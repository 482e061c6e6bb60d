"""Catalogs: JSON Schema files, loaded into a frozen model."""

from runwire.catalog.catalog import Catalog, Envelope, Kind
from runwire.catalog.loader import CatalogLike, load_catalog
from runwire.catalog.printing import event_schema
from runwire.documents.files import built_in_names

__all__ = [
    "Catalog",
    "CatalogLike",
    "Envelope",
    "Kind",
    "built_in_names",
    "event_schema",
    "load_catalog",
]
