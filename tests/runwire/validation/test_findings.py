from concurrent.futures import ThreadPoolExecutor

import pytest

import runwire
from runwire.validation.findings import MAX_DISTINCT
from runwire.validation.learning import FIRST_REBUILD
from tests.support import EXAMPLES, ROOT, example, jsonl, record, rules, write_catalog

SECRET = "sk-live-9fQ2x7Lm4Tz8Rw1Vb6Nc"


def found(events, catalog=None, **options):
    return runwire.validate(jsonl(events), catalog, events_only=True, **options)


def test_repeats_fold_across_lines_and_indexes():
    event = example("productize")[6]
    event["payload"]["update"]["blocks"] = [{"type": "text", "text": 1}] * 2
    [finding] = found([event] * 3)
    assert (finding.line, finding.count, finding.kind) == (1, 6, "session.update")
    assert finding.pointer == "/payload/update/blocks/0/text"
    assert len(found([event] * 3, every_occurrence=True)) == 6


def test_a_fault_in_the_envelope_is_one_finding_for_all_kinds():
    [finding] = found([{**event, "ts": "now"} for event in example("productize")])
    assert finding.count == 10


@pytest.mark.parametrize(
    "text",
    [
        SECRET,
        "please fix the billing bug for Ada",
        "ada@example.com",
        "10.20.30.40",
        "\u660e\u65e5\u8f9e\u3081\u307e\u3059",
    ],
)
def test_free_text_reaches_no_finding(text):
    start, update = example("productize")[0], example("productize")[6]
    update["payload"]["update"]["blocks"] = [{"type": text}]
    changes = [
        {"ts": text},
        {"seq": text},
        {"kind": text},
        {"schema_version": text},
        {text: 1},
        {"payload": {"ide": text}},
    ]
    data = jsonl([*({**start, **change} for change in changes), update]) + text.encode()
    report = runwire.validate(data)
    assert len(report) >= 8
    assert text[-9:] not in repr(report)


def test_learnt_drift_hides_nothing_else():
    completed = example("productize")[7]
    drifting = {**completed, "payload": {"index": 0, "usage": {"new": 1}, "x": 1}}
    other_kind = {
        **completed,
        "kind": "session.failed",
        "payload": {"index": 0, "usage": {"new": 1}},
    }
    invalid = {**completed, "payload": {**drifting["payload"], "index": "0"}}
    count = 2 * FIRST_REBUILD
    report = found([*[drifting, {**completed, "kind": "brand.new"}] * count, other_kind, invalid])
    assert rules(report) == [
        *[("unknown-field", 1)] * 2,
        ("unknown-kind", 2),
        ("unknown-field", 2 * count + 1),
        ("schema", 2 * count + 2),
    ]
    assert report.findings[0].count is None


def test_a_flood_of_notes_is_capped_and_hides_no_error():
    start = example("productize")[0]
    flood = [{**start, "payload": {f"f{n}": 1}} for n in range(MAX_DISTINCT + 50)]
    last = {**start, "payload": {**{f"g{n}": 1 for n in range(500)}, "name": 1}}
    report = found([*flood, last])
    assert len(report) == MAX_DISTINCT + 1
    assert report.findings[-1].pointer == "/payload/name"
    assert report.omitted["note"] >= 50


def test_numbers_too_large_to_hold_do_not_stop_the_check():
    line = jsonl(example("productize")[:1]).replace(b'"seq": 1', b'"seq": ' + b"9" * 5000)
    assert [finding.pointer for finding in runwire.validate(line)] == ["/seq"]


def test_backtracking_pattern_ends_in_a_finding(tmp_path):
    folder = write_catalog(
        tmp_path, {"a": record(x={"type": "string", "pattern": r"^(a|aa)+\1(?=b)$"})}
    )
    [finding] = found([{"type": "a", "x": "a" * 200 + "!"}], folder)
    assert (finding.rule, finding.pointer) == ("schema", "/x")


def test_ignore_takes_only_rules_that_exist():
    assert runwire.validate(EXAMPLES / "faulty.jsonl", ignore=["not-json", "schema"]).ok
    with pytest.raises(runwire.RunwireError, match='did you mean "unknown-field"'):
        runwire.validate(b"", ignore=["unknown-fields"])


def comparable(results):
    return [str(result) if isinstance(result, Exception) else result for result in results]


PATHS = [ROOT / "tests/conformance/cases", "no-such-file", EXAMPLES] * 3


def test_an_executor_changes_no_result():
    with ThreadPoolExecutor(3) as executor:
        results = comparable(runwire.validate_many(PATHS, executor=executor))
    assert results == comparable(runwire.validate_many(PATHS))
    assert "no-such-file: No such file or directory" in results


@pytest.mark.slow
def test_a_dask_cluster_changes_no_result():
    from distributed import Client, LocalCluster

    catalog = ROOT / "tests/catalogs/awkward"
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        for chosen in (None, catalog):
            results = runwire.validate_many(PATHS, chosen, executor=client.get_executor())
            assert comparable(results) == comparable(runwire.validate_many(PATHS, chosen))
