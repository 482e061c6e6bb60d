"""Decides what becomes of a string or a key, by where it stands in an event.

A **place** has every schema that can apply there, of any kind and in any branch:

    {"oneOf": [{"properties": {"state": {"enum": ["open"]}}},
               {"properties": {"state": {"pattern": "^v"}}}]}

At `/state`, `open` stays, and any other string gets a pseudonym that begins with `v` if it did.
Each keyword then judges the new string as it did the old, so no branch has to be chosen.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from runwire import pointers
from runwire.documents import keywords
from runwire.documents.nodes import NOWHERE, SchemaNode
from runwire.documents.validators import is_time, matcher, value_validator
from runwire.input.formats import Format
from runwire.lazy import cached_property
from runwire.redaction import demands
from runwire.redaction.fitting import Fitter, limits_in
from runwire.redaction.json_text import JsonText
from runwire.redaction.knowledge import Rewrite
from runwire.redaction.pseudonyms import LONGEST_CACHED, Pseudonyms, mask
from runwire.redaction.vocabulary import applying, listed_in, vocabulary_of

TEXT_FIELDS = frozenset(
    """
    aggregated_output answer arguments chunk code content delta inputTextDelta output partial_json
    reasoning reasoning_content refusal response result stderr stdout text thinking token transcript
    """.split()  # noqa: SIM905
)
"""What deltas and their wholes are usually called. These are masked."""
_CODE_FIELDS = frozenset(
    """
    bytes chunk stdout stderr context input_ids output_ids token_ids tokenIds prompt_token_ids
    """.split()  # noqa: SIM905
)
"""What a text is usually called that is written as its bytes, or as the numbers of its tokens."""
_OF_NUMBERS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("multipleOf", "enum", "const"),
)
_FEWEST_BYTES = 8

_OTHERS = ("additionalProperties", "unevaluatedProperties")
_MOST_CACHED = 1 << 10
_is_timestamp = re.compile(
    r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:[Zz]|[+-]\d\d:?\d\d)?", re.ASCII
).fullmatch
"""Also one that RFC 3339 refuses, as that fault has to stay."""


class Places:
    """All the places of one format. Each is made when an event first has it."""

    def __init__(self, format: Format | None, pseudonyms: Pseudonyms) -> None:
        known = vocabulary_of(format)
        self.knowledge, self.pseudonyms = known.knowledge, pseudonyms
        self.field_names, self.words = known.field_names, known.words
        self.fitter = Fitter(pseudonyms, known.limits, self.field_names | self.words)
        self._made: dict[object, Place] = {}
        self.root = self.place(known.of_events)
        self.anywhere = self.place([])
        """For what no schema describes."""
        self._event_names = self.root.at(known.kind) if known.kind else self.place([known.of_names])

    def event_name(self, name: bytes) -> bytes:
        """Return the replacement for the name of a server-sent event."""
        return self._event_names.replace(name.decode(errors="replace")).encode()

    def place(
        self,
        nodes: Iterable[SchemaNode],
        name: str = "",
        rewrite: Rewrite | None = None,
        is_compared: bool = False,
    ) -> "Place":
        found = applying(nodes, keywords.IN_PLACE)
        is_special = name in TEXT_FIELDS or name in _CODE_FIELDS or name == "tokens"
        is_special = is_special or bool(found and name in self.knowledge.keys)
        key = (frozenset(found), name if is_special else "", rewrite, is_compared)
        if key not in self._made:
            self._made[key] = Place(self, found, *key[1:])
        return self._made[key]


class Place:
    """Gives the replacements for the strings and the keys at one place."""

    def __init__(
        self,
        places: Places,
        nodes: list[SchemaNode],
        name: str,
        rewrite: Rewrite | None,
        is_compared: bool,
    ) -> None:
        self._places, self._nodes, self._name = places, nodes, name
        marks = {keyword for node in nodes for keyword in node.schema}
        self._is_compared = is_compared or not marks.isdisjoint([demands.COMPARED, "uniqueItems"])
        self._rewrite: Rewrite | None = next(
            (n.schema[demands.REWRITE] for n in nodes if demands.REWRITE in n.schema), rewrite
        )
        is_json = any(
            node.schema.get(demands.JOINED) or "json" in str(node.schema.get("contentMediaType"))
            for node in nodes
        )
        self._may_be_json = is_json or name == demands.JSON_FIELD
        is_text = name in TEXT_FIELDS or bool(marks & {demands.JOINED, demands.TEXT}) or is_json
        self._is_text = is_text and not (self._is_compared or self._rewrite)
        self._listed = {text for node in nodes for text in listed_in(node)}
        self._limits = limits_in(nodes)
        self.takes_empty = not any(node.schema.get("minLength") for node in nodes)
        self.known: dict[str, str] = {}
        """Some replacements that have been made, as most strings come again."""
        self.members: dict[str, Place] = {}
        """By the keys that stay."""
        self._strangers: dict[str, tuple[str, Place]] = {}

    def replace(self, text: str) -> str:
        if text in self._listed:
            new = text
        elif self._is_text:
            if self._may_be_json and text.startswith("{"):
                return self.fitted(text, JsonText(self._places.anywhere).feed(text))
            return self.fitted(text, mask(text)) if self._limits else mask(text)
        elif _is_timestamp(text):
            return text
        elif text in self._places.words:
            new = text
        elif self._rewrite:
            new = self.fitted(text, self._rewrite(text, self._places.pseudonyms))
        elif len(text) > 30 and text[10] in "Tt" and is_time(text):  # Finer than nanoseconds.
            new = re.sub(r"(\.\d{9})\d+", r"\1", text)
        else:
            new = self._places.fitter.common(text)
            new = self.fitted(text, new) if self._limits else new
        if len(text) <= LONGEST_CACHED:
            if len(self.known) >= _MOST_CACHED:
                self.known.clear()
            self.known[text] = new
        return new

    def spells_text(self, items: list[Any]) -> bool:
        """Tell whether the items here are a text or a key in numbers. Counts are mostly smaller."""
        if self._is_compared or not all(type(item) is int for item in items):
            return False
        if self._name in _CODE_FIELDS:
            return True
        codes = list(filter(None, items))  # Zeros pad a buffer, and fill half of UTF-16.
        like_bytes = sum(-128 <= code < 0 or 32 <= code < 256 for code in codes)
        is_likely = 2 * like_bytes > len(codes) or self._name == "tokens"
        return is_likely and len(codes) >= _FEWEST_BYTES

    def mask_number(self, number: int) -> int:
        """Return an `x` or, if the schema would judge that otherwise, the first byte that fits."""
        verdicts = [(test, test(number)) for test in self._number_tests]
        masks = (ord("x"), *range(256))
        return next((m for m in masks if all(test(m) == was for test, was in verdicts)), number)

    @cached_property
    def _number_tests(self) -> list[Callable[[int], bool]]:
        """One for each keyword, as each is a finding of its own."""
        stated = [{k: n.schema[k]} for n in self._nodes for k in _OF_NUMBERS if k in n.schema]
        return [cache(value_validator(schema).is_valid) for schema in stated]

    def keeps(self, text: str) -> bool:
        return text in self._listed or (not self._is_text and text in self._places.words)

    def fitted(self, text: str, proposal: str) -> str:
        return self._places.fitter.fitted(text, proposal, self._limits) if text else text

    @cached_property
    def item(self) -> "Place":
        """That of an array's items, which go by the array's name."""
        holding = ("items", "prefixItems", "contains", "unevaluatedItems")
        nodes = [child for node in self._nodes for child in node.children(holding)]
        return self._places.place(nodes, self._name, self._rewrite, self._is_compared)

    def member(self, key: str) -> tuple[str, "Place"]:
        """Return what becomes of a key, and the place of its value."""
        if key in self.members:
            return key, self.members[key]
        if key in self._strangers:
            return self._strangers[key]
        places = self._places
        declared = self._declared.get(key, [])
        knowledge = places.knowledge
        rewrite = (knowledge.fields.get(key) if declared else None) or knowledge.arguments.get(key)
        nodes = [*declared, *self._for_any_member(key)]
        place = places.place(nodes, key, rewrite, self._is_compared)
        if key in places.field_names:
            self.members[key] = place
            return key, place
        if len(self._strangers) >= _MOST_CACHED:
            self._strangers.clear()
        self._strangers[key] = found = self._keys.replace(key), place
        return found

    def at(self, pointer: str) -> "Place":
        """`*` or a number stands for an item."""
        place = self
        for name in pointers.split(pointer):
            place = place.item if name == "*" or name.isdecimal() else place.member(name)[1]
        return place

    @cached_property
    def _keys(self) -> "Place":
        nodes = [child for node in self._nodes for child in node.children(["propertyNames"])]
        patterns = (
            each for node in self._nodes for each in node.schema.get("patternProperties", ())
        )
        nodes += (SchemaNode(NOWHERE, {"pattern": pattern}) for pattern in patterns)
        return self._places.place(nodes, "", self._places.knowledge.keys.get(self._name))

    @cached_property
    def _declared(self) -> dict[str, list[SchemaNode]]:
        by_name: dict[str, list[SchemaNode]] = {}
        for node in self._nodes:
            for name, field in node.fields.items():
                by_name.setdefault(name, []).append(field)
        return by_name

    @cached_property
    def _maps(self) -> list[SchemaNode]:
        """The schemas that say something of members that they do not name."""
        return [
            node
            for node in self._nodes
            if "patternProperties" in node.schema or any(c.schema for c in node.children(_OTHERS))
        ]

    def _for_any_member(self, key: str) -> Iterator[SchemaNode]:
        for node in self._maps:
            by_pattern = node.schema.get("patternProperties", {})
            yield from (each for pattern, each in by_pattern.items() if matcher(pattern)(key))
            if key not in node.fields:
                yield from node.children(_OTHERS)
