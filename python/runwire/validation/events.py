"""Judges single events of one envelope, whatever stream they are in."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from runwire.catalog import Catalog, Envelope
from runwire.catalog.forms import open_form, text_validator
from runwire.validation.explain import Check, explainer
from runwire.validation.faults import Fault
from runwire.validation.rules import RULES


class EventChecks:
    """Each check is compiled on first use, as a clean stream may need neither."""

    def __init__(self, catalog: Catalog, envelope: Envelope) -> None:
        self._catalog, self._envelope = catalog, envelope

    @cached_property
    def is_valid(self) -> Callable[[bytes], bool]:
        events = self._catalog.events(self._envelope)
        return text_validator(open_form(self._catalog, events)).is_valid

    @cached_property
    def explain(self) -> Check:
        return explainer(self._catalog, self._envelope)

    def errors(self, event: Any) -> list[Fault]:
        faults = self.explain(event) or ()
        return [fault for fault in faults if RULES[fault.rule].severity == "error"]
