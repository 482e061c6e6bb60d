"""A manifest says what events mean. The name of a file or a folder does not."""

import re
import shutil

import pytest

import runwire
from runwire.agents.producers import interpretable, producer_of
from runwire.catalog import built_in_names
from runwire.input.formats import agent_names
from tests.support import (
    EXAMPLES,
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
PROTOCOLS = [name for name in built_in_names() if name not in agent_names()]


@pytest.mark.parametrize("name", built_in_names())
def test_a_built_in_catalog_has_facts_or_a_producer_of_its_name(name):
    catalog = runwire.load_catalog(name)
    assert catalog.manifest.get("producer") == (None if catalog.facts else name)
    assert producer_of(name).EVENTS is not None


@pytest.mark.parametrize("name", agent_names())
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


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    ["summary", "answer", "watch", "view", "convert --to runtime-events", "convert --to otlp"],
)
def test_each_refusal_leads_to_the_guide(tmp_path, command):
    out = ["--out", tmp_path / "run.html"] if command == "view" else []
    stream, schema = EXAMPLES / "deploy.jsonl", EXAMPLES / "deploy.schema.json"
    for catalog in ([], ["--catalog", schema]):
        done = cli(*command.split(), stream, *catalog, *out)
        assert done.returncode == 2
        [guide] = re.findall(r"docs/[\w-]+\.md", done.stderr)
        assert "runwire infer" in (ROOT / guide).read_text()


@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_protocols_traffic_in_a_home_is_skipped(tmp_path, name):
    home = shutil.copytree(ROOT / "docs/examples/claude-home", tmp_path / "home")
    (before,) = runwire.summarize(home)
    shutil.copy(ROOT / f"tests/conformance/kinds/{name}.jsonl", home / "traffic.jsonl")
    with pytest.warns(runwire.StreamWarning, match="skipped 1 file"):
        assert list(runwire.summarize(home)) == [before]
