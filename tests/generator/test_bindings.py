"""Compiles and runs the bindings of every catalog in every language."""

import json
import os
import random
import re
import subprocess
import sys

import pytest

from runwire.bindings import codec, dynamic
from runwire.catalog import built_in_names, load_catalog
from runwire_generator import jobs, output
from runwire_generator.conformance import runner
from runwire_generator.conformance.cases import Case, cases
from tests.support import AWKWARD, EXAMPLES, copy_catalog, record, require, valid_streams

ADAPTERS = EXAMPLES / "conformance"
LANGUAGES = ["python", "typescript", "go"]


def run(*command, cwd, input=None):
    done = subprocess.run(command, cwd=cwd, input=input, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def damaged(catalog, lines):
    """Damage lines at random. Every decoder must agree with the classes built in memory."""
    dice, read = random.Random(7), dynamic.event_reader(catalog)
    junk = [
        "",
        '"',
        "\\",
        "{",
        "}",
        "[",
        "]",
        ",",
        ":",
        " ",
        "-",
        ".5",
        "null",
        "\\ud83d",
        "é",
        "\t",
    ]
    for line in dice.choices([line for line in lines if not re.search(r"\d{15}", line)], k=500):
        at = dice.randrange(len(line))
        line = line[:at] + dice.choice(junk) + line[at + dice.choice([0, 1, 1, 9]) :]
        try:
            read(codec.parse(line))
            yield Case("damaged", line, "kept")
        except codec.DecodeError:
            yield Case("damaged", line, "refused")


def build(language, catalog, folder, program=None):
    """Generate and check bindings, and return the command of a program or of the adapter."""
    output.write([jobs.render(jobs.Target(language, "events", str(catalog)), folder)])
    if language == "python":
        (folder / "main.py").write_text(program or (ADAPTERS / "adapter.py").read_text())
        cache = f"--cache-dir={folder.parent / 'mypy'}"
        run(
            sys.executable,
            "-m",
            "mypy",
            "--strict",
            cache,
            "events",
            *["main.py"] * bool(program),
            cwd=folder,
        )
        # Without site-packages, the bindings cannot lean on runwire or on anything else.
        return [sys.executable, "-S", folder / "main.py", "events"]
    if language == "typescript":
        (folder / "main.ts").write_text(program or 'export * from "./events/index.js";')
        flags = ["--strict", "--noUnusedLocals", "--noUncheckedIndexedAccess", "--target", "es2020"]
        run(require("tsc"), *flags, "--module", "nodenext", "main.ts", cwd=folder)
        return [
            require("node"),
            *([] if program else [ADAPTERS / "adapter.mjs"]),
            folder / "main.js",
        ]
    (folder / "go.mod").write_text("module example\n\ngo 1.18\n")
    (folder / "main.go").write_text(program or (ADAPTERS / "adapter.go").read_text())
    assert run(require("gofmt"), "-l", "events", cwd=folder) == ""
    run(require("go"), "vet", "./...", cwd=folder)
    run("go", "build", "-o", "main", ".", cwd=folder)
    return [folder / "main"]


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("catalog", [*built_in_names(), AWKWARD], ids=os.path.basename)
def test_conformance_and_streams(tmp_path, language, catalog):
    derived = cases(load_catalog(catalog))
    for _, path in valid_streams(catalog):
        derived += [
            Case(path.name, line.decode().strip(), "kept")
            for line in path.open("rb")
            if line.strip()
        ]
    unusual = (
        '"half": "\\ud83d \\udc00", "big": [18446744073709551617, -9007199254740993], "e": 1e300}'
    )
    derived.append(Case("unusual values", f"{derived[0].line[:-1]}, {unusual}", "kept"))
    derived += damaged(load_catalog(catalog), [case.line for case in derived])
    result = runner.run(build(language, catalog, tmp_path), derived, timeout=120)
    assert result == (len(derived), [])


@pytest.mark.parametrize("language", LANGUAGES)
def test_long_strings_and_exact_integers(tmp_path, language):
    start = '{"type":"text_delta","content":%s,"turn":%s}'
    escapes = '"%s1234567890123456\\\\"' % ('\\n\\"' * 3_500_000)
    lines = [start % (escapes, '1,"big":9007199254740993'), start % ('""', "9007199254740993.0")]
    command = build(language, "agent-code", tmp_path)
    long, whole = run(*command, input="\n".join(lines) + "\n", cwd=tmp_path).splitlines()
    assert json.loads(long.removeprefix("ok ")) == json.loads(lines[0])
    assert '"turn":9007199254740993' in whole or (
        language != "python" and whole.startswith("error")
    )


PROGRAMS = {
    "python": """
import events

event = events.decode(LINE)
match event:
    case events.JobPausedEvent():
        minutes: int = event.payload.minutes
        print(event.seq, minutes + 1)
""",
    "typescript": """
import { decode } from "./events/index.js";

const event = decode(LINE);
switch (event.kind) {
  case "job.paused": {
    const minutes: number = event.payload.minutes;
    // @ts-expect-error: the payload is narrowed, and not `any`.
    event.payload.error;
    console.log(`${event.seq} ${minutes + 1}`);
  }
}
""",
    "go": """
package main

import (
	"example/events"
	"fmt"
)

func main() {
	event, _ := events.Decode([]byte(LINE))
	switch e := event.(type) {
	case *events.JobPausedEvent:
		var seq uint64 = e.Seq
		if events.KindOf(e) == "job.paused" {
			fmt.Println(seq, e.Payload.Minutes+1)
		}
	}
}
""",
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_new_kind_is_one_file(tmp_path, language):
    catalog = copy_catalog("productize", tmp_path / "catalog")
    (catalog / "kinds/job.paused.json").write_text(
        json.dumps(record(["minutes"], minutes={"type": "integer"}))
    )
    event = {"schema_version": "1.0", "run_id": "r", "seq": 7, "ts": "2026-01-01T00:00:00Z"}
    line = json.dumps({**event, "kind": "job.paused", "payload": {"minutes": 4}})
    program = PROGRAMS[language].replace("LINE", json.dumps(line))
    assert run(*build(language, catalog, tmp_path, program), cwd=tmp_path) == "7 5\n"


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("for line in sys.stdin: print(line, end='')", 'expected "ok JSON"'),
        ("for line in sys.stdin: print('ok', line, end='')", "accepted an invalid event"),
        ("for line in sys.stdin: print('error no')", "refused a valid event"),
        ("for line in sys.stdin: print('ok {}')", "came back changed"),
        ("sys.exit(3)", "crashed"),
        ("pass", "stopped"),
        ("import time; time.sleep(60)", "timed out"),
    ],
)
def test_bad_decoders_fail(script, words):
    command = [sys.executable, "-X", "utf8", "-c", f"import sys\n{script}"]
    result = runner.run(
        command, cases(load_catalog("codex")), timeout=1 if "sleep" in script else 60
    )
    assert words in result.failures[0].problem


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("pointer", ["", "#/$defs/Plan"], ids=["kinds", "no tag"])
def test_bindings_of_a_schema_file(tmp_path, language, pointer):
    catalog = f"{EXAMPLES / 'deploy.schema.json'}{pointer}"
    derived = cases(load_catalog(catalog))
    result = runner.run(build(language, catalog, tmp_path), derived, timeout=120)
    assert result == (len(derived), []) and len(derived) > 15
