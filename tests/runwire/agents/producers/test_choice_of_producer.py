"""A manifest says what events mean. The name of a file or a folder does not."""

import shutil

import pytest

import runwire
from runwire.agents.producers import interpretable, producer_of
from runwire.catalog import built_in_names
from runwire.input.formats import producer_names
from tests.support import (
    ROOT,
    cli,
    copy_catalog,
    edit_json,
    example,
    jsonl,
    write_catalog,
    write_json,
)

STREAM = jsonl(example("codex"))
PROTOCOLS = [name for name in built_in_names() if name not in producer_names()]


@pytest.mark.parametrize("name", producer_names())
def test_a_built_in_producer_has_the_name_of_its_catalog(name):
    assert runwire.load_catalog(name).manifest["producer"] == name
    assert producer_of(name).EVENTS is not None


@pytest.mark.parametrize("name", producer_names())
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


@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_built_in_catalog_without_a_producer_is_refused(name):
    stream = ROOT / f"tests/conformance/kinds/{name}.jsonl"
    with pytest.raises(runwire.DetectionError, match=f'{name}.jsonl: .*"{name}" has no "producer"'):
        runwire.summarize(stream)
    with pytest.raises(runwire.CatalogError, match=f'"{name}" has no "producer"'):
        runwire.summarize(stream, name)


@pytest.mark.parametrize("name", PROTOCOLS[:1])
@pytest.mark.parametrize(
    "command",
    ["summary", "answer", "watch", "view", "convert --to runtime-events", "convert --to otlp"],
)
def test_each_command_says_that_there_is_no_producer(tmp_path, name, command):
    out = ["--out", tmp_path / "run.html"] if command == "view" else []
    done = cli(*command.split(), ROOT / f"tests/conformance/kinds/{name}.jsonl", *out)
    assert done.returncode == 2
    assert f'"{name}" has no "producer"' in done.stderr


@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_protocols_traffic_in_a_home_is_skipped(tmp_path, name):
    home = shutil.copytree(ROOT / "docs/examples/claude-home", tmp_path / "home")
    (before,) = runwire.summarize(home)
    shutil.copy(ROOT / f"tests/conformance/kinds/{name}.jsonl", home / "traffic.jsonl")
    with pytest.warns(runwire.StreamWarning, match="skipped 1 file"):
        assert list(runwire.summarize(home)) == [before]
