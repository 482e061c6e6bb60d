"""Seeded schemas of every draft, and values that come close to fitting them."""

DRAFTS = {
    4: "http://json-schema.org/draft-04/schema#",
    6: "http://json-schema.org/draft-06/schema#",
    7: "http://json-schema.org/draft-07/schema#",
    2019: "https://json-schema.org/draft/2019-09/schema",
    2020: "https://json-schema.org/draft/2020-12/schema",
}
NAMES = ["a", "b", "c", "type"]
TYPES = ["string", "integer", "number", "boolean", "null", "array", "object"]
SCALARS = [
    None,
    True,
    False,
    0,
    1,
    -1,
    1.0,
    2.5,
    7,
    "",
    "a",
    "b",
    "c",
    "ab",
    "2026-01-01T00:00:00Z",
]
DEFINITIONS = 3


def document(dice, draft):
    """Return a schema with definitions. Those in place refer only forwards, so none loops."""
    maker = _Maker(dice, draft)
    definitions = {f"d{n}": maker.schema(2, n + 1) for n in range(DEFINITIONS)}
    root = maker.union(3, 0) if dice.random() < 0.4 else maker.schema(3, 0)
    return {"$schema": DRAFTS[draft], "allOf": [root], "definitions": definitions}


class _Maker:
    def __init__(self, dice, draft):
        self._dice, self._draft = dice, draft

    def schema(self, depth, first_reference):
        dice = self._dice
        if self._draft > 4 and dice.random() < 0.04:
            return dice.random() < 0.6
        makers = [self._scalar, self._scalar, self._reference]
        if depth:
            makers += [self._object] * 4 + [self._array, self.union, self._combined, self._combined]
        schema = {}
        for make in dice.choices(makers, k=dice.choice([1, 1, 1, 2, 2, 3])):
            schema |= make(depth, first_reference)
        return schema

    def _inner(self, depth):
        return self.schema(depth - 1, 0)

    def _some(self, pool, most):
        return self._dice.sample(pool, self._dice.randint(1, most))

    def _reference(self, _, first):
        later = range(first, DEFINITIONS)
        return {"$ref": f"#/definitions/d{self._dice.choice(later)}"} if later else {}

    def _scalar(self, *_):
        exclusive = {"exclusiveMinimum": 0}
        if self._draft == 4:
            exclusive = {"minimum": 0, "exclusiveMinimum": True}
        return self._dice.choice(
            [
                *[{"type": self._dice.choice(TYPES)}] * 3,
                {"type": self._some(TYPES, 3)},
                {"enum": self._some([None, True, 0, 2.5, "a", "b", "c", [], {"a": 1}], 3)},
                {"const": self._dice.choice([None, False, 7, "a", "b"])},
                {"type": "string", "x-extensible-enum": ["a"]},
                {"x-extensible-enum": ["b", "c"], "maxLength": 1},
                {"minimum": 1},
                {"maximum": 1, "multipleOf": 0.5},
                exclusive,
                {"pattern": "^a"},
                {"type": "string", "format": "date-time"},
            ]
        )

    def _object(self, depth, first):
        dice = self._dice
        schema = {"properties": {name: self._inner(depth) for name in self._some(NAMES, 3)}}
        dependents = "dependencies" if dice.random() < 0.5 else None
        for chance, keyword, value in [
            (0.7, "type", "object"),
            (0.4, "required", self._some(NAMES, 2)),
            (0.2, "additionalProperties", dice.choice([False, False, True, self._inner(1)])),
            (0.1, "patternProperties", {"^[ab]": self._inner(1)}),
            (0.05, "propertyNames", {"maxLength": 1}),
            (0.05, "maxProperties", 2),
            (0.05, dependents or "dependentRequired", {"a": ["b"]}),
            (0.05, dependents or "dependentSchemas", {"b": self.schema(depth - 1, first)}),
            # python-jsonschema's 2019-09 miscounts what is evaluated.
            (
                0.15 * (self._draft != 2019),
                "unevaluatedProperties",
                dice.choice([False, self._inner(1)]),
            ),
        ]:
            if dice.random() < chance:
                schema[keyword] = value
        return schema

    def _array(self, depth, _):
        dice = self._dice
        prefix, rest = (
            ("prefixItems", "items") if self._draft == 2020 else ("items", "additionalItems")
        )
        items = self._inner(depth)
        schema = dice.choice(
            [
                # python-jsonschema fails on a boolean here, beside `additionalItems`.
                *[{"items": {"allOf": [items]} if isinstance(items, bool) else items}] * 3,
                {prefix: [self._inner(depth)]},
                {
                    prefix: [self._inner(1), self._inner(1)],
                    rest: dice.choice([False, self._inner(1)]),
                },
                {"contains": self._inner(1), "maxContains": 1},
                {"minItems": 1, "uniqueItems": True},
            ]
        )
        if self._draft == 2020 and dice.random() < 0.15:
            schema = {**schema, "unevaluatedItems": False}
        return {"type": "array", **schema} if dice.random() < 0.7 else schema

    def union(self, depth, first):
        """Mostly tagged, and often not quite: a tag may be optional, shared or missing."""
        dice = self._dice
        branches = []
        for tag in dice.choices("abc", k=3) if dice.random() < 0.2 else self._some("abc", 3):
            branch = self._object(depth, first)
            if dice.random() < 0.9:
                branch["properties"]["type"] = {"enum": [tag, "ab"][: 1 + (dice.random() < 0.1)]}
            if dice.random() < 0.85:
                branch["required"] = list({"type": 0} | dict.fromkeys(branch.get("required", ())))
            branches.append(branch)
        if dice.random() < 0.3:
            branches.append(self.schema(depth - 1, first))
        return {dice.choice(["oneOf", "anyOf"]): branches}

    def _combined(self, depth, first):
        def inner():
            return self.schema(depth - 1, first)

        keyword = self._dice.choice(["allOf", "allOf", "anyOf", "oneOf", "oneOf", "not", "if"])
        if keyword.endswith("Of"):
            return {keyword: [inner() for _ in range(self._dice.randint(1, 3))]}
        return (
            {"not": inner()} if keyword == "not" else {k: inner() for k in ("if", "then", "else")}
        )


