"""Schemas, validation and typed events for the JSON Lines that coding agents write."""

from runwire.catalog import Catalog, load_catalog
from runwire.errors import CatalogError, DetectionError, LineError, RunwireError, SourceError
from runwire.reading import read
from runwire.validation.checker import Options
from runwire.validation.findings import Finding, Report
from runwire.validation.parallel import validate_many
from runwire.validation.streams import validate

__all__ = [
    "Catalog",
    "CatalogError",
    "DetectionError",
    "Finding",
    "LineError",
    "Options",
    "Report",
    "RunwireError",
    "SourceError",
    "load_catalog",
    "read",
    "validate",
    "validate_many",
]
