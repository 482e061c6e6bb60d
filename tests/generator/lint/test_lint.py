import pytest

from runwire.catalog import built_in_names
from runwire.documents.files import BUILT_IN
from runwire_generator.lint import LINTS, lint
from tests.support import cli, copy_catalog, edit_json, record, write_json


@pytest.mark.parametrize("name", built_in_names())
def test_built_in_catalogs_pass(name):
    assert lint(BUILT_IN / name) == []


def field(name, **schema):
    return lambda kind: kind["properties"].update({name: {"description": "d", **schema}})


KIND = "kinds/tool_use.json"
FAULTS = [
    (KIND, field("x", type="text"), "invalid-schema", "/properties/x/type"),
    (KIND, field("x", **{"$ref": "gone.json"}), "dangling-reference", "/properties/x/$ref"),
    (KIND, lambda s: s.update(requried=["x"]), "misspelt-keyword", "/requried"),
    (KIND, lambda s: s.update(dependencies={}), "ignored-keyword", "/dependencies"),
    (KIND, lambda s: s["examples"][0].update(tool_id=1), "bad-example", "/examples/0/tool_id"),
    (KIND, lambda s: s["examples"][0].update(tool=""), "bad-example", "/examples/0/tool"),
    (KIND, lambda s: s.pop("examples"), "missing-example", ""),
    (KIND, lambda s: s.pop("description"), "missing-description", ""),
    (KIND, field("x", description=""), "missing-description", "/properties/x"),
    (KIND, lambda s: s.update({"x-name": "unknown"}), "name-collision", ""),
    (KIND, field("x", **{"not": {"const": 1}}), "not-bindable", "/properties/x"),
    (KIND, field("x", type="string", const=1), "unsatisfiable", "/properties/x"),
    ("catalog.json", lambda s: s["stream"].update(run="sid"), "bad-rule", "/stream/run"),
    (
        "catalog.json",
        lambda s: s["stream"]["scopes"]["run"].update(order="init other* done"),
        "bad-rule",
        "/stream/scopes/run/order",
    ),
    (
        "catalog.json",
        lambda s: s["stream"]["scopes"]["tool call"].update(
            events={"tool_use": {"kind": "tool_use", "key": "/id"}}
        ),
        "bad-rule",
        "/stream/scopes/tool call/events/tool_use",
    ),
    (
        "catalog.json",
        lambda s: s["stream"]["scopes"]["run"]["report"].update({"after-end": {"lean": "note"}}),
        "bad-rule",
        "/stream/scopes/run/report/after-end/lean",
    ),
]


@pytest.mark.parametrize(("file", "change", "rule", "pointer"), FAULTS)
def test_one_fault_is_one_problem(tmp_path, file, change, rule, pointer):
    folder = copy_catalog("gemini-cli", tmp_path / "c")
    edit_json(folder / file, change)
    assert [(problem.rule, *problem.origin) for problem in lint(folder)] == [(rule, file, pointer)]


def test_unused_type_and_every_rule_is_tested(tmp_path):
    folder = copy_catalog("gemini-cli", tmp_path / "c")
    (folder / "types/spare.json").write_text('{"description": "d", "type": "string"}')
    assert [problem.rule for problem in lint(folder)] == ["unused-type"]
    tested_apart = {"unused-type", "bad-fact"}  # The second is in test_facts.py.
    assert {*tested_apart, *(rule for _, _, rule, _ in FAULTS)} == set(LINTS)


def test_one_broken_file_hides_no_other(tmp_path):
    folder = copy_catalog("gemini-cli", tmp_path / "c")
    for name in ("init", "result"):
        (folder / f"kinds/{name}.json").write_text("{,}")
    assert [problem.origin.file for problem in lint(folder)] == [
        "kinds/init.json",
        "kinds/result.json",
    ]


def test_omissions_come_last_and_are_counted(tmp_path):
    fields = {"a": {"markdownDescription": "d"}, "b": {}, "z": {"maxLenght": 1}}
    path = write_json(tmp_path / "e.json", record(**fields))
    brief, whole = (cli("lint", path, *more).stdout.splitlines() for more in ([], ["--all"]))
    rules = [line.split(": ")[1] for line in brief[:-1]]
    assert rules == ["misspelt-keyword", "missing-example", "missing-description"]
    assert "; 4 like this in all" in brief[2] and len(whole) == len(brief) + 3
