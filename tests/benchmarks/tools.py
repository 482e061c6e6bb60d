"""The validators under comparison, each as a command and a way to read its verdict."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import files
from pathlib import Path

from runwire.catalog import load_catalog
from runwire.catalog.printing import DIALECT
from tests.benchmarks.open_form import open_form

PEERS = Path(__file__).parent / "peers"
RUNWIRE = str(Path(sys.executable).with_name("runwire"))


@dataclass
class Run:
    seconds: float
    megabytes: float
    """Peak resident memory of the largest process."""
    code: int
    output: str


@dataclass
class Tool:
    name: str
    command: list[str | Path]
    accepts: Callable[[Run, int], bool] = lambda result, _: result.code == 0
    """Whether a run found every one of so many lines valid."""


# A child starts with its parent's peak memory on record, so a small process does the measuring.
_MEASURE = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{time.perf_counter() - started} {usage.ru_maxrss} {os.waitstatus_to_exitcode(status)}")
"""


def run(command: list[str | Path], cores: int = 1) -> Run:
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    done = subprocess.run(
        [sys.executable, "-S", "-c", _MEASURE, *command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=True,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    output, _, figures = done.stdout.rstrip().rpartition("\n")
    seconds, kilobytes, code = figures.split()
    return Run(float(seconds), int(kilobytes) * 1024 / 1e6, int(code), output.strip())


def runwire(*options: str) -> Tool:
    def accepts(result: Run, lines: int) -> bool:
        return f"Checked {lines:,} events" in result.output and "no findings" in result.output

    return Tool("runwire", [RUNWIRE, "validate", *options], accepts)


def printing(name: str, *command: str | Path) -> Tool:
    """A tool whose output is too large to keep, and which only has to succeed."""
    quiet = ["sh", "-c", 'exec "$@" > /dev/null', "sh", *command]
    return Tool(name, quiet)


def _tag_first(schema: dict, tag: str) -> dict:
    """Sourcemeta tries fields in their order, and so leaves a wrong branch soonest this way."""
    fields = schema["properties"]
    return {"type": "object", **schema, "properties": {tag: fields[tag], **fields}}


def peers(catalog_name: str, folder: Path) -> list[Tool]:
    """Write the schemas that the peers need: the open form, as one union and kind by kind."""
    catalog = load_catalog(catalog_name)
    envelope = catalog.main_envelope
    kinds = {kind: open_form(catalog.event(envelope, kind)) for kind in catalog.kinds}
    types = {name: s for schema in kinds.values() for name, s in schema.pop("$defs", {}).items()}
    union = folder / f"{catalog_name}.schema.json"
    branches = [_tag_first(schema, envelope.kind[0]) for schema in kinds.values()]
    whole = {"$schema": DIALECT, "type": "object", "anyOf": branches, "$defs": types}
    union.write_text(json.dumps(whole))

    kinds = json.loads(json.dumps(kinds).replace('"#/$defs/', '"types#/$defs/'))
    table = folder / f"{catalog_name}.kinds.json"
    dispatch = {
        "field": envelope.kind[0],
        "splits": {k: path[0] for k, path in catalog.splits.items()},
    }
    table.write_text(json.dumps({**dispatch, "types": types, "kinds": kinds}))

    def counts(result: Run, lines: int) -> bool:
        return result.output == f"{lines} 0"

    # Its console script has the same name as python-jsonschema's, so call the binary itself.
    binary = next(
        file.locate()
        for file in files("sourcemeta-jsonschema")
        if file.name.startswith("jsonschema-linux")
        and os.uname().machine in file.name
        and "musl" not in file.name
    )
    return [
        Tool("Ajv on Node, with readline", ["node", PEERS / "ajv.mjs", "readline", table], counts),
        Tool("Ajv on Node, splitting bytes", ["node", PEERS / "ajv.mjs", "bytes", table], counts),
        Tool("bare JsonTextValidator loop", [sys.executable, PEERS / "floor.py", union], counts),
        Tool(
            "Sourcemeta jsonschema",
            [binary, "validate", "--fast", "--format-assertion", union],
            lambda r, _: r.code == 0,
        ),
        Tool("python-jsonschema", [sys.executable, PEERS / "python_jsonschema.py", table], counts),
    ]
