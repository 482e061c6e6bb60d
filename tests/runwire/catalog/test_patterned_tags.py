"""A catch-all branch whose tag has a pattern takes only some of the unlisted kinds."""

import pytest

import runwire
from tests.support import jsonl, record, write_json

SCHEMA = {
    "oneOf": [
        record(["type"], type={"const": "start"}),
        record(["type"], type={"const": "stop"}),
        record(["type", "data"], type={"type": "string", "pattern": "^x-"}, data={}),
    ]
}


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        ({"type": "x-own", "data": 1}, []),
        ({"type": "x-own"}, [("error", "schema", "/data")]),
        ({"type": "strat"}, [("error", "unknown-kind", "/type")]),
    ],
)
def test_a_tag_that_fits_no_pattern_is_an_unknown_kind(tmp_path, event, expected):
    catalog = write_json(tmp_path / "events.json", SCHEMA)
    report = runwire.validate(jsonl([{"type": "start"}, event]), catalog)
    assert [(each.severity, each.rule, each.pointer) for each in report] == expected
