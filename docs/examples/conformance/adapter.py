"""Answers `runwire conformance`. Takes the name of a package of Python bindings."""

import importlib
import sys

sys.path.append("")  # The package can be in the working folder.
events = importlib.import_module(sys.argv[1])

for line in sys.stdin.buffer:
    try:
        answer = f"ok {events.encode(events.decode(line))}"
    except events.DecodeError as error:
        answer = f"error {error}"
    # An error's pointer can hold half a surrogate pair.
    sys.stdout.buffer.write(f"{answer}\n".encode(errors="backslashreplace"))
