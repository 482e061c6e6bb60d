"""Holds summaries to what is known to have happened in the runs under RUNWIRE_CORPUS."""

import json
import random
from pathlib import Path

import pytest

import runwire
from runwire.agents.reading.streams import StreamReader
from runwire.agents.usage.many_files import read_files
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.results import total
from runwire.agents.usage.summary import Summary
from runwire.bindings.codec import dump
from runwire.catalog import built_in_names
from runwire.input import folders
from tests.support import outside, recordings, stream_id

CASES = {
    f"{file.parent.name}/{name}": ([file.parent / path for path in case.get("paths", [name])], case)
    for file in [*outside("captures/expected.json"), *outside("recordings/expected.json")]
    for name, case in json.loads(file.read_bytes()).items()
    if file.parent.name == "captures" or name.split("/")[0] in built_in_names()
}


def files_of(path):
    is_home = path.parent.name.endswith("-session")
    return folders.expand([path]) if is_home else sorted(path.glob("*")) or [path]


@pytest.mark.filterwarnings("ignore::runwire.StreamWarning")
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("name", CASES)
def test_summary(name, step):
    paths, case = CASES[name]
    reader = StreamReader(None, None)
    for file in [file for path in paths for file in files_of(path)][::step]:
        reader.add(file)
    runs = Summary(reader, Prices()).runs()
    outcomes, figures = sorted(run.outcome for run in runs), total(runs)

    assert outcomes == sorted(case.get("outcomes", outcomes))
    assert "gate" not in case or case["gate"] == (set(outcomes) != {"succeeded"})
    assert all(run.reason or run.outcome == "succeeded" for run in runs)
    assert {n: getattr(figures, n) for n in case.get("exact", ())} == case.get("exact", {})
    assert set(case.get("lower_bound", ())) <= set(figures.lower_bound)
    for figure, true in case.get("true", {}).items():
        given = getattr(figures, figure)
        is_bound = figure in figures.lower_bound and given <= true
        assert given in (None, true) or figure in figures.estimated or is_bound, figure


@pytest.mark.parametrize(("catalog", "path"), recordings(), ids=stream_id)
def test_the_catalogs_know_all_that_the_programs_write(catalog, path):
    report = runwire.validate(path)
    assert report.catalog == catalog
    assert {finding.rule for finding in report} <= {"missing-end", "other-form"}


@pytest.mark.parametrize("path", outside("outside/session-logs/*/*"), ids=stream_id)
def test_logs_of_older_versions(path):
    report = runwire.validate(path)
    assert (report.catalog, report.ok) == (path.parent.name, True)
    texts = [path.read_bytes()] if path.suffix == ".json" else path.read_bytes().splitlines()
    assert [json.loads(dump(event)) for event in runwire.read(path)] == [*map(json.loads, texts)]


@pytest.mark.parametrize("home", outside("recordings/claude-code-session/*"), ids=stream_id)
def test_claude_codes_own_cost_is_ours(home):
    stated = {
        event["sessionId"]: event["totalCostUSD"]
        for file in home.glob("projects/*/*.jsonl")
        for event in map(json.loads, file.open("rb"))
        if event["type"] == "cost-state"
    }
    differing = [
        r for r in runwire.summarize(home) if (r.cost_usd or 0) != pytest.approx(stated[r.run_id])
    ]
    # Its own figure inherits a fork's parent, and loses a killed process.
    assert len(differing) <= (home.name in ("fork", "sigkill"))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::runwire.StreamWarning")
@pytest.mark.parametrize("name", CASES)
def test_cut_and_shuffled_no_lower_bound_is_too_high_and_all_views_agree(name, tmp_path):
    paths, case = CASES[name]
    true, dice = case.get("true", {}) | case.get("exact", {}), random.Random(name)
    files = [Path(file) for path in paths for file in files_of(path)]
    for round in range(4):
        reader = StreamReader(None, lambda _: None)
        for file in dice.sample(files, len(files)):
            lines = file.read_bytes().splitlines(keepends=True)
            cut = tmp_path / str(round) / file.relative_to(file.anchor)
            cut.parent.mkdir(parents=True, exist_ok=True)
            is_cut = file.suffix == ".jsonl" and dice.random() < 0.7
            cut.write_bytes(b"".join(lines[: dice.randint(0, len(lines))] if is_cut else lines))
            list(read_files(reader, [cut]))  # What is left may be no stream.
        summary = Summary(reader, Prices())
        figures = summary.total()
        for figure in set(figures.lower_bound) - {*figures.estimated, "duration_ms"}:
            assert true.get(figure) is None or getattr(figures, figure) <= true[figure], figure
        views = [summary.report(by).groups for by in (["model"], ["day", "agent"])]
        for rows in [list(summary.rows("requests")), *views]:
            for figure in ("input_tokens", "cached_tokens", "output_tokens", "cost_usd"):
                added = sum(getattr(row, figure) or 0 for row in rows)
                assert added == pytest.approx(getattr(figures, figure) or 0), figure
