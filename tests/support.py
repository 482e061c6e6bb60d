"""What tests in several folders share."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import runwire
from runwire.catalog import built_in_names
from runwire.input.formats import producer_names

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "docs/examples"
AWKWARD = ROOT / "tests/catalogs/awkward"
RUNWIRE = str(Path(sys.executable).with_name("runwire"))


def cli(*arguments, **options):
    command = [RUNWIRE, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert "Traceback" not in done.stderr
    return done


def example(name):
    return [json.loads(line) for line in (EXAMPLES / f"streams/{name}.jsonl").open("rb")]


def jsonl(events):
    return "".join(json.dumps(event) + "\n" for event in events).encode()


def rules(report):
    return [(finding.rule, finding.line) for finding in report]


def copy_catalog(name, to):
    return Path(shutil.copytree(ROOT / "schema" / name, to))


def edit_json(path, change):
    document = json.loads(path.read_bytes())
    change(document)
    path.write_text(json.dumps(document))


def write_catalog(folder, kinds, types=None, **manifest):
    """Write a flat catalog whose kind is in `type`."""
    files = {
        "catalog.json": {"name": "t", "version": "1", "envelopes": {"flat": {"kind": "type"}}}
        | manifest,
        "envelope.json": {"type": "object", "properties": {"type": {"type": "string"}}},
        **{f"kinds/{name}.json": schema for name, schema in kinds.items()},
        **{f"types/{name}.json": schema for name, schema in (types or {}).items()},
    }
    for name, document in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(document))
    return folder


def write_json(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))
    return path


def verdicts(catalog, values):
    """Validate each value as a line of its own, and return which of them have no error."""
    lines = [value if isinstance(value, bytes) else json.dumps(value) for value in values]
    # The first line shows that these are JSON Lines, and so that an array is one value.
    report = runwire.validate(
        ["{}", *lines], catalog, events_only=True, ignore="no-known-kinds", every_occurrence=True
    )
    faulty = {finding.line for finding in report if finding.severity == "error"}
    return [number not in faulty for number in range(2, len(lines) + 2)]


def record(required=(), **fields):
    return {"type": "object", "properties": fields, "required": list(required)}


def outside(pattern):
    """Return what matches under RUNWIRE_CORPUS, the folder of test material from elsewhere."""
    folder = os.environ.get("RUNWIRE_CORPUS")
    found = sorted(Path(folder).absolute().glob(pattern)) if folder else []
    assert found or not folder, f"RUNWIRE_CORPUS has no {pattern}"
    return found


def corpus():
    return outside("streams/*/*.jsonl")


def recordings():
    """What the real programs wrote, each with the name of its catalog."""
    paths = outside("recordings/*/*.json*")
    return [(path.parent.name, path) for path in paths if path.parent.name in built_in_names()]


def valid_streams(catalog="*"):
    """Our own streams and those of the corpus, each with the name of its catalog."""
    own = [*EXAMPLES.glob("streams/*.jsonl"), *ROOT.glob("tests/conformance/kinds/*.jsonl")]
    streams = [(path.name.split(".")[0], path) for path in sorted(own)]
    streams += [(path.parent.name, path) for path in corpus() if ".invalid." not in path.name]
    return [(name, path) for name, path in streams if catalog in ("*", name)]


def agent_streams():
    """Those of the valid streams whose events have a known meaning."""
    return [(name, path) for name, path in valid_streams() if name in producer_names()]


def stream_id(value):
    return f"{value.parent.name}/{value.name}" if isinstance(value, Path) else ""


def require(program):
    """Return the path of a program, or skip the test. CI must have every program."""
    found = shutil.which(program)
    if not found and os.environ.get("RUNWIRE_REQUIRE_TOOLS"):
        pytest.fail(f"{program} is not on PATH")
    return found or pytest.skip(f"{program} is not on PATH")
