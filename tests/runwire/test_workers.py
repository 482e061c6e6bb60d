"""Work that is shared among processes gives what one process gives."""

import gzip
import json
import warnings
from concurrent.futures import ProcessPoolExecutor

import pytest

import runwire
from runwire import workers
from runwire.validation import lookahead
from runwire.validation.format_checker import FormatChecker
from tests.benchmarks import sessions, streams
from tests.support import example, jsonl


@pytest.fixture(scope="module")
def pool():
    with ProcessPoolExecutor(2) as executor:
        yield executor


@pytest.fixture(scope="module")
def lines():
    return b"".join(streams.runs("productize", 5_000_000)).splitlines(keepends=True)


@pytest.mark.parametrize("save", [bytes, gzip.compress])
def test_one_file_has_the_same_findings(tmp_path, pool, lines, save, monkeypatch):
    monkeypatch.setattr(workers, "PARALLEL_BYTES", 0)
    changed = list(lines)
    changed[3000] = changed[3000].replace(b'"ts":"', b'"ts":"x')
    changed[9000] = changed[9000].replace(b'"seq"', b'"new":1,"seq"')
    changed[12_000] = b"a log line\n"
    (path := tmp_path / "run.jsonl").write_bytes(save(b"".join(changed)))
    [report] = runwire.validate_many(path, executor=pool)
    found = {(finding.rule, finding.line) for finding in report}
    assert found >= {("schema", 3001), ("unknown-field", 9001), ("not-json", 12_001)}
    assert (report.events, list(report)) == (len(lines) - 1, list(runwire.validate(path)))


def test_workers_test_the_blocks_of_a_clean_file(tmp_path, pool, lines, monkeypatch):
    monkeypatch.setattr(workers, "PARALLEL_BYTES", 0)
    known, headers_if_clean = [], FormatChecker.headers_if_clean

    def noting(self, block, is_known_clean):
        known.append(is_known_clean)
        return headers_if_clean(self, block, is_known_clean)

    monkeypatch.setattr(FormatChecker, "headers_if_clean", noting)
    (path := tmp_path / "run.jsonl").write_bytes(b"".join(lines))
    assert path.stat().st_size > lookahead.RANGE_BYTES
    assert all(report.ok for report in runwire.validate_many(path, executor=pool))
    assert known and all(known)


def test_runs_are_joined_across_workers(tmp_path, pool):
    run = example("productize")
    (tmp_path / "000.jsonl").write_bytes(jsonl(run[:6]) + b"a log line\n")
    for n in range(1, 300):
        (tmp_path / f"{n:03}.jsonl").write_bytes(jsonl(example("codex")))
    (tmp_path / "300.jsonl").write_bytes(b"a log line\n" + jsonl(run) + b'{"kind": "cut\n')
    (tmp_path / "301.jsonl").write_bytes(b"")

    def outcome(executor):
        errors = []
        with warnings.catch_warnings(record=True) as noted:
            warnings.simplefilter("always")
            runs = runwire.summarize(tmp_path, on_error=errors.append, executor=executor)
        return runs, list(map(str, errors)), [str(each.message) for each in noted]

    runs, errors, noted = outcome(pool)
    assert [each.catalog for each in runs] == ["productize", "codex", None]
    assert len(errors) == 1 and noted[0].startswith("2 lines with noise")
    assert (runs, errors, noted) == outcome(None)


def test_session_logs_add_up_on_workers(tmp_path, pool):
    home = sessions.write_home(tmp_path, 1_000_000, 200)
    events = (json.loads(line) for path in home.rglob("*.jsonl") for line in path.open())
    expected = sum(
        e["message"]["usage"]["output_tokens"] for e in events if e["type"] == "assistant"
    )
    total = runwire.summarize_by("day", home, executor=pool).total
    assert (total.runs, total.output_tokens) == (200, expected)


def test_a_file_that_cannot_be_read_stops_a_summary(tmp_path, pool):
    (tmp_path / "a.jsonl").write_text("no JSON at all\n")
    with pytest.raises(runwire.SourceError, match="cannot tell the format"):
        runwire.summarize(tmp_path, executor=pool)
