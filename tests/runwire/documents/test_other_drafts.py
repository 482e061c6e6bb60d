"""A keyword of another draft is ignored with a warning, whatever its form."""

import pytest

import runwire
from tests.random_schemas import DRAFTS
from tests.support import cli, record, verdicts, write_json

NUMBER = {"type": "number"}


def openapi(folder, event, version="3.1.0", **head):
    document = {"openapi": version, **head, "components": {"schemas": {"Event": event}}}
    return f"{write_json(folder / 'api.json', document)}#/components/schemas/Event"


@pytest.mark.parametrize("is_openapi", [True, False])
@pytest.mark.parametrize(
    ("keyword", "value", "draft"),
    [
        ("$recursiveAnchor", True, "2019-09"),
        ("$recursiveRef", 1, "2019-09"),
        ("dependencies", {"a": "b"}, "draft 7"),
        ("nullable", True, "OpenAPI 3.0"),
    ],
)
def test_a_keyword_of_another_draft(tmp_path, is_openapi, keyword, value, draft):
    event = record(n={**NUMBER, keyword: value})
    file = openapi(tmp_path, event) if is_openapi else write_json(tmp_path / "e.json", event)
    with pytest.warns(runwire.CatalogWarning, match=f"is a keyword of {draft}, and is ignored"):
        catalog = runwire.load_catalog(file)
    assert verdicts(catalog, [{"n": 1}, {"n": None}]) == [True, False]
    assert f"{keyword}: ignored-keyword" in cli("lint", file).stdout


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"minimum": 0, "exclusiveMinimum": True}, 0, -1),
        ({"maximum": 0, "exclusiveMaximum": False}, 0, 1),
        ({"type": "array", "items": [NUMBER]}, ["a"], 1),
        ({**NUMBER, "$id": "#/properties/n"}, 1, "a"),
    ],
)
def test_an_older_form_in_openapi_3_1(tmp_path, schema, good, bad):
    with pytest.warns(runwire.CatalogWarning, match="belongs to .*, and is ignored in 2020-12"):
        catalog = runwire.load_catalog(openapi(tmp_path, record(n=schema)))
    assert verdicts(catalog, [{"n": good}, {"n": bad}]) == [True, False]
    with pytest.raises(runwire.CatalogError, match="#/properties/n/"):
        runwire.load_catalog(write_json(tmp_path / "e.json", record(n=schema)))


@pytest.mark.filterwarnings("error")
def test_a_stated_draft_gets_no_warning(tmp_path):
    event = {"$recursiveAnchor": True, **NUMBER}
    plain = write_json(tmp_path / "e.json", {"$schema": DRAFTS[2020], **event})
    for file in (plain, openapi(tmp_path, event, jsonSchemaDialect=DRAFTS[2020])):
        assert verdicts(file, [1, "a"]) == [True, False]


def test_an_ignored_keyword_hides_no_fault(tmp_path):
    event = {"$recursiveAnchor": True, **record(**{"$recursiveAnchor": {"type": "text"}})}
    with pytest.raises(runwire.CatalogError, match=r"properties/\$recursiveAnchor/type"):
        runwire.load_catalog(openapi(tmp_path, event))
