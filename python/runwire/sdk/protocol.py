"""Joins the description of a catalog to its generated classes."""

import sys
from typing import Any, Generic, TypeVar

from runwire.bindings.codec import ABSENT, Reader, event_reader, member, tag_name
from runwire.sdk.description import EnvelopeDescription, KindRules, load_description
from runwire.sdk.fields import field_at, field_readers, is_decoded, plain

EventT = TypeVar("EventT")


class EventProtocol(Generic[EventT]):
    """What the verifiers, readers and writers of one generated package share."""

    def __init__(self, description: str, package: str) -> None:
        self.description = load_description(description)
        self.envelopes = self.description.envelopes
        self.field_readers = [field_readers(each.order) for each in self.envelopes]
        self._package = package
        self._names = vars(sys.modules[package])
        self._type_readers: dict[Any, Reader] = {}
        self._envelope_indexes = {
            name: index
            for index, envelope in enumerate(self.envelopes)
            for name in envelope.kinds.by_type
        }

    def event_from(self, value: Any) -> EventT:
        """Decode a parsed value, unless it is an event already."""
        event: EventT = value if is_decoded(value) else self._names["read_parsed"](value)
        return event

    def envelope_index(self, event: Any) -> int:
        for cls in type(event).__mro__:
            if cls.__name__ in self._envelope_indexes:
                return self._envelope_indexes[cls.__name__]
        return 0

    def envelope_of(self, event: Any) -> EnvelopeDescription:
        return self.envelopes[self.envelope_index(event)]

    def kind_of(self, event: EventT) -> str | None:
        """Return the kind of an event, as the catalog spells it, or None if it has none."""
        return find_kind(self.envelope_of(event).kinds, event)

    def from_value(self, hint: Any, value: Any) -> Any:
        if hint not in self._type_readers:
            self._type_readers[hint] = event_reader(hint, module=self._package)
        return self._type_readers[hint](plain(value) if is_decoded(value) else value)

    def from_value_by_name(self, type_name: str, value: Any) -> Any:
        return self.from_value(self._names[type_name], value)

    def decode_result(self, method: str, result: Any) -> Any:
        """Decode the `result` of a JSON-RPC response as the type that its request's method has.

        It may be parsed JSON or decoded already. For an unlisted method it is returned as it is.
        """
        name = self.description.result_types.get(method)
        return result if name is None else self.from_value_by_name(name, plain(result))


def find_kind(rules: KindRules, event: Any) -> str | None:
    head = stated_tag(rules, event)
    if head is not None:
        tail = field_at(event, rules.splits[head]) if head in rules.splits else None
        return f"{head}/{tail}" if isinstance(tail, str) else head
    if rules.keys:
        return next((kind for key, kind in rules.keys if member(event, key) is not ABSENT), None)
    return rules.by_type.get(type(event).__name__)


def stated_tag(rules: KindRules, event: Any) -> str | None:
    return tag_name(field_at(event, rules.tag)) if rules.tag else None
