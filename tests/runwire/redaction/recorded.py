"""Every recorded stream, and what has to be the same of a stream once it is redacted."""

import dataclasses
import json
import re
import warnings
from pathlib import Path
from typing import NamedTuple

import runwire
from tests.support import EXAMPLES, ROOT, outside

SUFFIXES = (".jsonl", ".ndjson", ".sse", ".log", ".json")
_NO_STREAMS = ("expected.json", "openapi.json", "events.json", "deploy.schema.json")


class Recording(NamedTuple):
    path: Path
    catalog: object = None

    def __str__(self):
        return "/".join(self.path.parts[-3:])


def _streams(paths):
    return [path for path in paths if path.suffix in SUFFIXES and path.name not in _NO_STREAMS]


def own():
    conformance = ROOT / "tests/conformance"
    found = []
    for name, case in json.loads((conformance / "expected.json").read_bytes()).items():
        catalog = ROOT / "tests/catalogs" / case["catalog"] if "catalog" in case else None
        catalog = catalog or case.get("options", {}).get("catalog")
        found.append(Recording(conformance / f"cases/{name}.jsonl", catalog))
    found += (Recording(path, EXAMPLES / "deploy.schema.json") for path in EXAMPLES.glob("*.jsonl"))
    paths = [*EXAMPLES.rglob("*.jsonl"), *EXAMPLES.glob("*.sse"), *conformance.glob("kinds/*")]
    paths += (ROOT / "tests/released").glob("*/*.jsonl")
    return sorted([*found, *map(Recording, paths)], key=str)


def of_the_corpus():
    detected = ("streams", "recordings", "captures", "protocols", "outside/session-logs")
    paths = [path for folder in detected for path in _streams(outside(f"{folder}/**/*"))]
    found = [*map(Recording, paths)]
    for path in _streams(outside("protocols/model-apis/*/*")):
        found.append(Recording(path, path.parent.name))
    found += (Recording(path, path.parent) for path in outside("protocols/in-house/run.jsonl"))
    for path in outside("protocols/fastapi/*.sse"):
        found.append(Recording(path, path.with_name("openapi.json")))
    for path in [*outside("schemas/*/*.jsonl"), *outside("outside/schemastore/*/*.jsonl")]:
        inside = "#/components/schemas/Event" * (path.parent.name == "openapi")
        found.append(Recording(path, f"{path.with_name('schema.json')}{inside}"))
    return found


def redacted(source, catalog=None, **options):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(format is not known|looks like)")
        return b"".join(runwire.redact(source, catalog=catalog, **options))


def findings(source, catalog=None, **options):
    """Return each finding, without the names in it that no catalog lists."""
    try:
        with warnings.catch_warnings(action="ignore"):
            report = runwire.validate(source, catalog, every_occurrence=True, **options)
    except runwire.DetectionError:
        return "no known format"
    found = [
        (f.line, f.rule, f.severity, f.pointer.count("/"), _wording(f.message)) for f in report
    ]
    return report.catalogs, report.events, sorted(found)


def _wording(message):
    message = re.sub(r"; (found|did you mean) .*| at byte \d+|\(\d+ bytes\)", "", message)
    message = re.sub(r'"[^"]*"|\(text withheld\)', "TEXT", message)
    message = message.replace("compressed data is cut off here", "last line is cut off")
    # A parser names what it met, and that is replaced.
    return re.sub(r"^invalid JSON:.*", "invalid JSON", message)


def figures(source, catalog=None):
    """Return what `summary` says of each run, but for its id and its folder."""
    errors = []
    try:
        with warnings.catch_warnings(action="ignore"):
            runs = runwire.summarize(source, catalog, on_error=errors.append)
    except runwire.RunwireError as error:
        return type(error)
    hidden = {"path": "", "run_id": "", "project": ""}
    rows = [dataclasses.asdict(run) | hidden | {"models": len(run.models)} for run in runs]
    return sorted(rows, key=repr), sorted(error.line for error in errors)


def calls(source, catalog=None):
    """Return of each call all that is no text."""
    try:
        with warnings.catch_warnings(action="ignore"):
            rows = runwire.summarize_rows("calls", source, catalog, on_error=str, content=True)
    except runwire.RunwireError as error:
        return type(error)
    return sorted(
        repr((row.category, row.exit_code, bool(row.command), len(row.paths or ()))) for row in rows
    )
