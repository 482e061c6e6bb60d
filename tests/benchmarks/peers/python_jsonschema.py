"""usage: python_jsonschema.py KINDS.json STREAM. Prints the number of lines and of invalid ones."""

import json
import sys
from pathlib import Path

from jsonschema import Draft202012Validator as Validator
from referencing import Registry
from referencing.jsonschema import DRAFT202012

table, stream = json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2])
registry = Registry().with_resource("types", DRAFT202012.create_resource({"$defs": table["types"]}))
validators = {
    kind: Validator(schema, registry=registry, format_checker=Validator.FORMAT_CHECKER)
    for kind, schema in table["kinds"].items()
}
lines = invalid = 0
with stream.open("rb") as file:
    for event in map(json.loads, file):
        kind = event[table["field"]]
        if kind in table["splits"]:
            kind += "/" + event[table["splits"][kind]]
        lines += 1
        invalid += not validators[kind].is_valid(event)
print(lines, invalid)
