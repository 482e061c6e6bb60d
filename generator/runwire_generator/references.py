"""The files of a catalog as they are written, and the references between them."""

from collections.abc import Iterator

from runwire.catalog import keywords
from runwire.catalog.files import Files
from runwire.catalog.parts import Part
from runwire.catalog.shapes import Origin


def every_schema(files: Files, file: str) -> Iterator[Part]:
    """Yield the schema of a file and all those inside it."""
    pending = [Part.of(Origin(file), files.schema(Origin(file)))]
    while pending:
        yield (part := pending.pop())
        paths = [path for path, _ in keywords.subschemas(part.schema)]
        paths += [("$defs", name) for name in part.schema.get("$defs", ())]
        pending += [part.child(*path) for path in reversed(paths)]


def root_files(files: Files) -> list[str]:
    """Return the files of the envelopes and of the kinds."""
    envelopes = files.manifest()["envelopes"].values()
    names = dict.fromkeys(entry.get("schema", "envelope.json") for entry in envelopes)
    return [*names, *(file for _, file in files.under("kinds"))]


def reachable(files: Files) -> list[str]:
    """Return the files that an event can depend on, built-in ones included."""
    found = root_files(files)
    for file in found:
        for part in every_schema(files, file):
            if "$ref" in part.schema:
                target = files.target(part.origin, part.schema["$ref"]).file
                found += [target] if target not in found else []
    return found
