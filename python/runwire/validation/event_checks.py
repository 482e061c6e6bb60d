"""Judges single events of one envelope, whatever stream they are in.

The schema's own validator gives the verdict. The explainer only words it: its errors are dropped
if the event is valid, and where it finds none in an invalid event, the schema is searched instead.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from runwire import pointers
from runwire.catalog import Catalog, Envelope
from runwire.catalog.rules import StreamRules
from runwire.documents.bundle import bundled
from runwire.documents.nodes import SchemaNode
from runwire.documents.validators import text_validator, value_validator
from runwire.lazy import cached_property
from runwire.model import unions
from runwire.model.schema import Schema
from runwire.validation.closed_form import Drift, closed_form
from runwire.validation.explain.faults import Fault

if TYPE_CHECKING:
    from runwire.validation.explain.explainer import Check, Explainer


class EventChecks:
    """Each check is compiled on first use, as a clean stream needs only one."""

    def __init__(self, catalog: Catalog, envelope: Envelope) -> None:
        self._catalog, self._envelope = catalog, envelope
        self._narrowed = cache(self._narrow)

    @cached_property
    def is_valid(self) -> Callable[[bytes], bool]:
        return text_validator(bundled(self._envelope.schema)).is_valid

    @cached_property
    def are_valid_in_two_arrays(self) -> Callable[[bytes], bool]:
        schema = self._envelope.schema
        inner = SchemaNode(schema.origin, {"items": schema})
        return text_validator(bundled(SchemaNode(schema.origin, {"items": inner}))).is_valid

    def are_clean_with(self, drift: Drift) -> Callable[[bytes], bool]:
        """Return a test of a JSON array, which passes if no event has a fault or new drift."""
        closed = closed_form(self._envelope.events, drift)
        return text_validator(bundled(SchemaNode(closed.origin, {"items": closed}))).is_valid

    def faults(self, event: Any, *, is_valid: bool) -> list[Fault]:
        """Return the errors and notes of a parsed event, given the verdict on its text."""
        if not is_valid and (unsupported := self._unsupported_version(event)):
            return [unsupported]
        try:
            faults = self._with_unknown_kind(self._explain(event) or [])
            if is_valid:
                return [fault for fault in faults if not fault.is_error]
            for fault in faults:
                if fault.is_error:
                    return faults
            errors = self._explainer.limits.errors(self._schema_for(event), event)
        except RecursionError:
            return [] if is_valid else [Fault("schema", "is invalid, too deep down to say where")]
        places = {error.pointer for error in errors}
        notes = [fault for fault in faults if fault.pointer not in places]
        # Only the text shows some faults, such as one in a number that no double holds.
        return notes + (errors or [Fault("schema", "has a number that its schema does not allow")])

    def errors(self, text: bytes, event: Any) -> list[Fault]:
        return [
            fault for fault in self.faults(event, is_valid=self.is_valid(text)) if fault.is_error
        ]

    @cached_property
    def _explainer(self) -> "Explainer":
        from runwire.validation.explain.explainer import Explainer

        return Explainer()

    @cached_property
    def _explain(self) -> "Check":
        return self._explainer.check_of(self._envelope.events)

    def _with_unknown_kind(self, faults: list[Fault]) -> list[Fault]:
        """An unlisted value in the field that holds the kind has a rule of its own."""
        for fault in faults:
            if not fault.is_unlisted:
                continue
            path = fault.place[::-1]
            if path == self._envelope.kind or (
                fault.tag_depth and path in self._envelope.kind_paths
            ):
                fault.rule, fault.problem = "unknown-kind", "unknown kind {name}"
                # The envelope may list the kinds once more, in an open enum.
                return [f for f in faults if f is fault or f.is_error or f.place != fault.place]
        return faults

    def _schema_for(self, event: Any) -> SchemaNode:
        tag = pointers.field_at(event, self._envelope.kind)
        is_known = isinstance(tag, str) and (
            tag in self._catalog.kinds or tag in self._catalog.splits
        )
        return self._narrowed(tag) if is_known else self._envelope.schema

    def _narrow(self, tag: str) -> SchemaNode:
        return unions.narrowed(self._envelope.schema, self._envelope.kind or (), tag)

    def _unsupported_version(self, event: Any) -> Fault | None:
        version = self._envelope.version
        stated = event.get(version.field) if version and type(event) is dict else None
        if not version or not (refusal := version.refusal(stated)):
            return None
        problem = f'{refusal}; the catalog describes "{version.current}"'
        fault = Fault("unsupported-version", problem, version.field)
        fault.is_error = True
        return fault


def case_error(rules: StreamRules, reference: str, value: Any) -> tuple[str, str] | None:
    """Return a message and a pointer, if a part of an event breaks a schema that `cases` names."""
    schema = rules.schemas[reference]
    if _value_test(schema)(value):
        return None
    explainer = _explainer_of(schema)
    faults = explainer.check_of(Schema.of([schema]))(value) or []
    errors = [fault for fault in faults if fault.is_error] or explainer.limits.errors(schema, value)
    return (errors[0].message, errors[0].pointer) if errors else ("breaks its schema", "")


@lru_cache(maxsize=256)
def _explainer_of(schema: SchemaNode) -> "Explainer":
    from runwire.validation.explain.explainer import Explainer

    return Explainer()


@lru_cache(maxsize=256)
def _value_test(schema: SchemaNode) -> Callable[[Any], bool]:
    return value_validator(bundled(schema)).is_valid
