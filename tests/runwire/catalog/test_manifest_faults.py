import pytest

import runwire

HEAD = 'name: t\nversion: "1"\nsource: events.json\nenvelopes: {main: {kind: type}}\n'


def write(folder, text, name="catalog.yaml"):
    (folder / "events.json").write_text('{"properties": {"index": {}}}')
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize(
    ("scope", "words"),
    [
        ("order: c", 'the key "order" comes twice: line 5'),
        ("key: index", '"index" is no JSON pointer; did you mean "/index"?'),
        ("events: {a: {where: {index: 1}}}", 'did you mean "/index"?'),
        ("keys: /index", 'there is no member "keys"; did you mean "key"?'),
        ("report: {unclosd: note}", 'did you mean "unclosed"?'),
        ("report: {unclosed: off}", '"error", "warning", "note" or "none"'),
    ],
)
def test_a_bad_scope_gets_advice(tmp_path, scope, words):
    path = write(tmp_path, HEAD + "stream: {scopes: {b: {order: a b, " + scope + "}}}")
    with pytest.raises(runwire.CatalogError) as raised:
        runwire.load_catalog(path)
    assert words in str(raised.value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("framing: {sentinel: [DONE]}", 'put it in quotes: "[DONE]"'),
        (
            "patch: [{op: add, path: /properties/index/type, value: strng}]",
            "catalog.yaml#/patch/0: puts a bad value at events.json#/properties/index/type",
        ),
    ],
)
def test_a_bad_member_gets_advice(tmp_path, text, words):
    with pytest.raises(runwire.CatalogError) as raised:
        runwire.load_catalog(write(tmp_path, HEAD + text))
    assert words in str(raised.value)


def test_a_repeated_key_is_refused_in_json_too(tmp_path):
    with pytest.raises(runwire.CatalogError, match='"name" comes twice'):
        runwire.load_catalog(write(tmp_path, '{"name": "a", "name": "b"}', "catalog.json"))


def test_a_manifest_can_end_in_yml(tmp_path):
    path = write(tmp_path, HEAD, "catalog.yml")
    assert runwire.load_catalog(path).name == runwire.load_catalog(tmp_path).name == "t"
