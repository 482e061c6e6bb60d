"""What lint reports."""

from typing import NamedTuple

from runwire.documents.origins import BrokenCatalog, BrokenRule, Origin

LINTS = {
    "invalid-schema": "A file is not JSON or YAML, or breaks the metaschema or the catalog format.",
    "dangling-reference": "A `$ref` leads nowhere, out of bounds, or round in a circle.",
    "unsatisfiable": "No value can match a schema, such as a union of variants that contradict it.",
    "ignored-keyword": "A keyword belongs to another draft than its schema's, and has no effect.",
    "misspelt-keyword": "A keyword that validators ignore is close to one that they know.",
    "bad-rule": "A stream rule or filter is malformed, or names something that does not exist.",
    "bad-fact": "An entry of `facts` is malformed, or points to no field of the right type.",
    "name-collision": "An `x-name` is that of another type.",
    "not-bindable": "No type can say what a schema does, so bindings have plain JSON there.",
    "bad-example": "An example does not fit its schema, or has a field that the schema lacks.",
    "unused-type": "No kind or envelope uses a type.",
    "missing-example": "A kind has no example.",
    "missing-description": "A kind, type, envelope or field has no description.",
}
"""What affects verdicts comes first, then what affects bindings, and last the omissions."""
OMISSIONS = ("missing-example", "missing-description")


class Problem(NamedTuple):
    """One finding of `lint`. Its rule is a key of `LINTS`."""

    origin: Origin
    rule: str
    message: str

    @classmethod
    def of(cls, error: BrokenCatalog) -> "Problem":
        if isinstance(error, BrokenRule):
            is_fact = error.origin.pointer.startswith("/facts")
            return cls(error.origin, "bad-fact" if is_fact else "bad-rule", error.message)
        is_reference = error.origin.pointer.endswith(("/$ref", "/$dynamicRef", "/$recursiveRef"))
        rule = "dangling-reference" if is_reference else "invalid-schema"
        return cls(error.origin, rule, error.message)
