"""What is timed beside what. Each group of cases is one table."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks import foreign, sessions, streams, tools
from tests.benchmarks.streams import LINES
from tests.benchmarks.tools import PEERS, RUNWIRE, Tool
from tests.benchmarks.trials import Trial

FOLDER = Path("build/bench")
SIZE = 200_000_000
HOME_SIZE = 300_000_000
ONE_JOB = tools.runwire("--jobs", "1")


class Case(NamedTuple):
    name: str
    ours: Trial
    base: Trial
    whose: str
    aim: float | None = None
    """The ratio of the times that we aim to stay under."""


def stream(name: str, catalog: str = "productize", size: int = SIZE, files: int = 1, **how) -> Path:
    return streams.write(FOLDER / name, streams.runs(catalog, size, **how), files)


def whole(catalog: str) -> Path:
    return stream(f"{catalog}.jsonl", catalog)


def short_runs() -> Path:
    return stream("codex-quarter.jsonl", "codex", SIZE // 4)


def validating() -> Iterator[Case]:
    path = whole("productize")
    clean = Trial(ONE_JOB, path)

    def case(name: str, ours: Trial, aim: float | None = None) -> Case:
        return Case(name, ours, clean, "the clean time", aim)

    def reshaped(name: str, content: Iterator[bytes]) -> Trial:
        return Trial(ONE_JOB, streams.write(FOLDER / name, content), rounds=3, says=": 1 note")

    drifting = stream("drift.jsonl", change=lambda e: {**e, "payload": {**e["payload"], "new": 1}})
    faulty = stream("faults.jsonl", change=lambda e: {**e, "seq": str(e["seq"])})
    many, large = stream("5000-files", files=5000), stream("large.jsonl", size=10 * SIZE)
    yield case("One file, two cores", Trial(tools.runwire(), path, cores=2), 0.7)
    yield case("20 files, two cores", Trial(tools.runwire(), stream("20-files", files=20), cores=2))
    yield case("5,000 files", Trial(ONE_JOB, many, rounds=3))
    yield case("An unknown field on every line", Trial(ONE_JOB, drifting, says='field "new"'))
    yield case("The same fault on every line", Trial(ONE_JOB, faulty, 1, 3, ": 1 error"), 4)
    yield case("One array, on one line", reshaped("array.json", streams.as_array(path)), 3)
    yield case("Behind a CI log's prefix", reshaped("prefixed.log", streams.prefixed(path)), 3)
    yield case("Ten times the input", Trial(ONE_JOB, large, rounds=1))
    for name, schema in foreign.SCHEMAS.items():
        path = streams.write(FOLDER / f"{name}.jsonl", foreign.lines(name, SIZE))
        command = ["node", PEERS / "ajv.mjs", "bytes", schema]
        ajv = Tool("Ajv", command, lambda result, lines: result.output == f"{lines} 0")
        ours = tools.printing("runwire", RUNWIRE, "validate", "--jobs", "1", "--catalog", schema)
        yield Case(
            f"{name}'s schema", Trial(ours, path, 1, 3), Trial(ajv, path, 1, 3), "Ajv's", 0.5
        )


def summing_up() -> Iterator[Case]:
    summary = Tool("summary", [RUNWIRE, "summary"])
    for catalog, lines in LINES.items():
        ours, base = Trial(summary, whole(catalog), rounds=3), Trial(ONE_JOB, whole(catalog), 1, 3)
        yield Case(f"`summary`, {lines}", ours, base, "`validate`'s", 1.25)
    path = short_runs()
    ours, base = Trial(summary, path, rounds=3), Trial(ONE_JOB, path, 1, 3)
    yield Case("`summary`, short runs", ours, base, "`validate`'s", 3)
    for files in (15_000, 100):
        home = sessions.write_home(FOLDER / f"logs-{files}", HOME_SIZE, files).resolve()
        tokens = (home / "output-tokens").read_text()
        homes = [
            "env",
            f"CLAUDE_CONFIG_DIR={home}",
            f"CODEX_HOME={home}",
            f"GEMINI_CLI_HOME={home}",
        ]
        peer = [*homes, foreign.MODULES / ".bin/ccusage", "claude", "daily", "--offline", "--json"]
        # The first of the rounds fills the cache, and so is not the median.
        by_day = [*homes, f"XDG_CACHE_HOME={FOLDER.resolve()}/cache-{files}", RUNWIRE, "summary"]
        by_day += ["--local", "--by", "day", "--format", "json"]
        for how, options, aim in (("", ["--no-cache"], 1.25), (", from the cache", [], 0.5)):
            yield Case(
                f"`summary --local --by day`, {files:,} session logs, two cores{how}",
                Trial(Tool("summary", [*by_day, *options]), None, 2, 3, tokens, home),
                Trial(Tool("ccusage", peer), None, 2, 3, tokens, home),
                "ccusage's",
                aim,
            )


def converting() -> Iterator[Case]:
    for catalog, lines in LINES.items():
        path = stream(f"{catalog}-quarter.jsonl", catalog, SIZE // 4)
        jq = Trial(tools.printing("jq", "jq", "-c", "."), path, rounds=3)
        for to in ("runtime-events", "cloudevents", "otlp", *["lean"] * (catalog == "productize")):
            ours = Trial(tools.printing("convert", RUNWIRE, "convert", "--to", to), path, rounds=3)
            yield Case(f"To {to}, {lines}", ours, jq, "jq's", 0.75)
    jq = Trial(tools.printing("jq", "jq", "-c", "."), short_runs(), rounds=3)
    for to in ("runtime-events", "otlp"):
        ours = Trial(tools.printing("convert", RUNWIRE, "convert", "--to", to), jq.path, rounds=3)
        yield Case(f"To {to}, short runs", ours, jq, "jq's", 1.5)


def redacting() -> Iterator[Case]:
    paths = {
        lines: stream(f"{name}-quarter.jsonl", name, SIZE // 4) for name, lines in LINES.items()
    }
    for lines, path in (paths | {"short runs": short_runs()}).items():
        jq = Trial(tools.printing("jq", "jq", "-c", "."), path, rounds=3)
        ours = Trial(tools.printing("redact", RUNWIRE, "redact"), path, rounds=3)
        yield Case(f"`redact`, {lines}", ours, jq, "jq's", 1)


def starting() -> Iterator[Case]:
    imports = tools.printing("imports", sys.executable, "-c", "import jsonschema_rs, msgspec")
    bare, path = Trial(imports, None, rounds=21), Path("docs/examples/streams/productize.jsonl")
    for command in ("validate", "summary", "answer"):
        ours = Trial(tools.printing(command, RUNWIRE, command), path, rounds=21)
        yield Case(f"`{command}` of one run", ours, bare, "the import's", 2)


def growing() -> Iterator[Case]:
    """Each command on an input of a usual size, and on one ten times as large."""

    def commands(scale: int) -> dict[str, list[str | Path]]:
        runs = stream(f"runs-{scale}.jsonl", "claude-code", scale * 2_000_000)
        old, new = (streams.schema(FOLDER, scale * 50, type) for type in ("string", "integer"))
        out = FOLDER / "out"
        return {
            "infer": ["infer", runs, "--out", out],
            "generate": ["generate", old, "--lang", "python", "--out", out],
            "diff": ["diff", old, new, "--fail-on", "old-readers", "--lenient-readers"],
            "docs": ["docs", old, "--out", out],
            "view": ["view", runs, "--out", out],
            "watch": ["watch"],
        }

    def trial(name: str, scale: int) -> Trial:
        runs = FOLDER / f"runs-{scale}.jsonl"
        script = f'rm -rf {FOLDER / "out"}; cat {runs} | "$@" > /dev/null; [ $? -lt 2 ]'
        command = ["sh", "-c", script, "sh", RUNWIRE, *commands(scale)[name]]
        return Trial(Tool(name, command), None, rounds=1)

    for name in commands(1):
        yield Case(f"`{name}`", trial(name, 10), trial(name, 1), "that of a tenth", 10)


GROUPS = {
    each.__name__: each
    for each in (validating, summing_up, converting, redacting, starting, growing)
}