def value(dice, root, schema, depth=4):
    """Return a value that follows some of a schema, most of the time."""
    if not isinstance(schema, dict) or not depth or dice.random() < 0.06:
        return dice.choice([*SCALARS, [], {}, ["a"], {"a": 1}, {"type": "a"}])
    inner = [
        s for k in ("allOf", "anyOf", "oneOf") for s in dice.sample(schema.get(k, []), k in schema)
    ]
    inner += [root["definitions"][schema["$ref"][-2:]]] if "$ref" in schema else []
    others = [value(dice, root, each, depth - (dice.random() < 0.2)) for each in inner]
    if "enum" in schema or "const" in schema:
        return dice.choice(schema.get("enum", [schema.get("const")]))
    if "properties" in schema:
        fields = schema["properties"]
        chance = {
            name: 0.95 if name in schema.get("required", ()) else 0.6 if name in fields else 0.08
            for name in NAMES
        }
        members = {
            n: value(dice, root, fields.get(n), depth - 1)
            for n in NAMES
            if dice.random() < chance[n]
        }
        return next((other | members for other in others if isinstance(other, dict)), members)
    items = schema.get("prefixItems", schema.get("items"))
    if items is not None:
        shapes = items if isinstance(items, list) else [items] * dice.randint(0, 2)
        return [
            value(dice, root, each, depth - 1) for each in shapes + [None] * (dice.random() < 0.2)
        ]
    if others:
        return dice.choice(others)
    kinds = {"string": str, "integer": int, "number": float, "boolean": bool}
    wanted = kinds.get(str(schema.get("type")), object)
    return dice.choice([each for each in SCALARS if isinstance(each, wanted)])
