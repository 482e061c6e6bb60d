import json
from pathlib import Path

import pytest

import runwire
from runwire.catalog import built_in_names
from runwire.validation.rules import RULES
from tests.support import corpus, rules, stream_id

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "expected.json").read_bytes())


@pytest.mark.parametrize("name", EXPECTED)
def test_case(name):
    case = EXPECTED[name]
    options = case.get("options", {})
    if "catalog" in case:
        options = {**options, "catalog": HERE.parent / "catalogs" / case["catalog"]}
    report = runwire.validate(HERE / f"cases/{name}.jsonl", **options)
    assert rules(report) == [(rule, line) for rule, line, _ in case["findings"]]
    for finding, (_, _, words) in zip(report, case["findings"], strict=True):
        assert words in finding.message


def test_every_rule_and_every_file_has_a_case():
    covered = {rule for case in EXPECTED.values() for rule, _, _ in case["findings"]}
    assert covered == RULES.keys() - {"order-limit"}  # Its case would be megabytes long.
    assert {path.stem for path in HERE.glob("cases/*")} == set(EXPECTED)


@pytest.mark.parametrize("name", built_in_names())
def test_samples_cover_every_kind_in_every_envelope(name):
    catalog = runwire.load_catalog(name)
    paths = [*HERE.glob(f"kinds/{name}.*")]
    reports = [runwire.validate(path, events_only=True, require=catalog.kinds) for path in paths]
    assert {(r.catalog, r.envelope) for r in reports} == {(name, e) for e in catalog.envelopes}
    assert [finding for report in reports for finding in report] == []


@pytest.mark.parametrize("path", corpus(), ids=stream_id)
def test_corpus(path):
    report = runwire.validate(path, events_only=path.name.startswith("all-kinds"))
    assert report.catalog == path.parent.name
    assert report.ok == (".invalid." not in path.name)
    if path.stem == "review-parallel-success":
        assert report.findings == []
