"""Times the Go, Rust and TypeScript bindings against each language's own untyped JSON.

A driver in peers/ takes a stream and a number of rounds. It stops at a line that either side
refuses, runs the sides in turns, and prints the job, its events, and the seconds of each side.
"""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tests.benchmarks import streams
from tests.benchmarks.python_decoding import ag_ui_stream
from tests.generator.targets.toolchains import CARGO_TOML, generate, run

PEERS = Path(__file__).parent / "peers"
CATALOGS = ("productize", "claude-code", "codex")
ROUNDS = 25
SIZE = 2_000_000

Command = list[str | Path]


def build_go(project: Path) -> Command:
    (project / "go.mod").write_text("module example\n\ngo 1.18\n")
    shutil.copy(PEERS / "bindings.go", project / "main.go")
    run("go", "build", "-o", "main", ".", cwd=project)
    return [project / "main"]


def build_rust(project: Path) -> Command:
    (project / "Cargo.toml").write_text(CARGO_TOML)
    shutil.copy(PEERS / "bindings.rs", project / "src/main.rs")
    shared = project.parent / "target"
    run("cargo", "build", "--release", "--target-dir", shared, cwd=project)
    return [shutil.copy(shared / "release/example", project / "main")]


def build_typescript(project: Path) -> Command:
    shutil.copy(PEERS / "bindings.mjs", project / "main.mjs")
    run("tsc", "--target", "es2020", "--module", "nodenext", "events/index.ts", cwd=project)
    return ["node", project / "main.mjs"]


LANGUAGES = {
    "Go": (build_go, "`encoding/json` on `any`"),
    "Rust": (build_rust, "`serde_json::Value`"),
    "TypeScript": (build_typescript, "`JSON.parse`"),
}


def fastest(command: Command, path: Path) -> Iterator[tuple[str, float, float]]:
    """Yield each job of a driver, with its seconds per event and its ratio to the peer."""
    lines = path.read_bytes().count(b"\n")
    rounds = defaultdict(list)
    for row in run(*command, path, str(ROUNDS), cwd=path.parent).splitlines():
        job, events, own, peer = row.split()
        assert int(events) == lines, f"{command} read {events} of {lines} lines"
        rounds[job].append((float(own), float(peer)))
    for job, times in rounds.items():
        own, peer = map(min, zip(*times, strict=True))
        yield job, own / lines, own / peer


def stream_of(catalog: str) -> bytes:
    return ag_ui_stream() if catalog == "ag-ui" else b"".join(streams.runs(catalog, SIZE))


def rows(folder: Path) -> Iterator[tuple[str, float, float]]:
    for language, (build, peer) in LANGUAGES.items():
        for catalog in (*CATALOGS, "ag-ui") if language in ("Go", "Rust") else CATALOGS:
            project = folder.absolute() / language.lower() / catalog
            generate(language.lower(), [catalog], project)
            path = project / "stream.jsonl"
            path.write_bytes(stream_of(catalog))
            for job, seconds, ratio in fastest(build(project), path):
                against = {"Push": "`Decode`", "decode+push": "`decode`"}.get(job, peer)
                yield f"{language} `{job}`, {catalog}, against {against}", seconds, ratio
