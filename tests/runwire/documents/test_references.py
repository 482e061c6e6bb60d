"""How far a reference reaches."""

import socket

import pytest

import runwire
from runwire_generator.targets import docs
from tests.random_schemas import DRAFTS
from tests.support import record, verdicts, write_catalog, write_json

INTEGER = {"type": "integer"}
SITE = "https://example.com/schemas"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def referring(project, reference, **more):
    return write_json(project / "api/events.json", {**more, **record(v={"$ref": reference})})


@pytest.mark.parametrize(
    ("reference", "own", "file", "other"),
    [
        ("types/a%20b.json", {}, "api/types/a b.json", {}),
        ("../common/n.json", {}, "common/n.json", {}),
        ("n.json", {"$id": f"{SITE}/events.json"}, "api/n.json", {}),
        ("n", {"$id": f"{SITE}/events"}, "api/deep/any.json", {"$id": f"{SITE}/n"}),
        ("/other/n", {"$id": f"{SITE}/e"}, "api/x.json", {"$id": "https://example.com/other/n"}),
        (f"{SITE}/n.json", {}, "vendor/copy.json", {"$id": f"{SITE}/n.json"}),
        (f"{SITE}/n.json", {}, "api/n.json", {}),
        ("urn:example:n", {}, "api/x.json", {"$schema": DRAFTS[4], "id": "urn:example:n"}),
    ],
)
def test_by_path_or_by_id(project, reference, own, file, other):
    write_json(project / file, other | INTEGER)
    catalog = referring(project, reference, **own)
    (project / "api/broken.json").write_text(f'{{"{reference}"')
    assert verdicts(catalog, [{"v": 1}, {"v": "a"}]) == [True, False]


@pytest.mark.parametrize("draft", DRAFTS)
def test_the_standard_metaschemas(project, draft):
    events = [{"v": {"items": {"type": name}}} for name in ("string", "text")]
    assert verdicts(referring(project, DRAFTS[draft]), events) == [True, False]


def test_a_file_keeps_its_draft_or_takes_that_of_its_user(project):
    pair = {"items": [INTEGER]}
    write_json(project / "api/old.json", {"$schema": DRAFTS[7], "$ref": "pair.json"})
    write_json(project / "api/pair.json", pair)
    assert verdicts(referring(project, "old.json"), [{"v": [1, ""]}, {"v": [""]}]) == [True, False]


@pytest.mark.parametrize("how", ["relative", "absolute", "uri", "link", "id"])
def test_nothing_outside_the_folder_and_the_working_directory(project, how):
    secret = write_json(project.parent / "secret.json", {"$id": "urn:secret"})
    (project / "link.json").symlink_to(secret)
    reference = {
        "relative": "../../secret.json",
        "absolute": str(secret),
        "uri": secret.as_uri(),
        "link": "../link.json",
        "id": "urn:secret",
    }[how]
    with pytest.raises(runwire.CatalogError, match=r"v/\$ref: .* is outside this catalog"):
        runwire.load_catalog(referring(project, reference))


@pytest.mark.parametrize("keyword", ["$ref", "$schema"])
def test_never_the_network(project, keyword):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/json-schema.org/n.json"
        with pytest.raises(runwire.CatalogError, match=f"{address}.*beside the schema"):
            runwire.load_catalog(write_json(project / "e.json", {keyword: address}))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_in_a_folder_of_kinds_an_id_does_not_get_in_the_way_of_a_path(project):
    inner = {"$id": "inner", "$ref": "#/$defs/n"}
    fields = record(a={"$ref": "../types/n.json"}, b=inner)
    kinds = {"k": {"$id": f"{SITE}/same", "$defs": {"n": INTEGER}, **fields}}
    folder = write_catalog(project / "c", kinds, {"n": {"$id": f"{SITE}/same", **INTEGER}})
    events = [{"type": "k", **members} for members in ({"a": 1, "b": 1}, {"a": ""}, {"b": ""})]
    assert verdicts(folder, events) == [True, False, False]


def test_long_chains_and_shared_types_load_in_every_form(project):
    """Each type has two fields of the next, merged in place: 2**300 places if written out."""

    def field(n):
        return {"allOf": [{"$ref": f"#/$defs/t{n}"}, {"minProperties": 0}]}

    types = {f"t{n}": record(a=field(n + 1), b=field(n + 1)) for n in range(300)} | {"t300": {}}
    catalog = write_json(project / "e.json", {"$ref": "#/$defs/t0", "$defs": types})
    assert verdicts(catalog, [{"a": {"b": {}}}, {"a": {"b": 1}}]) == [True, False]
    assert next(runwire.read(b'{"a": {"b": {}}}', catalog)).a.b.a is None
    assert docs.render([runwire.load_catalog(catalog)])["e/types.md"].count("\n") < 1_000_000
