"""Schemas, validation and typed events for the JSON Lines that coding agents write."""

from importlib import import_module
from typing import TYPE_CHECKING

from runwire.catalog import Catalog, load_catalog
from runwire.errors import (
    CatalogError,
    CatalogWarning,
    DetectionError,
    LineError,
    NoAnswer,
    RunwireError,
    SourceError,
    StreamWarning,
)
from runwire.validation.findings import Finding, Report
from runwire.validation.options import Options
from runwire.validation.parallel import validate_many
from runwire.validation.streams import validate

if TYPE_CHECKING:
    from runwire.bindings.reading import read
    from runwire.export import convert
    from runwire.runs.answers import answer
    from runwire.runs.summary import Group, RunSummary, UsageReport, summarize, summarize_by
else:
    _LATE = {
        "answer": "runs.answers",
        "convert": "export",
        "read": "bindings.reading",
        "RunSummary": "runs.summary",
        "summarize": "runs.summary",
        "summarize_by": "runs.summary",
        "Group": "runs.summary",
        "UsageReport": "runs.summary",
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
    "Group",
    "LineError",
    "NoAnswer",
    "Options",
    "Report",
    "RunSummary",
    "RunwireError",
    "SourceError",
    "StreamWarning",
    "UsageReport",
    "answer",
    "convert",
    "load_catalog",
    "read",
    "summarize",
    "summarize_by",
    "validate",
    "validate_many",
]
