"""Tells the catalog and envelope of a stream from its first lines."""

import io
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple

import msgspec

from runwire.catalog import Catalog, Envelope, built_in_names, load_catalog
from runwire.catalog.files import BUILT_IN, MANIFEST
from runwire.catalog.validators import text_validator
from runwire.errors import DetectionError
from runwire.lines.framing import Unreadable
from runwire.lines.syntax import BadLine, object_line

MAX_OBJECTS = 1000
MAX_NOISE_BYTES = 32 << 20
_LOOKALIKE_LINES = 20
_LARGE_VALUE = 1 << 20
_KEY = re.compile(rb'\{"\w+":')


class Format(NamedTuple):
    catalog: Catalog
    envelope: Envelope


class _Test(NamedTuple):
    catalog: str
    name: str
    """Of the envelope, or of the look-alike format."""
    matches: Callable[[bytes], bool]


def detect(
    path: str, blocks: Iterator[bytes], catalog: Catalog | None
) -> tuple[Format | None, Iterator[bytes]]:
    """Return a stream's format, and its blocks from the start.

    The first line that matches just one envelope decides. The format is None where the stream
    has no object to tell by, so that what is wrong with its lines can still be reported.
    """
    if catalog and len(catalog.envelopes) == 1:
        return Format(catalog, catalog.main_envelope), blocks

    tests = _envelope_tests(catalog) if catalog else _built_in_tests()[0]
    seen: list[bytes] = []
    objects: list[bytes] = []
    found = None
    size = 0
    for block in filter(None, blocks):
        seen.append(block)
        lines = _lines(block)
        for text in _objects(lines):
            objects.append(text)
            matching = [test for test in tests if test.matches(text)]
            if len(matching) == 1:
                found = matching[0]
                objects += (x for x in islice(lines, _LOOKALIKE_LINES) if len(x) < _LARGE_VALUE)
                break
        size += len(block)
        if found or len(objects) >= MAX_OBJECTS or size > MAX_NOISE_BYTES:
            break

    replay = chain(_drained(seen), blocks)
    if catalog:
        envelope = catalog.envelopes[found.name] if found else _best_fit(catalog, objects)
        return Format(catalog, envelope), replay
    _refuse_lookalikes(path, objects, found)
    if found:
        built_in = load_catalog(found.catalog)
        return Format(built_in, built_in.envelopes[found.name]), replay
    if objects:
        raise DetectionError(
            f"{path}: cannot tell the format; name one with --catalog, "
            "or draft one with `runwire infer`"
        )
    if _is_all_text(seen):
        raise DetectionError(f"{path}: cannot tell the format: found no JSON, only text or binary")
    return None, replay


def _drained(seen: list[bytes]) -> Iterator[bytes]:
    seen.reverse()
    while seen:
        yield seen.pop()


def _lines(block: bytes) -> Iterator[bytes]:
    return iter([block]) if type(block) is not bytes else iter(io.BytesIO(block))


def _objects(lines: Iterator[bytes]) -> Iterator[bytes]:
    for line in lines:
        if b"{" in line:
            with suppress(BadLine):
                if parsed := object_line(line):
                    yield _outline(parsed.text)


def _outline(value: bytes, depth: int = 3) -> bytes:
    """Empty the large parts of a JSON value, which would otherwise be parsed for every test."""
    if len(value) < _LARGE_VALUE:
        return value
    value = value.strip()
    if not depth or not value.startswith(b"{"):
        return {b"{": b"{}", b"[": b"[]", b'"': b'""'}.get(value[:1], b"0")
    members = msgspec.json.decode(value, type=dict[str, msgspec.Raw]).items()
    return msgspec.json.encode({k: msgspec.Raw(_outline(bytes(v), depth - 1)) for k, v in members})


def _is_all_text(seen: list[bytes]) -> bool:
    """Tell whether there is content, and none of it even tries to be JSON."""
    first = next(filter(None, (block.lstrip(b"\xef\xbb\xbf \t\r\n") for block in seen)), None)
    if first is None or any(isinstance(block, Unreadable) for block in seen):
        return False
    return not first.startswith((b"{", b"[")) and not any(_KEY.search(block) for block in seen)


def _best_fit(catalog: Catalog, objects: list[bytes]) -> Envelope:
    def fit(envelope: Envelope) -> int:
        tests = [text_validator({"required": [name]}) for name in envelope.record.required]
        return sum(test.is_valid(text) for test in tests for text in objects[:_LOOKALIKE_LINES])

    return max(catalog.envelopes.values(), key=fit)


def _refuse_lookalikes(path: str, lines: list[bytes], found: _Test | None) -> None:
    for test in _built_in_tests()[1]:
        if found is None or test.catalog == found.catalog:
            for line in lines:
                try:
                    matches = test.matches(line)
                except ValueError:
                    continue
                if matches:
                    raise DetectionError(
                        f"{path}: cannot tell the format: it looks like {test.name}, "
                        "which no built-in catalog covers"
                    )


def _test(manifest: Mapping[str, Any], name: str, schema: Mapping[str, Any]) -> _Test:
    return _Test(manifest["name"], name, text_validator({"type": "object", **schema}).is_valid)


def _tests_of(manifest: Mapping[str, Any]) -> list[_Test]:
    entries = manifest["envelopes"].items()
    return [_test(manifest, name, entry["detect"]) for name, entry in entries if "detect" in entry]


@lru_cache(maxsize=16)
def _envelope_tests(catalog: Catalog) -> list[_Test]:
    return _tests_of(catalog.manifest)


@cache
def _built_in_tests() -> tuple[list[_Test], list[_Test]]:
    """Return the tests for envelopes and for look-alikes, without loading any catalog whole."""
    manifests = [json.loads((BUILT_IN / name / MANIFEST).read_bytes()) for name in built_in_names()]
    lookalikes = [
        _test(manifest, entry["name"], entry["detect"])
        for manifest in manifests
        for entry in manifest.get("lookalikes", ())
    ]
    return [test for manifest in manifests for test in _tests_of(manifest)], lookalikes
