"""A manifest says what events mean. The name of a file or a folder does not."""

import pytest

import runwire
from runwire.agents.producers import interpretable, producer_of
from runwire.catalog import built_in_names
from tests.support import copy_catalog, edit_json, example, jsonl, write_catalog, write_json

STREAM = jsonl(example("codex"))


@pytest.mark.parametrize("name", built_in_names())
def test_each_built_in_catalog_names_its_producer(name):
    assert runwire.load_catalog(name).manifest["producer"] == name
    assert producer_of(name).EVENTS is not None


@pytest.mark.parametrize("name", built_in_names())
def test_a_copy_from_before_manifests_named_producers_is_known(tmp_path, name):
    folder = copy_catalog(name, tmp_path / "mine")
    edit_json(folder / "catalog.json", lambda manifest: manifest.pop("producer"))
    assert interpretable(folder).name == name


@pytest.mark.parametrize("kinds", [("up", "down"), ("turn.started", "turn.completed")])
def test_a_schema_saved_under_a_built_in_name_has_no_meaning(tmp_path, kinds):
    branches = [{"properties": {"type": {"const": kind}}, "required": ["type"]} for kind in kinds]
    write_json(tmp_path / "codex.json", {"oneOf": branches})
    with pytest.raises(runwire.CatalogError, match='no "producer"'):
        runwire.summarize(STREAM, tmp_path / "codex.json")


def test_nor_has_another_format_whose_manifest_takes_that_name(tmp_path):
    write_catalog(tmp_path, {"up": {}, "down": {}, "error": {}}, name="codex")
    with pytest.raises(runwire.CatalogError, match='no "producer"'):
        runwire.summarize(STREAM, tmp_path)


@pytest.mark.parametrize("name", ["ours", "gemini-cli"])
def test_a_copy_can_have_any_name(tmp_path, name):
    folder = copy_catalog("codex", tmp_path / name)
    edit_json(folder / "catalog.json", lambda manifest: manifest.update(name=name))
    (run,) = runwire.summarize(STREAM, folder)
    assert (run.catalog, run.outcome, run.input_tokens) == ("codex", "succeeded", 21_400)
    assert runwire.answer(STREAM, folder) == runwire.answer(STREAM)
    assert runwire.validate(STREAM, folder).catalog == name


@pytest.mark.parametrize("producer", ["codx", "base"])
def test_an_unknown_producer_is_refused_only_where_it_is_needed(tmp_path, producer):
    folder = copy_catalog("codex", tmp_path / "mine")
    edit_json(folder / "catalog.json", lambda manifest: manifest.update(producer=producer))
    assert runwire.validate(STREAM, folder).ok
    with pytest.raises(runwire.CatalogError, match=f'no producer "{producer}"'):
        runwire.summarize(STREAM, folder)
