"""usage: floor.py SCHEMA.json STREAM. Prints the number of lines and of invalid ones."""

import sys
from pathlib import Path

import jsonschema_rs

schema, stream = map(Path, sys.argv[1:])
is_valid = jsonschema_rs.JsonTextValidator(schema.read_text(), validate_formats=True).is_valid
lines = invalid = 0
with stream.open("rb", buffering=1 << 17) as file:
    for line in file:
        lines += 1
        if not is_valid(line):
            invalid += 1
print(lines, invalid)
