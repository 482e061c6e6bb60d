"""The types that integers get."""

import pytest

from runwire.bindings import codec, dynamic
from runwire.bindings.plan.declarations import Primitive
from runwire.bindings.plan.planner import plan_bindings
from runwire.catalog import load_catalog
from tests.support import record, write_json


@pytest.mark.parametrize(
    ("schema", "name", "text"),
    [
        ({"type": "integer", "format": "uint64", "minimum": 0}, "unsigned", str(2**64 - 1)),
        ({"type": "integer", "format": "uint"}, "unsigned", "0"),
        ({"type": "integer", "format": "uint64", "minimum": -1}, "integer", "-1"),
        ({"type": "integer", "format": "uint64", "maximum": 9}, "integer", "9"),
        ({"type": "integer", "format": "uint32", "minimum": 0}, "integer", "9"),
        ({"const": 2**63 - 1}, "integer", str(2**63 - 1)),
        ({"enum": [1, 2**63]}, "unsigned", str(2**63)),
        ({"enum": [-1, 2**63]}, "number", str(2**63)),
        ({"enum": [-1, 2**64 - 1]}, "json", str(2**64 - 1)),
        ({"const": -(2**63) - 1}, "json", str(-(2**63) - 1)),
        ({"allOf": [{"type": "integer"}, {"format": "uint64"}]}, "unsigned", str(2**64 - 1)),
        ({"const": 1e20}, "number", "1e+20"),
        ({"const": -(10**20)}, "number", str(-(10**20))),
    ],
)
def test_an_integer_gets_a_type_that_holds_it(tmp_path, schema, name, text):
    catalog = load_catalog(write_json(tmp_path / "s.json", record(["n"], n=schema)))
    (event,) = plan_bindings(catalog, ()).groups[0].union.variants
    assert event.member("n").type == Primitive(name)
    line = f'{{"n":{text}}}'.encode()
    assert codec.dump(dynamic.event_reader(catalog)(codec.parse(line))) == line
