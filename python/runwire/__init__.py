"""Schemas, validation and typed events for the JSON Lines that coding agents write."""

from importlib import import_module
from typing import TYPE_CHECKING

from runwire.catalog import Catalog, load_catalog
from runwire.errors import (
    CatalogError,
    CatalogWarning,
    DetectionError,
    LineError,
    RunwireError,
    SourceError,
)
from runwire.validation.checker import Options
from runwire.validation.findings import Finding, Report
from runwire.validation.parallel import validate_many
from runwire.validation.streams import validate

if TYPE_CHECKING:
    from runwire.conversion import convert
    from runwire.reading import read
    from runwire.summary import RunSummary, summarize
else:
    _LATE = {
        "convert": "conversion",
        "read": "reading",
        "RunSummary": "summary",
        "summarize": "summary",
    }

    def __getattr__(name: str) -> object:
        """Import what needs bindings only when it is used, so that validation starts quickly."""
        if name not in _LATE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LATE[name]}"), name)


__all__ = [
    "Catalog",
    "CatalogError",
    "CatalogWarning",
    "DetectionError",
    "Finding",
    "LineError",
    "Options",
    "Report",
    "RunSummary",
    "RunwireError",
    "SourceError",
    "convert",
    "load_catalog",
    "read",
    "summarize",
    "validate",
    "validate_many",
]
