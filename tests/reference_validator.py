"""python-jsonschema, set up to judge as the specification does and to stay offline."""

from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.protocols import Validator
from referencing import Registry

from runwire.documents.keywords import JsonSchema
from runwire.documents.validators import matcher


def _pattern(_: Any, pattern: str, instance: Any, __: Any) -> Iterator[ValidationError]:
    # Python's `re` reads some patterns otherwise than JavaScript, and can backtrack for ever.
    if isinstance(instance, str) and not matcher(pattern)(instance):
        yield ValidationError(f"does not match {pattern}")


_Reference = validators.extend(Draft202012Validator, {"pattern": _pattern})  # type: ignore[no-untyped-call]


def reference_validator(schema: JsonSchema) -> Validator:
    checker = Draft202012Validator.FORMAT_CHECKER
    validator: Validator = _Reference(schema, registry=Registry(), format_checker=checker)
    return validator
