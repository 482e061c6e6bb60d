"""Schemas, validation and typed events for the JSON Lines that coding agents write."""

from importlib import import_module
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from runwire.agents.export import convert
    from runwire.agents.trace.answers import answer
    from runwire.agents.tracking.tracker import Tracker
    from runwire.agents.usage.api import summarize, summarize_by, summarize_rows
    from runwire.agents.usage.results import (
        Group,
        RunSummary,
        UsageReport,
    )
    from runwire.agents.usage.rows import CallContentRow, CallRow, RequestRow
    from runwire.bindings.async_reading import aread
    from runwire.bindings.reading import read
    from runwire.catalog import Catalog, load_catalog
    from runwire.samples.streams import sample
    from runwire.validation.findings import Finding, Report
    from runwire.validation.incremental import Checker
    from runwire.validation.options import Options
    from runwire.validation.parallel import validate_many
    from runwire.validation.streams import validate
else:
    _LATE = {
        "Catalog": "catalog",
        "load_catalog": "catalog",
        "Checker": "validation.incremental",
        "Finding": "validation.findings",
        "Report": "validation.findings",
        "Options": "validation.options",
        "validate": "validation.streams",
        "validate_many": "validation.parallel",
        "Tracker": "agents.tracking.tracker",
        "answer": "agents.trace.answers",
        "convert": "agents.export",
        "aread": "bindings.async_reading",
        "read": "bindings.reading",
        "sample": "samples.streams",
        "RunSummary": "agents.usage.results",
        "summarize": "agents.usage.api",
        "summarize_by": "agents.usage.api",
        "summarize_rows": "agents.usage.api",
        "RequestRow": "agents.usage.rows",
        "CallRow": "agents.usage.rows",
        "CallContentRow": "agents.usage.rows",
        "Group": "agents.usage.results",
        "UsageReport": "agents.usage.results",
    }

    def __getattr__(name: str) -> object:
        """Import each part when it is first used, so that a command pays only for its own."""
        if name not in _LATE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_LATE[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LATE})


__all__ = [
    "CallContentRow",
    "CallRow",
    "Catalog",
    "CatalogError",
    "CatalogWarning",
    "Checker",
    "DetectionError",
    "Finding",
    "Group",
    "LineError",
    "NoAnswer",
    "Options",
    "Report",
    "RequestRow",
    "RunSummary",
    "RunwireError",
    "SourceError",
    "StreamWarning",
    "Tracker",
    "UsageReport",
    "answer",
    "aread",
    "convert",
    "load_catalog",
    "read",
    "sample",
    "summarize",
    "summarize_by",
    "summarize_rows",
    "validate",
    "validate_many",
]
