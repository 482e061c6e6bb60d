"""The messages of OTLP, as its JSON encoding spells them."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Raw

INTERNAL, CLIENT = 1, 3
"""Kinds of span."""
_ERROR = 2
_LARGEST = (1 << 63) - 1
_SHORT = 128
_encode = msgspec.json.Encoder().encode


class OtlpEvent(msgspec.Struct, rename="camel", gc=False):
    time_unix_nano: str
    name: str
    attributes: list[Raw]


class OtlpSpan(msgspec.Struct, rename="camel", omit_defaults=True, gc=False):
    trace_id: str
    span_id: str
    name: str
    kind: int
    start_time_unix_nano: str
    end_time_unix_nano: str
    attributes: list[Raw]
    parent_span_id: str | None = None
    status: dict[str, Any] | None = None
    events: list[OtlpEvent] | None = None


def failure(message: str) -> dict[str, Any]:
    return {"code": _ERROR, "message": message}


def resource_spans(service: str, spans: list[OtlpSpan] | list[Raw]) -> bytes:
    scope = {"scope": {"name": "runwire"}, "spans": spans}
    return _encode({"resource": _resource(service), "scopeSpans": [scope]})


@lru_cache(maxsize=32)
def _resource(service: str) -> Raw:
    return Raw(_encode({"attributes": attributes({"service.name": service})}))


def attributes(stated: Mapping[str, object]) -> list[Raw]:
    """Leave out those that are None. Short ones recur from span to span, and are encoded once."""
    return [
        _attribute(key, value)
        if type(value) is str and len(value) > _SHORT
        else _recent(key, value)
        for key, value in stated.items()
        if value is not None
    ]


def _attribute(key: str, value: object) -> Raw:
    return Raw(_encode({"key": key, "value": _value(value)}))


_recent = lru_cache(maxsize=256, typed=True)(_attribute)


def _value(value: object) -> dict[str, Any]:
    if type(value) is bool:
        return {"boolValue": value}
    if type(value) is int:
        return {"intValue": str(min(value, _LARGEST))}
    if type(value) is float:
        return {"doubleValue": value}
    if type(value) is tuple:
        return {"arrayValue": {"values": list(map(_value, value))}}
    return {"stringValue": value}
